"""`mulligan check`: one change in a git repository. It runs on every commit, so it loads only what it needs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from mulligan.config import find_policy
from mulligan.core.changes import Change, Tree
from mulligan.core.errors import UsageError
from mulligan.core.findings import Judged
from mulligan.core.text import counted
from mulligan.detect.engine import all_rules, examine
from mulligan.detect.grading import check_rule_ids, grade
from mulligan.knowledge.tool_files import POLICY_FILES
from mulligan.supervisor.check_excuses import Acceptance, excuse
from mulligan.supervisor.check_incoming import find_incoming
from mulligan.workspace.history import Comparison, compare, under

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.core.findings import Finding
    from mulligan.core.policy import Policy
    from mulligan.supervisor.check_incoming import Incoming
    from mulligan.supervisor.check_merge import Merge


def check_change(
    folder: str,
    base: str | None = None,
    head: str | None = None,
    *,
    staged: bool = False,
    verify: Sequence[str] = (),
    task: str = "",
    acceptance: Acceptance | None = None,
    mainline: str | None = None,
) -> Judged:
    """What `mulligan check` reports when it is run in `folder`. `task` is for a caller that knows the change's.

    `mainline` is a branch whose commits have been accepted, and are not blamed on a `head` that has taken them in.
    """
    if staged and head is not None:
        raise UsageError("--staged and --head each name what to judge; give one")
    if mainline is not None and head is None:
        raise UsageError("--mainline is for a range of commits; name its end with --head")
    revisions = (("--base", base), ("--head", head), ("--mainline", mainline))
    for option, value in (*revisions, *(("--verify", line) for line in verify)):
        if value is not None and not value.strip():
            raise UsageError(f"{option} is empty; give it a value or leave it out")
    folder = os.path.realpath(folder)
    with (
        compare(base, head, staged=staged, folder=folder) as comparison,
        find_incoming(comparison.root, base, head, staged=staged, mainline=mainline) as incoming,
    ):
        project = _project_folder(comparison, folder)
        whole, trusted = _within(comparison.change, project), under(comparison.trusted, project)
        merge = _merge(whole, incoming, project) if incoming else None
        if merge and mainline and merge.brings(POLICY_FILES):
            trusted = merge.change.base
        policy, notes, mistake = _policy(trusted, whole)
        change = merge.change if merge else whole
        findings, unread = examine(change)
        findings = merge.findings() if merge else findings
        if verify:
            findings, remarks = _verified(findings, change, comparison, project, folder, verify, policy, task)
            findings = merge.without_lost_tests(findings) if merge else findings
            notes += remarks
        findings = grade(findings, policy.rules if policy else ())
    if project:
        findings = [finding._replace(path=os.path.normpath(f"{project}/{finding.path}")) for finding in findings]
        unread = [each._replace(path=f"{project}/{each.path}") for each in unread]
    summary = comparison.summary + (f", apart from what {merge.name} brings" if merge else "")
    scope = f"{counted(len(change.paths), 'changed file')}{project and f' under {project}/'} ({summary})"
    judged = excuse(Judged(findings, scope, notes, comparison.root, unread=tuple(unread)), policy, acceptance)
    if mistake and not judged.blocks:
        raise mistake
    if mistake:
        judged.notes.append(f"Also, {mistake}.")
    return _redacted(judged)


def _merge(change: Change, incoming: Sequence[Incoming], project: str) -> Merge:
    from mulligan.supervisor.check_merge import Merge

    return Merge(change, [side.narrowed(lambda each: _within(each, project)) for side in incoming])


def _redacted(judged: Judged) -> Judged:
    if not (judged.notes or judged.excused):
        return judged
    from mulligan.redact import redact

    excused = tuple(each._replace(reason=redact(each.reason)) for each in judged.excused)
    return judged._replace(notes=[redact(note) for note in judged.notes], excused=excused)


def _project_folder(comparison: Comparison, start: str) -> str:
    """The nearest folder, from `start` up, whose base has a policy; else the whole repository."""
    folder = os.path.relpath(start, comparison.root)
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
    edited = any(name in change.paths for name in POLICY_FILES)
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
        raise UsageError(f"cannot read the policy: {error.strerror}; check {' and '.join(POLICY_FILES)}") from None
    if policy and policy.rules:
        check_rule_ids(policy.rules, (rule.id for rule in all_rules()))
    return policy


def _verified(
    findings: list[Finding],
    change: Change,
    comparison: Comparison,
    folder: str,
    start: str,
    commands: Sequence[str],
    policy: Policy | None,
    task: str,
) -> tuple[list[Finding], list[str]]:
    from pathlib import Path

    from mulligan.supervisor.check_verify import CheckVerify

    root = Path(comparison.root, folder)
    prefix = folder and folder + "/"
    extras = [path.removeprefix(prefix) for path in comparison.extras() if path.startswith(prefix)]
    verify = CheckVerify(change, root, Path(start), extras, commands, policy, task)
    return verify.settle(findings), verify.notes
