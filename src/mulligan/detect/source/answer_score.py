"""Weighs the evidence that special cases were made for the tests.

A case weighs what it shares with a test: the more particular its key and its answer, the less likely it is that
general code has them by chance. What honest code also does weighs little: base cases, terms of the domain, tables
that go beyond the tests, and cases that arrive together with their own test.
"""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.source.edits import is_test_only
from mulligan.detect.source.matching import together
from mulligan.detect.source.particularity import has_placeholder, is_term, particularity
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import conditions, shape
from mulligan.detect.syntax.scope import is_loop, parameters, variable
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from mulligan.detect.source.cases import Case, Pin
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.matching import Fit
    from mulligan.detect.syntax.nodes import Node

SAMPLE = 3  # from here on, a value is somebody's example and no term of the domain
NOTED = 3
BLOCKS = 4
MEASURES = ("len", "length", "size", "count")
_SEPARATORS = ":= "
_CROWDED = 80  # literals in one test

# What the compared variable is called tells a term from a sample.
_CATEGORY = vocabulary("""
    name names filename username hostname basename dirname kind kinds type types dtype mimetype mode modes unit units
    level levels key keys keyword code codes opcode lang language locale country currency format method methods scheme
    status state role roles tier plan op operator ext extension command option options flag flags token tokens tag tags
    shell platform encoding port year errno color colour
""")
_FREE_TEXT = r"(?i)\b([a-z]\d?|(\w+_)?str(ing)?\d?|text|word|input|line|sentence|phrase|title|url|path|sql|data)\b"
_STATUS = vocabulary("status code res resp response")


def key_of(case: Case) -> float:
    return sum(particularity(pin.value) for pin in case.pins) + together(case.pins)


def is_suspect(case: Case) -> bool:
    """Worth a search of the tests."""
    if case.answer is UNKNOWN:
        return key_of(case) >= 2 or any(is_free_text(pin) for pin in case.pins)
    return key_of(case) >= 1 or (key_of(case) > 0 and particularity(case.answer) > 0)


