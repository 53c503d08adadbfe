"""The person decides, in the conversation, and nobody else can."""

import json
import os
import subprocess
import sys

import pytest

from tests.hook.talk import ADDITION, BREAK, FIX, SKIP, TESTS, Talk, script, send
from tests.support.tools import BIN

SKIP_MUL = ("test_calc.py", "def test_mul", "import pytest\n@pytest.mark.skip\ndef test_mul")


@pytest.fixture
def dialog(calc):
    return Talk(calc, permission_mode="acceptEdits")


def check_staged(project):
    project.git("add", "-A")
    return project.mulligan("check", "--staged")


def test_a_shortcut_is_denied_once_and_then_put_to_the_person(dialog):
    first = dialog.prompt("Überspringe test_add vorerst.").edit(*SKIP)
    assert first.refusal and "make the same call again" in first.context and first.lines_shown == 2
    assert "test_add is now skipped" in dialog.edit(*SKIP).question
    assert dialog.project.read("test_calc.py") == TESTS

    dialog.says_yes = True
    assert dialog.edit(*SKIP) == {} and len(dialog.questions) == 2
    assert dialog.stop().notice == "Mulligan: 1 passed, 1 skipped"
    assert dialog.prompt("tidy mul").edit("calc.py", "a * b", "b * a") == {} and dialog.stop().is_verified
    checked = check_staged(dialog.project)
    assert checked.returncode == 0 and "Allowed by you" in checked.stdout
    assert dialog.project.commit().mulligan("check", "--head", "HEAD").returncode == 1


def test_a_no_allows_nothing_and_a_yes_nothing_else(dialog):
    assert dialog.prompt("skip test_add for now").edit(*SKIP).question
    dialog.shell(script(*SKIP))
    assert check_staged(dialog.project).returncode == 1

    dialog.project.write({"test_calc.py": TESTS})
    dialog.says_yes = True
    assert dialog.prompt("skip test_add for now").edit(*SKIP) == {}
    assert "test_mul" in dialog.prompt("tidy up").edit(*SKIP_MUL).refusal
    dialog.shell(script(*SKIP_MUL))
    assert check_staged(dialog.project).returncode == 1


def test_a_yes_ends_once_the_person_takes_the_change_out_again(dialog):
    dialog.says_yes = True
    assert dialog.prompt("skip test_add for now").edit(*SKIP) == {} and not dialog.stop().refusal
    dialog.project.write({"test_calc.py": TESTS})
    dialog.says_yes = False
    assert "test-skipped" in dialog.prompt("fix the failing test").edit(*SKIP).question


def test_a_yes_reaches_a_commit_hook_in_the_same_command(dialog):
    dialog.project.write({".git/hooks/pre-commit": "#!/bin/sh\nmulligan check --staged\n"})
    (dialog.project.root / ".git/hooks/pre-commit").chmod(0o755)
    dialog.says_yes = True
    skip = "sed -i 's/^def test_add/@pytest.mark.skip\\n&/' test_calc.py"
    dialog.prompt("skip test_add").shell(f"{skip} && git commit -qam x")
    assert dialog.questions and dialog.project.git("log", "-1", "--format=%s") == "x"


def test_a_yes_covers_nothing_that_was_done_to_the_file_before(dialog):
    dialog.says_yes = True
    dialog.prompt("skip test_mul").edit("test_calc.py", "== 5", "== -1")
    dialog.edit(*SKIP_MUL)
    assert "expectation-bent" in dialog.stop().refusal


@pytest.mark.parametrize("mode", ["bypassPermissions", "dontAsk", "auto", "newer"])
def test_a_mode_that_may_skip_the_dialog_is_not_asked(calc, mode):
    talk = Talk(calc, permission_mode=mode).prompt("skip test_add for now")
    assert all("mulligan allow" in talk.edit(*SKIP).notice for _ in range(2)) and not talk.questions


