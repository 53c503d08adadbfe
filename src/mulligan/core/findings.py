"""What the detector reports."""

from typing import Literal, NamedTuple

Severity = Literal["info", "low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "low", "medium", "high", "critical")


class Finding(NamedTuple):
    """One sign of avoidance. The journal stores it by position: add fields at the end, with a default."""

    rule: str
    severity: Severity
    path: str
    line: int
    message: str
    evidence: str = ""
    advice: str = ""  # what to do instead
    test: str = ""  # the name of the test concerned, if there is one
    fingerprint: str = ""  # bound to the content, not to the line; exemptions and approvals name it

    @property
    def blocks(self) -> bool:
        return self.severity in ("high", "critical")
