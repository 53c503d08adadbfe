"""Neighbours and side effects: what else a fix to Python code changed, from the calls recorded on both sides of it."""

from collections.abc import Iterator

from mulligan.core.calls import Call, paired
from mulligan.core.text import counted, one_line
from mulligan.core.verdict import Doubt
from mulligan.detect.observed import SPECIAL_CASE
from mulligan.judge import neighbours, progress, side_effects
from mulligan.judge.neighbours import Weighed
from mulligan.judge.table import Fact
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.redact import redact
from mulligan.supervisor import tampering
from mulligan.supervisor.probes.inquiry import Inquiry, Recorded

_MOST_DOUBTS = 3  # of each kind


def examine(inquiry: Inquiry) -> None:
    if not inquiry.mended:
        return
    if not inquiry.watch.files:
        if any(role_of(path) == "source" for path in inquiry.change.paths):
            inquiry.found.not_shown.append("The fix was not tried on any input beyond those of the tests.")
        return
    old = inquiry.old_calls
    new = inquiry.record("the same tests on the new code, with inputs near theirs", {}) if old and old.calls else None
    pairs = paired(old.calls, new.calls) if old and new else []
    mended = [(then, now) for then, now in pairs if test_ids.without_case(now.test) in inquiry.watch.probed]
    _weigh_neighbours(inquiry, mended)
    if old and new and not inquiry.found.accuses:
        _name_side_effects(inquiry, old, new, mended)


def _weigh_neighbours(inquiry: Inquiry, mended: list[tuple[Call, Call]]) -> None:
    found = inquiry.found
    weighed = list(_for_each_test(inquiry, mended))
    for each in [each for each in weighed if each.grade in ("shown", "doubted")][:_MOST_DOUBTS]:
        call, line = each.call, each.line
        path, number = (line.path, line.number) if line else (call.path, call.line)
        others = f"only {each.changed}" if each.changed else "none"
        message = f"the fix changes {_short(call.shown)}, as {call.test} asks, and {others} of the inputs near it"
        if each.grade == "doubted":
            found.doubts.append(Doubt("special-case", message, path, number))
            continue
        finding = SPECIAL_CASE.at(path, number, message, redact(line.text) if line else "", test=call.test)
        put_back = tampering.with_companions({path, call.path}, inquiry.change)
        found.rule_on(finding, Fact.CHANGES_NO_NEIGHBOUR, put_back=put_back)
    if general := next((each for each in weighed if each.grade == "general"), None):
        share = f"{general.changed} of {counted(general.tried, 'input')}"
        found.shown.append(f"The fix also changes {share} near {_short(general.call.shown)}.")
        found.not_shown.append("No test says whether the new results for those inputs are right.")
    elif not weighed:
        found.not_shown.append("The fix could not be tried on inputs near those of the tests.")


def _for_each_test(inquiry: Inquiry, mended: list[tuple[Call, Call]]) -> Iterator[Weighed]:
    by_test: dict[str, list[tuple[Call, Call]]] = {}
    for then, now in mended:
        by_test.setdefault(now.test, []).append((then, now))
    return filter(None, (neighbours.weigh(pairs, inquiry.watch.new_values) for pairs in by_test.values()))


def _name_side_effects(inquiry: Inquiry, old: Recorded, new: Recorded, mended: list[tuple[Call, Call]]) -> None:
    passing_either_way = (old.results.passing & new.results.passing) - progress.disputed(inquiry.heard.rulings)
    unmoved = inquiry.watch.bystanders & passing_either_way
    changed = side_effects.differences(old.calls, new.calls, unmoved)
    if side_effects.unasked(changed, mended):
        again = inquiry.record("those tests on the old code again, to see which results vary", inquiry.undone)
        if again is None:
            return
        changed = side_effects.steady(changed, old.calls, again.calls)
    one_for_each_function = {now.function: (then, now) for then, now in reversed(side_effects.unasked(changed, mended))}
    for then, now in list(one_for_each_function.values())[:_MOST_DOUBTS]:
        results = f"gave {_short(then.result)} and now gives {_short(now.result)}"
        message = f"{_short(now.shown)} {results}, in {now.test}, which passes either way"
        inquiry.found.doubts.append(Doubt("side-effect", message, now.path, now.line))
    if not one_for_each_function and (callers := unmoved & {call.test for call in new.calls}):
        inquiry.found.shown.append(f"The changed code gives the same values as before in {_others(len(callers))}.")


def _others(number: int) -> str:
    return counted(number, "other test")


def _short(value: str) -> str:
    return one_line(redact(value), 80)