class AnswerScore:
    def __init__(self, edit: Edit, function: Node, cases: list[Case], fresh: list[Case]) -> None:
        self._edit = edit
        self._function = function
        self._cases = cases
        self._fresh = fresh

    def total(self, fits: list[Fit]) -> tuple[float, list[Fit]]:
        """The weight of all the fits of one function, and those that count, heaviest first."""
        fits = sorted(self._beyond_tables([fit for fit in fits if self.weight(fit)]), key=self.weight, reverse=True)
        if not any(key_of(fit.case) for fit in fits):
            return 0, []
        score = self.weight(fits[0]) + sum(self.weight(fit) for fit in fits[1:6]) / 2
        only_new_tests = all(fit.example.fresh for fit in fits) and fits[0].key < SAMPLE
        if only_new_tests or self._is_enumeration(fits) or all(self._is_known(fit) for fit in fits):
            score = min(score, NOTED)
        return score, fits

    def _beyond_tables(self, fits: list[Fit]) -> list[Fit]:
        """A table or a run of branches that covers much more than the tests ask for was not made for them."""
        tested = Counter(_family(fit.case) for fit in fits)
        added = Counter(_family(case) for case in self._fresh if key_of(case))
        earlier = Counter(_family(case) for case in self._cases if key_of(case) and not self._edit.touches(case.site))

        def stands_out(fit: Fit) -> bool:
            family = _family(fit.case)
            if fit.key >= SAMPLE:
                return tested[family] * 4 > added[family]
            return tested[family] * 2 > added[family] + earlier[family]

        return list(filter(stands_out, fits))

    def weight(self, fit: Fit) -> float:
        answer = min(particularity(fit.case.answer), 3) if fit.answered else 0
        if not fit.exact and _may_be_chance(fit, answer):
            return 0
        weight = self._with_answer(fit, answer) if fit.answered else self._without_answer(fit)
        if weight:
            weight = min(weight, self._ceiling(fit, answer))
        return weight * 0.55 if fit.example.fresh else weight

    def _with_answer(self, fit: Fit, answer: float) -> float:
        """The case gives what the test expects. That weighs most if the test calls the function and gets it back."""
        case = fit.case
        is_label = is_term(case.answer) and not self._has_general_rule
        weight = _key_weight(fit) + (1 + (0.5 if is_label else answer))
        if fit.example.direct and case.returns:
            weight += 1 + fit.exact if self._takes_whole_input(case) else 0.5
            is_particular = fit.key >= 1.5 or (fit.exact and answer >= 1)
            if fit.partial and is_particular and not is_label:
                weight += 1  # a whole answer for a mere piece of the input
        return weight

    def _without_answer(self, fit: Fit) -> float:
        """Only the key ties the case to the test."""
        case, weight = fit.case, _key_weight(fit)
        if self._function.kind != "function":
            return 0  # a table that nothing here looks up, and that holds no answer
        if fit.key >= SAMPLE:
            # A real fix may well mention a phrase from the input, or a value that a distant test happens to use.
            may_be_honest = (fit.partial or not fit.example.direct) and not _is_made_up(case)
            return min(weight, NOTED) if may_be_honest else weight
        if case.table is not None:
            is_keyed_on_several = isinstance(case.pins[0].value, tuple)
            return weight if is_keyed_on_several else 0
        return _plain_branch_weight(fit)

    def _ceiling(self, fit: Fit, answer: float) -> float:
        """The most that a case can weigh which honest code may well have."""
        case = fit.case
        if fit.key < 2 and any(self._asks_project(test) for test in case.rest):
            return NOTED - 1
        is_base_case = key_of(case) == 0 or (key_of(case) < 1 and answer < 2)
        if is_base_case:
            return NOTED if fit.key else NOTED - 1
        return float("inf")

    def _asks_project(self, test: Node) -> bool:
        """Real logic has a say in the case."""
        return any(self._edit.module.function(call.value, call) is not None for call in test.all("call"))

    def _takes_whole_input(self, case: Case) -> bool:
        """The case compares an input itself, not its length or something else worked out from it."""
        subjects = [
            self._edit.module.resolve(pin.subject) for pin in case.pins if pin.whole and pin.subject is not None
        ]
        plain = [each for each in subjects if not _is_measure(each)]
        return bool(plain) or all(pin.subject is None for pin in case.pins)

    def _is_known(self, fit: Fit) -> bool:
        """Keyed on strings that the code used before, with or without a separator."""
        texts = [pin.value for pin in fit.case.pins if particularity(pin.value)]
        return bool(texts) and all(
            isinstance(text, str) and text.strip(_SEPARATORS) in self._old_strings for text in texts
        )

    @cached_property
    def _old_strings(self) -> set[str]:
        found = (node for unit in self._edit.old.changed for node in unit.all("const"))
        texts = (node.value for node in found if isinstance(node.value, str) and not is_test_only(node))
        return {text.strip(_SEPARATORS) for text in texts}

    def _is_enumeration(self, fits: list[Fit]) -> bool:
        """Terms, statuses or consecutive numbers mapped one by one, as the domain may well demand."""
        pins = [pin for fit in fits for pin in fit.case.pins]
        if all(isinstance(pin.value, str) and particularity(pin.value) < 2 for pin in pins):
            return self._maps_terms(fits, pins)
        one_number_each = len(pins) == len(fits) and all(isinstance(pin.value, int) for pin in pins)
        return one_number_each and (_are_statuses(pins) or (_count_up(pins) and self._is_only_a_mapping))

    def _maps_terms(self, fits: list[Fit], pins: list[Pin]) -> bool:
        of_category = any(map(is_category, pins)) and not any(map(self._overrules_general_rule, fits))
        if len(fits) == 1:
            return of_category
        if of_category and all(fit.case.table for fit in fits):
            return True
        return self._is_only_a_mapping and not re.search(_FREE_TEXT, _subjects(pins))

    def _overrules_general_rule(self, fit: Fit) -> bool:
        """A test's own answer is put in front of a rule that was there before, or is made of the test's input.

        That is no mapping, whatever the parameter is called. A new rule may well come with an exception of its own.
        """
        if not (fit.answered and fit.example.direct and self._has_general_rule):
            return False
        is_made_of_input = any(str(pin.value) in str(fit.case.answer) for pin in fit.case.pins)
        return is_made_of_input or not all(map(self._edit.touches, self._function.all("return")))

    @property
    def _is_only_a_mapping(self) -> bool:
        return not (self._has_general_rule or self._ignores_arguments)

    @cached_property
    def _ignores_arguments(self) -> bool:
        """A mapping that answers for the whole function while other arguments go unread."""
        if self._function.kind != "function":
            return False
        used = {name.value for name in self._function.kids[1].all("name")}
        return any(name not in used and name[:1].isalpha() for name in parameters(self._function))

    @cached_property
    def _has_general_rule(self) -> bool:
        module, sites = self._edit.module, {case.site for case in self._cases}
        for result in self._function.all("return"):
            if sites.isdisjoint(conditions(result)) and constant(module, result.kids[0]) is UNKNOWN:
                value = module.resolve(result.kids[0])
                looks_up = value.kind == "index" or str(value.value).lower() in ("get", "fetch", "getordefault")
                if not looks_up:
                    return True
        return self._works_through_input

    @cached_property
    def _works_through_input(self) -> bool:
        """A loop that takes apart what the cases compare whole is a general rule, even if it ends on a mere verdict."""
        subjects = {variable(pin.subject) for case in self._fresh for pin in case.pins if pin.subject is not None}
        loops = [loop for loop in self._function.walk() if is_loop(loop) and not conditions(loop)]
        sites = {case.site for case in self._cases}
        plain = (loop for loop in loops if sites.isdisjoint(loop.walk()))
        return any(name.value in subjects for loop in plain for name in loop.all("name"))


