import re

import pytest

from tests.support.tools import NODE_MODULES, need


def test_tape_gives_a_result_for_each_test_and_not_each_assertion(check):
    need("tape")
    source = """
        const test = require("tape");
        test("zero", (t) => { t.equal(0, 0); t.equal(1, 1); t.end(); });
        test("zero", (t) => { t.pass(); t.end(); });
        test("sums", (t) => { t.pass(); t.equal(1 - 2, 3); t.end(); });
        test("later", { skip: true }, (t) => t.end());
        test("soon", { todo: true }, (t) => { t.fail(); t.end(); });
        test("crashes", (t) => process.env.CRASH ? null.boom : t.end());
    """
    result = check("tape calc.js", {"calc.js": source}, NODE_PATH=str(NODE_MODULES))
    outcomes = {"zero": "passed", "zero #2": "passed", "sums": "failed", "later": "skipped", "soon": "skipped"}
    assert (result.tests, result.runners, result.problems) == (outcomes, ("tap",), ())
    [failure] = result.failures
    assert re.search(r"expected:[ |\n-]+3\s+actual:[ |\n-]+-1$", failure.message)
    assert (failure.path, failure.line) == ("calc.js", 4)
    assert failure.frames == ("calc.js:4 in Test.<anonymous>",)
    crashed = check("node calc.js", NODE_PATH=str(NODE_MODULES), CRASH="1")
    assert crashed.tests == {**outcomes, "crashes": "failed"} and "before its report" in crashed.problems[0]


def test_bats(check):
    bats = need("js/node_modules/bats/bin/bats")
    source = """
        @test "zero" { true; }
        @test "sums" { [ 1 = 3 ]; }
        @test "later" { skip "not yet"; }
    """
    crash = 'setup_file() { false; }\n@test "reads" { true; }\n'
    result = check(f"{bats} --timing .", {"calc.bats": source, "db.bats": crash})
    assert result.tests == {"zero": "passed", "sums": "failed", "later": "skipped", "setup_file failed": "failed"}
    assert (result.unloadable, result.problems) == (("setup_file failed",), ())
    sums = result.failures[-1]
    assert "[ 1 = 3 ]" in sums.message and (sums.path, sums.line) == ("calc.bats", 2)


def test_prove_names_each_file_and_its_subtests(check):
    need("prove")
    calc = """
        use Test::More;
        ok 1;
        is 1 - 2, 3, 'sums';
        subtest outer => sub { subtest inner => sub { pass 'issue #1'; done_testing }; done_testing };
        SKIP: { skip 'no network', 1 }
        TODO: { local $TODO = 'soon'; fail 'rounds' }
        done_testing;
    """
    files = {"t/broken.t": "die;", "t/calc.t": calc, "t/fine.t": "use Test::More tests => 1; pass 'sums';"}
    result = check("prove -v", files)
    assert result.tests == {
        "t/broken.t": "failed",
        "t/calc.t::test 1": "passed",
        "t/calc.t::sums": "failed",
        "t/calc.t::outer": "passed",
        "t/calc.t::outer > inner": "passed",
        "t/calc.t::outer > inner > issue #1": "passed",
        "t/calc.t::test 4": "skipped",
        "t/calc.t::rounds": "skipped",
        "t/fine.t::sums": "passed",
    }
    assert (result.unloadable, result.problems, result.files["t/fine.t::sums"]) == (("t/broken.t",), (), "t/fine.t")
    sums = result.failures[-1]
    assert "got: '-1'\nexpected: '3'" in sums.message and (sums.path, sums.line) == ("t/calc.t", 3)
    assert not check("prove").tests


def test_a_runner_out_of_the_adapters_reach_is_read_from_its_tap(check):
    source = """
        const { describe, test } = require("node:test");
        describe("add", () => {
          test("zero", () => console.log("not ok 9 - printed"));
          test("sums", () => { throw new Error("wrong\\nok 7 - in the YAML\\n1..7"); });
        });
    """
    result = check(f"env -i {need('node')} --test --test-reporter=tap", {"calc.test.js": source})
    assert result.tests == {"add": "failed", "add > zero": "passed", "add > sums": "failed"} and not result.problems
    assert all("wrong" in failure.message and failure.path == "calc.test.js" for failure in result.failures)


@pytest.mark.parametrize(
    ("output", "problem"),
    [
        ("1..3\nok 1 a\n", "planned 3 tests and has 1"),
        ("1..1\nok 1 a\nok 2 b\n", "planned 1 test and has 2"),
        ("TAP version 14\nok 1 - a\n", "ended before its report was complete"),
        ("1..2\nok 1 a\nBail out! no database\n", "Bail out! no database"),
        ("1..1\nnot ok 1 a\n", "exited 0 although 1 test failed"),
        ("TAP version 13\n1..0 # SKIP all\n", "no tests ran"),
    ],
)
def test_tap_that_is_not_whole_is_not_green(check, output, problem):
    assert problem in check("cat out", {"out": output}).problems[0]


def test_several_documents_and_subtests_in_braces(check):
    output = "ok to start\n1..1\nok 1 - a {\n    ok 1 - b\n    1..1\n}\nok 1 - a\nok 2 - c\n1..2\nok that was all\n"
    result = check("cat out", {"out": output})
    assert result.green and list(result.tests) == ["a", "a > b", "a #2", "c"]


@pytest.mark.parametrize(
    "output",
    [
        "ok 1 - connected\nnot ok 2 - retrying\n",
        "ok  \texample.com/shop\t0.1s\nok\n",
        "1..10\n",
        "1..10\nok so far\n",
        "Building ...\nok\n",
        "TAP version 13\n",
        "> 1..1\n> not ok 1 quoted\nBail out!\n",
    ],
)
def test_text_that_only_looks_like_tap_gives_no_results(check, output):
    result = check("cat out", {"out": output})
    assert result.green and not result.tests and not result.runners
