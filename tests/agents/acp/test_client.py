"""One call of a scripted agent on the SDK: how its turns end, and how it is ended."""

import asyncio
import json
import os

import psutil
import pytest

from mulligan.agents.launch import run_agent
from mulligan.core.agent import AgentReport, AgentSpec
from tests.support.acp_agent import AcpAgent, costs, crash, fail, hang, junk, say, shell, stop, write


@pytest.fixture
def script(tmp_path):
    return lambda *turns, **options: AcpAgent(tmp_path / "agent", *turns, **options)


@pytest.fixture
def call(project, tmp_path):
    def call(command, **options):
        options = {"env": os.environ, "scratch": tmp_path / "scratch", "timeout": 200, "idle": 200, **options}
        return run_agent(AgentSpec(acp=getattr(command, "cmd", command)), "Do it.", project.root, **options)

    return call


def test_junk_is_passed_over_and_a_loaded_session_counts_only_what_is_new(script, call, capfd):
    noise = [
        junk("Loaded cached credentials."),
        junk('{"id": 2, "level": "info"}'),
        junk('{"jsonrpc": "2.0", "method": "session/update", "params": {"update": {"sessionUpdate": "novel"}}}'),
        junk('{"jsonrpc": "2.0", "id": 77, "method": "session/request_permission", "params": 3}'),
        junk('{"jsonrpc": "2.0", "id": 78, "method": "fs/write_text_file", "params": {}}'),
        junk('{"jsonrpc": "2.0", "cut sh'),
    ]
    agent = script(
        [*noise, shell("echo hi; exit 3"), costs(0.5), say("All "), say("done.")],
        [costs(0.75), say("MULLIGAN_BLOCKED: no key")],
    )
    steps, progress = [], []
    first = call(agent, on_step=steps.append, on_progress=progress.append)
    assert (first.exit_code, first.fault, first.message, first.model) == (0, None, "All done.", "scripted-1")
    assert (first.cost, first.tokens_in, first.tokens_out, first.touched) == (0.5, 7, 3, None)
    assert [(step.kind, step.action, step.result, step.exit_code) for step in steps] == [
        ("shell", "echo hi; exit 3", "hi\n", 3),
        ("say", "", "", None),
    ]
    assert progress == ["$ echo hi; exit 3", "All done."] and capfd.readouterr().err == ""

    async def inside_a_loop():
        return call(agent, previous=first, on_step=steps.append)

    second = asyncio.run(inside_a_loop())
    assert (agent.heard("load"), second.cost, second.blocked) == (["first"], 0.25, "no key")
    assert [step.kind for step in steps[2:]] == ["say"]


def test_a_session_that_is_gone_gives_way_to_a_fresh_one(script, call):
    agent = script([costs(0.5), say("Half of it."), stop("max_tokens")])
    report = call(agent, previous=AgentReport(conversation="gone", totals={"cost": 0.25}))
    assert (agent.heard("load"), report.conversation, report.cost, report.fault) == (["gone"], "first", 0.5, None)
    assert (report.exit_code, report.message) == (1, "Half of it.\nThe agent reached its limit on tokens.")


def test_a_refusal_by_the_model_is_a_failed_attempt_and_no_fault(script, call):
    report = call(script([stop("refusal")], can_load=False))
    assert (report.exit_code, report.fault, report.message) == (1, None, "The model refused to go on.")
    assert report.conversation == "", "it cannot load a session"


def test_a_crash_in_mid_turn_is_a_failure_even_with_exit_code_0(script, call):
    report = call(script([say("Starting."), crash(0)]))
    assert (report.exit_code, report.fault) == (1, None)
    assert report.message == "Starting.\nThe agent exited with 0 before the end of its turn."


def test_an_agent_that_is_not_signed_in_says_how_to(script, call):
    fault = call(script([], signed_in=False)).fault
    assert fault.kind == "auth" and "sign in with the agent itself (Run `scripted login`)" in fault.message


