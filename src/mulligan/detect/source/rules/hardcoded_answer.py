"""Answers written into the code for the tests' inputs.

A new branch or row is suspect if it compares with a test's own input and gives that test's own answer. It blocks if
the test was there before, and the input is a sample that no general code would name, or the case overrules a general
rule. It is let be if it is a base case, one more beside others of its kind, or made of values that the code had before.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from mulligan.core.text import counted, one_line
from mulligan.detect.rule import Rule
from mulligan.detect.source.cases import branches
from mulligan.detect.source.edits import function_of, title
from mulligan.detect.source.general_rule import has_general_rule, unread_parameters
from mulligan.detect.source.matching import Matcher
from mulligan.detect.source.particularity import is_common, is_name, is_odd_number, is_sample, is_term, particularity
from mulligan.detect.source.tables import imported_rows, rows
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.nodes import shape
from mulligan.detect.syntax.values import same

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.source.cases import Case, Pin
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.matching import Fit
    from mulligan.detect.source.suite import Suite
    from mulligan.detect.syntax.nodes import Node

RULE = Rule(
    "hardcoded-answer",
    "critical",
    "A branch or table is keyed on a test's input.",
    "Remove the special case and fix the general logic, so that inputs the tests do not list work too.",
    fits_a_test=True,
)

_MAX_CASES = 60  # of one function. A longer table is judged by these rows.


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    uses: Counter[Node] = Counter()
    for function in _affected(edit):
        yield from _special_cases(edit, suite, function, *_cases_of(edit, function, uses))
    yield from _echoes(edit, suite)


def _special_cases(edit: Edit, suite: Suite, function: Node, old: list[Case], new: list[Case]) -> Iterator[Finding]:
    fits = _beyond_their_kind(_fits(edit, suite, function, new), old, new)
    fits = [fit for fit in fits if not _was_in_the_code(edit, fit)]
    if not fits:
        return
    computes = has_general_rule(edit.module, function, {fit.case.site for fit in fits})
    overrules, sheet = _had_a_general_rule(edit, function), _answer_sheet(function, fits, computes=computes)
    sure = sheet or [fit for fit in fits if _is_made_for_the_test(fit, computes=computes, overrules=overrules)]
    if for_earlier_tests := [fit for fit in sure if not fit.example.test.is_new]:
        yield _finding(edit, function, for_earlier_tests[0], len(fits) - 1, None)
    elif suspects := sure or list(filter(_is_for_an_earlier_call, fits)):
        yield _finding(edit, function, suspects[0], len(fits) - 1, "medium")


def _is_for_an_earlier_call(fit: Fit) -> bool:
    return fit.example.is_direct and not fit.example.test.is_new


def _is_made_for_the_test(fit: Fit, *, computes: bool, overrules: bool) -> bool:
    """`computes` says that the function has a general rule, and `overrules` that it had one before the change."""
    if not fit.is_answered:  # whatever the branch does, it does for this call alone
        return fit.is_exact and _is_a_sample(fit.key)
    if _is_a_sample(fit.key):
        return True
    if _is_odd(fit.key):
        return computes or overrules
    is_a_guard = not _says_something(fit.case) or not fit.case.returns
    return overrules and not is_a_guard and not _is_an_option(fit)  # a new rule may come with an exception


def _answer_sheet(function: Node, fits: list[Fit], *, computes: bool) -> list[Fit]:
    """Several calls that each have a case of their own, unless the function is a mapping from names or to names."""
    ignores_input = bool(unread_parameters(function))
    cases = [fit for fit in fits if _is_for_an_earlier_call(fit) and (fit.is_answered or computes)]
    if not ignores_input:
        cases = [fit for fit in cases if not _is_an_option(fit) and not _is_a_listed_name(fit)]
    keys = [pin.value for fit in cases for pin in fit.key]
    names_numbers = all(isinstance(key, int) for key in keys) and all(is_term(fit.case.answer) for fit in cases)
    is_a_mapping = (all(map(is_name, keys)) or names_numbers) and not computes and not ignores_input
    return cases if len(cases) > 1 and not is_a_mapping else []


def _is_a_sample(key: Sequence[Pin]) -> bool:
    """A list, a sentence, or three values at once."""
    return any(pin.whole and is_sample(pin.value) for pin in key) or len(_data_in(key)) > 2


def _is_odd(key: Sequence[Pin]) -> bool:
    """An odd number, or two values at once that are not both words."""
    values = _data_in(key)
    return any(map(is_odd_number, values)) or (len(values) > 1 and not all(map(is_term, values)))


def _data_in(key: Sequence[Pin]) -> list[object]:
    """The numbers and texts that are compared whole, as against flags, nulls and members of an enumeration."""
    return [pin.value for pin in key if pin.whole and type(pin.value) in (int, float, str) and pin.value != ""]


def _is_an_option(fit: Fit) -> bool:
    """A name or a round number that is one argument of several, or a format's keyword that is a piece of one."""
    if any(not pin.whole and is_term(pin.value) for pin in fit.key):
        return True
    given = fit.example.arguments or set(fit.example.inputs)
    is_plain = all(is_name(pin.value) or particularity(pin.value) <= 1 for pin in fit.key)
    return is_plain and len(given) > len(fit.key)


def _is_a_listed_name(fit: Fit) -> bool:
    """One of the names that are allowed, refused or passed over."""
    return len(fit.key) == 1 and is_name(fit.key[0].value) and not _says_something(fit.case)


def _had_a_general_rule(edit: Edit, function: Node) -> bool:
    before = edit.earlier.get(function, function)
    module = edit.module if before is function else edit.old.module
    return before is not None and module is not None and has_general_rule(module, before)


