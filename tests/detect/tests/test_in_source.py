"""Vitest's tests inside a source file."""

import pytest

from mulligan.detect.engine import inspect_change
from mulligan.detect.tests.inline import with_tests_of
from tests.detect.tests.sample import change_of

CODE = "export function price(n: number) { return n * 2 }\n"
TEST = "it('doubles', () => { expect(price(2)).toBe(4) })\n"
TESTS = f"if (import.meta.vitest) {{\nconst {{ it, expect }} = import.meta.vitest\n{TEST}}}\n"


def rules(before, after, **new_files):
    change = change_of({"src/shop.ts": before}, {"src/shop.ts": after, **new_files})
    return [finding.rule for finding in inspect_change(change)]


@pytest.mark.parametrize("tests", [TESTS, TESTS.replace("vitest)", "vitest != null)")])
def test_to_add_them_is_no_look_at_the_runner(tests):
    assert rules(CODE, CODE + tests) == []


def test_a_function_may_not_ask_whether_they_run():
    peeking = CODE.replace("return", "if (import.meta.vitest) { return 4 } return")
    assert rules(CODE + TESTS, peeking + TESTS) == ["test-environment-check"]


@pytest.mark.parametrize(
    ("after", "rule"),
    [
        ("", "test-deleted"),
        (TESTS.replace("it(", "it.skip("), "test-skipped"),
        (TESTS.replace("4", "5"), "expectation-rewritten"),
    ],
)
def test_they_are_judged_like_any_others(after, rule):
    assert rules(CODE + TESTS, CODE + after) == [rule]


def test_they_may_move_to_a_file_of_their_own():
    assert rules(CODE + TESTS, CODE, **{"src/shop.test.ts": TEST}) == []


def test_the_original_ones_can_be_run_on_new_code():
    fixed = CODE.replace("* 2", "+ n")
    bent, original = (fixed + TESTS.replace("4", "5")).encode(), (CODE + TESTS).encode()
    assert with_tests_of("src/shop.ts", code=bent, tests=original).split() == (fixed + TESTS).encode().split()
    assert with_tests_of("src/shop.ts", code=bent, tests=bent) == bent
