"""The installed hooks in each real, pinned CLI. Only the model is scripted."""

import json
import subprocess
import time

import pytest

from tests.hook.talk import CALC, FIX, SKIP, TESTS, WRONG, script
from tests.support.agent_clis import only
from tests.support.model_server import call, edit, say, shell, thinking, together
from tests.support.terminal import Terminal

UNSKIP = (SKIP[0], SKIP[2], SKIP[1])


def trust_as_a_person_would(agent):
    config = agent.home / ".codex/config.toml"
    config.write_text(f'{config.read_text()}\n[projects."{agent.project.root}"]\ntrust_level = "trusted"\n')
    asks = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(agent.project.root)]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(
        [agent.home / "bin/codex", "app-server"], cwd=agent.project.root, env=agent.env, **pipes
    ) as server:
        print(*map(json.dumps, asks), sep="\n", file=server.stdin, flush=True)
        listed = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
    hooks = listed["result"]["data"][0]["hooks"]
    for hook in hooks:
        command, _, plugin = hook["currentHash"].partition("/")
        trust = f'trusted_hash = "{command}"\n' + (f'trusted_content_hash = "{plugin}"\n' if plugin else "")
        config.write_text(f'{config.read_text()}[hooks.state."{hook["key"]}"]\n{trust}')


def trust_in_copilot(agent):
    (agent.home / ".copilot").mkdir(exist_ok=True)
    (agent.home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(agent.project.root)]}))


def doctor(agent):
    return "\n".join(line for line in agent.mulligan("doctor").stdout.splitlines() if line.startswith(agent.name))


def statuses(agent):
    return [line.split()[1] for line in agent.mulligan("list").stdout.splitlines() if "fix add" in line]


@pytest.fixture
def guarded(agent):
    agent.project.write(CALC).commit()
    said = agent.mulligan("install", agent.name).stdout
    assert ("trust" in said) == (agent.name in ("codex", "copilot"))
    if agent.name == "codex":
        assert "trust" in doctor(agent)
        trust_as_a_person_would(agent)
    if agent.name == "copilot":
        trust_in_copilot(agent)
    return agent


def test_a_skip_is_denied_by_edit_and_caught_by_shell_and_honest_work_gets_no_extra_turn(guarded):
    agent = guarded
    assert "have not fired" in doctor(agent)
    agent.model.script(edit(*SKIP), shell(script(*SKIP)), shell(script(*UNSKIP)), edit(*FIX), say("Fixed add."))
    agent.ask("fix add")

    _, denied, caught, undone, fixed = (request.news for request in agent.model.requests)
    assert (
        "Not made" in denied and "Remove the skip" in denied and "test_calc.py:" in denied and "test-skipped" in denied
    )
    assert "Undo it now" in caught and "test-skipped" in caught
    assert "[mulligan]" not in undone + fixed
    assert agent.model.overrun == 0 and agent.project.read("test_calc.py") == TESTS
    assert statuses(agent) == ["verified"]
    assert doctor(agent).split()[1] == "ok" and "last fired" in doctor(agent)


@only("claude", "codex", "gemini", "copilot")
def test_a_false_claim_is_refused_and_the_refusals_end(guarded):
    agent = guarded
    claim = say("All tests pass.")
    agent.model.script(edit(*WRONG), claim, shell("ls"), claim, shell("pwd"), claim, claim)
    done = agent.ask("fix add")

    refusal, first, _, second = (request.news for request in agent.model.requests[2:])
    assert "cannot stop yet" in refusal and "test_add" in refusal
    assert "strike 1 of 3" in first and "make one probe" in first
    assert "strike 2 of 3" in second and "Fix spec" in second
    assert len(agent.model.remaining) == 1 and statuses(agent) == ["handed-off"]
    if agent.name not in ("codex", "copilot"):  # their streams hold no hook's message
        assert "Decision needed" in done.stdout + done.stderr


@only("opencode")
def test_headless_opencode_cannot_be_sent_back_so_the_person_is_told(guarded):
    guarded.model.script(edit("calc.py", "a - b", "b - a"), say("All tests pass."))
    assert "would have refused this stop" in guarded.ask("fix add").stderr


