"""`mulligan stop`."""

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan stop")
@_options.run_id
def command(run_id: str | None) -> None:
    """End a run cleanly, leaving the files as they are."""
    from mulligan.cli._control import control_of
    from mulligan.cli._runs import Terminal
    from mulligan.report.handoff import headline

    click.echo(headline(control_of(run_id).stop(run_id, Terminal())))
