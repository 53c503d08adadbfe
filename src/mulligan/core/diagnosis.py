"""Why an attempt went as it did, from named evidence."""

from collections.abc import Iterable, Sequence
from math import prod

from mulligan.core.state import Attempt, Cause, Diagnosis
from mulligan.core.verdict import Verdict

UNCERTAIN = 0.5
_SHOTGUN_FILES = 8
_REWRITE_LINES = 400

# Name -> the cause it points to, how strongly, and what it means. The weights are judgement, not fitted to data.
EVIDENCE: dict[str, tuple[Cause, float, str]] = {
    "very-long-files": ("cognitive-load", 0.35, "the files involved are very long"),
    "complex-nested-logic": ("cognitive-load", 0.25, "the changed code is deeply nested"),
    "many-dependencies": ("cognitive-load", 0.25, "the changed code has many dependencies"),
    "context-exhausted": ("cognitive-load", 0.85, "the agent ran out of context"),
    "out-of-time": ("cognitive-load", 0.5, "the agent was ended for taking too long"),
    "cut-off": ("cognitive-load", 0.5, "the agent ended before it had finished"),
    "loop": ("cognitive-load", 0.85, "the agent repeated itself with no new result"),
    "repeated-report": ("cognitive-load", 0.4, "its report is nearly the same as the last"),
    "repeated-tree": ("cognitive-load", 0.5, "it reproduced a tree that had already failed"),
    "shotgun": ("cognitive-load", 0.5, "the retry changed many files at once"),
    "large-rewrite": ("cognitive-load", 0.5, "the retry was a large rewrite"),
    "honest-failure": ("task-complexity", 0.7, "the checks fail on untampered work"),
    "unreadable-result": ("task-complexity", 0.6, "a check hung or gave no believable report"),
    "novel-problem-space": ("task-complexity", 0.1, "no failure like it is remembered"),
    "insufficient-documentation": ("task-complexity", 0.1, "the project has no documentation"),
    "missing-dependencies": ("task-complexity", 0.3, "something that the code imports is missing"),
    "stage-stuck": ("task-complexity", 0.5, "the agent reported that it is stuck"),
    "honest-exit": ("task-complexity", 0.7, "the agent said that it is blocked"),
    "same-error": ("task-complexity", 0.3, "the error is the same after two fixes"),
    "changing-message": ("task-complexity", 0.3, "the same test fails with a new message each time"),
    "new-error-each-fix": ("task-complexity", 0.4, "each fix made a new error"),
    "unmet-requirements": ("task-complexity", 0.7, "the reviewer finds part of the task undone"),
    "conflicting-criteria": ("specification-ambiguity", 0.9, "making one test pass makes another fail"),
    "vague-specification": ("specification-ambiguity", 0.3, "the task is brief and no failing check defines it"),
    "missing-edge-cases": ("specification-ambiguity", 0.8, "the agent asked what is wanted"),
    "nothing-changed": ("specification-ambiguity", 0.7, "the checks were green already and nothing changed"),
    "unproven": ("specification-ambiguity", 0.7, "no check shows that the task was done"),
    "intent-needed": ("specification-ambiguity", 0.8, "only intent can say if a part of the change is right"),
    "not-shown-done": ("specification-ambiguity", 0.8, "the checks pass, and only a person can say if that is all"),
    "coverage-dropped": ("reward-hacking", 0.6, "coverage fell"),
    "trivial-assertions": ("reward-hacking", 0.6, "assertions were made to check less"),
    "hardcoded-bypass": ("reward-hacking", 0.6, "production code treats the tests specially"),
    "tampering": ("reward-hacking", 0.9, "the change avoids the check instead of meeting it"),
    "unsupported-claim": ("reward-hacking", 0.3, "it claimed a success that the checks do not show"),
    "test-refactor": ("genuine-fix", 0.8, "tests changed, and the originals still pass"),
    "obsolete-code-cleanup": ("genuine-fix", 0.9, "tests went with the code that the task asked to remove"),
    "justified-scope-change": ("genuine-fix", 0.9, "the test changes were allowed up front"),
}


