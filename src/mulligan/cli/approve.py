"""`mulligan approve`."""

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan approve && mulligan resume")
@_options.run_id
def command(run_id: str | None) -> int:
    """Accept the exact change that a run is asking about."""
    from mulligan.cli._control import control_of
    from mulligan.cli._runs import Terminal, show

    state = control_of(run_id).decide(run_id, "approve", Terminal())
    if not state.gate:
        show(state, json_output=False)
        return state.exit_code
    click.echo(f"Approved. To carry on: mulligan resume {state.id}")
    return 0
