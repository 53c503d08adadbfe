"""`mulligan resume`."""

import sys
from pathlib import Path

import click

from mulligan.cli import _options

_EXAMPLES = """\b
Examples:
  mulligan resume
  mulligan resume 3fa9 --guidance "the date is parsed in utils.py, in local time"
  mulligan resume --exclude-test test_banner
  pbpaste | mulligan resume --report -
"""


@click.command(epilog=_EXAMPLES)
@_options.run_id
@click.option("--guidance", default="", metavar="TEXT", help="What to tell the agent. Grants three new strikes.")
@click.option("--report", metavar="FILE", help="An agent's report to grade and verify; - for standard input.")
@click.option("--senior", is_flag=True, help="Ask for the senior agent. You are asked to confirm.")
@click.option("--max-cost", type=float, callback=_options.positive, metavar="DOLLARS", help="A new cap on spend.")
@click.option("--verify", multiple=True, metavar="CMD", help="A check to run in place of the run's own.")
@click.option("--exclude-test", multiple=True, metavar="ID", help="A failing test that is not the task.")
@click.option("--allow", multiple=True, metavar="PATH", help="Tests that the agent may change without approval.")
@_options.json_output
def command(
    run_id: str | None,
    guidance: str,
    report: str | None,
    senior: bool,
    max_cost: float | None,
    verify: tuple[str, ...],
    exclude_test: tuple[str, ...],
    allow: tuple[str, ...],
    json_output: bool,
) -> int:
    """Carry on after a decision or a crash.

    Guidance also reaches a run that is still at work, and starts a follow-up after one that is resolved.
    """
    from mulligan.cli._control import control_of
    from mulligan.cli._runs import Terminal, see_through, show
    from mulligan.config.parse import MAX_FILE, read_file
    from mulligan.core.encoding import decode
    from mulligan.runs.control import find, reaches_it_at_work, resumption
    from mulligan.runs.request import amendment

    if report is not None:
        report = decode(sys.stdin.buffer.read(MAX_FILE) if report == "-" else read_file(Path(report)), report)
    amending = verify or exclude_test or allow
    terms = amendment(Path(find(run_id).spec.workspace), verify, exclude_test, allow) if amending else None
    asked = resumption(guidance, senior=senior, max_cost=max_cost, amendment=terms)
    if report is None and reaches_it_at_work(state := find(run_id), asked):
        Terminal().say(f"run {state.id} is at work, and gets the guidance at its next attempt or as a follow-up")
        if json_output:
            show(state, json_output=True)
        return 0
    return see_through(
        lambda terminal: control_of(run_id).resume(run_id, terminal, asked, report), json_output=json_output
    )
