"""A rule is data: a stable id, a default severity, and what to do instead."""

from typing import NamedTuple

from mulligan.core.findings import Finding, Severity
from mulligan.core.text import one_line


class Rule(NamedTuple):
    id: str
    severity: Severity
    summary: str
    advice: str

    def at(
        self,
        path: str,
        line: int,
        message: str,
        evidence: str = "",
        *,
        test: str = "",
        severity: Severity | None = None,
    ) -> Finding:
        return Finding(
            self.id, severity or self.severity, path, max(line, 1), message, one_line(evidence, 300), self.advice, test
        )
