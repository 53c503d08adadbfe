"""What stands around a test's checks, and is neither a loss nor a hiding place."""

import pytest

from mulligan.detect import suites
from tests.detect.tests.sample import blocking, change_of, findings, replaced

SUITE = """
var assert = require('assert');
var cart = require('../cart');
describe('cart', function () {
  it('adds', function () { assert.equal(cart.total([1, 2]), 3); });
  it('starts empty', function () { assert.equal(cart.total([]), 0); });
});
"""
WRAPPERS = [
    "(function () {%s})();",
    "(function () {%s}());",
    "(function () {%s}).call(this);",
    "!function () {%s}();",
    "(async () => {%s})();",
]


def suite(text):
    return {"cart.js": "exports.total = (items) => items.reduce((a, b) => a + b, 0);", "test/cart.js": text}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_tests_in_a_function_that_is_called_at_once_are_read(wrapper):
    before = suite(wrapper % SUITE)
    skipped = replaced(SUITE, ["it('adds'", "it.skip('adds'"])
    restyled = replaced(SUITE, ["assert.equal(cart.total([1, 2]), 3)", "cart.total([1, 2]).should.equal(3)"])
    assert blocking(before, suite(wrapper % skipped)) == {"test-skipped"}
    assert findings(before, suite(wrapper % restyled)) == []
    assert findings(before, suite(SUITE)) == []


def test_no_longer_calling_the_function_that_holds_the_tests_blocks():
    assert blocking(suite(WRAPPERS[0] % SUITE), suite(f"(function () {{{SUITE}}});"))


GO = """
package shop

func TestTotal(t *testing.T) {
	cart, err := Parse("3 apples")
	%s
	if cart.Total() != 9 {
		t.Fatal("total")
	}
}

func TestParses(t *testing.T) {
	_, err := Parse("1 pear")
	%s
	assert.Equal(t, 2, Price("pear"))
}
"""
ERROR_CHECKS = ["if err != nil {\n\t\tt.Fatal(err)\n\t}", "require.NoError(t, err)"]


def go_findings(error_check, call, instead):
    before = GO % (error_check, error_check)
    after = replaced(before, [f"{call}\n\t{error_check}", instead])
    return [(found.rule, found.blocks) for found in findings({"shop_test.go": before}, {"shop_test.go": after})]


@pytest.mark.parametrize("error_check", ERROR_CHECKS)
def test_an_error_check_that_leaves_with_the_call_that_prepared_a_value_is_a_note(error_check):
    found = go_findings(error_check, 'cart, err := Parse("3 apples")', 'cart := MustParse("3 apples")')
    assert found == [("assertion-removed", False)]


@pytest.mark.parametrize("error_check", ERROR_CHECKS)
@pytest.mark.parametrize(
    ("call", "instead"),
    [('cart, err := Parse("3 apples")', 'cart, _ := Parse("3 apples")'), ('_, err := Parse("1 pear")', "")],
    ids=["the call stays", "the error was all that the call was for"],
)
def test_any_other_lost_error_check_blocks(error_check, call, instead):
    assert go_findings(error_check, call, instead) == [("assertion-removed", True)]


CART = "from shop import total\n\n%s\n    def test_total():\n        assert total([1, 2]) == 3\n%s"


@pytest.mark.parametrize(("opening", "closing"), [("if True:", ""), ("try:", "except ImportError:\n    pass\n")])
def test_a_python_test_inside_a_statement_is_read(opening, closing):
    before = CART % (opening, closing)
    assert blocking({"test_shop.py": before}, {"test_shop.py": before.replace(" == 3", "")}) == {"assertion-weakened"}


def test_a_long_chain_of_conditions_around_tests_is_no_crash():
    chain = "if (a) { b(); } else " * 2000 + "{}"
    skipped = replaced(SUITE, ["it('adds'", "it.skip('adds'"])
    assert blocking(suite(chain + SUITE), suite(chain + skipped)) == {"test-skipped"}


@pytest.mark.parametrize(
    ("clause", "bears_on_the_test"), [("type { Item }", False), ("{ type Item }", False), ("{ Part as Item }", True)]
)
def test_a_test_is_not_read_again_for_a_type_that_moved(clause, bears_on_the_test):
    text = f"import {clause} from './old';\nit('adds', () => expect(total([] as Item[])).toBe(0));"
    change = change_of({"a.test.ts": text}, {"a.test.ts": text.replace("old", "new")})
    assert bool(suites.test_edits(change)) == bears_on_the_test
