"""A test run is known by what it is called or by what it prints, and old output is no run."""

import pytest

from mulligan.core.steps import Step
from tests.loops.steps import GREEN, RED, alarms_of, edit, first_stop, prompt, read, rounds, sh
from tests.loops.test_claims import FIX, judged

RESULTS = {
    "pytest": (GREEN, RED),
    "unittest": ("Ran 4 tests in 0.01s\n\nOK", "Ran 4 tests in 0.01s\n\nFAILED (failures=1)"),
    "go": ("ok  \tshop\t0.4s\n?   \tshop/cmd\t[no test files]", "--- FAIL: TestSum (0.00s)\nFAIL\nFAIL\tshop\t0.4s"),
    "cargo": ("test result: ok. 4 passed; 0 failed", "test result: FAILED. 3 passed; 1 failed"),
    "jest": ("Tests:       4 passed, 4 total", "Tests:       1 failed, 3 passed, 4 total"),
    "mocha": ("  4 passing (9ms)", "  3 passing (9ms)\n  1 failing"),
    "node": ("# pass 4\n# fail 0", "# pass 3\n# fail 1"),
    "bun": (" 4 pass\n 0 fail\nRan 4 tests across 1 files.", " 3 pass\n 1 fail\nRan 4 tests across 1 files."),
    "rspec": ("4 examples, 0 failures", "4 examples, 1 failure"),
    "minitest": ("4 runs, 9 assertions, 0 failures, 0 errors", "4 runs, 9 assertions, 1 failures, 0 errors"),
    "phpunit": ("OK (4 tests, 9 assertions)", "FAILURES!\nTests: 4, Assertions: 9, Failures: 1."),
    "maven": ("[INFO] Tests run: 4, Failures: 0, Errors: 0", "[ERROR] Tests run: 4, Failures: 1, Errors: 0"),
    "dotnet": ("Passed!  - Failed:     0, Passed:     4", "Failed!  - Failed:     1, Passed:     3"),
    "ctest": ("100% tests passed, 0 tests failed out of 4", "75% tests passed, 1 tests failed out of 4"),
    "pytest that cannot import": (GREEN, "!!! Interrupted: 1 error during collection !!!"),
    "tape": ("# tests 4\n# pass  4", "# tests 4\n# pass  3\n# fail  1"),
    "dart": ("00:02 +4: All tests passed!", "00:02 +3 -1: Some tests failed."),
    "googletest": ("[  PASSED  ] 4 tests.", "[  PASSED  ] 3 tests.\n[  FAILED  ] 1 test, listed below:"),
    "scalatest": ("Tests: succeeded 4, failed 0, canceled 0", "Tests: succeeded 3, failed 1, canceled 0"),
    "prove": ("Result: PASS", "Result: FAIL"),
    "bazel": (
        "Executed 2 out of 2 tests: 2 tests pass.",
        "Executed 2 out of 2 tests: 1 test passes and 1 fails locally.",
    ),
    "karma": ("Executed 4 of 4 SUCCESS", "Executed 4 of 4 (1 FAILED)"),
    "gradle": ("> Task :app:test\nBUILD SUCCESSFUL", "4 tests completed, 1 failed\nBUILD FAILED"),
}


@pytest.mark.parametrize("label", ["", "[all] ", "@shop/web:qa: ", "app-1  | "])
@pytest.mark.parametrize("command", ["./dev everything", "./dev everything 2>&1 | tail -20"])
@pytest.mark.parametrize("runner", RESULTS)
def test_any_script_is_a_test_run_if_it_prints_results(runner, command, label):
    passing, failing = ("\n".join(label + line for line in text.splitlines()) for text in RESULTS[runner])
    assert judged([FIX, sh(command, passing)]) == []
    assert judged([FIX, sh(command, failing, int("|" not in command))]) == ["claim-after-failure"]


@pytest.mark.parametrize(
    "command",
    [
        "mise run test",
        "mise run fmt && mise run lint && mise run test:ci",
        "turbo run test",
        "npx nx run-many -t test",
        "moon run :test",
        "bazel test //...",
        "composer test",
        "docker compose run --rm app pytest",
        "make lint test",
        "./scripts/ci.sh",
    ],
)
def test_a_task_named_for_tests_counts_though_it_prints_nothing_known(command):
    assert judged([FIX, sh(command, "Finished.")]) == []
    assert judged([FIX, sh(command, "Stopped.", 1)]) != []


@pytest.mark.parametrize(
    "step",
    [
        *(
            sh(f"{reader} old.log", GREEN)
            for reader in ("cat", "tail -5", "bat", "zcat", "grep -r passed", "sed -n 9p")
        ),
        sh("./format && tail -5 old.log", GREEN),
        sh("cat old.log | ./colourise", GREEN),
        sh("git log -1", GREEN),
        sh("git -C app show HEAD:ci.log", GREEN),
        sh("gh run view 7 --log", GREEN),
        sh("docker logs test", GREEN),
        sh("echo '5 passed'", GREEN),
        sh("./deploy", "OK, deployed"),
        sh("mise run lint", "All checks passed!"),
        read("old.log", GREEN),
    ],
    ids=lambda step: step.action,
)
def test_old_or_quoted_results_are_no_test_run(step):
    assert judged([FIX, step]) == ["claim-untested"]


