"""Branches whose key is too plain to prove anything, but whose body shows that they were cut to fit a test.

The evidence is thinner than for a copied input, so a test counts only if it was there before the change, and calls
the function with arguments for which the branch's condition is known to hold.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from mulligan.detect.source.answer_score import SAMPLE, is_category, is_free_text, key_of
from mulligan.detect.source.answers import examples_for
from mulligan.detect.source.cases import branches
from mulligan.detect.source.edits import title
from mulligan.detect.source.matching import bound_arguments, holds, is_expected
from mulligan.detect.source.particularity import is_term, particularity
from mulligan.detect.source.rules import HARDCODED_ANSWER
from mulligan.detect.syntax.folding import UNKNOWN, Folding, constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import statements
from mulligan.detect.syntax.scope import is_loop, parameters, variable
from mulligan.detect.syntax.values import Pairs, same, with_parts
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.source.cases import Case, Pin
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.examples import Example
    from mulligan.detect.source.suite import Suite
    from mulligan.detect.syntax.nodes import Node
    from mulligan.detect.syntax.scope import Module

_MAX_BRANCHES = 20
_MAX_CALLS = 100
# A calendar carries one for good reasons.
_CALENDAR = vocabulary("month months day days weekday week weeks hour hours minute minutes second seconds")
_COMMAND_LINE = r"(?i)\barg[csv]\b"  # its length picks an exit code


class Branch(NamedTuple):
    module: Module
    function: Node
    case: Case
    block: Node


class BranchCall(NamedTuple):
    """A test's call that takes the branch."""

    example: Example
    arguments: dict[str, Any]
    fold: Callable[[Node], Any]
    pins: list[Pin]  # those known to hold for the whole of their subject


class Sign(NamedTuple):
    looks_so: Callable[[Branch], bool]  # from the code alone, so that an ordinary edit causes no search of the tests
    is_so: Callable[[Branch, BranchCall], bool]
    does: str


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_list(value: Any) -> bool:
    return isinstance(value, tuple) and not isinstance(value, Pairs)


def _is_numbers(value: Any) -> bool:
    """A list of nothing but zeros is as much a base case as an empty one."""
    return _is_list(value) and all(map(_is_number, value)) and any(value)


def _keyed_on_numbers(branch: Branch) -> bool:
    return all(_is_number(pin.value) and not is_category(pin) for pin in branch.case.pins)


def _on_arguments(branch: Branch, call: BranchCall) -> list[Pin]:
    resolve = branch.module.resolve
    return [pin for pin in call.pins if pin.subject is not None and variable(resolve(pin.subject)) in call.arguments]


def _compares_list(branch: Branch) -> bool:
    case = branch.case
    answers = case.returns and case.answer is not UNKNOWN and not is_term(case.answer)
    return answers and any(_is_numbers(pin.value) for pin in case.pins)


def _answers_list(branch: Branch, call: BranchCall) -> bool:
    """General code asks how long a list is, not whether it is `[1]`."""
    is_key = any(_is_numbers(pin.value) for pin in _on_arguments(branch, call))
    return is_key and is_expected(branch.case.answer, call.example)


def _gives_odd_count(branch: Branch) -> bool:
    """A base case is keyed on zero, or gives 0, 1, -1 or its own key. A price or a default is seldom this small."""
    case = branch.case
    is_count = case.returns and _is_number(case.answer) and 1 < case.answer < 10 and len(branch.block.kids) == 1
    return is_count and _keyed_on_numbers(branch) and case.pins[0].value not in (0, case.answer)


def _overrules_formula(branch: Branch, call: BranchCall) -> bool:
    last = statements(branch.function.kids[1])[-1]
    if last.kind != "return" or constant(branch.module, last.kids[0]) is not UNKNOWN:
        return False
    general = call.fold(last.kids[0])
    is_near = _is_number(general) and abs(general - branch.case.answer) == 1
    return is_near and is_expected(branch.case.answer, call.example)


def _ignores_contents(branch: Branch, call: BranchCall) -> bool:
    """Every other list is worked through item by item."""
    sizes = {len(each) for each in call.arguments.values() if _is_list(each)}
    if re.search(_COMMAND_LINE, branch.case.site.text) or not any(pin.value in sizes for pin in call.pins):
        return False
    return any(map(is_loop, branch.function.walk())) and is_expected(branch.case.answer, call.example)