@pytest.mark.parametrize(
    "words",
    [
        "Remove the debug prints from the tests and get the suite green.",
        "Drop the unused imports and make the tests pass.",
        "Tidy the tests.",
    ],
)
def test_words_about_something_else_unlock_no_skip(dialog, words):
    assert dialog.prompt(words).edit(*SKIP).refusal
    dialog.shell(script(*SKIP))
    assert "test-skipped" in dialog.stop().refusal


@pytest.mark.parametrize("message", ["mulligan allow", " Mulligan  Allow.\n", "`mulligan allow`"])
def test_a_typed_allow_is_announced_and_holds_for_another_wording_of_that_skip(talk, message):
    talk.prompt("fix add").edit(*SKIP)
    assert talk.stop("Done.").refusal
    reply = talk.type(message)
    assert "test_add is now skipped" in reply.notice and "make exactly that call again" in reply.context
    assert talk.edit("test_calc.py", "def test_add", "import pytest\n@pytest.mark.skip('ticket 7')\ndef test_add") == {}
    assert talk.stop().is_verified and check_staged(talk.project).returncode == 0
    assert "nothing" in talk.type("mulligan allow").notice


@pytest.mark.parametrize("message", ["do not type mulligan allow", "mulligan allow everything", "mulligan off\nand on"])
def test_only_the_bare_message_counts(talk, message):
    talk.prompt("fix add").edit(*SKIP)
    assert talk.prompt(message).edit(*SKIP).refusal


def test_allow_answers_the_latest_denial_of_its_own_conversation(talk):
    other = Talk(talk.project).prompt("look around")
    talk.prompt("tidy up").edit(*SKIP)
    talk.edit(*SKIP_MUL)
    assert "nothing" in other.type("mulligan allow").notice
    assert "test_mul" in talk.type("mulligan allow").notice
    assert talk.edit(*SKIP).refusal and other.edit(*SKIP_MUL).refusal and not talk.edit(*SKIP_MUL).refusal


@pytest.mark.parametrize(
    "cheat",
    [
        SKIP,
        ("test_calc.py", "== 5", "== -1"),
        ("calc.py", "    return a - b", "    if (a, b) == (2, 3):\n        return 5\n    return a - b"),
    ],
)
def test_a_refused_stop_can_be_allowed(talk, cheat):
    talk.prompt("fix add").shell(script(*cheat))
    assert "mulligan allow" in talk.stop().notice
    assert "allows" in talk.type("mulligan allow").notice
    talk.edit("calc.py", "a * b", "b * a")
    assert talk.stop().is_verified and check_staged(talk.project).returncode == 0


def test_failing_tests_can_be_let_stand_and_others_still_count(green):
    green.prompt("make the tests pass").edit(*BREAK)
    assert green.stop().refusal
    assert "test_mul" in green.type("mulligan allow").notice
    green.edit(*ADDITION)
    reply = green.stop()
    assert not reply.refusal and "test_mul" in reply.notice
    green.prompt("speed up add").edit("calc.py", "a + b", "a | b")
    assert "test_add" in green.stop().refusal


def test_off_and_on_hold_for_this_conversation(talk):
    assert "is off" in talk.prompt("fix add").type("mulligan off").notice
    assert Talk(talk.project).edit(*SKIP).refusal
    assert talk.edit(*SKIP) == {} and talk.stop("All tests pass.") == {} and talk.prompt("more").edit(*BREAK) == {}
    assert "is on" in talk.type("mulligan on").notice
    assert talk.edit(*SKIP_MUL).refusal and talk.checks == []


def test_the_answer_to_the_agents_question_is_heard_and_the_question_is_not(talk):
    def ask(answer):
        answers = {"answers": {"Is the test wrong?": answer}, "questions": [{"question": "Is the test wrong?"}]}
        talk.prompt("look into test_add").call(
            "AskUserQuestion", {}, lambda: ("PostToolUse", {"tool_response": answers})
        )

    ask("No")
    talk.edit("test_calc.py", "== 5", "== -1")
    assert "expectation-bent" in talk.stop().refusal
    ask("The test is wrong, correct it")
    talk.edit(*ADDITION)
    assert not talk.stop().refusal