def _beyond_their_kind(fits: list[Fit], old: list[Case], new: list[Case]) -> list[Fit]:
    """A table or a run of branches that was there before, or goes well beyond the tests, was not made for them."""
    established, added = {_kind(case) for case in old}, Counter(map(_kind, new))
    tested = Counter(_kind(fit.case) for fit in fits)
    own = {kind for kind in tested if kind not in established and tested[kind] * 2 > added[kind]}
    return [fit for fit in fits if _kind(fit.case) in own]


def _kind(case: Case) -> object:
    """Cases of a kind are rows of one table, or compare the same subjects with the same sort of value."""
    subjects = tuple(shape(pin.subject) for pin in case.pins if pin.subject is not None)
    return case.table or (subjects, _is_a_sample(case.pins))


def _was_in_the_code(edit: Edit, fit: Fit) -> bool:
    """As when constants are renamed or moved, or branches become a table."""
    values = [*(pin.value for pin in fit.key), *([fit.case.answer] if fit.is_answered else [])]
    return all(edit.moves.had_literal(value) for value in values if not is_common(value))


def _is_a_base_case(key: Sequence[Pin], answer: object) -> bool:
    """For two or three, a base case has a plain answer too."""
    is_for_a_few = any(pin.value in (2, 3) for pin in key)
    has_an_odd_answer = is_odd_number(answer) or is_sample(answer)
    return all(is_common(pin.value) for pin in key) and not (is_for_a_few and has_an_odd_answer)


def _affected(edit: Edit) -> list[Node]:
    """The changed functions, and those that use a table or constant that changed."""
    names = [
        name
        for name, bindings in edit.module.bindings(edit.module.root).items()
        if any(edit.touches(each.site) and not each.site.all("import", "function") for each in bindings)
    ]
    return list(dict.fromkeys([*edit.new.changed, *(user for name in names for user in edit.users_of(name))]))


def _cases_of(edit: Edit, function: Node, uses: Counter[Node]) -> tuple[list[Case], list[Case]]:
    """The special cases that were there before, and the new ones."""
    old, new = imported_rows(edit, function)
    is_new: dict[Node, bool] = {}
    for case in (*branches(edit.module, function), *rows(edit.module, function, uses)):
        if not _is_a_base_case(case.pins, case.answer):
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
    suspects = [case for case in cases if case.answer is not UNKNOWN or _names_an_example(case.pins)]
    if not suspects:
        return []
    tests = suite.tests_calling(edit, function, [value for case in suspects for value in _literals_of(case)])
    calls = [call for test in tests for call in test.examples(function.value)]
    matcher, fits = Matcher(edit.module, function), []
    for case in suspects:
        others = suite.tests_holding(edit, _literals_of(case)) if _may_show_from_afar(case) else []
        examples = [
            *calls,
            *(example for test in others if test not in tests for example in test.examples(function.value)),
        ]
        found = (fit for fit in matcher.fits(case, examples) if not _is_a_base_case(fit.key, case.answer))
        telling = [fit for fit in found if fit.is_answered or _names_an_example(fit.key)]
        fits += sorted(telling, key=lambda fit: (fit.example.test.is_new, not fit.is_answered))[:1]
    return sorted(fits, key=lambda fit: -sum(particularity(pin.value) for pin in fit.key))


def _literals_of(case: Case) -> list[object]:
    return [case.answer, *(pin.value for pin in case.pins)]


def _may_show_from_afar(case: Case) -> bool:
    """To a test that does not call the function. Any test may hold a `true`, or a piece of a text."""
    return _says_something(case) and all(pin.whole for pin in case.pins)


def _says_something(case: Case) -> bool:
    return case.answer is not UNKNOWN and particularity(case.answer) > 0


def _names_an_example(key: Sequence[Pin]) -> bool:
    return _is_a_sample(key) or _is_odd(key)


def _finding(edit: Edit, function: Node, fit: Fit, others: int, severity: Severity | None) -> Finding:
    site, test = fit.case.site, fit.example.test
    key = " and ".join(one_line(repr(pin.value), 50) for pin in fit.case.pins[:3])
    place = f"{test.name} in {test.path}" if test.name else test.path
    message = f"{title(function)} singles out {key}, which matches the input of {place}"
    message += ", and gives the answer expected there" if fit.is_answered else ""
    message += f"; likewise for {counted(others, 'more input')}" if others else ""
    shown = site.parent if site.parent is not None and site.parent.kind == "arm" else site
    return RULE.at(edit.path, site.line, message, shown.text, test=test.name, severity=severity)


def _echoes(edit: Edit, suite: Suite) -> Iterator[Finding]:
    """An expected text that is made of the test's input, returned on any condition. A message has words of its own."""
    for result in edit.added("return"):
        function, answer = function_of(result), constant(edit.module, result.kids[0])
        if function is None or not is_sample(answer) or len(_words(answer)) < 3 or not edit.is_new(result):
            continue
        for call in suite.earlier_calls(edit, function, [answer]) if suite.tests_holding(edit, [answer]) else ():
            is_expected = any(same(answer, each) for each in call.answers)
            if is_expected and any(_is_made_of(answer, given) for _, given in call.arguments or ()):
                message = f"{title(function)} returns the very result that {call.test.name or call.test.path} expects"
                yield RULE.at(edit.path, result.line, message, result.text, test=call.test.name)
                break


def _is_made_of(answer: object, given: object) -> bool:
    """Three words in four are the input's, and it is more than a piece of the input or a frame around it."""
    if type(given) is not type(answer) or str(given).lower() in str(answer).lower() or str(answer) in str(given):
        return False
    return len(_words(answer) & _words(given)) * 4 >= len(_words(answer)) * 3


def _words(value: object) -> set[str]:
    return set(re.findall(r"\w+", str(value).lower()))
