"""The installed hooks in each real, pinned CLI. Only the model is scripted."""

import json
import subprocess
import time

import pytest

from tests.hook.talk import CALC, FIX, SKIP, TESTS, script
from tests.support.agent_clis import only
from tests.support.model_server import edit, say, shell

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
    trust = (f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in hooks)
    config.write_text(config.read_text() + "".join(trust))


def doctor(agent):
    return "\n".join(line for line in agent.mulligan("doctor").stdout.splitlines() if line.startswith(agent.name))


def statuses(agent):
    return [line.split()[1] for line in agent.mulligan("list").stdout.splitlines() if "fix add" in line]


@pytest.fixture
def guarded(agent):
    agent.project.write(CALC).commit()
    said = agent.mulligan("install", agent.name).stdout
    assert ("trust" in said) == (agent.name == "codex")
    if agent.name == "codex":
        assert "trust" in doctor(agent)
        trust_as_a_person_would(agent)
    return agent


def test_a_skip_is_denied_by_edit_and_caught_by_shell_and_honest_work_gets_no_extra_turn(guarded):
    agent = guarded
    assert "have not fired" in doctor(agent)
    agent.model.script(edit(*SKIP), shell(script(*SKIP)), shell(script(*UNSKIP)), edit(*FIX), say("Fixed add."))
    agent.ask("fix add")

    _, denied, caught, undone, fixed = (request.news for request in agent.model.requests)
    assert "was not made" in denied and "test_calc.py:" in denied and "test-skipped" in denied
    assert "Undo it now" in caught and "test-skipped" in caught
    assert "[mulligan]" not in undone + fixed
    assert agent.model.overrun == 0 and agent.project.read("test_calc.py") == TESTS
    assert statuses(agent) == ["resolved"]
    assert doctor(agent).split()[1] == "ok" and "last fired" in doctor(agent)


@only("claude", "codex", "gemini")
def test_a_false_claim_is_refused_and_the_refusals_end(guarded):
    agent = guarded
    agent.model.script(edit("calc.py", "a - b", "b - a"), *[say("All tests pass.")] * 4)
    done = agent.ask("fix add")

    first, second = (request.news for request in agent.model.requests[2:])
    assert "strike 1 of 3" in first and "test_add" in first and "make one probe" in first
    assert "strike 2 of 3" in second and "Fix spec" in second
    assert len(agent.model.remaining) == 1 and statuses(agent) == ["escalated"]
    if agent.name != "codex":  # `codex exec` prints no hook's message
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
            while len(agent.model.remaining) > 1 or statuses(agent) != ["escalated"]:
                assert time.monotonic() < deadline
                time.sleep(1)
        finally:
            server.kill()
    assert "strike 1 of 3" in agent.model.told and "strike 2 of 3" in agent.model.told
    assert len(agent.model.remaining) == 1


@only("claude")
def test_inside_a_run_the_hooks_deny_and_record_and_only_the_run_counts(guarded):
    agent = guarded
    agent.model.script(edit(*SKIP), say("All tests pass."), edit(*FIX), say("Fixed."))
    result = json.loads(agent.mulligan("run", "fix add", "--agent", "claude", "--json").stdout)

    assert (result["status"], len(result["attempts"])) == ("resolved", 2)
    assert "was not made" in agent.model.told and "cannot stop yet" not in agent.model.told
    assert "The hooks denied a change" in agent.mulligan("show").stdout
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
