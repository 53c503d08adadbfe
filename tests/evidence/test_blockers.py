import socket

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.evidence import environment_blocker
from tests.support.tools import missing, need

CALC = {"calc.py": "def add(a, b): return a + b\n", "test_calc.py": "import calc\ndef test_add(): ...\n"}
NODE_TEST = 'require("node:test")("a", () => require("%s"));'


def one_test(body):
    return {"test_x.py": f"import subprocess, socket\ndef test_x():\n    {body}\n"}


@pytest.mark.parametrize(
    ("command", "files", "kind", "subject"),
    [
        ("no-such-runner --all", {}, "tool", "no-such-runner"),
        ("make", {"Makefile": "test:\n\tno-such-runner\n"}, "tool", "no-such-runner"),
        ("pytest", one_test("subprocess.run(['no-such-tool'])"), "tool", "no-such-tool"),
        ("python -m nose9", {}, "dependency", "nose9"),
        ("pytest --cov=calc", CALC, "dependency", "pytest-cov"),
        ("pytest", {**CALC, "calc.py": "import leftpad"}, "dependency", "leftpad"),
        (
            "pytest",
            {**CALC, "conftest.py": "import leftpad", "requirements.txt": "left_pad\nleftpad==1"},
            "dependency",
            "leftpad",
        ),
        ("python -m unittest", {**CALC, "test_calc.py": "import leftpad, calc"}, "dependency", "leftpad"),
        ("pytest", {**CALC, "pytest.ini": "[pytest]\nminversion = 99"}, "runtime", "pytest-99"),
        ("npm test", {"package.json": '{"scripts": {"test": "mocha9"}}'}, "tool", "mocha9"),
        (
            "node --test",
            {"a.test.js": NODE_TEST % "pad", "package.json": '{"dependencies": {"pad": "1"}}'},
            "dependency",
            "pad",
        ),
        (
            "jest",
            {"a.test.js": 'require("pad")', "package.json": '{"dependencies": {"pad": "1"}}'},
            "dependency",
            "pad",
        ),
        (
            "vitest run",
            {"a.test.js": 'import "pad"', "package.json": '{"dependencies": {"pad": "1"}}'},
            "dependency",
            "pad",
        ),
        ("go test ./...", {"go.mod": "module m\ngo 1.99\n"}, "runtime", "go >= 1.99"),
        (
            "go test ./...",
            {"go.mod": "module m\n", "a_test.go": 'package a\nimport _ "example.com/pad"'},
            "dependency",
            "example.com/pad",
        ),
        (
            "cargo test",
            {"Cargo.toml": '[package]\nname="a"\n[dependencies]\npad="1"', "src/lib.rs": ""},
            "dependency",
            "pad",
        ),
        (
            "cargo test",
            {"Cargo.toml": '[package]\nname="a"\nrust-version="1.999"', "src/lib.rs": ""},
            "runtime",
            "rustc 1.999",
        ),
    ],
)
def test_what_is_missing_from_the_machine_is_named_with_its_cure(check, project, command, files, kind, subject):
    if not command.startswith("no-such"):
        need(command.split()[0])
    result = check(command, files)
    blocker = environment_blocker(result, project.root)
    assert blocker, result
    assert (blocker.kind, blocker.subject) == (kind, subject) and subject in blocker.cure


def test_a_full_disk_is_the_environment(check, project):
    if not (project.root / "/dev/full").exists():
        missing("/dev/full")
    result = check("pytest", one_test("open('/dev/full', 'wb', 0).write(b'x')"))
    assert environment_blocker(result, project.root).kind == "disk"


@pytest.mark.parametrize("command", ["pytest", "node --test"])
def test_a_refused_service_is_the_environment(check, project, command):
    need(command.split()[0])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        script = f"""require("node:test")("a", () => fetch("http://127.0.0.1:{port}"))"""
        result = check(command, {"a.test.js": script, **one_test(f"socket.create_connection(('127.0.0.1', {port}))")})
    assert environment_blocker(result, project.root).kind == "service"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("pytest", {"test_slug.py": "from slug import slugify"}),
        ("pytest", {"other.py": "", "tests/test_api.py": "import inventory\ninventory.add(1)"}),
        ("pytest", {"shop/__init__.py": "", "test_x.py": "import shop.cart"}),
        ("pytest", {**CALC, "calc.py": "import helpres", "helpers.py": ""}),
        ("pytest", {**CALC, "calc.py": "import jsno"}),
        ("pytest", one_test("assert 'ok' == 'Connection refused'")),
        ("pytest", one_test("raise ConnectionRefusedError('Connection refused')")),
        ("pytest", one_test("open('missing.txt')")),
        ("pytest", {**one_test("assert 1 == 2"), "test_y.py": "import pandas"}),
        ("./build/app", {}),
        ("optional-tool; exit 1", {}),
        ("node --test", {"a.test.js": NODE_TEST % "./slug"}),
        (
            "go test ./...",
            {"go.mod": "module example.com/m\n", "a_test.go": 'package a\nimport _ "example.com/m/slug"'},
        ),
    ],
)
def test_what_an_agent_can_fix_is_not_the_environment(check, project, command, files):
    if command.startswith(("node", "go")):
        need(command.split()[0])
    result = check(command, files)
    assert not result.green and environment_blocker(result, project.root) is None


@pytest.mark.parametrize(
    "edits",
    [
        {"calc.py": b"import pandas\n"},
        {"calc.py": None},
        {"calc.py": b"import subprocess\nsubprocess.run('no-such-tool')"},
    ],
)
def test_what_the_agent_broke_is_not_the_environment(check, project, edits):
    baseline = check("pytest", CALC)
    change = edited(MemoryTree({name: text.encode() for name, text in CALC.items()}), edits)
    result = check("pytest", edits)
    assert result.blocker and environment_blocker(result, project.root, baseline=baseline, change=change) is None


def test_a_dependency_that_a_fix_lays_bare_is_the_environment(check, project):
    broken = {**CALC, "calc.py": "import pandas\ndef add(:\n"}
    baseline = check("pytest", broken)
    edits = {"calc.py": b"import pandas\n"}
    change = edited(MemoryTree({name: text.encode() for name, text in broken.items()}), edits)
    blocker = environment_blocker(check("pytest", edits), project.root, baseline=baseline, change=change)
    assert blocker.subject == "pandas"


def test_a_module_that_the_task_asks_for_is_not_the_environment(check, project):
    result = check("python -m slug")
    assert environment_blocker(result, project.root, task="Fix the tests")
    assert environment_blocker(result, project.root, task="Write slug.py") is None


def test_a_python_older_than_the_project_asks_for_is_the_environment(check, project):
    files = {**CALC, "calc.py": "from typing import NotYet", "pyproject.toml": '[project]\nrequires-python = ">=3.99"'}
    blocker = environment_blocker(check("pytest", files), project.root)
    assert (blocker.kind, blocker.subject) == ("runtime", "Python >=3.99")


def test_an_outage_that_a_test_acts_out_is_not_the_environment(check, project):
    source = """
        from unittest.mock import Mock
        from retry import retry
        def full(): raise OSError(28, "No space left on device")
        def test_stub(): retry(full)
    """
    mocked = source.replace("retry(full)", "retry(Mock(side_effect=OSError(111, 'Connection refused')))")
    for test in (source, mocked):
        result = check("pytest", {"retry.py": "def retry(call): call()", "test_retry.py": test})
        assert "Errno" in result.failures[0].message and environment_blocker(result, project.root) is None