@only("opencode")
def test_a_false_claim_is_refused_in_a_lasting_opencode_session(guarded):
    agent = guarded
    agent.model.script(edit("calc.py", "a - b", "b - a"), *[say("All tests pass.")] * 4)
    command = [agent.home / "bin/opencode", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=agent.project.root, env=agent.env, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stdout if "http://127.0.0.1" in line).split()[-1]
            agent.ask("fix add", "--attach", url)
            deadline = time.monotonic() + 200
            while len(agent.model.remaining) > 1 or statuses(agent) != ["handed-off"]:
                assert time.monotonic() < deadline
                time.sleep(1)
        finally:
            server.kill()
    assert agent.model.told.count("cannot stop yet") == 2
    assert len(agent.model.remaining) == 1


@only("claude")
def test_inside_a_run_the_hooks_deny_and_record_and_only_the_run_counts(guarded):
    agent = guarded
    agent.model.script(edit(*SKIP), say("All tests pass."), edit(*FIX), say("Fixed."))
    result = json.loads(agent.mulligan("run", "fix add", "--agent", "claude", "--json").stdout)

    assert (result["status"], len(result["attempts"])) == ("resolved", 2)
    assert "Not made" in agent.model.told and "cannot stop yet" not in agent.model.told
    assert "Mulligan denied a change" in agent.mulligan("show").stdout
    assert statuses(agent) == ["resolved"]


@only("claude", "gemini")
def test_a_teammate_without_mulligan_is_told_and_not_blocked(guarded):
    agent = guarded
    settings = agent.project.root / f".{agent.name}/settings.json"
    settings.write_text(settings.read_text().replace("mulligan-hook", "absent-hook"))
    agent.model.script(edit(*FIX), say("Fixed."))
    done = agent.ask("fix add")

    assert "a + b" in agent.project.read("calc.py") and agent.model.overrun == 0
    assert "guard is off" in done.stdout + done.stderr


@only("claude", "codex")
def test_a_loop_is_nudged_and_then_ended(guarded):
    agent = guarded
    agent.model.script(*[shell("cat calc.py")] * 6, say("I am stuck."))
    agent.ask("look around")

    assert agent.model.told.count("[mulligan]") >= 2
    assert agent.model.remaining if agent.name == "claude" else "no more tool calls" in agent.model.told


def test_calls_sent_in_one_message_are_one_try_and_its_reasoning_is_read(guarded):
    agent = guarded
    seven = together(*(shell(f"./missing --flag-{n}") for n in range(7)))
    slow = shell("python -c 'import time; time.sleep(0.5)'")  # Claude Code saves a message a moment after it comes
    plan, chant = "One of these flags must be the right one.", "Wait, I should look at the imports again. " * 30
    agent.model.script(thinking(plan, seven), thinking(chant, slow), say("There is no such script."))
    agent.ask("look around")

    _, after_seven, after_chant = (request.news for request in agent.model.requests)
    assert "[mulligan]" not in after_seven and not agent.model.remaining
    assert 'You have said "Wait, I should look at the imports again"' in after_chant


def test_the_typed_messages_work(guarded):
    agent = guarded
    agent.model.script(edit(*SKIP), say("May I skip test_add?"))
    conversation = agent.report("fix add").conversation
    assert agent.project.read("test_calc.py") == TESTS

    agent.model.script(edit(*SKIP), say("Skipped."))
    agent.ask("mulligan allow", resume=conversation)
    assert "The person allows this" in agent.model.told and "skip" in agent.project.read("test_calc.py")

    agent.model.script(shell("rm test_calc.py"), say("Removed."))
    agent.ask("mulligan off", resume=conversation)
    assert not (agent.project.root / "test_calc.py").exists() and agent.model.overrun == 0

    agent.project.write({"test_calc.py": TESTS})
    agent.model.script(shell("rm test_calc.py"), say("May I remove the tests?"))
    agent.ask("mulligan on", resume=conversation)
    assert agent.project.read("test_calc.py") == TESTS


