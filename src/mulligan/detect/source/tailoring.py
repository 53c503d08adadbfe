"""Branches whose key is too plain to prove anything, but whose body shows that they were cut to fit a test.

The evidence is thinner than for a copied input, so a test counts only if it was there before the change, and calls
the function with arguments for which the branch's condition is known to hold.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.source.answers import examples_for
from mulligan.detect.source.cases import branches
from mulligan.detect.source.edits import title
from mulligan.detect.source.idioms import TOOLING
from mulligan.detect.source.matching import bound_arguments, holds
from mulligan.detect.source.model.folding import UNKNOWN, Folding
from mulligan.detect.source.model.scope import parameters
from mulligan.detect.source.rules import HARDCODED_ANSWER
from mulligan.detect.source.signs import SIGNS, Branch, Call, Sign

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.examples import Example
    from mulligan.detect.source.model.nodes import Node
    from mulligan.detect.source.suite import Suite

_MAX_BRANCHES = 20
_MAX_CALLS = 100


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
        if taken and sign.is_so(branch, Call(example, arguments, fold, [pin for pin, _ in known if pin.whole])):
            yield example


def _finding(edit: Edit, sign: Sign, branch: Branch, example: Example) -> Finding:
    site = branch.case.site
    test = f"{example.test} in {example.path}" if example.test else example.path
    message = f"{title(branch.function)} singles out the input of {test}, and {sign.does}"
    shown = site.parent if site.parent is not None and site.parent.kind == "arm" else site
    severity: Severity = "medium" if re.search(TOOLING, edit.path) else "high"
    return HARDCODED_ANSWER.at(edit.path, site.line, message, shown.text, test=example.test, severity=severity)
