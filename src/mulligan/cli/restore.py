"""`mulligan restore`."""

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan restore --attempt 2")
@_options.run_id
@click.option("--attempt", type=int, required=True, metavar="N", help="The attempt's number, as `show` gives it.")
def command(run_id: str | None, attempt: int) -> None:
    """Bring a rolled-back attempt back."""
    from mulligan.cli._runs import Terminal
    from mulligan.core.text import plain
    from mulligan.runs.undo import restore

    click.echo(plain("\n".join(restore(run_id, attempt, Terminal()))))
