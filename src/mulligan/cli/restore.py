"""`mulligan restore`."""

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan restore --attempt 2")
@_options.run_id
@click.option("--attempt", type=int, metavar="N", help="The attempt's number, as `show` gives it.")
def command(run_id: str | None, attempt: int | None) -> None:
    """Bring a rolled-back attempt back.

    Without --attempt, ID is the one that the hooks gave when an agent discarded your work, and that comes back.
    """
    from mulligan.cli._runs import Terminal
    from mulligan.core.text import plain
    from mulligan.hook.losses import bring_back
    from mulligan.runs.undo import restore

    lines = bring_back(run_id or "") if attempt is None else restore(run_id, attempt, Terminal())
    click.echo(plain("\n".join(lines)))
