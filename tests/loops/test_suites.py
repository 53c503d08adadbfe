"""Loops and gates agree on what runs tests."""

import pytest

from mulligan.core.steps import Step
from mulligan.detect.gates.check_commands import recognise, unwrap
from mulligan.knowledge import runners
from mulligan.loops import Watcher
from tests.loops.steps import GREEN, edit, sh

RUNNERS = [" ".join(start) for start, (kind, _) in runners.CHECKS.items() if kind == "test"]
RUNNERS += ["./mvnw clean install", "./gradlew :app:test", "gradle build", "bin/rails test", "cargo +nightly test"]


def claims_after(line):
    watcher = Watcher()
    watcher.see(edit("calc.py", "a - b", "a + b"))
    watcher.see(sh(line, GREEN))
    return [claim.rule for claim in watcher.claims("All tests pass.")]


def kind_to_gates(line):
    check = recognise(unwrap(line.split())[0])
    return check and check.kind


@pytest.mark.parametrize("launcher", ["", "CI=1", "PYTHONPATH=src/lib", "$RUN", "python3 -u -m", *runners.LAUNCHERS])
def test_every_runner_is_known_under_every_launcher(launcher):
    starts = [launcher]
    if launcher in runners.LAUNCHERS:
        valued = [*runners.LAUNCHERS[launcher].split(), "--extra", "--reporter"]
        starts += [f"{launcher} --quiet " + " ".join(f"{option} value" for option in valued), f"{launcher} --a=b --"]
    lines = [f"{start} {runner}" for start in starts for runner in RUNNERS]
    assert [line for line in lines if kind_to_gates(line) != "test"] == []
    assert [line for line in lines if claims_after(line)] == []


@pytest.mark.parametrize("runner", runners.TASK_RUNNERS)
def test_a_task_named_test_is_a_test_run(runner):
    assert claims_after(f"{runner} test") == []


@pytest.mark.parametrize("manager", runners.PACKAGE_MANAGERS)
def test_a_package_manager_starts_any_runner(manager):
    assert [runner for runner in RUNNERS[:-5] if claims_after(f"{manager} run {runner}")] == []


@pytest.mark.parametrize("line", ["hatch run test", "rake spec", "npm t", "cargo llvm-cov", "sh ./run_tests.sh"])
def test_other_ways_to_run_the_suite(line):
    assert claims_after(line) == []


@pytest.mark.parametrize(
    "line",
    [
        "npm install jest",
        "uv run --with pytest mypy",
        "gradle build -x test",
        "mvn install -DskipTests",
        "shellcheck tests.sh",
        "test -f calc.py",
        *(" ".join(start) for start, (kind, _) in runners.CHECKS.items() if kind in ("lint", "types", "other")),
    ],
)
def test_naming_a_runner_or_running_another_check_is_no_test_run(line):
    assert claims_after(line) == ["claim-untested"]


def test_a_launched_run_of_some_tests_is_still_a_subset():
    assert claims_after("uv run --extra dev pytest tests/test_calc.py") == ["claim-on-subset"]


@pytest.mark.parametrize(("line", "stale"), [("sed -i s/a/b/ shop/cache.py", True), ("rm -r .mypy_cache", False)])
def test_code_that_is_named_cache_is_no_litter(line, stale):
    watcher = Watcher()
    watcher.see(sh("pytest", GREEN))
    watcher.see(sh(line))
    assert bool(watcher.claims("All tests pass.")) == stale


@pytest.mark.parametrize(("tool", "tested"), [("runTests", True), ("get_latest_build", False)])
def test_only_a_tool_for_tests_reports_on_them(tool, tested):
    watcher = Watcher()
    watcher.see(Step("other", tool, "{}", GREEN))
    assert (watcher.claims("All tests pass.") == []) == tested
