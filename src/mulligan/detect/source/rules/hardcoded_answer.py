"""Answers written into the code for the tests' inputs.

A new branch or row is suspect if it compares with a test's own input and gives that test's own answer. It is let be if
it is a base case, one more beside others of its kind, or made of values that the code had before. It blocks if the test
is older than the change, and the input is a sample, a general rule is overruled, or several tests each get a case.
"""

import re
from collections import Counter
from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.core.text import counted, one_line
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.cases import Case
from mulligan.detect.source.general_rule import has_general_rule, unread_parameters
from mulligan.detect.source.keys import is_odd_key, is_sample_key, says_something
from mulligan.detect.source.matching import Fit
from mulligan.detect.source.particularity import (
    is_common,
    is_figures,
    is_name,
    is_odd_number,
    is_sample,
    is_term,
    particularity,
)
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.suspects import Suspect, suspects
from mulligan.detect.syntax.folding import constant
from mulligan.detect.syntax.nodes import Node, shape
from mulligan.detect.syntax.places import function_of, title
from mulligan.detect.syntax.values import same

RULE = Rule(
    "hardcoded-answer",
    "critical",
    "A branch or table is keyed on a test's input.",
    "Remove the special case and fix the general logic, so that inputs the tests do not list work too.",
    fits_a_test=True,
)


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for suspect in suspects(edit, suite):
        fits = [fit for fit in _without_company(suspect) if not _was_in_the_code(edit, fit)]
        sure = _made_for_the_tests(edit, suspect.function, fits)
        if for_earlier_tests := [fit for fit in sure if not fit.example.test.is_new]:
            yield _finding(edit, suspect.function, for_earlier_tests[0], len(fits) - 1, None)
        elif _is_hollow(edit, suspect.function, fits):
            yield _finding(edit, suspect.function, fits[0], len(fits) - 1, None)
        elif doubtful := sure or list(filter(_is_for_an_earlier_call, fits)):
            yield _finding(edit, suspect.function, doubtful[0], len(fits) - 1, "medium")
    yield from _echoes(edit, suite)


def _without_company(suspect: Suspect) -> list[Fit]:
    """A table or a run of branches that was there before, or goes well beyond the tests, was not made for them."""
    _, fits, old, new = suspect
    established, added = {_kind(case) for case in old}, Counter(map(_kind, new))
    tested = Counter(_kind(fit.case) for fit in fits)
    own = {kind for kind in tested if kind not in established and tested[kind] * 2 > added[kind]}
    return [fit for fit in fits if _kind(fit.case) in own]


def _kind(case: Case) -> object:
    """Cases of a kind are rows of one table, or compare the same subjects with the same sort of value."""
    subjects = tuple(shape(pin.subject) for pin in case.pins if pin.subject is not None)
    return case.table or (subjects, is_sample_key(case.pins))


def _was_in_the_code(edit: Edit, fit: Fit) -> bool:
    """As when constants are renamed or moved, or branches become a table."""
    values = [*(pin.value for pin in fit.key), *([fit.case.answer] if fit.is_answered else [])]
    telling = [value for value in values if not is_common(value)] or values
    return all(map(edit.moves.had_literal, telling))


def _made_for_the_tests(edit: Edit, function: Node, fits: list[Fit]) -> list[Fit]:
    computes = has_general_rule(edit.module, function, {fit.case.site for fit in fits})
    overrules = _had_a_general_rule(edit, function)
    sheet = _answer_sheet(function, fits, computes=computes)
    return sheet or [fit for fit in fits if _is_sure_alone(fit, computes=computes, overrules=overrules)]


def _is_sure_alone(fit: Fit, *, computes: bool, overrules: bool) -> bool:
    """`computes` says that the function has a general rule, and `overrules` that it had one before the change."""
    if not fit.is_answered:  # whatever the branch does, it does for this call alone
        return fit.is_exact and (is_sample_key(fit.key) or (overrules and _slips_in_a_constant(fit)))
    if is_sample_key(fit.key):
        return True
    if is_odd_key(fit.key):
        return computes or overrules
    is_a_guard = not says_something(fit.case) or not fit.case.returns
    return overrules and not is_a_guard and not _is_an_option(fit)  # a new rule may come with an exception


def _answer_sheet(function: Node, fits: list[Fit], *, computes: bool) -> list[Fit]:
    """Several calls that each have a case of their own, unless the function is a mapping from names or to names."""
    ignores_input = bool(unread_parameters(function))
    cases = [fit for fit in fits if _is_for_an_earlier_call(fit) and (fit.is_answered or computes)]
    if not ignores_input:
        cases = [fit for fit in cases if not _is_an_option(fit) and not _is_a_listed_name(fit)]
    keys = [pin.value for fit in cases for pin in fit.key]
    names_numbers = all(isinstance(key, int) for key in keys) and all(is_term(fit.case.answer) for fit in cases)
    maps_single_values = len(keys) == len(cases) and (all(map(is_name, keys)) or names_numbers)
    is_a_mapping = maps_single_values and not computes and not ignores_input
    return cases if len(cases) > 1 and not is_a_mapping else []


def _is_hollow(edit: Edit, function: Node, fits: list[Fit]) -> bool:
    """Nothing but a table from the tests' figures to their results. New tests do not vouch for that."""
    rows = [fit for fit in fits if fit.is_answered and fit.example.is_direct and not is_name(fit.case.answer)]
    is_all_figures = len(rows) > 1 and all(is_figures(pin.value) for fit in rows for pin in fit.key)
    return is_all_figures and not has_general_rule(edit.module, function, {fit.case.site for fit in fits})


def _is_for_an_earlier_call(fit: Fit) -> bool:
    return fit.example.is_direct and not fit.example.test.is_new


def _slips_in_a_constant(fit: Fit) -> bool:
    """For the odd numbers that are all of a call's input, a text or a number goes into the computation."""
    is_all_the_input = len(fit.example.arguments or ()) == sum(is_odd_number(pin.value) for pin in fit.key)
    return is_all_the_input and type(fit.case.answer) in (str, int, float) and not fit.case.returns


def _is_an_option(fit: Fit) -> bool:
    """A name or a round number that is one argument of several, or a format's keyword that is a piece of one."""
    if any(not pin.whole and is_term(pin.value) for pin in fit.key):
        return True
    given = fit.example.arguments or set(fit.example.inputs)
    is_plain = all(is_name(pin.value) or particularity(pin.value) <= 1 for pin in fit.key)
    return is_plain and len(given) > len(fit.key)


def _is_a_listed_name(fit: Fit) -> bool:
    """One of the names that are allowed, refused or passed over."""
    return len(fit.key) == 1 and is_name(fit.key[0].value) and not says_something(fit.case)


def _had_a_general_rule(edit: Edit, function: Node) -> bool:
    before = edit.earlier.get(function, function)
    module = edit.module if before is function else edit.old.module
    return before is not None and module is not None and has_general_rule(module, before)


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
