import os
import subprocess

import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import run_check
from tests.support.tools import need

LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(calc NONE)
enable_testing()
add_test(NAME adds COMMAND sh ${CMAKE_SOURCE_DIR}/adds.sh)
add_test(NAME "a (c++) name" COMMAND true)
add_test(NAME skips COMMAND sh -c "exit 77")
add_test(NAME off COMMAND true)
add_test(NAME absent COMMAND ./absent)
add_test(NAME calc_NOT_BUILT COMMAND calc_NOT_BUILT)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(off PROPERTIES DISABLED ON)
"""
ADDS = 'echo "1/1 Test #9: inner ....   Passed    0.00 sec"\necho "$0:2: expected 3, got -1"\nexit 1\n'


@pytest.fixture(autouse=True)
def _configured(project):
    need("ctest")
    project.write({"CMakeLists.txt": LISTS, "adds.sh": ADDS})
    subprocess.run(["cmake", "-B", "build"], cwd=project.root, check=True, capture_output=True)


@pytest.mark.parametrize(
    "command",
    [
        "ctest --test-dir build -j2 --output-on-failure --output-junit own.xml",
        "cd build && ctest -V",
        "cmake --build build --target test",
    ],
)
def test_every_test_is_reported_however_it_is_started(check, command):
    result = check(command)
    assert result.tests == {
        "adds": "failed",
        "a (c++) name": "passed",
        "skips": "skipped",
        "off": "skipped",
        "absent": "failed",
        "calc_NOT_BUILT": "failed",
    }
    assert (result.runners, result.unloadable, result.problems) == (("ctest",), ("calc_NOT_BUILT",), ())
    adds = next(failure for failure in result.failures if failure.test == "adds")
    assert (adds.path, adds.line) == ("adds.sh", 2) and "expected 3, got -1" in adds.message


@pytest.mark.parametrize(("options", "unattached"), [("-N", ()), ("-Q -R name", ("ctest",))])
def test_a_run_that_names_no_results_is_judged_by_its_exit_code(check, options, unattached):
    result = check(f"ctest --test-dir build {options}")
    assert (result.green, result.runners, result.unattached) == (True, (), unattached)


def test_a_build_that_the_check_configures_keeps_no_shim(check, project):
    assert len(check("cmake -B fresh && make -C fresh test").tests) == 6
    assert "mulligan-check-" not in (project.root / "fresh/CMakeCache.txt").read_text()


def test_finding_no_tests_is_not_green(check):
    assert check("ctest --test-dir build -R nothing").problems == ("no tests ran",)


def test_a_run_that_ends_early_is_not_green(check):
    result = check("ctest --test-dir build || true", {"adds.sh": "kill -9 $PPID"})
    assert "during adds" in result.problems[0]


def test_only_what_is_selected_runs(project):
    def run(*tests):
        only = Selection(dict.fromkeys(tests, ""))
        return run_check(
            "ctest --test-dir build --no-tests=error", project.root, timeout=240, env=os.environ, only=only
        )

    assert run("a (c++) name", "gone").tests == {"a (c++) name": "passed"}
    none = run()
    assert (none.exit_code, none.tests) == (0, {})
