import pytest

from mulligan.evidence import can_start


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