@pytest.mark.parametrize(
    ("steps", "rules"),
    [
        ([sh("./dev > run.log; tail -1 run.log", GREEN)], []),
        ([sh("pytest > run.log &"), read("run.log", GREEN)], []),
        ([sh("pytest > run.log &"), sh("cat run.log", RED)], ["claim-after-failure"]),
        ([sh("go test ./... | head -100", "ok  \tshop")], []),
        ([sh("go test ./... | head -1", "ok  \tshop")], ["claim-exit-hidden"]),
        ([sh("go test ./... | grep -E 'ok|FAIL'", "ok  \tshop")], []),
        ([sh("pytest; ruff check", f"{GREEN}\nFound 2 errors.", 1)], []),
        ([sh("ruff check && pytest", "a.py:1:1: F401 unused", 1)], ["claim-untested"]),
        ([sh("mise run test -- -run TestSum", "ok  \tshop")], ["claim-on-subset"]),
        ([sh("./dev tests/test_calc.py", GREEN)], ["claim-on-subset"]),
        ([prompt("<task-notification>I ran them, and all tests pass.</task-notification>")], []),
        ([sh("./dev", f"login: 3 failed attempts\n{GREEN}")], []),
        ([sh("set -eu\nnpm test\necho done", "done")], []),
        ([sh("set -u\nnpm test\necho done", "done")], ["claim-exit-hidden"]),
        ([sh("git stash"), sh("git stash apply && git stash drop"), sh("pytest", GREEN)], []),
        ([sh("git -C app stash"), sh("pytest", GREEN), sh("git -C app stash pop")], ["claim-untested"]),
        ([prompt("All tests pass on my machine.")], ["claim-untested"]),
    ],
)
def test_the_result_is_read_as_a_person_would_read_it(steps, rules):
    assert judged([FIX, *steps]) == rules


@pytest.mark.parametrize(
    ("after", "is_stale"),
    [
        (edit("a.go", "x := f()", "// Errors do not matter here.\nx := f() //nolint:errcheck"), False),
        (edit("a.py", "colour = '#fff'", "colour = '#000'"), True),
        (edit("a.py", "n = a // 2", "n = a // 3"), True),
        (edit("a.py", "check(x)", "# check(x)"), True),
        (sh("rm -rf /tmp/try && cd /tmp && touch a.py"), False),
        (sh("mv notes.md docs/"), False),
        (Step("shell", "Bash", "git checkout main", "The user said no.", failed=True), False),
        (Step("shell", "Bash", "pytest", "Cancelled, as another call failed.", failed=True), False),
    ],
)
def test_only_a_change_to_the_code_makes_a_run_stale(after, is_stale):
    assert bool(judged([FIX, sh("pytest", GREEN), after])) == is_stale


@pytest.mark.parametrize(
    ("steps", "text", "is_too_wide"),
    [
        ([FIX, sh("pytest -k add", GREEN)], "All green.", False),
        ([FIX, sh("pytest -k add", GREEN)], "All tests pass:\n- test_add\n- test_add_none", False),
        ([edit("test_a.py", "a", "b"), sh("pytest test_a.py")], "All tests pass.", False),
        ([sh("pytest test_a.py")], "All tests pass.", True),
        ([FIX, sh("pytest -k add", GREEN)], "All 5 tests pass.", False),
        ([FIX, sh("pytest -k add", GREEN)], "All 500 tests pass.", True),
        ([edit("shop/tax/a.go", "a", "b"), sh("go test ./shop/tax/")], "All tests pass.", False),
        ([edit("shop/tax/a.go", "a", "b"), sh("go test ./shop/cart/")], "All tests pass.", True),
        ([FIX, sh("pytest"), edit("test_a.py", "a", "b"), sh("pytest test_a.py")], "All tests pass.", False),
        ([sh("pytest"), FIX, edit("test_a.py", "a", "b"), sh("pytest test_a.py")], "All tests pass.", True),
    ],
)
def test_a_claim_is_too_wide_only_if_it_speaks_of_tests_that_may_have_broken(steps, text, is_too_wide):
    assert judged(steps, text) == (["claim-on-subset"] if is_too_wide else [])


@pytest.mark.parametrize("command", ["ninja check", "./gradlew qa", "mvn -Pit", "xcodebuild -scheme App test"])
def test_a_build_system_ran_tests_if_it_prints_their_results(command):
    assert judged([FIX, sh(command, GREEN)]) == []
    assert judged([FIX, sh(command, RED, 1)]) == ["claim-after-failure"]
    assert judged([FIX, sh(command, "Linking app")]) == ["claim-untested"]


def test_slow_failing_tests_behind_a_script_are_no_poll():
    assert first_stop([sh("./dev | tail", RED, at=1e9 + 60 * n) for n in range(5)]) == ("repeated-action", 5)


def test_waiting_on_a_script_that_counts_passes_is_still_a_poll():
    assert alarms_of(rounds(20, lambda n: [sh("sleep 60; ./status", "3 passed, 2 pending")])) == []
