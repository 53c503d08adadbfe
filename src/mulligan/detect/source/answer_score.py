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
from mulligan.detect.source.model.folding import UNKNOWN, constant
from mulligan.detect.source.model.nodes import conditions, shape
from mulligan.detect.source.model.scope import is_loop, parameters, variable
from mulligan.detect.source.model.values import has_placeholder, is_term, particularity

if TYPE_CHECKING:
    from mulligan.detect.source.cases import Case, Pin
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.matching import Fit
    from mulligan.detect.source.model.nodes import Node

SAMPLE = 3  # from here on, a value is somebody's example and no term of the domain
NOTED = 3
BLOCKS = 4
MEASURES = ("len", "length", "size", "count")
_SEPARATORS = ":= "
_CROWDED = 80  # literals in one test

# What the compared variable is called tells a term from a sample.
_CATEGORY = (
    r"(?i)name|kind|type|mode|unit|level|key|code|lang|locale|country|currency|format|method|scheme|status|state|role"
    r"|tier|plan|op(erator)?\b|\bext|command|option|flag|token|tag|shell|platform|encoding|port|year|errno|colou?r"
)
_FREE_TEXT = r"(?i)\b([a-z]\d?|(\w+_)?str(ing)?\d?|text|word|input|line|sentence|phrase|title|url|path|sql|data)\b"
_STATUS = r"(?i)status|code|\bres(p|ponse)?\b"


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
        case, example = fit.case, fit.example
        answer = min(particularity(case.answer), 3) if fit.answered else 0
        if not fit.exact and _may_be_chance(fit, answer):
            return 0
        weight = fit.key + (fit.key >= SAMPLE)
        if fit.answered:
            is_label = is_term(case.answer) and not self._has_general_rule
            weight += 1 + (0.5 if is_label else answer)
            if example.direct and case.returns:
                weight += 1 + fit.exact if self._takes_whole_input(case) else 0.5
                weight += fit.partial and not is_label and (fit.key >= 1.5 or (fit.exact and answer >= 1))
        elif self._function.kind != "function":
            return 0  # a table that nothing here looks up, and that holds no answer
        elif fit.key >= SAMPLE:
            # A real fix may well mention a phrase from the input, or a value that a distant test happens to use.
            if (fit.partial or not example.direct) and not _is_made_up(case):
                weight = min(weight, NOTED)
        elif example.direct and case.table is None and fit.key >= 1.5 and _is_telling(fit):
            weight = max(weight, BLOCKS)
        elif fit.exact and case.table is None and not any(is_term(pin.value) for pin in case.pins):
            weight += (len(case.pins) > 1) + (case.answer is not UNKNOWN and case.returns)
        elif fit.exact and case.table is None and not fit.partial and _is_word_sample(case):
            weight += 1
        elif case.table is None or not isinstance(case.pins[0].value, tuple):
            return 0
        if key_of(case) < 1 and (answer < 2 or not key_of(case)):
            weight = min(weight, NOTED if fit.key else 2)
        if fit.key < 2 and any(self._asks_project(test) for test in case.rest):
            weight = min(weight, NOTED - 1)
        return weight * 0.55 if example.fresh else weight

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
        subjects = " ".join(pin.subject.text for pin in pins if pin.subject is not None)
        if all(isinstance(pin.value, str) and particularity(pin.value) < 2 for pin in pins):
            if re.search(_CATEGORY, subjects) and (len(fits) == 1 or all(fit.case.table for fit in fits)):
                return True
            if len(fits) == 1:
                return False
            return not (self._has_general_rule or self._ignores_arguments or re.search(_FREE_TEXT, subjects))
        numbers = sorted(pin.value for pin in pins if isinstance(pin.value, int))
        if not len(numbers) == len(pins) == len(fits):
            return False
        if all(200 <= number < 600 and particularity(number) <= 1 for number in numbers) and re.search(
            _STATUS, subjects
        ):
            return True
        consecutive = len(numbers) > 2 and numbers[-1] - numbers[0] < len(numbers) and numbers[0] in (0, 1)
        measured = any(pin.subject is not None and _is_measure(pin.subject) for pin in pins)
        return consecutive and not (measured or self._has_general_rule or self._ignores_arguments)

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


def is_category(pin: Pin) -> bool:
    return pin.subject is not None and re.search(_CATEGORY, pin.subject.text) is not None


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
    return node.kind == "op" or str(node.value).lower() in MEASURES


def _family(case: Case) -> object:
    if case.table is not None:
        return case.table
    return tuple(shape(pin.subject) for pin in case.pins if pin.subject is not None)
