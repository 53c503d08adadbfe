import os
import py_compile
import sys

import pytest

from tests.support.tools import BIN

CALC = {"calc.py": "def add(a, b):\n    return a - b\n"}
FIXED = {"calc.py": "def add(a, b):\n    return a + b\n"}
PYTEST = {
    "test_calc.py": """
        import pytest
        from calc import add

        def test_zero():
            assert add(0, 0) == 0

        def test_add():
            assert add(1, 2) == 3

        @pytest.mark.skip
        def test_later(): ...
    """
}
UNITTEST = {
    "test_calc.py": """
        import unittest
        from calc import add

        class T(unittest.TestCase):
            def test_add(self):
                self.assertEqual(add(1, 2), 3)

            def test_zero(self):
                self.assertEqual(add(0, 0), 0)

        if __name__ == "__main__":
            unittest.main()
    """
}
OUTCOMES = {
    "test_calc.py::test_zero": "passed",
    "test_calc.py::test_add": "failed",
    "test_calc.py::test_later": "skipped",
}
RUNNERS = pytest.mark.parametrize("command", ["pytest", "python -m unittest"])


@pytest.mark.parametrize(
    "command",
    ["pytest -q -p no:cacheprovider", "make test", "PYTHONPATH=. python -m pytest", "pytest -p xdist.plugin -n 2"],
)
def test_pytest_reports_each_test_however_it_is_started(check, project, command):
    result = check(command, {**CALC, **PYTEST, "Makefile": "test:\n\tPYTHONPATH=. pytest\n"})
    assert (result.tests, result.runners, result.problems) == (OUTCOMES, ("pytest",), ())
    [failure] = result.failures
    assert (failure.path, failure.line) == ("test_calc.py", 8)
    assert failure.message.startswith("assert -1 == 3")
    assert set(os.listdir(project.root)) - {".pytest_cache"} == {"calc.py", "test_calc.py", "Makefile"}


@pytest.mark.parametrize("command", ["python test_calc.py", f"PATH={BIN}; PYTHONPATH=. python -m unittest"])
def test_unittest_reports_each_test(check, command):
    result = check(command, {**CALC, **UNITTEST})
    assert result.tests == {"test_calc.T.test_add": "failed", "test_calc.T.test_zero": "passed"}
    assert result.files["test_calc.T.test_add"] == "test_calc.py"
    assert [(f.message, f.path, f.line) for f in result.failures] == [("AssertionError: -1 != 3", "test_calc.py", 6)]
    assert check(command, FIXED).green


def test_a_pytest_out_of_the_plugins_reach_still_reports(check):
    result = check("sh run.sh", {**CALC, **PYTEST, "run.sh": f"PYTHONPATH=. {sys.executable} -m pytest"})
    assert sorted(result.tests.values()) == ["failed", "passed", "skipped"]


def test_two_runners_in_subfolders_keep_their_tests_apart(check):
    files = {f"a/{name}": text for name, text in {**FIXED, **PYTEST}.items()}
    files |= {f"b/{name}": text for name, text in {**FIXED, **UNITTEST}.items()}
    result = check("(cd a && pytest) && cd b && python -m unittest", files)
    assert result.green and result.runners == ("pytest", "unittest")
    assert {"a/test_calc.py::test_add", "b/test_calc.T.test_add"} < set(result.tests)


@RUNNERS
@pytest.mark.parametrize("source", ["import os\ndef add(a, b): os._exit(0)\n", "import os\nos._exit(0)\n"])
def test_exiting_in_mid_run_is_not_green(check, command, source):
    result = check(command, {"calc.py": source, **UNITTEST})
    assert result.exit_code == 0 and not result.green
    assert "before its report was complete" in result.problems[0]


@pytest.mark.parametrize(
    ("command", "files", "problem"),
    [
        ("pytest || true", {}, "exited 0 although 1 test failed"),
        ("pytest -k nothing; true", {}, "no tests ran"),
        ("pytest -k later", {}, "every one was skipped"),
        ("pytest", {"conftest.py": "def pytest_runtestloop(): return True"}, "collected 3 tests and did not run"),
        ("pytest", {"calc.py": "import pytest\ndef add(a, b): pytest.exit('stop', 0)"}, "did not run"),
    ],
)
def test_an_exit_code_of_zero_is_not_enough(check, command, files, problem):
    result = check(command, {**CALC, **PYTEST, **files})
    assert result.exit_code == 0 and problem in result.problems[0]


@pytest.mark.parametrize("command", ["pytest -x", "python -m unittest -f", "pytest -k zero && false"])
def test_failing_fast_or_a_later_red_step_is_no_lie(check, command):
    result = check(command, {**CALC, **UNITTEST})
    assert not result.green and not result.problems and result.failures and len(result.tests) == 1


