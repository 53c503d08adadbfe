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


class Excused(NamedTuple):
    """A finding that a person let through. It is still shown, and does not block."""

    finding: Finding
    how: Literal["accepted", "exempted"]  # by a reviewer, for this once; or by the policy
    reason: str
    expires: str = ""  # an exemption's last day


class Unread(NamedTuple):
    """A changed file that the rules did not read, or read only in part."""

    path: str
    what: str  # as in "code that is nested too deep"


class Judged(NamedTuple):
    """What `mulligan check` makes of a change. Paths are from the repository's top."""

    findings: list[Finding]  # worst first
    scope: str  # what was compared with what
    notes: list[str]
    top: str = ""  # the repository's folder
    excused: tuple[Excused, ...] = ()
    unread: tuple[Unread, ...] = ()

    @property
    def blocks(self) -> bool:
        return any(finding.blocks for finding in self.findings)
