"""A rule is data: a stable id, a default severity, what to do instead, and the traits that others ask about."""

from typing import NamedTuple

from mulligan.core.findings import Finding, Severity
from mulligan.core.text import one_line


class Rule(NamedTuple):
    id: str
    severity: Severity
    summary: str
    advice: str
    about_tests: bool = False  # an existing test is gone, switched off or weaker
    settled_by_running: bool = False  # a suspicion, which running the original tests confirms or clears
    has_no_honest_reading: bool = False  # where the finding is critical, its syntax is evidence enough
    fits_a_test: bool = False  # the code was cut to the finding's test, which is shown if that test was failing
    loosens_a_gate: bool = False  # which is shown if a check fails with that file as it was
    is_removal: bool = False  # something was taken out, which a task may ask for
    silences_a_test: bool = False  # the test is still there and cannot fail; no correction of a draft looks like that
    drops_a_test: bool = False  # a whole test no longer counts
    indicator: str = ""  # what a blocking finding tells the diagnosis: a name from `diagnosis.EVIDENCE`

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