def test_a_provider_error_after_work_is_a_fault_that_keeps_the_conversation(script, call):
    report = call(
        script([say("Starting."), fail(-32603, "Internal error", {"details": "429 rate limit, retry in 9s"})])
    )
    assert (report.fault.kind, report.conversation) == ("rate_limit", "first") and report.fault.retry_at


def answering(*results, then="cat > /dev/null"):
    replies = (f'{{"jsonrpc": "2.0", "id": {number}, "result": {result}}}' for number, result in enumerate(results))
    return "".join(f"read _; echo '{reply}'; " for reply in replies) + then


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo 'Unknown flag: --acp' >&2; exit 2", "has the flag for that. It printed: Unknown flag: --acp"),
        ("cat > /dev/null", "gave no answer in the Agent Client Protocol"),
        ("cat", "Method not found"),
        (answering('{"protocolVersion": 9}'), "speaks version 9"),
        (answering('{"protocolVersion": 1}'), "opened no session"),
        (answering("{}"), "does not follow the protocol (InitializeResponse.protocolVersion"),
    ],
)
def test_a_command_that_is_no_such_agent_cannot_start(call, command, cause):
    report = call(command, idle=3 if cause.startswith(("gave no", "opened no")) else 200)
    assert (report.ended, report.fault.kind) == ("exit", "launch") and cause in report.fault.message


GEMINI_RETRIES = {"sessionUpdate": "agent_thought_chunk", "content": {"text": "[Retry 1/9] Rate limit reached."}}
OPENCODE_RETRIES = 'timestamp=0 level=ERROR message="stream error" id=1 small=false error.error="Rate limit reached"'


@pytest.mark.parametrize(
    "notice",
    [
        json.dumps({"jsonrpc": "2.0", "method": "session/update", "params": {"update": GEMINI_RETRIES}}),
        OPENCODE_RETRIES,
    ],
    ids=["gemini", "opencode"],
)
def test_an_agent_that_falls_silent_while_it_retries_is_not_blamed(call, notice):
    opens = answering('{"protocolVersion": 1}', '{"sessionId": "s"}', then=f"read _; echo '{notice}'; read _")
    report = call(opens, idle=3)
    assert (report.ended, report.fault.kind) == ("idle", "rate_limit")


def test_the_spend_cap_cancels_the_turn(script, call):
    agent = script([say("Working."), costs(2), hang()])
    report = call(agent, max_cost=1)
    assert (report.ended, report.cost, report.fault, agent.heard("cancel")) == ("cost", 2, None, ["first"])


def test_an_agent_that_is_deaf_to_its_cancelling_is_ended_with_all_that_it_started(script, call, project):
    agent = script([shell("setsid sleep 300 > /dev/null 2>&1 & echo $! > daemon"), hang(deaf=True)])
    report = call(agent, should_stop=lambda: bool(agent.heard("hang")))
    assert (report.ended, report.fault) == ("stopped", None)
    assert not any(map(psutil.pid_exists, [*agent.heard("pid"), int(project.read("daemon"))]))


def test_ctrl_c_cancels_the_turn_first(script, call):
    agent = script([hang()])

    def interrupt():
        if agent.heard("hang"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        call(agent, should_stop=interrupt)
    assert agent.heard("cancel") == ["first"] and not psutil.pid_exists(*agent.heard("pid"))


def test_an_agent_that_keeps_at_a_refused_edit_is_told_why_three_times_and_no_more(script, call, project):
    agent = script([write("a.py", "x"), say("Done.")])
    report = call(agent, screen=lambda edits: f"not {edits}")
    assert agent.heard("answer") == ["reject_once"] * 4 and not (project.root / "a.py").exists()
    assert ["- not {'a.py': b'x'}" in prompt for prompt in agent.heard("prompt")] == [False, True, True, True]
    assert (report.fault, report.tokens_in) == (None, 4 * 7)
