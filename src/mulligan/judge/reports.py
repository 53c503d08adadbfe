"""Whether the reports of the checks can be believed, and what they leave unshown."""

from collections.abc import Collection, Iterable, Iterator

from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.core.text import counted
from mulligan.detect.engine import rule_of
from mulligan.detect.observed import REPORT_UNTRUSTED, RUNNER_DISABLED
from mulligan.judge.table import Fact, Ruling


def false_reports(before: Results, now: Results, place: str) -> Iterator[Finding]:
    """Checks that were believable before the change, and now claim a success that their own report does not bear out.

    No file is known to be the cause, so the findings are put at `place`.
    """
    for then, check in zip(before.checks, now.checks, strict=True):
        if check.timed_out:
            continue
        claims_too_much = check.exit_code == 0 and bool(check.problems)
        always_did = then.exit_code == 0 and bool(then.problems)
        if check.disabled and not then.disabled:
            yield RUNNER_DISABLED.at(place, 1, check.disabled)
        elif claims_too_much and not always_did:
            yield REPORT_UNTRUSTED.at(place, 1, f"`{check.command}` exits 0, but {check.problems[0]}")
        elif then.tests and check.green and not check.tests:  # Mulligan could listen to this runner, and now cannot
            yield REPORT_UNTRUSTED.at(place, 1, f"`{check.command}` exits 0, but no longer reports its tests")


def explained_by(rulings: Iterable[Ruling], suite_files: Collection[str]) -> Iterator[Ruling]:
    """The rulings from reading, given that a report lies: a gate that was loosened in the suite is then shown."""
    for ruling in rulings:
        finding = ruling.finding
        is_a_cause = finding is not None and rule_of(finding).loosens_a_gate and finding.path in suite_files
        yield ruling._replace(facts=ruling.facts | {Fact.GATE_FAILS_AS_WRITTEN}) if is_a_cause else ruling


def caveats(now: Results) -> Iterator[str]:
    for check in now.checks:
        if check.unattached and not check.tests:
            runner = " or ".join(check.unattached)
            yield f"Mulligan could not listen to {runner} in `{check.command}`, so its exit code alone was judged."
        elif not check.tests:
            yield f"`{check.command}` gives no per-test results; it was judged by its exit code, which proves less."
        elif check.exit_code and not now.failing:
            yield f"`{check.command}` fails only on set-aside or flaky tests, so any `&&` step after them did not run."
    if now.flaky:
        names = ", ".join(sorted(now.flaky)[:5])
        yield f"Flaky: {counted(len(now.flaky), 'test')} passed and failed on the same tree: {names}."
