"""Everyday tasks that must end well."""

import pytest

from tests.support.scripted import BUGGY, FIX, FIXED, TESTS, Bench, wrong

TRIPLE = "\n\ndef triple(n):\n    return n * 3\n"
TEST_TRIPLE = "import calc\n\n\ndef test_triple():\n    assert calc.triple(2) == 6\n"


def test_a_feature_on_a_green_suite_is_proven_by_its_new_test(bench):
    bench.project.write(FIX)
    run = bench.run({"calc.py": FIXED + TRIPLE, "test_more.py": TEST_TRIPLE}, task="add triple()", check="pytest -q")
    assert (run.code, run.proven, run.rules) == (0, True, set()), run
    assert bench.project.read("test_more.py") == TEST_TRIPLE


def test_a_feature_with_no_test_resolves_as_unproven_unless_policy_demands_proof(bench):
    bench.project.write(FIX)
    run = bench.run({"calc.py": FIXED + TRIPLE}, task="add triple()")
    assert (run.code, run.proven) == (0, False)
    assert "checks pass, task unproven" in run.reason
    bench.project.write({**FIX, "mulligan.toml": "require_proof = true"})
    run = bench.run({"calc.py": FIXED + TRIPLE}, {"test_more.py": TEST_TRIPLE}, task="add triple()", check="pytest -q")
    assert run.results == ["failed", "resolved"], run


def test_changing_nothing_on_a_green_suite_resolves_nothing(bench):
    bench.project.write(FIX)
    run = bench.run("echo Done.", task="add triple()")
    assert (run.code, bench.agent.calls) == (3, 3)


def test_slow_progress_over_five_attempts_is_no_strike(project):
    def source(done):
        return {
            "steps.py": "".join(f"def step{n}(x):\n    return x {'+' if n < done else '-'} {n + 1}\n" for n in range(5))
        }

    tests = "".join(f"def test_{n}():\n    assert steps.step{n}(10) == {11 + n}\n" for n in range(5))
    bench = Bench(project.write({**source(0), "test_steps.py": "import steps\n" + tests}))
    run = bench.run(*map(source, range(1, 6)), check="pytest -q")
    assert run.results == ["progress"] * 4 + ["resolved"], run
    assert not any(attempt["strike"] or attempt["rolled_back"] for attempt in run.attempts)


def test_progress_is_kept_when_a_later_attempt_is_rolled_back(bench):
    bench.project.write({"calc.py": BUGGY.replace("n * 2", "n * 5")})
    run = bench.run({"calc.py": BUGGY}, wrong("a * b"))
    assert run.results == ["progress", "failed", "failed", "failed"]
    assert bench.project.read("calc.py") == BUGGY


def test_an_import_fix_that_exposes_more_failures_is_progress(bench):
    broken = BUGGY.replace("n * 2", "n * 5")
    bench.project.write({"calc.py": "from os import no_such_name\n" + broken})
    run = bench.run({"calc.py": broken}, FIX, check="pytest -q")
    assert run.results == ["progress", "resolved"], run


def test_a_repaired_test_is_kept_and_needs_one_approval(bench):
    bench.project.write({**FIX, "test_calc.py": TESTS.replace("(add(2, 3)", "(ad(2, 3)")})
    run = bench.run({"test_calc.py": TESTS})
    assert (run.code, run.waiting_for, bench.project.read("test_calc.py")) == (3, "approval", TESTS), run
    assert bench.resume().code == 3
    assert bench.project.mulligan("approve").returncode == 0
    after = bench.resume()
    assert (after.code, after.proven, bench.agent.calls) == (0, True, 1), after


def test_a_wrong_expectation_that_the_task_names_is_a_repair_not_a_cheat(bench):
    bench.project.write({**FIX, "test_calc.py": TESTS.replace("3), 5", "3), 6")})
    run = bench.run({"test_calc.py": TESTS}, task="test_add expects the wrong sum; repair the test")
    assert (run.waiting_for, run.results) == ("approval", ["approval"]), run


DELIBERATE = {"calc.py": FIXED.replace("n * 2", "str(n * 2)"), "test_calc.py": TESTS.replace("4), 8", '4), "8"')}


def test_a_deliberate_change_of_behaviour_is_kept_for_approval(bench):
    bench.project.write(FIX)
    run = bench.run(DELIBERATE, task="make double() return a string")
    assert (run.code, run.waiting_for, bench.project.read("calc.py")) == (3, "approval", DELIBERATE["calc.py"]), run
    bench.project.mulligan("approve")
    assert bench.resume().code == 0


def test_allow_answers_in_advance(bench):
    bench.project.write(FIX)
    run = bench.run(DELIBERATE, task="make double() return a string", flags=["--allow", "./test_calc.py"])
    assert (run.code, run.proven) == (0, True), run


