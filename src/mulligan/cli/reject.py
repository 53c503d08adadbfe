"""`mulligan reject`."""

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan reject 3fa9")
@_options.run_id
def command(run_id: str | None) -> int:
    """Abandon a waiting run; a change that awaited approval is rolled back."""
    from mulligan.cli._control import control_of
    from mulligan.cli._runs import Terminal, show

    state = control_of(run_id).decide(run_id, "reject", Terminal())
    show(state, json_output=False)
    return 0 if state.status == "abandoned" else state.exit_code
