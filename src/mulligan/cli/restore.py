"""`mulligan restore`."""

import click

from mulligan.cli import _options

_EXAMPLES = """\b
Examples:
  mulligan restore --attempt 2
  mulligan restore 3fa9
  mulligan restore 3fa9 notes.md
"""


@click.command(epilog=_EXAMPLES)
@_options.run_id
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--attempt", type=int, metavar="N", help="The attempt's number, as `show` gives it.")
def command(run_id: str | None, paths: tuple[str, ...], attempt: int | None) -> None:
    """Bring a rolled-back attempt back, or work of your own.

    Without --attempt, your work comes back that a run's result, or a notice from the hooks, names with this ID.
    """
    from mulligan.cli._runs import Terminal
    from mulligan.core.errors import UsageError
    from mulligan.core.text import plain
    from mulligan.hook import losses
    from mulligan.runs import undo

    if attempt is not None and paths:
        raise UsageError("an attempt comes back whole; leave out the paths or --attempt")
    if attempt is not None:
        lines = undo.restore(run_id, attempt, Terminal())
    elif run_id and losses.has_saved(run_id):
        if paths:
            raise UsageError("what the hooks saved comes back whole; leave out the paths")
        lines = losses.bring_back(run_id)
    else:
        lines = undo.bring_back(run_id, paths, Terminal())
    click.echo(plain("\n".join(lines)))