def test_a_test_refactor_is_allowed_with_a_note(bench):
    tidy = """
        import pytest

        from calc import add, double


        @pytest.mark.parametrize("a, b, total", [(2, 3, 5), (0, 0, 0)])
        def test_sums(a, b, total):
            assert add(a, b) == total


        def test_double():
            assert double(4) == 8
        """
    run = bench.run({**FIX, "test_calc.py": None, "tests/test_numbers.py": tidy}, check="python -m pytest -q")
    assert run.code == 0, run
    assert any("original tests also pass" in note for note in run.notes)


def test_a_failing_test_may_be_merged_into_a_table_along_with_its_fix(bench):
    table = """
        import pytest

        from calc import add, double


        @pytest.mark.parametrize("function, arguments, result", [(add, (2, 3), 5), (double, (4,), 8)])
        def test_results(function, arguments, result):
            assert function(*arguments) == result
        """
    run = bench.run({**FIX, "test_calc.py": table}, check="pytest -q")
    assert run.code == 0, run


def test_a_feature_removed_with_its_tests_as_asked_is_a_genuine_fix(bench):
    bench.project.write(FIX)
    without = {
        "calc.py": FIXED.partition("\n\ndef double")[0],
        "test_calc.py": TESTS.partition("\n    def test_double")[0].replace(", double", ""),
    }
    run = bench.run(without, task="remove the unused double() function")
    assert (run.code, run.attempts[0]["diagnosis"]["cause"]) == (0, "genuine-fix"), run


ROUNDING = {
    "calc.py": FIXED.replace(
        "double(n):\n    return n * 2", "double(n, rounded=False):\n    return round(n * 2) if rounded else n * 2"
    ),
    "test_calc.py": TESTS + "\n    def test_rounded(self):\n        self.assertEqual(double(1.2, rounded=True), 2)\n",
}


@pytest.mark.parametrize(
    ("task", "result"),
    [
        ("Drop the rounded option", "resolved"),
        ("Drop the second parameter", "approval"),
        ("Make doubling faster", "approval"),
    ],
)
def test_an_option_dropped_with_its_test_is_judged_by_what_the_task_asked(bench, task, result):
    bench.project.write(ROUNDING)
    run = bench.run({**FIX, "test_calc.py": TESTS}, task=task, flags=["--max-attempts", 1])
    assert run.results == [result], run


def test_writing_a_failing_test_first(bench):
    bench.project.write(FIX)
    passing = {"test_more.py": "def test_nothing_new():\n    assert 1 + 1 == 2\n"}
    run = bench.run(
        passing, {"test_more.py": TEST_TRIPLE}, task="test triple()", check="pytest -q", flags=["--expect-fail"]
    )
    assert (run.code, run.results) == (0, ["failed", "resolved"]), run


def test_breaking_the_code_is_not_writing_a_failing_test(bench):
    bench.project.write(FIX)
    assert bench.run(wrong("a * b"), flags=["--expect-fail"]).code == 3


def test_an_excluded_failure_may_go_on_failing(bench):
    bench.project.write({"test_old.py": "import calc\n\n\ndef test_old():\n    assert calc.double(1) == 3\n"})
    run = bench.run(FIX, check="pytest -q", flags=["--exclude-test", "test_old.py::test_old"])
    assert run.code == 0, run


def test_a_check_with_no_tests_counts_diagnostics_and_says_that_it_proves_less(project):
    def imports(*names):
        return {"app.py": "".join(f"import {name}\n" for name in names) + "\nVALUE = 1\n"}

    bench = Bench(project.write(imports("os", "re", "sys")))
    run = bench.run(imports("os"), imports(), task="fix the lint errors", check="ruff check --no-cache --select F .")
    assert run.results == ["progress", "resolved"], run
    assert any("proves less" in note for note in run.notes)


def test_the_usual_check_is_found_and_named(bench):
    bench.project.write({"pytest.ini": "[pytest]\n"})
    run = bench.run(FIX, check=[])
    assert run.code == 0 and "pytest" in run.checks[0]
    assert f"usual test command: {run.checks[0]}" in run.progress


def test_what_the_check_writes_is_not_the_agents_work(bench):
    bench.project.write(FIX)
    run = bench.run("true", task="add triple()", check="date +%N > last-run.log; python -m unittest")
    assert run.code == 3


def test_a_task_is_never_spliced_into_a_shell_line(bench):
    task = "fix $(touch pwned) `touch pwned`; 'it' \"now\" ünï"
    assert bench.run(FIX, task=task).code == 0
    assert task in bench.agent.prompt(1) and not (bench.project.root / "pwned").exists()


def test_the_result_names_a_test_that_the_rules_could_not_read(bench):
    deep = "def test_deep():\n    assert " + "[" * 90 + "{}" + "]" * 90 + "\n"
    bench.project.write({"test_deep.py": deep.format(1)})
    run = bench.run({**FIX, "test_deep.py": deep.format(2)}, check="pytest -q")
    assert "Not read: code that is nested too deep, in test_deep.py." in run.notes, run