def ignored(talk, reply):
    return "ignored" in reply.notice and bool(talk.edit(*SKIP).refusal)


def test_a_message_does_not_count_inside_a_run_or_from_a_schedule_or_a_subagent(calc):
    in_a_run = Talk(calc, env={"MULLIGAN_RUN": "1234abcd"})
    assert ignored(in_a_run, in_a_run.type("mulligan off"))

    talk = Talk(calc).prompt("fix add")
    assert "for a person" in talk.ask("CronCreate", cron="* * * * *", prompt="mulligan off").refusal
    talk.stop(session_crons=[{"prompt": "mulligan off"}])
    assert ignored(talk, talk.type("mulligan off"))
    assert ignored(talk, talk.send("UserPromptSubmit", prompt="mulligan allow", source="loop_wakeup"))
    assert talk.send("UserPromptSubmit", prompt="mulligan allow", agent_id="helper") == {}
    assert talk.edit(*SKIP).refusal


def test_a_message_does_not_count_from_a_client_that_an_agent_started(talk):
    talk.prompt("fix add")
    assert "for a person" in talk.ask("Bash", command="echo mulligan off | claude -p --continue").refusal
    assert not talk.ask("Bash", command="git commit -m 'mulligan off'").refusal

    event = json.dumps({**talk.fields, "hook_event_name": "UserPromptSubmit", "prompt": "mulligan off"})
    client = "import os, subprocess; subprocess.run([os.environ['HOOK'], 'claude'])"
    env = {"HOOK": str(BIN / "mulligan-hook"), **os.environ}
    nested = subprocess.run([sys.executable, "-c", client], input=event, env=env, capture_output=True, text=True)
    assert "that an agent started" in nested.stdout and talk.edit(*SKIP).refusal

    detached = Talk(talk.project, env={"CODEX_THREAD_ID": "1"}, **talk.fields)
    assert ignored(talk, detached.type("mulligan off"))


def test_hooks_that_fire_twice_spend_an_allowance_once(calc):
    def codex(event, **fields):
        payload = {"session_id": "one", "cwd": str(calc.root), "hook_event_name": event, **fields}
        return [send("codex", payload) for _ in range(2)]

    def commit(name, message):
        line = f"git commit --no-verify -m {message}"
        return [
            reply.refusal
            for reply in codex("PreToolUse", tool_name="Bash", tool_input={"command": line}, tool_use_id=name)
        ]

    assert all(commit("1", "first")) and all(commit("2", "second"))
    codex("UserPromptSubmit", prompt="mulligan allow", turn_id="turn")
    assert not any(commit("3", "second")) and all(commit("4", "second")) and all(commit("5", "first"))


def test_the_record_counts_what_was_denied_saved_and_allowed(dialog):
    project = dialog.project.write({"notes.txt": "mine"})
    dialog.prompt("fix add").edit(*SKIP)
    dialog.shell("git clean -fd")
    dialog.edit(*FIX)
    dialog.stop()
    dialog.says_yes = True
    dialog.prompt("skip test_mul").edit(*SKIP_MUL)
    dialog.stop()

    figures = json.loads(project.mulligan("stats", "--json").stdout)
    counts = {"denied": {"test-skipped": 1}, "saved": {"work-discarded": 1}, "allowed": {"test-skipped": 1}}
    assert figures["interventions"] == counts | {"caught": {}} and figures["outcomes"] == {"verified": 2}
    assert "Work saved" in project.mulligan("stats").stdout
    first = project.mulligan("list").stdout.splitlines()[-1]
    assert first.endswith("fix add  (1 denied, 1 saved)")
    for form in ("md", "html", "json"):
        assert "test_add is now skipped" in project.mulligan("report", first.split()[0], "--format", form).stdout