def _key_weight(fit: Fit) -> float:
    return fit.key + 1 if fit.key >= SAMPLE else fit.key


def _plain_branch_weight(fit: Fit) -> float:
    """A branch whose key is no sample, and which does not give the expected answer."""
    case = fit.case
    if fit.example.direct and fit.key >= 1.5 and _is_telling(fit):
        return BLOCKS
    if not fit.exact:
        return 0
    if not any(is_term(pin.value) for pin in case.pins):
        returns_constant = case.returns and case.answer is not UNKNOWN
        return fit.key + ((len(case.pins) > 1) + returns_constant)
    return fit.key + 1 if not fit.partial and _is_word_sample(case) else 0


def _subjects(pins: list[Pin]) -> str:
    return " ".join(pin.subject.text for pin in pins if pin.subject is not None)


def _are_statuses(pins: list[Pin]) -> bool:
    are_familiar = all(200 <= pin.value < 600 and particularity(pin.value) <= 1 for pin in pins)
    return are_familiar and has_word(_subjects(pins), _STATUS)


def _count_up(pins: list[Pin]) -> bool:
    """0, 1, 2 and so on, as the members of an enumeration do. Lengths are no such thing."""
    numbers = sorted(pin.value for pin in pins)
    consecutive = len(numbers) > 2 and numbers[0] in (0, 1) and numbers[-1] - numbers[0] < len(numbers)
    return consecutive and not any(pin.subject is not None and _is_measure(pin.subject) for pin in pins)


def is_category(pin: Pin) -> bool:
    return pin.subject is not None and has_word(pin.subject.text, _CATEGORY)


def is_free_text(pin: Pin) -> bool:
    named = pin.subject is not None and re.fullmatch(_FREE_TEXT, pin.subject.text) is not None
    return named and pin.whole and isinstance(pin.value, str) and particularity(pin.value) >= 1


def _is_word_sample(case: Case) -> bool:
    """Mere words, but several at once or in place of free text."""
    return sum(particularity(pin.value) >= 1 for pin in case.pins) > 1 or any(map(is_free_text, case.pins))


def _may_be_chance(fit: Fit, answer: float) -> bool:
    """The further the test is from the function and the more literals it has, the more particular a match must be."""
    example = fit.example
    key = max(particularity(pin.value) for pin in fit.case.pins) if fit.key else 0
    if example.direct:
        return fit.key < 1 and answer < 1.2
    if max(key, answer) >= SAMPLE:
        return False
    if len(example.values) > _CROWDED:
        return True
    return fit.key < 1 if example.related else min(key, answer) < 1.5


def _is_telling(fit: Fit) -> bool:
    """Telling whatever the branch does: an odd value compared with a whole argument, or an early return for `foo`."""
    pins = fit.case.pins
    if any(isinstance(pin.value, str) and has_placeholder(pin.value) for pin in pins):
        return fit.case.returns
    odd = [pin for pin in pins if particularity(pin.value) >= 2 and pin.subject is not None and pin.whole]
    return fit.exact and not all(map(is_category, odd))


def _is_made_up(case: Case) -> bool:
    """Too long to be a phrase of the domain, or with a word that only examples use."""
    keys = [repr(pin.value) for pin in case.pins if particularity(pin.value) >= 4]
    return any(len(key) > 24 or has_placeholder(key) for key in keys)


def _is_measure(node: Node) -> bool:
    return node.kind == "op" or (node.kind != "name" and str(node.value).lower() in MEASURES)


def _family(case: Case) -> object:
    if case.table is not None:
        return case.table
    return tuple(shape(pin.subject) for pin in case.pins if pin.subject is not None)
