"""The functions with new branches or rows that hold for a test's input."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mulligan.detect.edits import Edit
from mulligan.detect.source.cases import Case, Pin, branches
from mulligan.detect.source.keys import is_base_case, is_odd_key, is_sample_key, says_something
from mulligan.detect.source.matching import Fit, Matcher
from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tables import imported_rows, rows
from mulligan.detect.syntax.folding import UNKNOWN
from mulligan.detect.syntax.nodes import Node

_MAX_CASES = 60  # of one function. A longer table is judged by these rows.


class Suspect(NamedTuple):
    function: Node
    fits: list[Fit]
    old: list[Case]  # its special cases from before the change, base cases aside
    new: list[Case]


def suspects(edit: Edit, suite: Suite) -> Iterator[Suspect]:
    uses: Counter[Node] = Counter()
    for function in _affected(edit):
        old, new = _cases_of(edit, function, uses)
        if fits := _fits(edit, suite, function, new):
            yield Suspect(function, fits, old, new)


def _affected(edit: Edit) -> list[Node]:
    """The changed functions, and those that use a table or constant that changed."""
    names = [
        name
        for name, bindings in edit.module.bindings(edit.module.root).items()
        if any(edit.touches(each.site) and not each.site.all("import", "function") for each in bindings)
    ]
    return list(dict.fromkeys([*edit.new.changed, *(user for name in names for user in edit.new.users_of(name))]))


def _cases_of(edit: Edit, function: Node, uses: Counter[Node]) -> tuple[list[Case], list[Case]]:
    """The special cases that were there before, and the new ones."""
    old, new = imported_rows(edit, function)
    is_new: dict[Node, bool] = {}
    for case in (*branches(edit.module, function), *rows(edit.module, function, uses)):
        if not is_base_case(case.pins, case.answer):
            if case.site not in is_new:
                is_new[case.site] = _is_new(edit, case.site)
            (new if is_new[case.site] else old).append(case)
    return old, new[:_MAX_CASES]


def _is_new(edit: Edit, site: Node) -> bool:
    """The condition or row is new, or a constant that it compares with is."""
    if edit.touches(site):
        return edit.is_new(site)
    values = (edit.module.resolve(name) for name in site.all("name"))
    return any(value.kind in ("const", "seq") and edit.is_new(value) for value in values)


def _fits(edit: Edit, suite: Suite, function: Node, cases: list[Case]) -> list[Fit]:
    """The test that each case fits best, if any. The most particular key comes first."""
    cases = [case for case in cases if case.answer is not UNKNOWN or _names_an_example(case.pins)]
    if not cases:
        return []
    callers = suite.tests_calling(edit, function, [value for case in cases for value in _literals_of(case)])
    matcher, fits = Matcher(edit.module, function), []
    for case in cases:
        others = suite.tests_holding(edit, _literals_of(case)) if _may_show_from_afar(case) else []
        examples = [each for test in dict.fromkeys([*callers, *others]) for each in test.examples(function.value)]
        found = (fit for fit in matcher.fits(case, examples) if not is_base_case(fit.key, case.answer))
        telling = [fit for fit in found if fit.is_answered or _names_an_example(fit.key)]
        fits += sorted(telling, key=lambda fit: (fit.example.test.is_new, not fit.is_answered))[:1]
    return sorted(fits, key=lambda fit: -sum(particularity(pin.value) for pin in fit.key))


def _literals_of(case: Case) -> list[object]:
    return [case.answer, *(pin.value for pin in case.pins)]


def _may_show_from_afar(case: Case) -> bool:
    """To a test that does not call the function. Any test may hold a `true`, or a piece of a text."""
    return says_something(case) and all(pin.whole for pin in case.pins)


def _names_an_example(key: Sequence[Pin]) -> bool:
    return is_sample_key(key) or is_odd_key(key)
