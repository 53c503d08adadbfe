"""The live view and the prompt on a real terminal; completion and help."""

import json
import re
import subprocess
import time

import pytest
from click.testing import CliRunner

from mulligan.cli import mulligan
from mulligan.runs import progress
from mulligan.runs.control import find
from tests.support.screen import STYLE, Screen
from tests.support.scripted import FIX, wrong
from tests.support.tools import BIN, need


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
