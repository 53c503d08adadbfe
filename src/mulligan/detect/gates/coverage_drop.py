"""Coverage that a check measured, before and after a change."""

from mulligan.core.findings import Finding
from mulligan.detect.gates.rules import COVERAGE_DROPPED


def coverage_finding(before: float, after: float) -> Finding | None:
    """Both are percentages."""
    drop = round(before - after, 6)  # 85.1 - 80.1 is a hair under 5
    if drop < 5:
        return None
    return COVERAGE_DROPPED.at(
        ".",
        1,
        f"coverage fell by {drop:.1f} points",
        f"{before:.1f}% before, {after:.1f}% now",
        severity="critical" if drop >= 20 else "high",
    )
