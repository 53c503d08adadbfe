"""`mulligan approve`."""

import click

from mulligan.cli import _options

_EXAMPLES = """\b
Examples:
  mulligan approve
  mulligan approve --attempt 2
"""


@click.command(epilog=_EXAMPLES)
@_options.run_id
@click.option("--attempt", type=click.IntRange(1), metavar="N", help="Overrule the findings against this attempt.")
def command(run_id: str | None, attempt: int | None) -> int:
    """Accept the exact change that a run is asking about, or one that it put back."""
    from mulligan.cli._control import control_of
    from mulligan.cli._runs import Terminal, see_through, show
    from mulligan.runs.overrule import overrule

    control = control_of(run_id)
    if attempt is not None:
        return see_through(lambda terminal: overrule(control, run_id, attempt, terminal), json_output=False, ask=False)
    state = control.decide(run_id, "approve", Terminal())
    if state.gate and state.gate.approved:
        click.echo(f"Approved. To carry on: mulligan resume {state.id}")
        return 0
    show(state, json_output=False)
    return 0 if state.gate else state.exit_code  # with a further question open, this one has still been answered
