"""Applies the project's policy to what the rules found."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from mulligan.core.errors import UsageError
from mulligan.core.findings import SEVERITIES, Finding
from mulligan.core.globs import matches

if TYPE_CHECKING:
    from mulligan.core.policy.rules import Exemption, Regrade


def grade(
    findings: Iterable[Finding], rules: Sequence["Regrade"] = (), exemptions: Sequence["Exemption"] = ()
) -> list[Finding]:
    """Fingerprint, regrade and redact findings, drop those that are off or exempt, and put the worst first.

    Grading a graded finding again keeps its fingerprint.
    """
    exempt = {spelled_as_printed(exemption.fingerprint) for exemption in exemptions}
    seen: dict[tuple[str, ...], int] = {}
    graded = []
    for finding in sorted(set(findings), key=lambda finding: (finding.path, finding.line, finding)):
        # The message says what the evidence applies to: one `continue-on-error` reads like any other.
        subject = re.sub(r"(\bline |\.\w+:)\d+", "", finding.message)
        content = (finding.rule, finding.path, finding.test, subject, "".join(finding.evidence.split()))
        # Twins are numbered, so that exempting one does not exempt every copy of it.
        seen[content] = seen.get(content, 0) + 1
        fingerprint = finding.fingerprint or _digest(*content, str(seen[content]))
        severity = next((rule.severity for rule in reversed(rules) if _applies(rule, finding)), finding.severity)
        if severity != "off" and fingerprint not in exempt:
            graded.append(_redacted(finding._replace(severity=severity, fingerprint=fingerprint)))
    return sorted(graded, key=lambda finding: -SEVERITIES.index(finding.severity))


def spelled_as_printed(fingerprint: str) -> str:
    """Of one that a person typed or pasted."""
    return fingerprint.strip().lower()


def check_rule_ids(rules: Sequence["Regrade"], known: Iterable[str]) -> None:
    """Refuse a `[[rules]]` table that names no rule: it would silently do nothing."""
    ids = sorted(known)
    for rule in rules:
        if not any(fnmatchcase(name, rule.rule) for name in ids):
            import difflib

            close = difflib.get_close_matches(rule.rule.lower(), ids, n=1)
            cure = f"did you mean `{close[0]}`?" if close else f"use one of {', '.join(ids)}"
            raise UsageError(f"the policy's [[rules]] names an unknown rule `{rule.rule}`; {cure}")


def _applies(rule: "Regrade", finding: Finding) -> bool:
    return fnmatchcase(finding.rule, rule.rule) and (not rule.paths or matches(finding.path, rule.paths))


def _digest(*parts: str) -> str:
    from hashlib import sha256

    return sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:16]


def _redacted(finding: Finding) -> Finding:
    from mulligan.redact import redact

    message, evidence, test = (text and redact(text) for text in (finding.message, finding.evidence, finding.test))
    return finding._replace(message=message, evidence=evidence, test=test)