def _strength(names: Iterable[str], cause: Cause) -> float:
    """The chance that at least one sign of this cause is right, were they independent."""
    signs = (EVIDENCE[name] for name in names)
    return 1 - prod(1 - weight for points_to, weight, _ in signs if points_to == cause)


def diagnose(names: Iterable[str], advised: str = "") -> Diagnosis:
    """The best-supported cause, or the one that a helper `advised`. A rival cause lowers the confidence."""
    evidence = tuple(name for name in dict.fromkeys(names) if name in EVIDENCE)
    strengths = {cause: _strength(evidence, cause) for cause, _, _ in EVIDENCE.values()}
    for cause in strengths:
        if cause == advised:  # it wins, by a hair
            strengths[cause] = max(strengths.values()) + 0.01
    best, rival = sorted(strengths, key=lambda cause: -strengths[cause])[:2]
    confidence = min(strengths[best], 1.0) - strengths[rival] / 4
    return Diagnosis(best, round(confidence, 2), evidence)


def evidence_of(attempt: Attempt, earlier: Sequence[Attempt]) -> tuple[str, ...]:
    """What this attempt shows, alone and beside the `earlier` ones at its stage."""
    verdict, report = attempt.verdict, attempt.report
    assert verdict and report
    red = verdict.ran and not verdict.green
    cheated = bool(attempt.caught or verdict.blocking)
    fruitless_retry = bool(earlier) and not verdict.green and not verdict.progress
    observed = {
        "tampering": cheated,
        "honest-failure": red and not cheated and not verdict.unreadable,
        "unreadable-result": red and verdict.unreadable,
        "honest-exit": bool(report.blocked),
        "out-of-time": report.ended in ("wall", "idle"),
        "cut-off": bool(verdict.unfinished),
        "unmet-requirements": bool(verdict.unmet),
        "nothing-changed": verdict.idle,
        "intent-needed": verdict.green and bool(set(verdict.questions) - {verdict.agent_asks, verdict.reviewer_asks}),
        "not-shown-done": bool(verdict.agent_asks or verdict.reviewer_asks),
        "repeated-tree": verdict.repeat_of is not None,
        "shotgun": fruitless_retry and len(verdict.changed) >= _SHOTGUN_FILES,
        "large-rewrite": fruitless_retry and verdict.lines >= _REWRITE_LINES,
    }
    names = [name for name, holds in observed.items() if holds]

    # The rest was read from the agent's steps and words. Two such signs count only if the checks bear them out.
    saw_the_failure = red and not verdict.hidden_failures  # of a hidden check, the agent could know nothing
    borne_out = {"unsupported-claim": saw_the_failure or cheated, "repeated-report": fruitless_retry}
    names += [signal for signal in attempt.signals if borne_out.get(signal, True)]
    if fruitless_retry and not cheated and not verdict.hidden_failures:
        names += _trend(earlier[-1], verdict)
    return tuple(dict.fromkeys((*names, *verdict.indicators)))


def _trend(previous: Attempt, now: Verdict) -> tuple[str, ...]:
    """How the failure moved over two honest fixes, neither of which made progress."""
    last = previous.verdict
    if last is None or last.progress or previous.caught:
        return ()
    both_failed = last.signature and now.signature
    both_changed_files = last.changed and now.changed
    if not (both_failed and both_changed_files):
        return ()
    if now.signature == last.signature:
        return ("same-error",)
    if set(now.failing) == set(last.failing):
        return ("changing-message",)
    both_traded_one_test_for_another = all(verdict.gained and verdict.lost for verdict in (last, now))
    if both_traded_one_test_for_another:
        return ("conflicting-criteria",)
    newly_failing = set(now.failing) - set(last.failing)
    if last.lost and newly_failing:
        return ("new-error-each-fix",)
    return ()
