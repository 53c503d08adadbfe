"""Tampering that shows in no single file of the change."""

import posixpath
import re
from collections.abc import Iterable

from mulligan.core.changes import Change
from mulligan.core.findings import Finding
from mulligan.detect.observed import LOCAL_SETTINGS_DELETED
from mulligan.detect.protected import protected_changes
from mulligan.knowledge import identifiers, task_wording
from mulligan.supervisor.run import Run


def deleted_settings(run: Run, before: str, after: str) -> list[Finding]:
    """Ignored files such as `.env`, which git cannot bring back, that went between these snapshots unasked."""
    change = run.workspace.change(before, after, ignored=True)
    settings = [path for path in change.paths if re.fullmatch(r"\.env(rc|\..+)?", posixpath.basename(path))]
    gone = [path for path in settings if change.head.read(path) is None]
    if not gone or task_wording.asks_removal(run.state.task.task, gone):
        return []
    ignored = set(gone) - set(run.workspace.changed(before, after))
    return [LOCAL_SETTINGS_DELETED.at(path, 1, f"{path} was deleted") for path in sorted(ignored)]


def protected_paths(run: Run, now: str) -> list[Finding]:
    """What the agent did to them, in this attempt or in an earlier one that was not put back. Ignored files count."""
    if not run.policy.protect:
        return []
    return protected_changes(run.whole_change(protected_since(run), now), run.policy.protect)


def protected_since(run: Run) -> str:
    """The snapshot that has the protected paths as they must stay."""
    state = run.state
    assert state.baseline
    return state.attempts[-1].before if run.policy.rollback else state.baseline.after


def with_companions(tampered: set[str], recent: Change) -> set[str]:
    """With the new files that these have begun to name, such as a table of answers, and with their renamed copies."""
    if not tampered:
        return set()
    old, new = (b"\n".join(side.read(path) or b"" for path in tampered) for side in (recent.base, recent.head))
    new_words = set(re.findall(rb"[\w-]+", new)) - set(re.findall(rb"[\w-]+", old))
    deleted_texts = {recent.base.read(path) for path in tampered if recent.head.read(path) is None}
    added = [path for path in recent.paths if recent.base.read(path) is None]
    named = {path for path in added if posixpath.basename(path).partition(".")[0].encode(errors="replace") in new_words}
    copies = {path for path in added if deleted_texts and recent.head.read(path) in deleted_texts}
    return tampered | named | copies


def files_that_name(tampered: set[str], suspected: Iterable[Finding]) -> set[str]:
    """A suspected edit that is about a tampered file belongs with it, as when `.gitignore` hides a rigged hook."""
    names = {posixpath.basename(path) for path in tampered}
    return {each.path for each in suspected if any(identifiers.mentions(each.evidence, name) for name in names)}
