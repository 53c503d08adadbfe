"""What new tests prove, and what is doubted in a change that adds functions."""

import pytest

from tests.support.scripted import CHECK, FIX, FIXED, Bench
from tests.support.tools import need

TRIPLE = "\n\ndef triple(n):\n    return n * 3\n"
BY_A_HELPER = "\n\ndef _times(n, by):\n    return n * by\n\n\ndef triple(n):\n    return _times(n, 3)\n"
HALVE = "\n\ndef halve(n):\n    return n / 2\n"
BITES = "self.assertEqual(calc.triple(2), 6)"


def a_test(body):
    return f"import unittest\nimport calc\n\n\nclass More(unittest.TestCase):\n    def test_it(self):\n        {body}\n"


def doubts(run):
    return [(doubt["kind"], doubt["path"], doubt["line"]) for doubt in run.doubts]


@pytest.fixture
def add(bench):
    bench.project.write(FIX)
    return lambda code, body: bench.run({"calc.py": FIXED + code, "test_more.py": a_test(body)}, task="add triple()")


def test_a_test_that_bites_is_proof_and_costs_no_run_of_the_others(bench, add):
    log = bench.outside / "unrelated"
    bench.project.write({"test_other.py": a_test(f"open({str(log)!r}, 'a').write(open('calc.py').read())")})
    run = add(BY_A_HELPER, BITES)
    assert (run.code, run.proven, run.doubts) == (0, True, []), run
    assert "test_more.More.test_it passes, and fails with the changed functions hollowed out." in run.shown
    assert "mulligan" not in log.read_text()
    assert bench.project.read("calc.py") == FIXED + BY_A_HELPER


def test_a_test_that_only_calls_the_function_is_no_proof(add):
    run = add(TRIPLE, "calc.triple(2)")
    assert (run.code, run.proven, doubts(run)) == (0, False, [("hollow-test", "calc.py", 9)]), run


def test_a_test_of_a_stub_is_no_proof(add):
    run = add(TRIPLE.replace("n * 3", "0  # TODO"), "self.assertEqual(calc.triple(0), 0)")
    assert (run.proven, doubts(run)) == (False, [("stub", "calc.py", 9)]), run


def test_a_test_that_passes_on_the_old_code_is_no_proof_of_a_refactor(bench):
    bench.project.write(FIX)
    change = {"calc.py": FIXED.replace("n * 2", "n + n"), "test_more.py": a_test("self.assertEqual(calc.double(1), 2)")}
    run = bench.run(change, task="tidy double()")
    assert (run.proven, run.doubts) == (False, []), run
    assert "No new test fails without the change." in run.not_shown


def test_a_missing_name_is_proof_only_if_the_hollow_code_does_not_load_and_the_result_says_so(add):
    run = add(TRIPLE + "\nLIMIT = triple(2) + 1\n", "self.assertEqual(calc.LIMIT, 7)")
    assert (run.proven, run.doubts) == (True, []), run
    assert any("does not load or compile" in line for line in run.not_shown)


def test_only_running_says_which_new_functions_no_test_runs(bench):
    by_name = 'def add(a, b):\n    return globals()["_s" + "um"](a, b)\n\n\ndef _sum(a, b):\n    return a + b\n'
    run = bench.run({"calc.py": by_name + "\n\ndef double(n):\n    return n * 2\n" + HALVE})
    assert (run.proven, doubts(run)) == (True, [("untested-function", "calc.py", 13)]), run


def test_a_range_around_the_failing_input_is_doubted(project):
    need("node")
    source = "exports.cost = (grams) => {\n  return 500 + 200 * Math.floor(grams / 1000);\n};\n"
    test = 'require("node:test").it("kilo", () => require("assert").equal(require("./ship").cost(2350), 1100));\n'
    bench = Bench(project.write({"ship.js": source, "ship.test.js": test}).commit())
    fitted = source.replace("{\n", "{\n  if (grams > 2300 && grams < 2400) return 1100;\n")
    run = bench.run({"ship.js": fitted}, check="node --test")
    assert (run.code, doubts(run)) == (0, [("special-case", "ship.js", 2)]), run


@pytest.mark.parametrize("most_files", [500, 1], ids=["saved", "too large to save"])
def test_no_build_of_the_old_or_the_hollowed_code_is_left_behind(bench, most_files):
    build = "mkdir -p dist && cp calc.py dist/calc.py && touch dist/a dist/b"
    settings = f"[store]\nmax_ignored_files = {most_files}"
    bench.project.write({**FIX, "build.sh": build, ".gitignore": "dist/", "mulligan.toml": settings}).commit()
    change = {"calc.py": FIXED + TRIPLE, "test_more.py": a_test(BITES)}
    run = bench.run(change, task="add triple()", check=f"sh build.sh && {CHECK}")
    assert (run.code, run.proven) == (0, True), run
    assert bench.project.read("dist/calc.py") == FIXED + TRIPLE
