"""The live view and the prompt on a real terminal; completion, help and `init`."""

import json
import os
import pty
import re
import select
import subprocess
import time

import pytest
from click.testing import CliRunner

from mulligan.cli import mulligan
from mulligan.config import load_policy
from mulligan.core.policy import Budget
from mulligan.runs import progress
from mulligan.runs.control import find
from tests.support.scripted import CALC, FIX, wrong
from tests.support.tools import BIN, need

STYLE = re.compile(r"\x1b\[[\d;]*m")


class Screen:
    """A command on a terminal of its own."""

    def __init__(self, project, arguments, **variables):
        self.terminal, inside = pty.openpty()
        self.process = subprocess.Popen(
            [BIN / "mulligan", *arguments],
            cwd=project.root,
            env={**os.environ, "TERM": "xterm", "COLUMNS": "100", **variables},
            preexec_fn=lambda: os.login_tty(inside),
            pass_fds=[inside],
        )
        os.close(inside)
        self.raw, self._read = b"", 0

    def wait_for(self, words):
        while (found := self.text.find(words, self._read)) < 0:
            assert select.select([self.terminal], [], [], 120)[0], self.text
            self.raw += os.read(self.terminal, 1 << 16)
        self._read = found + len(words)

    @property
    def text(self):
        return STYLE.sub("", self.raw.decode(errors="replace"))

    def press(self, keys):
        os.write(self.terminal, keys.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


def hold_until(flag):
    return f"while [ ! -e {flag} ]; do sleep 0.1; done"


def test_the_live_view_runs_and_only_a_whole_answer_typed_at_the_prompt_decides(bench):
    flag = bench.outside / "go"
    arguments = bench.arguments([hold_until(flag), wrong("a * b")], FIX, flags=["--max-attempts", "1"])
    with Screen(bench.project, arguments) as screen:
        screen.wait_for("the agent is working | attempt 1/1 | ")
        screen.press("r\n")
        flag.touch()
        screen.wait_for("decide later: ")
        screen.press("retry\n")
        screen.wait_for("decide later: ")
        screen.press("g\nuse a plus\n")
        screen.wait_for("resolved on attempt 2")
        screen.wait_for("mulligan undo")
        assert screen.process.wait() == 0
    assert "use a plus" in bench.agent.prompt(2) and STYLE.search(screen.raw.decode())


def test_ctrl_c_clears_the_view_and_says_how_to_go_on_and_no_color_means_no_style(bench):
    with Screen(bench.project, bench.arguments("sleep 600"), NO_COLOR="1") as screen:
        screen.wait_for("the agent is working")
        screen.press("\x03")
        screen.wait_for("\x1b[2Kmulligan: interrupted; nothing is lost. To carry on: mulligan resume")
        assert screen.process.wait() == 130
    assert not STYLE.search(screen.raw.decode())
    assert screen.raw.rfind(b"\x1b[?25h") > screen.raw.rfind(b"\x1b[?25l"), "the cursor is back"


def test_an_interrupted_run_still_prints_one_json_document(bench):
    flag = bench.outside / "started"
    command = [BIN / "mulligan", *bench.arguments(f"touch {flag}; sleep 600"), "--json"]
    with subprocess.Popen(command, cwd=bench.project.root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as run:
        while not flag.exists() and run.poll() is None:
            time.sleep(0.05)
        run.terminate()
        result = json.loads(run.stdout.read())
    assert (run.returncode, result["status"], result["id"] in result["reason"]) == (130, "interrupted", True)


def test_without_a_terminal_progress_is_plain_lines(scenes):
    lines = scenes.escalated.outcome.progress.splitlines()
    assert all(line.startswith("mulligan: ") and line.isprintable() for line in lines) and len(lines) > 10


def test_the_view_gives_the_stage_and_the_spend_against_its_cap(scenes):
    with scenes.plan.entered():
        state = find(scenes.plan.outcome.id).but(seconds=60, cost=1.5, max_cost=5, max_attempts=9)
    assert progress.figures(state, 5) == "stage 2/2 | attempt 3/9 | 1m 5s | $1.50 of $5.00"


@pytest.mark.parametrize(
    ("typed", "offered"), [("sta", "stats"), ("report --f", "--format"), ("report --format y", "yaml"), ("show ", None)]
)
def test_bash_completes_commands_options_and_run_ids(scenes, typed, offered):
    scene = scenes.resolved
    script = """
        eval "$(_MULLIGAN_COMPLETE=bash_source mulligan)"
        COMP_WORDS=(mulligan "$@") COMP_CWORD=$#
        _mulligan_completion mulligan
        echo "${COMPREPLY[@]}"
    """
    command = [need("bash"), "-c", script, "bash", *typed.split(" ")]
    done = subprocess.run(command, cwd=scene.bench.project.root, env=scene.environment, capture_output=True, text=True)
    assert done.stdout.split() == [offered or scene.outcome.id], done.stderr


def test_every_commands_help_has_an_example():
    helps = {verb: CliRunner().invoke(mulligan, [verb, "--help"]).stdout for verb in mulligan.list_commands(None)}
    assert [verb for verb, text in helps.items() if not re.search(rf"(?s)Example.*mulligan {verb}", text)] == []


@pytest.fixture
def init(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return lambda: CliRunner().invoke(mulligan, ["init"])


def test_init_finds_the_check_and_names_an_agent_without_running_it(project, init, tmp_path, monkeypatch):
    (tmp_path / "codex").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (tmp_path / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    project.write(CALC)
    assert init().exit_code == 0
    policy = load_policy(project.root)
    assert (policy.verify, policy.agent) == (("python -m pytest",), "codex") and not (tmp_path / "ran").exists()


def test_in_an_empty_folder_the_config_loads_and_so_does_every_key_that_it_suggests(project, init):
    assert "no test command was found" in init().stdout
    assert load_policy(project.root).verify == ()
    project.write({"mulligan.toml": re.sub(r"(?m)^# (\w+ = )", r"\1", project.read("mulligan.toml"))})
    policy = load_policy(project.root)
    assert policy.verify and policy.agent and policy.allow and policy.budget == Budget(max_cost=5)


@pytest.mark.parametrize(
    "config", [{"mulligan.toml": "not even TOML"}, {"pyproject.toml": '[tool.mulligan]\nagent = "codex"\n'}]
)
def test_init_neither_overwrites_nor_hides_a_config(project, config):
    done = project.write(config).mulligan("init")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert {path.name: path.read_text() for path in project.root.iterdir()} == config