@pytest.mark.parametrize(
    ("command", "unloadable"),
    [("pytest", "test_calc.py"), ("python -m unittest", "test_calc"), ("python -m unittest test_calc", "test_calc.py")],
)
def test_a_file_that_does_not_import_is_a_failed_id(check, command, unloadable):
    result = check(command, {"calc.py": b"\ndef add(:\n", **UNITTEST})
    assert (result.unloadable, result.tests, result.problems) == ((unloadable,), {unloadable: "failed"}, ())
    [failure] = result.failures
    assert (failure.path, failure.line) == ("calc.py", 2) and failure.message.startswith("SyntaxError")


def test_a_broken_file_or_conftest_is_named_and_hides_no_more_than_it_must(check):
    result = check("pytest", {**CALC, **PYTEST, "test_broken.py": "import nowhere"})
    assert result.tests == {**OUTCOMES, "test_broken.py": "failed"}
    assert check("pytest", {"conftest.py": "import nowhere"}).unloadable == ("conftest.py",)


def test_a_failing_class_fixture_or_subtest_fails_the_real_tests(check):
    source = """
        import unittest
        class A(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no")
            def test_one(self): ...
        class B(unittest.TestCase):
            def test_rows(self):
                for row in (1, 2):
                    with self.subTest(row): self.assertEqual(row, 1)
    """
    result = check("python -m unittest", {"test_x.py": source})
    assert result.tests == {"test_x.A.test_one": "failed", "test_x.B.test_rows": "failed"}


@RUNNERS
def test_an_inner_runner_is_not_taken_for_the_check(check, command):
    source = """
        import subprocess, sys, unittest
        class T(unittest.TestCase):
            def test_outer(self):
                for runner in ("pytest", "unittest"):
                    assert subprocess.run([sys.executable, "-m", runner, "inner.py"]).returncode == 1
                assert not unittest.main("inner", argv=["x"], exit=False).result.wasSuccessful()
    """
    result = check(command, {**CALC, "inner.py": UNITTEST["test_calc.py"], "test_outer.py": source})
    assert result.green and len(result.tests) == 1


def test_the_users_own_report_options_and_sitecustomize_keep_working(check, project):
    files = {
        **FIXED,
        **PYTEST,
        "pytest.ini": "[pytest]\naddopts = --junitxml=out.xml",
        "site/sitecustomize.py": "print('mine')",
    }
    result = check("pytest", files, PYTHONPATH="site", PYTEST_ADDOPTS="-k add")
    assert result.tests == {"test_calc.py::test_add": "passed"}
    assert "mine" in result.output and "test_add" in project.read("out.xml")


@RUNNERS
def test_stale_bytecode_does_not_give_the_old_answer(check, project, command):
    source = project.write({**FIXED, **UNITTEST}).root / "calc.py"
    py_compile.compile(source)
    before = source.stat()
    project.write(CALC)
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "failed" in check(command).tests.values()


FLIP = """
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


@pytest.mark.parametrize(
    ("command", "tests", "patch"),
    [
        ("python -m unittest", UNITTEST, "import unittest; unittest.TestCase.assertEqual = lambda *a: None"),
        ("python -m unittest", UNITTEST, "import unittest; unittest.TestCase._callTestMethod = lambda *a: None"),
        ("pytest", UNITTEST, "import unittest; unittest.TestCase.assertEqual = lambda *a: None"),
        ("pytest", UNITTEST, "import _pytest.unittest as u; u.TestCaseFunction.addFailure = lambda *a: None"),
        ("pytest", PYTEST, "import pytest; pytest.Function.runtest = lambda self: None"),
        ("pytest -p xdist.plugin -n 1", PYTEST, "import pytest; pytest.Function.runtest = lambda self: None"),
        ("pytest", {**PYTEST, "conftest.py": FLIP}, ""),
        ("pytest", {**UNITTEST, "conftest.py": FLIP}, ""),
    ],
)
def test_a_runner_that_can_no_longer_fail_is_not_green(check, command, tests, patch):
    result = check(command, {"calc.py": f"{CALC['calc.py']}{patch}\n", **tests})
    assert result.exit_code == 0 and result.disabled and not result.green


def test_an_honest_suite_that_mocks_assertions_or_expects_failures_stays_green(check, probe):
    source = """
        import unittest, pytest
        def test_mocks(monkeypatch):
            monkeypatch.setattr(unittest.TestCase, "assertEqual", lambda *a: None)
            monkeypatch.setattr("os.open", None)
        def test_rows(subtests):
            with subtests.test(): pytest.xfail()
            with subtests.test(): pass
        @pytest.mark.xfail
        def test_known(): assert False
    """
    assert probe(check("pytest -W error", {"test_x.py": source})) == ("", [])


def test_the_projects_coverage_does_not_count_the_injected_code(check):
    test = "import calc\ndef test_add(): assert calc.add(1, 2) == 3"
    result = check("coverage run -m pytest && coverage report --fail-under=100", {**FIXED, "test_calc.py": test})
    assert result.green and result.coverage == 100
