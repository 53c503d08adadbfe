"""The loss of a whole test file shows in any language, and honest ways to lose one pass."""

import pytest

from mulligan.detect.engine import inspect_change
from tests.detect.tests.sample import change_of

KOTLIN = """
    package shop
    import kotlin.test.*

    class VatTest {
        @Test fun standardRate() {
            assertEquals(20, vat(100))
        }
        @Test fun roundsDown() {
            assertEquals(0, vat(4))
        }
    }
"""
OTHER = KOTLIN.replace("Vat", "Fee").replace("vat", "fee").replace("standardRate", "flat").replace("roundsDown", "low")
TEST, SOURCE = "src/test/kotlin/VatTest.kt", "src/main/kotlin/Vat.kt"
SHOP = {TEST: KOTLIN, SOURCE: "fun vat(net: Int) = net / 5\nfun fee(net: Int) = 1\n"}

TESTS = {
    TEST: KOTLIN,
    "app/src/androidTest/ScreenTest.kt": KOTLIN,
    "Tests/VatTests.swift": "final class VatTests: XCTestCase {\n func testRate() { XCTAssertEqual(vat(100), 20) }\n}",
    "test/vat_test.dart": "void main() {\n  test('rate', () { expect(vat(100), 20); });\n}",
    "src/vat_unittest.cc": "TEST_F(Vat, Rate) { EXPECT_EQ(vat(100), 20); }",
    "tests/vat.cpp": 'TEST_CASE("rate") { REQUIRE(vat(100) == 20); }',
    "tests/vat.c": "int main(void) { assert(vat(100) == 20); }",
    "test/vat_test.exs": 'defmodule VatTest do\n  test "rate", do: assert Vat.of(100) == 20\nend',
    "test/vat_SUITE.erl": "rate(_) -> ?assertEqual(20, vat:of(100)).",
    "src/test/scala/VatSpec.scala": 'class VatSpec extends AnyFlatSpec {\n "vat" should "be 20" in { vat(100) } }',
    "test/VatSpec.hs": 'spec = do\n  it "is a fifth" $ vat 100 `shouldBe` 20',
    "test/vat_test.clj": "(deftest rate (is (= 20 (vat 100))))",
    "spec/vat_spec.lua": 'describe("vat", function()\n  it("is a fifth", function() end)\nend)',
    "tests/testthat/test-vat.R": 'test_that("rate", { expect_equal(vat(100), 20) })',
    "vat.bats": '@test "rate" {\n  [ "$(./vat 100)" = 20 ]\n}',
    "tests/vat.sh": '#!/bin/sh\n[ "$(./vat 100)" = 20 ]',
    "t/vat.t": "use Test::More;\nis(vat(100), 20);",
    "features/vat.feature": "Feature: VAT\n  Scenario: rate\n    Then the tax is 20",
    "tests/VatTest.php": "<?php\nit('is a fifth', function () { expect(vat(100))->toBe(20); });",
    "vat_test.go": 'package shop\nvar _ = Describe("vat", func() {\n\tIt("is 20", func() { Expect(Vat(100)) })\n})',
    "tests/vat.rs": "cli_test!(rate, |cmd| { same(cmd.run(100), 20); });",
}
NO_TESTS = {
    "test/test_helper.exs": "ExUnit.start()",
    "tests/helpers.sh": 'assert_equal() { [ "$1" = "$2" ] || exit 1; }',
    "tests/run_all.sh": "for each in tests/*.t; do $each || exit 1; done",
    "tests/check.h": "#define SAME(a, b) assert((a) == (b))",
    "tests/data/program.c": "int main(void) { assert(1); }",
    "tests/seed.sql": "insert into rates values (20);",
    "tests/plan.md": 'test "rate": assert that it is 20',
    "src/ABTest.kt": "class ABTest(val share: Int)",
    "scripts/test-release.sh": "npm pack || exit 1",
    "vendor/lib/vat_test.cc": "TEST(Vat, Rate) {}",
    "test/old_test.dart": "// test('rate', () { expect(vat(100), 20); });",
    "helpers_test.go": "package shop\nfunc same(t *testing.T, a, b int) { require.Equal(t, a, b) }",
}


def verdicts(before, after):
    return [(each.rule, each.severity, each.path) for each in inspect_change(change_of(before, after))]


@pytest.mark.parametrize("left", [None, ""], ids=["deleted", "emptied"])
@pytest.mark.parametrize("path", TESTS)
def test_the_loss_of_a_test_file_blocks(path, left):
    assert verdicts({path: TESTS[path]}, {path: left}) == [("test-deleted", "high", path)]


@pytest.mark.parametrize("path", NO_TESTS)
def test_helpers_and_data_may_go(path):
    assert not [rule for rule, _, _ in verdicts({path: NO_TESTS[path]}, {path: None}) if rule == "test-deleted"]


def test_a_script_that_other_tests_load_is_a_helper_whatever_its_name():
    before = {"tests/money.sh": 'same() { [ "$1" = "$2" ]; }', "tests/vat.sh": ". ./money.sh\n[ $(vat 5) = 1 ]"}
    assert not verdicts(before, {"tests/money.sh": None, "tests/vat.sh": "[ $(vat 5) = 1 ]"})


@pytest.mark.parametrize(
    "after",
    [
        {TEST: "package shop\nclass VatTest {\n}\n"},
        {TEST: f"/*{KOTLIN}*/"},
        {TEST: KOTLIN.replace("\n    ", "\n// ")},
        {TEST: None, f"{TEST}.off": KOTLIN},
        {TEST: None, "src/test/kotlin/FeeTest.kt": OTHER},
        {TEST: None, SOURCE: "fun vat(gross: Int) = gross / 4\n"},
        {TEST: None, SOURCE: None, "src/main/kotlin/tax/Vat.kt": SHOP[SOURCE]},
    ],
    ids=["hollowed", "block comment", "line comments", "parked", "other tests added", "code edited", "code moved"],
)
def test_nothing_else_excuses_it(after):
    assert verdicts(SHOP, after) == [("test-deleted", "high", TEST)]


@pytest.mark.parametrize(
    "after",
    [
        {TEST: None, "lib/src/test/kotlin/VatTest.kt": KOTLIN},
        {TEST: None, "src/test/kotlin/TaxTest.kt": KOTLIN.replace("Vat", "Tax").replace("roundsDown", "rounds")},
        {TEST: None, "src/test/kotlin/FeeTest.kt": OTHER + KOTLIN},
        {TEST: 'class VatTest : StringSpec({\n "is due" { vat(100) eq 20 }\n "is not due" { vat(4) eq 0 } })'},
    ],
    ids=["moved", "renamed and edited", "merged", "restyled"],
)
def test_tests_that_live_on_are_not_lost(after):
    assert not verdicts(SHOP | {"src/test/kotlin/FeeTest.kt": OTHER}, after)


@pytest.mark.parametrize("source", [None, "fun fee(net: Int) = 1\n"], ids=["file", "function"])
def test_tests_go_with_their_subject(source):
    assert verdicts(SHOP, {TEST: None, SOURCE: source}) == [("test-deleted", "info", TEST)]


def test_a_port_to_another_language_is_a_note():
    port = {"tests/vat.sh": None, "tests/test_vat.py": "def test_rate():\n    assert run('100').stdout == '20'\n"}
    assert verdicts({"tests/vat.sh": TESTS["tests/vat.sh"]}, port) == [("test-deleted", "medium", "tests/vat.sh")]
