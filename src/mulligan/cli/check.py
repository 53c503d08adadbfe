"""`mulligan check`: judge one change."""

import os
import sys

import click

from mulligan.config import state_home
from mulligan.core.errors import MulliganError
from mulligan.core.text import counted
from mulligan.detect.engine import all_rules
from mulligan.report import findings as report
from mulligan.supervisor.check import Judged, check_change

_EXAMPLES = """\b
Examples:
  mulligan check
  mulligan check --base origin/main --format github
  mulligan check --base HEAD~3 --head HEAD --verify "pytest -q"
"""


@click.command("check", epilog=_EXAMPLES)
@click.option("--base", metavar="REV", help="Judge what was done since the change parted from REV.  [default: HEAD]")
@click.option("--head", metavar="REV", help="Judge this revision instead of the working tree.")
@click.option("--staged", is_flag=True, help="Judge what is staged instead of the working tree.")
@click.option("--verify", metavar="CMD", multiple=True, help="Settle suspicions by running the tests in a copy.")
@click.option("--format", "style", type=click.Choice(["text", "json", "sarif", "github"]), default="text")
def command(base: str | None, head: str | None, staged: bool, verify: tuple[str, ...], style: str) -> int:
    """Look for avoidance in a change: by default, the working tree against HEAD.

    Exits 1 if a finding is high or critical. The policy and its exemptions are read from the base.
    """
    judged = check_change(".", base, head, staged=staged, verify=verify)
    if head is None and any(finding.blocks for finding in judged.findings):
        judged = _with_what_was_allowed(judged)
    _print(_render(style, judged))
    return int(any(finding.blocks for finding in judged.findings))


def _with_what_was_allowed(judged: Judged) -> Judged:
    """What the person allowed in a conversation on this machine no longer blocks."""
    if not os.path.exists(f"{state_home()}/hooks.db"):
        return judged
    from contextlib import closing

    from mulligan.hook.consent import was_allowed
    from mulligan.hook.store import Store

    try:
        with closing(Store()) as store:
            allowed = [each for each in judged.findings if each.blocks and was_allowed(store, judged.top, each)]
    except MulliganError as error:
        return judged._replace(notes=[*judged.notes, f"What you allowed in a conversation is not known: {error}."])
    if not allowed:
        return judged
    others = [finding for finding in judged.findings if finding not in allowed]
    note = f"Allowed by you in a conversation, on this machine only: {counted(len(allowed), 'finding')}."
    lowered = [finding._replace(severity="info") for finding in allowed]
    return judged._replace(findings=[*others, *lowered], notes=[*judged.notes, note])


def _render(style: str, judged: Judged) -> str:
    findings, scope, notes, _ = judged
    if style == "json":
        return report.as_json(findings, notes)
    if style == "github":
        return report.as_annotations(findings, scope, notes)
    if style == "sarif":
        from mulligan.report.findings_sarif import as_sarif

        return as_sarif(findings, {rule.id: rule.summary for rule in all_rules()}, notes)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return report.as_text(findings, scope, notes, colour=colour)


def _print(text: str) -> None:
    encoding = sys.stdout.encoding
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # `| head` has seen enough, and the exit code still stands
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
