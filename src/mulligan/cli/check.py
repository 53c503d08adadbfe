"""`mulligan check`: judge one change."""

import os
import sys

import click

from mulligan.config import state_home
from mulligan.core.errors import MulliganError, UsageError
from mulligan.core.findings import Judged
from mulligan.core.text import counted
from mulligan.detect.engine import all_rules
from mulligan.git import GitFailed, reading_git
from mulligan.report import findings as report
from mulligan.supervisor.check import check_change
from mulligan.supervisor.check_excuses import Acceptance
from mulligan.supervisor.check_pre_commit import Subject, is_started_by_pre_commit, subject_of_staged

_FORMATS = ("text", "json", "sarif", "github", "markdown")
_HOW_TO_SKIP = "A person who means this change can let it through by setting SKIP=mulligan."
_EXAMPLES = """\b
Examples:
  mulligan check
  mulligan check --base origin/main --format github
  mulligan check --base HEAD~3 --head HEAD --verify "pytest -q"
  mulligan check --base origin/main --accept d2493172c6b355a2 --reason "Ana: flaky until the upgrade"
"""


@click.command("check", epilog=_EXAMPLES)
@click.option("--base", metavar="REV", help="Judge what was done since the change parted from REV.  [default: HEAD]")
@click.option("--head", metavar="REV", help="Judge this revision instead of the working tree.")
@click.option("--staged", is_flag=True, help="Judge what is staged instead of the working tree.")
@click.option("--mainline", metavar="REV", help="Do not blame --head for commits that it took in from REV.")
@click.option("--verify", metavar="CMD", multiple=True, help="Settle suspicions by running the tests in a copy.")
@click.option("--accept", metavar="FINGERPRINT|all", multiple=True, help="As a reviewer, let it through this once.")
@click.option("--reason", metavar="TEXT", help="Who accepts, and why; shown with what is accepted.")
@click.option("--format", "style", type=click.Choice(_FORMATS), default="text")
@click.option("--summary", metavar="FILE", type=click.Path(dir_okay=False), help="Also append Markdown to this file.")
def command(
    base: str | None,
    head: str | None,
    staged: bool,
    mainline: str | None,
    verify: tuple[str, ...],
    accept: tuple[str, ...],
    reason: str | None,
    style: str,
    summary: str | None,
) -> int:
    """Look for avoidance in a change: by default, the working tree against HEAD.

    Exits 1 if a finding is high or critical. The policy and its exemptions are read from the base.
    """
    if reason is not None and not accept:
        raise UsageError("--reason goes with --accept; add that, or leave it out")
    acceptance = _acceptance(accept, reason) if accept else None
    if summary is not None:
        _append(summary, "")  # a bad path should not cost a run of the tests
    subject = Subject(base, head, staged, mainline)
    if staged and head is None and mainline is None:
        subject = subject_of_staged(".", base)
    judged = check_change(".", **subject._asdict(), verify=verify, acceptance=acceptance)
    if head is None and judged.blocks:
        judged = _with_what_was_allowed(judged)
    _print(_render(style, judged))
    if summary is not None:
        _append(summary, _render("markdown", judged) + "\n\n")
    return int(judged.blocks)


def _acceptance(typed: tuple[str, ...], reason: str | None) -> Acceptance:
    from mulligan.hook.person import refuse_an_agent

    refuse_an_agent("check --accept")
    if is_started_by_pre_commit():
        raise UsageError(f"--accept is refused under pre-commit, whose config the change can edit. {_HOW_TO_SKIP}")
    return Acceptance.of(typed, (reason or "").strip() or f"by {_reviewer()}, with --accept")


def _reviewer() -> str:
    try:
        return reading_git(".").text("config", "user.name") or "a reviewer"
    except GitFailed:
        return "a reviewer"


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
    if style == "json":
        return report.as_json(judged)
    if style == "github":
        return report.as_annotations(judged)
    if style == "markdown":
        from mulligan.report.findings_markdown import as_markdown

        return as_markdown(judged)
    if style == "sarif":
        from mulligan.report.findings_sarif import as_sarif

        return as_sarif(judged, {rule.id: rule.summary for rule in all_rules()})
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    way_past = _HOW_TO_SKIP if is_started_by_pre_commit() else report.HOW_TO_ACCEPT
    return report.as_text(judged, colour=colour, way_past=way_past)


def _append(path: str, text: str) -> None:
    try:
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"--summary cannot write {path!r}: {error.strerror}; name a file that you can write") from None


def _print(text: str) -> None:
    encoding = sys.stdout.encoding
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # `| head` has seen enough, and the exit code still stands
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
