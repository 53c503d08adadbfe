"""`mulligan diff`."""

import sys

import click

from mulligan.cli import _options

_EXAMPLES = """\b
Examples:
  mulligan diff
  mulligan diff 3fa9 | git apply
"""


@click.command(epilog=_EXAMPLES)
@_options.run_id
def command(run_id: str | None) -> None:
    """Print a run's own change as a patch, without your edits or the checks' output."""
    from mulligan.cli._runs import Terminal, latest
    from mulligan.core.text import plain
    from mulligan.runs.change import patch_of

    state = latest(run_id)
    patch = patch_of(state)
    if not patch:
        saved = f"; `mulligan report {state.id}` shows each attempt's" if state.attempts else ""
        Terminal().say(f"run {state.id} left no change{saved}")
    elif state.status != "resolved":
        Terminal().say(f"run {state.id} is {state.status}, so this change is not verified")
    # The agent's files must not get to send a terminal commands.
    click.echo(plain(patch.decode(errors="replace")) if sys.stdout.isatty() else patch, nl=False)
