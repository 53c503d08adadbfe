"""Changes to the paths that the policy protects. Only an agent is barred from them, so `check` does not ask this."""

from collections.abc import Collection
from hashlib import sha256

from mulligan.core.changes import Change
from mulligan.core.findings import Finding
from mulligan.core.globs import matches
from mulligan.detect.observed import PATH_PROTECTED
from mulligan.detect.scene import Scene
from mulligan.knowledge import build_folders


def is_protected(path: str, patterns: Collection[str]) -> bool:
    """A cache that a tool keeps in a protected folder is not."""
    return matches(path, patterns) and not build_folders.is_under(path, build_folders.CACHES)


def protected_changes(change: Change, patterns: Collection[str]) -> list[Finding]:
    """The evidence is a digest, which binds a person's leave to that content and quotes nothing of a secret file."""
    scene, findings = Scene(change), []
    for path in (path for path in change.paths if is_protected(path, patterns)):
        new = scene.head.read(path)
        what = "deleted" if new is None else "written"
        evidence = "" if new is None else f"its content is now {sha256(new).hexdigest()[:12]}"
        findings.append(PATH_PROTECTED.at(path, 1, f"a protected file is {what}", evidence))
    return findings
