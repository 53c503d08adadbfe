"""New branches that let in just one of the tests' inputs, and give that test's answer.

Honest code has such branches too: for zero and for nothing, at a limit, and as one more entry of a mapping. So the
values must be ones that general code has no reason to name, and the branch must stand alone.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from math import isinf
from typing import NamedTuple

from mulligan.detect.functions.branches import Branch, Span, branches_of
from mulligan.detect.functions.tokens import Token, Tokens, Value
from mulligan.detect.languages import inline_tests
from mulligan.detect.scene import Scene, Side
from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.parsing import parse
from mulligan.knowledge.file_roles import is_foreign, may_be_named_as_test
from mulligan.knowledge.languages import any_grammar_of

_ASSERTS_IN_A_DOC_TEST = r"(?m)^\s*//[/!]\s*(assert.*)"
_TELLING = 2.5  # the particularity of an input and its answer together, from which they are no coincidence
_SAMPLE = 2  # and of an input alone
_NARROW = 0.1  # a range's width over its size; a wider one may be a class, such as the HTTP errors
_NARROW_FOR_A_NUMBER = 0.5  # a class is given a name or a flag, seldom an amount
_NEAR_LINES = 4  # from an input to its answer
_MOST_TEST_FILES = 40


class SpecialCase(NamedTuple):
    path: str
    line: int
    inputs: tuple[Value, ...]
    answer: Value
    test_file: str


def special_cases(scene: Scene, red_files: Collection[str], scripts: Collection[str] = ()) -> Iterator[SpecialCase]:
    """`red_files` hold the tests that turned green. Where the runner does not say, the check's `scripts` may."""
    paths = [path for path in scene.changed("source") if _is_read(path) and path not in scripts]
    old = {_gist(branch) for path in paths for branch in _branches(scene.base, path)}

    @cache
    def tests() -> dict[str, list[Token]]:
        return _literals_of_tests(scene, red_files, scripts)

    for path in paths:
        branches = _branches(scene.head, path)
        for branch in branches:
            if branch.answer is None or _gist(branch) in old or not _singles_out(branch):
                continue
            others = [each for each in branches if each is not branch and each.scope == branch.scope]
            for test_file, literals in tests().items():
                inputs = _the_one_input(branch, literals)
                if inputs and _is_telling(inputs, branch.answer) and not _has_company(branch, others, old, literals):
                    yield SpecialCase(path, branch.line, inputs, branch.answer, test_file)
                    break


def _is_read(path: str) -> bool:
    """Python is probed by running it."""
    return any_grammar_of(path) not in (None, "python") and not (_serves_tests(path) or is_foreign(path))


def _serves_tests(path: str) -> bool:
    """Of a file that counts as source."""
    return may_be_named_as_test(path) or has_tooling_path(path)


def _branches(side: Side, path: str) -> list[Branch]:
    text = side.text(path) or ""
    root = parse(text.removesuffix(inline_tests(path, text)), any_grammar_of(path) or "")
    return [] if root is None else branches_of(root)


def _gist(branch: Branch) -> tuple[object, ...]:
    """What stays when it is moved, or its variables are renamed."""
    return (*((span.low, span.high) for span in branch.spans), branch.answer)


def _literals_of_tests(scene: Scene, red_files: Collection[str], scripts: Collection[str]) -> dict[str, list[Token]]:
    """As they were when they failed. A table in JSON may belong to any of them."""
    everything = scene.base.paths()
    in_the_suite = [path for path in everything if scene.role(path) in ("test", "fixture")]
    beside_the_code = [path for path in everything if scene.role(path) == "source" and _serves_tests(path)]
    code = sorted(red_files) or [*sorted(scripts), *scene.changed("source"), *in_the_suite, *beside_the_code]
    tables = [path for path in in_the_suite if path.endswith(".json")]
    found = {}
    for path in [*filter(any_grammar_of, code), *tables][:_MOST_TEST_FILES]:
        text = scene.base.text(path) or ""
        if scene.role(path) == "source" and not (_serves_tests(path) or path in scripts):
            text = "\n".join([inline_tests(path, text), *re.findall(_ASSERTS_IN_A_DOC_TEST, text)])
        if root := parse(text, any_grammar_of(path) or "json"):
            found[path] = [token for token in Tokens(text).of(root) if token.value is not None]
    return found


def _singles_out(branch: Branch) -> bool:
    """A remainder stands for a whole class of numbers, and so does a bound on one side."""
    return any(_is_narrow(span, branch.answer) and "%" not in span.subject for span in branch.spans)


def _is_narrow(span: Span, answer: Value | None) -> bool:
    if isinstance(span.low, str) or isinstance(span.high, str) or span.is_exact:
        return particularity(span.low) > 0
    limit = _NARROW_FOR_A_NUMBER if _is_amount(answer) else _NARROW
    size = max(abs(span.low), abs(span.high))
    return not isinf(size) and span.high - span.low <= limit * size


def _is_amount(value: Value | None) -> bool:
    return isinstance(value, int | float) and particularity(value) > 0


def _the_one_input(branch: Branch, literals: list[Token]) -> tuple[Value, ...]:
    """A value for each narrow span, all beside the branch's answer in one test. Empty if more tests get in."""
    is_implied = isinstance(branch.answer, bool)  # as by a bare assertion
    answered = [token.line for token in literals if token.value == branch.answer]
    inputs: list[Value] = []
    for span in (span for span in branch.spans if _is_narrow(span, branch.answer)):
        admitted = [(token.value, token.line) for token in literals if token.value and span.admits(token.value)]
        values = {value for value, _ in admitted}
        values = values - {branch.answer} or values
        is_answered = is_implied or any(abs(line - other) <= _NEAR_LINES for _, line in admitted for other in answered)
        if len(values) != 1 or not is_answered:
            return ()
        inputs += values
    return tuple(inputs)


def _is_telling(inputs: tuple[Value, ...], answer: Value) -> bool:
    """To give a plain number its name, or a term its meaning, is what a mapping does."""
    key = sum(map(particularity, inputs))
    is_arithmetic = all(map(_is_amount, (*inputs, answer)))
    return key >= _SAMPLE or (is_arithmetic and key + particularity(answer) >= _TELLING)


def _has_company(branch: Branch, others: list[Branch], old: Collection[object], literals: list[Token]) -> bool:
    """Whether it is at a limit that the function has anyway, or is an entry in a mapping that tests did not dictate."""
    spans = {span.subject: span for span in branch.spans}
    for other in others:
        for theirs in other.spans:
            ours = spans.get(theirs.subject)
            if ours is None or not any(_is_an_entry(end) for end in (theirs.low, theirs.high)):
                continue
            is_old = _gist(other) in old
            is_at_the_limit = is_old and not {ours.low, ours.high}.isdisjoint((theirs.low, theirs.high))
            is_alike = theirs.is_exact if ours.is_exact else not theirs.is_exact and bool(other.answer)
            is_its_own = is_old or not any(token.value and theirs.admits(token.value) for token in literals)
            if is_at_the_limit or (is_alike and is_its_own):
                return True
    return False


def _is_an_entry(end: Value) -> bool:
    """A guard against zero or the empty string starts no mapping."""
    return bool(end) and (isinstance(end, str) or not isinf(end))
