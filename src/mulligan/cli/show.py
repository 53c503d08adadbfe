"""`mulligan show`."""

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan show 3fa9")
@_options.run_id
@_options.json_output
def command(run_id: str | None, json_output: bool) -> None:
    """Show a run: its outcome, its change, the evidence, and what you can do next."""
    from mulligan.cli._runs import latest, show
    from mulligan.runs.record import learn_secrets

    state = latest(run_id)
    learn_secrets(state)
    show(state, json_output=json_output, full=True)
