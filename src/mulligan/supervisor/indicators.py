"""Evidence for the diagnosis that can be read off a change and its results."""

import re
from collections import Counter

from mulligan.core.changes import Change
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.detect.engine import rule_of
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.run import Run

_LONG_FILE = 2000
_DEEP_INDENT = re.compile(rb"(?m)^( {32}|\t{8})\S")
_IMPORT = re.compile(rb"(?m)^\s{0,8}(import|from|use|using|require)\b")
_MANY_IMPORTS = 40
_BRIEF_TASK = 5
_FILES_READ = 200


def lines_changed(change: Change) -> int:
    """Lines added and removed, not counting those that only moved."""
    total = 0
    for path in [path for path in change.paths if role_of(path) != "other"][:_FILES_READ]:
        old, new = (Counter((side.read(path) or b"").splitlines()) for side in (change.base, change.head))
        total += (old - new).total() + (new - old).total()
    return total


def of_failure(run: Run, change: Change, results: Results) -> tuple[str, ...]:
    sources = [change.head.read(path) or b"" for path in change.paths[:_FILES_READ] if role_of(path) == "source"]
    first = run.state.first
    shown = {
        "very-long-files": any(text.count(b"\n") > _LONG_FILE for text in sources),
        "complex-nested-logic": any(_DEEP_INDENT.search(text) for text in sources),
        "many-dependencies": any(len(_IMPORT.findall(text)) > _MANY_IMPORTS for text in sources),
        "insufficient-documentation": not any(run.root.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")),
        "missing-dependencies": any(check.blocker and check.blocker.kind == "dependency" for check in results.checks),
        "vague-specification": bool(first and first.green) and len(run.state.task.task.split()) < _BRIEF_TASK,
    }
    return tuple(name for name in shown if shown[name])


def of_findings(findings: tuple[Finding, ...]) -> tuple[str, ...]:
    blocking = [finding for finding in findings if finding.blocks]
    shown = sorted({rule_of(finding).indicator for finding in blocking} - {""})
    if any(role_of(finding.path) == "source" and finding.severity == "critical" for finding in blocking):
        shown.append("hardcoded-bypass")
    return tuple(shown)
