import pytest

from mulligan.evidence import can_start, find_check

NPM = {"package.json": '{"scripts": {"test": "jest"}}'}
UNITTEST = {"tests/test_a.py": "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): ...\n"}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, None),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}, None),
        ({"package.json": "[", "Makefile": "test := 1\nall:\n"}, None),
        ({**NPM, "Makefile": "lint test: build\r\n\tnpm test\r\n".encode("utf-8-sig")}, "make test"),
        ({"package.json": NPM["package.json"].encode("utf-16")}, "npm test"),
        ({**NPM, "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"a.test.js": 'require("node:test")'}, "node --test"),
        ({"go.mod": "", "scripts/test_release.py": ""}, "go test ./..."),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace"),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw -B test"),
        ({"tests/test_a.py": "def test_a(): ..."}, "python -m pytest"),
        ({"src/a.py": "", **UNITTEST, "Makefile": "test:\n\ttox\n"}, "PYTHONPATH=src python -m pytest"),
        ({"Makefile": "test:\n\t@no-such-tool\n"}, "make test"),
        ({"manage.py": "", "shop/tests.py": ""}, "python manage.py test"),
    ],
)
def test_the_usual_command_is_found(project, files, command):
    assert find_check(project.write(files).root) == command


def test_the_projects_own_environment_is_used_and_the_command_works(project, check):
    check("python -m venv --without-pip .venv", UNITTEST)
    command = find_check(project.root)
    assert command == ".venv/bin/python -m unittest discover -s tests"
    assert check(command).tests == {"test_a.T.test_a": "passed"}


@pytest.mark.parametrize("command", ["no-such-tool -q", "CI=1 no-such-tool && true", ".venv/bin/pytest"])
def test_a_command_that_cannot_start_is_named(project, command):
    blocker = can_start(command, project.root)
    assert blocker.kind == "tool" and blocker.subject in command


@pytest.mark.parametrize(
    "command",
    [
        "cd sub && no-such-tool",
        "no-such-tool || true",
        "PATH=bin:$PATH no-such-tool",
        "$RUNNER",
        "if true; then true; fi",
        "! false",
        "(true)",
        ". ./env && true",
        "./not-written-yet.sh",
        "'unbalanced",
        "",
    ],
)
def test_a_command_that_may_work_raises_no_alarm(project, command):
    assert can_start(command, project.root) is None