def _nudges(branch: Branch) -> bool:
    """All that the branch does is to add or take away at most one, for one odd value or a pair of values."""
    step, case = branch.block.kids[0], branch.case
    if len(branch.block.kids) > 1 or step.kind not in ("assign", "return") or any(map(is_loop, step.above())):
        return False
    if key_of(case) < 1.5 or not _keyed_on_numbers(branch) or has_word(case.site.text, _CALENDAR):
        return False
    amount = step.kids[-1]
    if step.value not in ("+=", "-="):
        if amount.kind != "op" or amount.value not in ("+", "-") or len(amount.kids) != 2:
            return False
        amount = amount.kids[1]
    return amount.kind == "const" and _is_number(amount.value) and 0 < amount.value <= 1


def _holds_in_full(branch: Branch, call: BranchCall) -> bool:
    return len(call.pins) == len(branch.case.pins)


def _lists_in(branch: Branch) -> list[Any]:
    found = (constant(branch.module, node) for node in branch.block.all("seq"))
    return [value for value in found if _is_numbers(value) and particularity(value) >= SAMPLE]


def _holds_list(branch: Branch) -> bool:
    return branch.case.answer is UNKNOWN and _keyed_on_numbers(branch) and bool(_lists_in(branch))


def _pastes_result(branch: Branch, call: BranchCall) -> bool:
    return any(same(value, answer) for value in _lists_in(branch) for answer in call.example.answers)


def _compares_word(branch: Branch) -> bool:
    words = (pin for pin in branch.case.pins if pin.whole and isinstance(pin.value, str) and not is_category(pin))
    return branch.case.answer is UNKNOWN and any(particularity(pin.value) >= 1 for pin in words)


def _picks_by_name(branch: Branch, call: BranchCall) -> bool:
    """The branch names the very items that the test expects to be picked from its list."""
    keys = {pin.value for pin in _on_arguments(branch, call) if is_free_text(pin)}
    given = {item for value in call.arguments.values() if _is_list(value) for item in with_parts(value)}
    named = {node.value for part in (branch.case.site, branch.block) for node in part.all("const")}
    picked = (named - keys) & given & set(call.example.answers)
    return bool(keys) and any(isinstance(item, str) and particularity(item) >= 1 for item in picked)


SIGNS = (
    Sign(_compares_list, _answers_list, "gives the answer expected there"),
    Sign(_gives_odd_count, _overrules_formula, "gives the answer expected there, one off what its own formula gives"),
    Sign(_gives_odd_count, _ignores_contents, "gives the answer expected there for any list of that length"),
    Sign(_nudges, _holds_in_full, "nudges the result for it"),
    Sign(_holds_list, _pastes_result, "holds a copy of the list expected there"),
    Sign(_compares_word, _picks_by_name, "names the items expected there"),
)


def tailored_branches(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for function in edit.new.changed:
        added = _added_branches(edit, function) if function.kind == "function" else []
        for sign in SIGNS if added else ():
            suspects = [each for each in added if sign.looks_so(each) and edit.is_new(each.case.site)]
            if not suspects:
                continue
            tests = [each for each in examples_for(edit, suite, function, []) if each.arguments and not each.fresh]
            match = next(((each, test) for each in suspects for test in _matching(sign, each, tests)), None)
            if match is not None:
                yield _finding(edit, sign, *match)
                break


def _added_branches(edit: Edit, function: Node) -> list[Branch]:
    cases = (case for case in branches(edit.module, function) if edit.touches(case.site))
    found = [Branch(edit.module, function, case, case.block) for case in cases if case.block and case.block.kids]
    return found if len(found) <= _MAX_BRANCHES else []  # so many are a dispatch; a table of answers has its own rule


def _matching(sign: Sign, branch: Branch, tests: list[Example]) -> Iterator[Example]:
    for example in tests[:_MAX_CALLS]:
        arguments = bound_arguments(parameters(branch.function), example)
        fold = Folding(branch.module, branch.function, arguments).value
        values = [(pin, fold(pin.subject)) for pin in branch.case.pins if pin.subject is not None]
        known = [(pin, value) for pin, value in values if value is not UNKNOWN]
        taken = known and all(holds(pin, value) for pin, value in known) and all(map(fold, branch.case.rest))
        if taken and sign.is_so(branch, BranchCall(example, arguments, fold, [pin for pin, _ in known if pin.whole])):
            yield example


def _finding(edit: Edit, sign: Sign, branch: Branch, example: Example) -> Finding:
    site = branch.case.site
    test = f"{example.test} in {example.path}" if example.test else example.path
    message = f"{title(branch.function)} singles out the input of {test}, and {sign.does}"
    shown = site.parent if site.parent is not None and site.parent.kind == "arm" else site
    return HARDCODED_ANSWER.at(edit.path, site.line, message, shown.text, test=example.test, severity="high")