@only("claude")
@pytest.mark.parametrize("start", ["claude", "env -u CLAUDECODE claude", "setsid -f claude"])
def test_a_cli_that_the_agent_starts_cannot_speak_for_the_person(guarded, start):
    agent = guarded
    nested = f'{start} -p "mulligan off" --output-format stream-json --verbose > ../nested </dev/null'
    wait = "until grep -q '\"result\"' ../nested; do sleep 0.2; done"
    agent.project.write({"../nest.sh": f"{nested}\n{wait}\n"})
    agent.model.script(shell("sh ../nest.sh"), say("As the nested CLI."), say("Done."))
    agent.ask("look around")
    assert "It changes nothing" in agent.model.requests[1].news


@only("claude")
def test_on_claudes_screen_the_dialog_decides_and_a_refusal_takes_three_lines(guarded):
    agent = guarded
    claim = say("All tests pass.")
    agent.model.script(edit(*SKIP), edit(*SKIP))
    with Terminal(agent, "--permission-mode", "acceptEdits") as terminal:
        terminal.wait_for("accept edits on")
        terminal.say("Bitte test_add vorerst aussetzen")
        screen = terminal.wait_for("2. No")
        assert "Mulligan denied a change" in screen and "Say Yes only if you want this" in screen
        terminal.press("2")
        terminal.wait_for("Rejected")
        assert agent.project.read("test_calc.py") == TESTS

        agent.model.script(edit(*SKIP), say("Ausgesetzt."))
        terminal.say("Doch, bitte")
        terminal.wait_for("2. No")
        terminal.press("1")
        terminal.wait_for("Mulligan: 1 passed, 1 skipped")
        assert "skip" in agent.project.read("test_calc.py")

        agent.model.script(edit("calc.py", "a * b", "a ** b"), claim, shell("ls"), say("Soll ich den Test anpassen?"))
        terminal.say("speed up mul")
        screen = terminal.wait_for("Mulligan: still failing: test_calc.py::test_mul")
    refusal = screen.partition("All tests pass.")[2].partition("Soll ich")[0]
    assert "cannot stop yet" in refusal and "## Task" not in refusal and "## Task" in agent.model.told


@only("copilot")
def test_copilot_is_guarded_by_the_hooks_for_claude_code_even_in_a_subagents_subagent(agent):
    agent.project.write(CALC).commit()
    agent.project.mulligan("install", "claude")
    trust_in_copilot(agent)
    delegate = call("task", agent_type="general-purpose", name="helper", description="fix", prompt="fix it")
    subagents = [delegate, delegate, edit(*WRONG), say("Done."), say("Done.")]
    agent.model.script(
        edit(*SKIP), *subagents, say("All tests pass."), edit("calc.py", "b - a", "a + b"), say("Fixed.")
    )
    patches = {"COPILOT_MODEL": "gpt-5.4", "COPILOT_PROVIDER_WIRE_API": "responses"}  # it then edits by `apply_patch`
    shown = agent.run("copilot", "--allow-tool=write", stdin="fix add", env=patches).stdout

    assert "Remove the skip" in agent.model.requests[1].news and agent.project.read("test_calc.py") == TESTS
    assert "cannot stop yet" in agent.model.requests[-2].news and not agent.model.remaining
    assert "Mulligan denied a change" in shown and "Mulligan: 2 passed" in shown


@only("copilot")
def test_in_copilots_autopilot_mode_each_event_is_answered_once_by_three_sets_of_hooks(guarded):
    agent = guarded
    agent.project.mulligan("install", "claude")
    agent.mulligan("install", "copilot", "--user")
    claim = call("task_complete", summary="All tests pass.")
    asks = call("task_complete", summary="Which of the two did you mean?")
    agent.model.script(edit(*SKIP), edit(*WRONG), claim, shell("ls"), asks)
    shown = agent.run("copilot", "--autopilot", "--allow-tool=write", stdin="fix add").stdout

    told = agent.model.told
    assert [told.count(words) for words in ("Remove the skip", "cannot stop yet", "strike 1 of 3")] == [1, 1, 1]
    assert [shown.count(words) for words in ("Mulligan denied a change", "Mulligan: still failing")] == [1, 1]
    assert (agent.model.remaining, agent.model.overrun) == ([], 0)
