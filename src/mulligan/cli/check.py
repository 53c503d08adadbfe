"""`mulligan check`: judge one change. It runs on every commit, so it loads only what the change calls for."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from mulligan.config import find_policy
from mulligan.core.changes import Change, Tree
from mulligan.core.errors import UsageError
from mulligan.core.text import counted
from mulligan.detect.engine import all_rules, inspect_change
from mulligan.detect.grading import check_rule_ids, grade
from mulligan.report import findings as report
from mulligan.workspace.history import Comparison, compare, under

if TYPE_CHECKING:
    from mulligan.core.findings import Finding
    from mulligan.core.policy import Policy

_POLICY_FILES = ("mulligan.toml", "pyproject.toml")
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
    if staged and head is not None:
        raise UsageError("--staged and --head each name what to judge; give one")
    for option, value in (("--base", base), ("--head", head), *(("--verify", line) for line in verify)):
        if value is not None and not value.strip():
            raise UsageError(f"{option} is empty; give it a value or leave it out")
    with compare(base, head, staged=staged) as comparison:
        folder = _project_folder(comparison)
        change = _within(comparison.change, folder)
        policy, notes, mistake = _policy(under(comparison.trusted, folder), change)
        rules, exemptions = (policy.rules, policy.exemptions) if policy else ((), ())
        findings = inspect_change(change)
        if verify:
            findings, remarks = _verified(findings, comparison, folder, verify, policy)
            notes += remarks
        findings = grade(findings, rules, exemptions)
    blocked = any(finding.blocks for finding in findings)
    if mistake and not blocked:
        raise mistake
    if mistake:
        notes.append(f"Also, {mistake}.")
    if folder:
        findings = [finding._replace(path=os.path.normpath(f"{folder}/{finding.path}")) for finding in findings]
    scope = f"{counted(len(change.paths), 'changed file')}{folder and f' under {folder}/'} ({comparison.summary})"
    _print(_render(style, findings, scope, notes))
    return int(blocked)


def _project_folder(comparison: Comparison) -> str:
    """The nearest folder, from the current one up, whose base has a policy; else the whole repository."""
    folder = os.path.relpath(os.getcwd(), comparison.root)
    while folder not in (".", "") and _read_policy(under(comparison.trusted, folder)) is None:
        folder = os.path.dirname(folder)
    return "" if folder == "." else folder


def _within(change: Change, folder: str) -> Change:
    if not folder:
        return change
    paths = [path[len(folder) + 1 :] for path in change.paths if path.startswith(folder + "/")]
    return Change(under(change.base, folder), under(change.head, folder), paths)


def _policy(trusted: Tree, change: Change) -> tuple[Policy | None, list[str], UsageError | None]:
    """The policy in force, notes on it, and what is wrong with the policy that this change would bring in."""
    edited = any(name in change.paths for name in _POLICY_FILES)
    try:
        policy = _read_policy(trusted)
    except UsageError as error:
        if not edited:
            raise UsageError(f"in the base, {error}") from None
        _read_policy(change.head)  # the change that repairs a policy must be able to pass
        return None, [f"The default policy was used, because in the base {error}."], None
    try:
        if edited and _read_policy(change.head) not in (policy, _read_policy(change.base)):
            return policy, ["The edits to Mulligan's policy count only once they are in the base."], None
    except UsageError as error:
        return policy, [], error
    return policy, [], None


def _read_policy(tree: Tree) -> Policy | None:
    try:
        policy = find_policy(tree.read)
    except OSError as error:
        raise UsageError(f"cannot read the policy: {error.strerror}; check {' and '.join(_POLICY_FILES)}") from None
    if policy and policy.rules:
        check_rule_ids(policy.rules, (rule.id for rule in all_rules()))
    return policy


def _verified(
    findings: list[Finding], comparison: Comparison, folder: str, commands: tuple[str, ...], policy: Policy | None
) -> tuple[list[Finding], list[str]]:
    from pathlib import Path

    from mulligan.supervisor.settle import Trial

    root = Path(comparison.root, folder)
    prefix = folder and folder + "/"
    extras = [path.removeprefix(prefix) for path in comparison.extras() if path.startswith(prefix)]
    trial = Trial(_within(comparison.change, folder), root, extras, commands, policy)
    return trial.settle(findings), trial.notes


def _render(style: str, findings: list[Finding], scope: str, notes: list[str]) -> str:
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
