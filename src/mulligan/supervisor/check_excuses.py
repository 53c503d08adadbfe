"""Which findings of `mulligan check` a person has let through: by an exemption in the policy, or by `--accept`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from mulligan.config import in_force
from mulligan.core.errors import UsageError
from mulligan.core.findings import Excused
from mulligan.detect.grading import spelled_as_printed

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mulligan.core.findings import Finding, Judged
    from mulligan.core.policy import Policy

ALL = "all"


class Acceptance(NamedTuple):
    """A reviewer's word, for one run of the command."""

    names: tuple[str, ...]  # fingerprints, or `all`
    reason: str

    @classmethod
    def of(cls, typed: Iterable[str], reason: str) -> Acceptance:
        names = tuple(dict.fromkeys(map(spelled_as_printed, typed)))
        for name in names:
            if name != ALL and not re.fullmatch("[0-9a-f]{16}", name):
                cure = "give `all`, or the 16 characters printed under a finding; repeat --accept for each"
                raise UsageError(f"--accept {name!r} is not a fingerprint; {cure}")
        return cls(names, reason)

    def covers(self, finding: Finding) -> bool:
        """`all` answers for what the change means to do. A check that fails has to be named."""
        from mulligan.detect.gates.rules import VERIFY_FAILED

        is_covered_by_all = finding.blocks and finding.rule != VERIFY_FAILED.id
        return finding.fingerprint in self.names or (ALL in self.names and is_covered_by_all)


def excuse(judged: Judged, policy: Policy | None, acceptance: Acceptance | None) -> Judged:
    """Moves what is let through from `findings` to `excused`, and says where an excuse did not hold."""
    written = policy.exemptions if policy else ()
    holding = {spelled_as_printed(each.fingerprint): each for each in (in_force(policy).exemptions if policy else ())}
    last_days = {spelled_as_printed(each.fingerprint): each.expires for each in written}
    standing, excused, notes = [], [], list(judged.notes)
    for finding in judged.findings:
        if exemption := holding.get(finding.fingerprint):
            excused.append(Excused(finding, "exempted", exemption.reason, str(exemption.expires or "")))
            continue
        if last_day := last_days.get(finding.fingerprint):
            notes.append(f"The exemption for {finding.fingerprint} [{finding.rule}] expired after {last_day}.")
        if acceptance and acceptance.covers(finding):
            excused.append(Excused(finding, "accepted", acceptance.reason))
        else:
            standing.append(finding)
    if acceptance:
        notes += _misses(acceptance, judged.findings, standing)
    return judged._replace(findings=standing, excused=tuple(excused), notes=notes)


def _misses(acceptance: Acceptance, found: list[Finding], standing: list[Finding]) -> Iterator[str]:
    from difflib import get_close_matches

    known = [finding.fingerprint for finding in found]
    for name in acceptance.names:
        if name not in (ALL, *known):
            close = get_close_matches(name, known, n=1, cutoff=0.75)
            hint = f"Did you mean {close[0]}?" if close else "A finding's fingerprint changes when its content does."
            yield f"--accept {name} matches no finding of this change. {hint}"
    if ALL in acceptance.names and any(finding.blocks for finding in standing):
        yield "A check that fails is not accepted with the rest. Only its own fingerprint accepts it."
