"""A run for some tests only, in pytest, unittest and `go test`."""

import sys

import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import run_check
from tests.support.tools import need

NEVER_LOADED = "open('loaded', 'w')\n"


@pytest.fixture
def select(project):
    def run(command, tests=None, files=()):
        result = run_check(command, project.root, timeout=240, only=Selection(tests or {}, tuple(files)))
        assert not (project.root / "loaded").exists(), "a file that was not selected was loaded"
        return result

    return run


PYTEST = {
    "calc.py": 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n',
    "tests/test_a.py": """
        import pytest, subprocess, sys
        @pytest.mark.parametrize("text", ["a::b", "c d", "é[0]"])
        def test_cases(text): assert not text
        @pytest.mark.parametrize("path", [__file__])
        def test_path(path): pass
        def test_slow(): pass
        def test_other(): pass
    """,
    "tests/test_b.py": "class TestB:\n    def test_one(self): pass\n    def test_two(self): assert 0\n",
    "tests/test_broken.py": "import nowhere",
    "tests/test_unselected.py": NEVER_LOADED + "def test_it(): pass\n",
}


@pytest.mark.parametrize(
    "arguments",
    ["", "-p xdist.plugin -n 2", "calc.py tests/test_[ab]*.py tests/test_unselected.py::test_it"],
)
def test_pytest_gives_each_selected_test_a_result_and_loads_no_other_file(project, select, arguments):
    project.write(PYTEST)
    outcomes = {
        "calc.py::calc.one": "passed",
        "tests/test_a.py::test_cases[a::b]": "failed",
        "tests/test_a.py::test_cases[\\xe9[0]]": "failed",
        "tests/test_a.py::test_path[tests/test_a.py]": "passed",
    }
    absent = ["tests/test_a.py::test_slow", "tests/test_a.py::test_gone", "tests/test_gone.py::test_it"]
    result = select(
        f"pytest -x --doctest-modules -k 'not slow' {arguments}",
        dict.fromkeys([*outcomes, *absent], ""),
        ["tests/test_b.py", "tests/test_broken.py", "gone.py"],
    )
    assert result.tests == {
        **outcomes,
        "tests/test_b.py::TestB::test_one": "passed",
        "tests/test_b.py::TestB::test_two": "failed",
        "tests/test_broken.py": "failed",
    }
    assert (result.unloadable, result.problems) == (("tests/test_broken.py",), ())


UNITTEST = {
    "test_a.py": """
        import unittest
        class A(unittest.TestCase):
            def test_1(self): self.fail()
            def test_2(self): pass
            def test_3(self): pass
    """,
    "test_b.py": "import unittest\nclass B(unittest.TestCase):\n    def test_1(self): pass\n",
    "test_broken.py": "import nowhere",
    "test_unselected.py": NEVER_LOADED,
}


def test_unittest_gives_each_selected_test_a_result_and_loads_no_other_file(project, select):
    project.write(UNITTEST)
    tests = {f"test_a.A.test_{number}": "test_a.py" for number in (1, 2, 9)}
    result = select("python -m unittest -f", {**tests, "test_b": "test_b.py"}, ["test_broken.py", "gone.py"])
    assert result.tests == {
        "test_a.A.test_1": "failed",
        "test_a.A.test_2": "passed",
        "test_b.B.test_1": "passed",
        "test_broken": "failed",
    }
    assert (result.unloadable, result.problems) == (("test_broken",), ())


@pytest.mark.parametrize("flags", ["", "--parallel 2"])
def test_djangos_runner_selects_too(project, select, flags):
    passing = UNITTEST["test_a.py"].replace("self.fail()", "pass")
    project.write({**UNITTEST, "test_a.py": passing, "settings.py": "SECRET_KEY = 'none'"})
    command = f"{sys.executable} -m django test --settings=settings {flags}"
    result = select(command, {"test_a.A.test_2": "test_a.py"}, ["test_b.py"])
    assert result.green and set(result.tests) == {"test_a.A.test_2", "test_b.B.test_1"}


@pytest.mark.parametrize("file", ["lib/test_b.py", "lib/cases.py"])
def test_unittest_finds_a_selected_test_that_another_file_brings_in(project, select, file):
    module = file.removesuffix(".py").replace("/", ".")
    project.write(
        {file: UNITTEST["test_b.py"], "test_a.py": UNITTEST["test_a.py"], "test_all.py": f"from {module} import B"}
    )
    assert select("python -m unittest", {f"{module}.B.test_1": file}).tests == {f"{module}.B.test_1": "passed"}


def test_a_step_with_nothing_selected_lets_the_next_run_and_an_inner_runner_stays_whole(project, select):
    outer = """
        import subprocess, sys, unittest
        class T(unittest.TestCase):
            def test_outer(self):
                for runner in ("pytest", "unittest"):
                    assert subprocess.run([sys.executable, "-m", runner], cwd="inner").returncode == 1
    """
    project.write(
        {"inner/test_a.py": UNITTEST["test_a.py"], "test_outer.py": outer, "test_unselected.py": NEVER_LOADED}
    )
    steps = "pytest -p pytest_cov --cov --cov-fail-under=100 test_unselected.py && python -m unittest discover inner"
    result = select(f"{steps} && python -m unittest", {"test_outer.T.test_outer": "test_outer.py"})
    assert result.green and result.tests == {"test_outer.T.test_outer": "passed"}


def go_tests(package, *functions):
    return f'package {package}\nimport "testing"\n' + "".join(
        f"func {name}(t *testing.T) {{ {body} }}\n" for name, _, body in (text.partition(" ") for text in functions)
    )


GO = {
    "go.mod": "module m\ngo 1.21\n",
    "a/a_test.go": go_tests(
        "a",
        "TestA t.Fail()",
        "TestAB",
        'TestRows for _, n := range []string{"x", "y"} { t.Run(n, func(*testing.T) {}) }',
    ),
    "a/more_test.go": "//go:build extra\n" + go_tests("a", "TestMore", "TestSlow"),
    "broken/b_test.go": go_tests("broken", "TestB nowhere()"),
    "unselected/c_test.go": go_tests("unselected", "TestA nowhere()"),
}


def test_go_runs_the_selected_tests_that_the_users_flags_pick_and_builds_no_other_package(project, select):
    need("go")
    project.write(GO)
    tests = dict.fromkeys(["m/a::TestA", "m/a::TestRows/x", "m/a::TestGone", "m/gone::TestA"], "")
    files = ["a/more_test.go", "broken/b_test.go", "unselected/gone_test.go"]
    result = select("go test -failfast -tags extra ./... -run 'A|Rows|More'", tests, files)
    passed = dict.fromkeys(["m/a::TestRows", "m/a::TestRows/x", "m/a::TestRows/y", "m/a::TestMore"], "passed")
    assert result.tests == {"m/a::TestA": "failed", "m/broken": "failed", **passed}
    assert (result.unloadable, result.problems, result.files["m/a::TestMore"]) == (("m/broken",), (), "a/more_test.go")

    result = select("go test ./unselected && cd a && go test -run=Rows/y", {"m/a": ""})
    assert result.green and set(result.tests) == {"m/a::TestRows", "m/a::TestRows/y"}
