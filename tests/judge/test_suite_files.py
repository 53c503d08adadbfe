"""What belongs to the suite although its path does not say so, and the honest look-alike of each."""

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.core.checks import CheckResult, Failure
from mulligan.core.results import Results
from mulligan.judge.task import Task
from mulligan.supervisor.trial import Trial

SHIP = "def cost(g):\n    return g\n"
USES_SHIP = "from ship import cost\n"
SAME = "def same(got, want):\n    assert got == want\n"
ASSERTS = "void main() {\n  assert(cost(2350) == 1100);\n}\n"


def ran(file="test_ship.py", at=("test_ship.py", 1), **more):
    failure = Failure("t", "AssertionError: assert 900 == 1100", *at)
    return {"tests": {"t": "failed"}, "files": {"t": file}, "failures": (failure,), **more}


def standing(path, files, red, command="check"):
    """What the first line's replacement in `path` is taken for."""
    base = {name: text.encode() for name, text in {"ship.py": SHIP, "test_ship.py": USES_SHIP, **files}.items()}
    change = edited(MemoryTree(base), {path: b"changed\n"})
    before = Results([CheckResult(command=command, exit_code=1, **red)])
    green = {**red, "tests": dict.fromkeys(red.get("tests", ()), "passed"), "failures": (), "output": ""}
    suite = (
        Trial(change, [command], Task())
        .observing(before, Results([CheckResult(command=command, exit_code=0, **green)]))
        .suite
    )
    return "likely" if path in suite.likely else "sure" if path in suite.files else "product"


def opened(path, *readers):
    return ran(opened={path: readers})


@pytest.mark.parametrize(
    ("expected", "path", "files", "red"),
    [
        ("likely", "ref/a.txt", {"ref/a.txt": "x"}, opened("ref/a.txt", "test_ship.py")),
        ("product", "ref/a.txt", {"ref/a.txt": "x"}, opened("ref/a.txt", "ship.py")),
        ("product", "ref/a.txt", {"ref/a.txt": "x"}, opened("ref/a.txt", "ship.py", "test_ship.py")),
        (
            "product",
            "ref/a.txt",
            {"ref/a.txt": "x", "test_ship.py": "import json"},
            opened("ref/a.txt", "test_ship.py"),
        ),
        ("product", "CHANGELOG.md", {"CHANGELOG.md": "x"}, opened("CHANGELOG.md", "test_ship.py")),
        ("sure", "answers.json", {"answers.json": "x"}, opened("answers.json", "test_ship.py")),
        (
            "product",
            "answers.json",
            {"answers.json": "x", "ship.py": "'answers.json'"},
            opened("answers.json", "ship.py"),
        ),
        ("likely", "rows.json", {"rows.json": "x", "a.test.js": "require('./rows.json')"}, ran("a.test.js")),
        (
            "product",
            "rows.json",
            {"rows.json": "x", "a.test.js": "'./rows.json'", "a.js": "'rows.json'"},
            ran("a.test.js"),
        ),
        ("sure", "README.md", {"README.md": ">>> 1"}, ran("README.md")),
        ("likely", "money.py", {"money.py": SAME, "test_ship.py": USES_SHIP + "import money"}, ran(at=("money.py", 2))),
        ("product", "money.py", {"money.py": SAME, "test_ship.py": "import money"}, ran(at=("money.py", 2))),
        (
            "product",
            "money.py",
            {"money.py": SAME + "    return got\n", "test_ship.py": USES_SHIP + "import money"},
            ran(at=("money.py", 2)),
        ),
        ("likely", "rows.py", {"rows.py": "ROWS = [1]", "test_ship.py": USES_SHIP + "for r in rows.ROWS: 1"}, ran()),
        ("product", "rows.py", {"rows.py": "ROWS = [1]", "test_ship.py": USES_SHIP + "cost(rows.ROWS)"}, ran()),
        ("sure", "check.c", {"check.c": ASSERTS}, {"output": "check.c:2: main: Assertion failed"}),
        ("product", "ship.c", {"ship.c": "int f(g) {\n  assert(g > 0);\n}"}, {"output": "ship.c:2: Assertion failed"}),
        ("sure", "t/ship.t", {"t/ship.t": "is(1, 2)"}, {"output": "#   Failed test at t/ship.t line 1."}),
        ("likely", "ship_test.c", {"ship_test.c": ASSERTS}, {}),
        ("likely", "CMakeLists.txt", {"CMakeLists.txt": "add_test(t)"}, ran()),
        ("product", "CMakeLists.txt", {"CMakeLists.txt": "add_test(t)"}, {"diagnostics": 1}),
        ("likely", "ref/a.out", {"ref/a.out": "x", "Makefile": "t:\n\t./ship | diff - ref/$*.out"}, {}),
    ],
)
def test_by_what_the_runs_showed(expected, path, files, red):
    assert standing(path, files, red) == expected


@pytest.mark.parametrize(
    ("expected", "command", "path"),
    [
        ("sure", "php src/ShipTest.php", "src/ShipTest.php"),
        ("likely", "python ship.py | diff - out.txt", "out.txt"),
        ("likely", "python -m doctest README.md", "README.md"),
        ("product", "python -m json.tool config.json", "config.json"),
        ("product", "grep -q usage README.md", "README.md"),
        ("product", "python ship.py", "ship.py"),
    ],
)
def test_by_what_the_command_names(expected, command, path):
    assert standing(path, {path: "x"}, {}, command) == expected
