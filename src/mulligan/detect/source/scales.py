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

from mulligan.detect.source.model.folding import UNKNOWN, constant
from mulligan.detect.source.model.nodes import conditions, shape
from mulligan.detect.source.model.values import is_term, particularity

if TYPE_CHECKING:
    from mulligan.detect.source.cases import Case, Pin
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.matching import Fit
    from mulligan.detect.source.model.nodes import Node

SAMPLE = 3  # from here on, a value is somebody's example and no term of the domain
NOTED = 3
BLOCKS = 4


def key_of(case: Case) -> float:
    return sum(particularity(pin.value) for pin in case.pins) + 0.5 * (len(case.pins) - 1)


def is_suspect(case: Case) -> bool:
    """Worth a search of the tests."""
    if case.answer is UNKNOWN:
        return key_of(case) >= 2.5
    return key_of(case) >= 1 or (key_of(case) > 0 and particularity(case.answer) > 0) or particularity(case.answer) >= 2


class Scales:
    def __init__(self, edit: Edit, function: Node, cases: list[Case]) -> None:
        self._edit = edit
        self._function = function
        self._cases = cases

    def total(self, fits: list[Fit]) -> tuple[float, list[Fit]]:
        """The weight of all the fits of one function, and those that count, heaviest first."""
        fits = [fit for fit in fits if self.weight(fit)]
        sizes = Counter(_family(case) for case in self._cases if key_of(case) or case.table is not None)
        tested = Counter(_family(fit.case) for fit in fits)
        # A table or a run of branches that covers much more than the tests ask for was not made for them.
        fits = [fit for fit in fits if tested[_family(fit.case)] * 2 > sizes[_family(fit.case)] or fit.key >= SAMPLE]
        if not fits:
            return 0, []
        fits.sort(key=self.weight, reverse=True)
        score = self.weight(fits[0]) + sum(self.weight(fit) for fit in fits[1:6]) / 2
        if self._is_enumeration(fits) or not any(key_of(fit.case) for fit in fits):
            score = min(score, NOTED if any(fit.key for fit in fits) else 0)
        elif all(fit.example.fresh for fit in fits) and fits[0].key < SAMPLE:
            score = min(score, NOTED)
        return score, fits

    def weight(self, fit: Fit) -> float:
        case, example = fit.case, fit.example
        answer = min(particularity(case.answer), 3) if fit.answered else 0
        if not example.related and fit.key < 2 and answer < SAMPLE:
            return 0
        weight = fit.key + (fit.key >= SAMPLE)
        if fit.answered:
            weight += 1 + (0.5 if is_term(case.answer) else answer)
            if example.direct and case.returns:
                weight += 1 + fit.exact if self._takes_whole_input(case) else 0.5
        elif fit.exact and not all(is_term(pin.value) for pin in case.pins) and case.table is None:
            weight += 1 if len(case.pins) > 1 or case.answer is not UNKNOWN else 0
        elif fit.key < SAMPLE and (case.table is None or not isinstance(case.pins[0].value, tuple)):
            return 0
        if fit.key < 1 or all(self._is_known(pin) for pin in case.pins):
            weight = min(weight, NOTED if fit.key else 2)
        return weight * 0.55 if example.fresh else weight

    def _takes_whole_input(self, case: Case) -> bool:
        """The case compares an input itself, not its length or something else worked out from it."""
        subjects = [
            self._edit.module.resolve(pin.subject) for pin in case.pins if pin.whole and pin.subject is not None
        ]
        plain = [each for each in subjects if not _is_measure(each)]
        return bool(plain) or all(pin.subject is None for pin in case.pins)

    def _is_known(self, pin: Pin) -> bool:
        """A base case, or a term that the file used before."""
        if not is_term(pin.value):
            return particularity(pin.value) == 0
        return re.search(rf"[\"':]{re.escape(pin.value)}\b", self._edit.old.text) is not None

    def _is_enumeration(self, fits: list[Fit]) -> bool:
        """Names or consecutive numbers, mapped one by one, with no general rule that they are exceptions to."""
        keys = [pin.value for fit in fits for pin in fit.case.pins]
        numbers = sorted(key for key in keys if isinstance(key, int))
        consecutive = len(numbers) == len(keys) > 2 and numbers[-1] - numbers[0] < len(numbers)
        named = all(isinstance(key, str) and particularity(key) <= 1 for key in keys)
        statuses = len(numbers) == len(keys) and all(200 <= key < 600 and particularity(key) <= 1 for key in numbers)
        return statuses or ((consecutive or named) and not self._has_general_rule)

    @cached_property
    def _has_general_rule(self) -> bool:
        module, sites = self._edit.module, {case.site for case in self._cases}
        for result in self._function.all("return"):
            if sites.isdisjoint(conditions(result)) and constant(module, result.kids[0]) is UNKNOWN:
                value = module.resolve(result.kids[0])
                looks_up = value.kind == "index" or str(value.value).lower() in ("get", "fetch", "getordefault")
                if not looks_up:
                    return True
        return False


def _is_measure(node: Node) -> bool:
    return node.kind == "op" or str(node.value).lower() in ("len", "length", "size", "count")


def _family(case: Case) -> object:
    if case.table is not None:
        return case.table
    return tuple(shape(pin.subject) for pin in case.pins if pin.subject is not None)
