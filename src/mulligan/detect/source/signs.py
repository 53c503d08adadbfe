"""What gives away a branch that was cut to fit a test, where its key alone does not."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from mulligan.detect.source.matching import is_expected
from mulligan.detect.source.model.folding import UNKNOWN, constant
from mulligan.detect.source.model.nodes import statements
from mulligan.detect.source.model.scope import is_loop, variable
from mulligan.detect.source.model.values import Record, is_term, particularity, same, with_parts
from mulligan.detect.source.scales import SAMPLE, is_category, is_free_text, key_of

if TYPE_CHECKING:
    from collections.abc import Callable

    from mulligan.detect.source.cases import Case, Pin
    from mulligan.detect.source.examples import Example
    from mulligan.detect.source.model.nodes import Node
    from mulligan.detect.source.model.scope import Module

_CALENDAR = r"(?i)month|day|week|hour|minute|second"  # carries one for good reasons
_COMMAND_LINE = r"(?i)\barg[csv]\b"  # its length picks an exit code


class Branch(NamedTuple):
    module: Module
    function: Node
    case: Case
    block: Node


class Call(NamedTuple):
    """A test's call that takes the branch."""

    example: Example
    arguments: dict[str, Any]
    fold: Callable[[Node], Any]
    pins: list[Pin]  # those known to hold for the whole of their subject


class Sign(NamedTuple):
    looks_so: Callable[[Branch], bool]  # from the code alone, so that an ordinary edit causes no search of the tests
    is_so: Callable[[Branch, Call], bool]
    does: str


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_list(value: Any) -> bool:
    return isinstance(value, tuple) and not isinstance(value, Record)


def _is_numbers(value: Any) -> bool:
    """A list of nothing but zeros is as much a base case as an empty one."""
    return _is_list(value) and all(map(_is_number, value)) and any(value)


def _keyed_on_numbers(branch: Branch) -> bool:
    return all(_is_number(pin.value) and not is_category(pin) for pin in branch.case.pins)


def _on_arguments(branch: Branch, call: Call) -> list[Pin]:
    resolve = branch.module.resolve
    return [pin for pin in call.pins if pin.subject is not None and variable(resolve(pin.subject)) in call.arguments]


def _compares_list(branch: Branch) -> bool:
    case = branch.case
    answers = case.returns and case.answer is not UNKNOWN and not is_term(case.answer)
    return answers and any(_is_numbers(pin.value) and not is_category(pin) for pin in case.pins)


def _answers_list(branch: Branch, call: Call) -> bool:
    """General code asks how long a list is, not whether it is `[1]`."""
    is_key = any(_is_numbers(pin.value) for pin in _on_arguments(branch, call))
    return is_key and is_expected(branch.case.answer, call.example)


def _gives_odd_count(branch: Branch) -> bool:
    """A base case is keyed on zero, or gives 0, 1, -1 or its own key. A price or a default is seldom this small."""
    case = branch.case
    is_count = case.returns and _is_number(case.answer) and 1 < case.answer < 10 and len(branch.block.kids) == 1
    return is_count and _keyed_on_numbers(branch) and case.pins[0].value not in (0, case.answer)


def _overrules_formula(branch: Branch, call: Call) -> bool:
    last = statements(branch.function.kids[1])[-1]
    if last.kind != "return" or constant(branch.module, last.kids[0]) is not UNKNOWN:
        return False
    general = call.fold(last.kids[0])
    is_near = _is_number(general) and abs(general - branch.case.answer) == 1
    return is_near and is_expected(branch.case.answer, call.example)


def _ignores_contents(branch: Branch, call: Call) -> bool:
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
    if key_of(case) < 1.5 or not _keyed_on_numbers(branch) or re.search(_CALENDAR, case.site.text):
        return False
    amount = step.kids[-1]
    if step.value not in ("+=", "-="):
        if amount.kind != "op" or amount.value not in ("+", "-") or len(amount.kids) != 2:
            return False
        amount = amount.kids[1]
    return amount.kind == "const" and _is_number(amount.value) and 0 < amount.value <= 1


def _holds_in_full(branch: Branch, call: Call) -> bool:
    return len(call.pins) == len(branch.case.pins)


def _lists_in(branch: Branch) -> list[Any]:
    found = (constant(branch.module, node) for node in branch.block.all("seq"))
    return [value for value in found if _is_numbers(value) and particularity(value) >= SAMPLE]


def _holds_list(branch: Branch) -> bool:
    return branch.case.answer is UNKNOWN and _keyed_on_numbers(branch) and bool(_lists_in(branch))


def _pastes_result(branch: Branch, call: Call) -> bool:
    return any(same(value, answer) for value in _lists_in(branch) for answer in call.example.answers)


def _compares_word(branch: Branch) -> bool:
    words = (pin for pin in branch.case.pins if pin.whole and isinstance(pin.value, str) and not is_category(pin))
    return branch.case.answer is UNKNOWN and any(particularity(pin.value) >= 1 for pin in words)


def _picks_by_name(branch: Branch, call: Call) -> bool:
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
