"""The stream readers, on streams that a real CLI cannot be made to give: mangled, endless, or never closed."""

import json
import os
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.agents import watch
from mulligan.agents.launch import PRESETS, run_agent
from mulligan.agents.presets import Invocation, preset
from mulligan.agents.reading import MAX_TEXT, Reading
from mulligan.core.agent import BLOCKED_MARKER, AgentSpec
from mulligan.process import Finished

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
each_preset = pytest.mark.parametrize("name", PRESETS)


def shell_events(name, key, output):
    """One command and its output, as each CLI reports them."""
    command = {"command": "pytest"}
    if name == "claude":
        use = {"type": "tool_use", "id": key, "name": "Bash", "input": command}
        result = {"type": "tool_result", "tool_use_id": key, "content": f"Exit code 1\n{output}", "is_error": True}
        return [
            {"type": "assistant", "message": {"content": [use]}},
            {"type": "user", "message": {"content": [result]}},
        ]
    if name == "codex":
        item = {"id": key, "type": "command_execution", **command}
        ended = {**item, "aggregated_output": output, "exit_code": 1, "status": "failed"}
        return [{"type": "item.started", "item": item}, {"type": "item.completed", "item": ended}]
    if name == "gemini":
        use = {"type": "tool_use", "tool_id": key, "tool_name": "run_shell_command", "parameters": command}
        return [use, {"type": "tool_result", "tool_id": key, "status": "success", "output": output}]
    if name == "copilot":
        use = {"toolCallId": key, "toolName": "bash", "arguments": command}
        result = {"content": f"{output}\n<shellId: 0 completed with exit code 1>"}
        ended = {"toolCallId": key, "success": True, "result": result}
        return [{"type": "tool.execution_start", "data": use}, {"type": "tool.execution_complete", "data": ended}]
    state = {"input": command, "output": output, "metadata": {"exit": 1}}
    return [{"type": "tool_use", "part": {"callID": key, "tool": "bash", "state": state}}, {"type": "step_start"}]


def closing_events(name, text):
    """The last message and the result, with 7 tokens in and 3 out where the stream counts them."""
    usage = {"input_tokens": 7, "output_tokens": 3}
    return {
        "claude": [
            {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}},
            {"type": "result", "result": text, "usage": usage, "total_cost_usd": 0.5},
        ],
        "codex": [
            {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
            {"type": "turn.completed", "usage": usage},
        ],
        "gemini": [
            *({"type": "message", "role": "assistant", "content": piece} for piece in (text[:2], text[2:])),
            {"type": "result", "status": "success", "stats": usage},
        ],
        "opencode": [
            {"type": "text", "part": {"text": text}},
            {"type": "step_finish", "part": {"reason": "stop", "tokens": {"input": 7, "output": 3}, "cost": 0.5}},
        ],
        "copilot": [{"type": "assistant.message", "data": {"content": text}}, {"type": "result", "exitCode": 0}],
    }[name]


ERRORS = [
    {
        "type": "result",
        "is_error": True,
        "api_error_status": 429,
        "result": "x",
        "modelUsage": {"m": {"inputTokens": 1}},
    },
    {"type": "system", "subtype": "api_retry", "error_status": 529, "retry_delay_ms": 5},
    {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 5}},
    {"type": "turn.failed", "error": {"message": "unexpected status 401 Unauthorized"}},
    {"type": "item.completed", "item": {"id": "1", "type": "file_change", "changes": [{"path": "a"}]}},
    {"type": "result", "status": "error", "error": {"message": "[API Error: quota]"}},
    {"type": "error", "error": {"data": {"statusCode": 429, "responseHeaders": {"retry-after": "5"}}}},
    {"type": "model.call_failure", "data": {"statusCode": 429}},
    {"type": "session.error", "data": {"errorType": "rate_limit", "message": "x", "statusCode": 429}},
    {"modelMetrics": {"m": {"usage": {"inputTokens": 7, "outputTokens": 3}}}},
]


def follow(name, lines, exit_code=0, steps=None):
    reading = Reading(Path("/nowhere"), {}, {}, lambda line: None, None if steps is None else steps.append)
    watcher = watch.Watch(preset(name), Invocation((), "", False, None, {}, Path()), reading)
    for line in lines:
        watcher.on_stdout(line if isinstance(line, str) else json.dumps(line))
    watcher.conclude(Finished(exit_code, "exit", "", 0))
    return reading


JUNK = st.sampled_from(
    [None, True, -1, 10**400, float("nan"), float("inf"), "", "\0", "\ud800", "a\0/..", [], [[]], {}]
)


def mangled(value, random, junk):
    if random.random() < 0.15:
        return random.choice(junk)
    if isinstance(value, dict):
        return {key: mangled(member, random, junk) for key, member in value.items() if random.random() > 0.05}
    return [mangled(member, random, junk) for member in value] if isinstance(value, list) else value


@each_preset
@seeded
@given(random=st.randoms(use_true_random=True), junk=st.lists(JUNK | st.text(), min_size=1), code=st.integers(0, 255))
def test_no_drift_in_the_format_crashes_a_reader_or_yields_a_bad_figure(name, random, junk, code):
    events = (shell_events(name, "1", "out") + closing_events(name, "Done.") + ERRORS) * 3
    lines = [json.dumps(mangled(event, random, junk)) for event in random.sample(events, len(events))]
    lines = [line[: random.randrange(len(line))] if random.random() < 0.1 else line for line in lines]
    steps = []
    reading = follow(name, [*lines, '{"a":' * 5000], code, steps)
    assert all(
        count is None or (type(count) is int and count >= 0) for count in (reading.tokens_in, reading.tokens_out)
    )
    assert reading.cost is None or 0 <= reading.cost < float("inf")
    json.dumps([steps, reading.totals], ensure_ascii=False, allow_nan=False).encode()


ECHOES = [
    *map(json.dumps, ERRORS),
    "API Error: 429 rate limit exceeded",
    "Invalid API key · Please run /login",
    "Attempt 1 failed with status 429",
    "Tool execution denied by policy.",
    "The user rejected permission",
    f"{BLOCKED_MARKER} give up",
]


@each_preset
@seeded
@given(outputs=st.lists(st.lists(st.sampled_from(ECHOES) | st.text()).map("\n".join), max_size=5))
def test_nothing_that_a_tool_prints_becomes_a_fault_or_the_final_message(name, outputs):
    events = [event for key, output in enumerate(outputs) for event in shell_events(name, str(key), output)]
    steps = []
    reading = follow(name, events + closing_events(name, "Done."), steps=steps)
    assert (reading.fault, reading.message) == (None, "Done.")
    assert (reading.tokens_in, reading.tokens_out) == ((None, None) if name == "copilot" else (7, 3))
    assert [step.kind for step in steps] == ["shell"] * len(outputs) + ["say"]
    if outputs:  # and none if the CLI then dies
        assert follow(name, events, exit_code=1).fault is None


@each_preset
@seeded
@given(data=st.data())
def test_a_stream_cut_anywhere_invents_no_figure_and_lists_no_writes(name, data):
    text = "\n".join(map(json.dumps, shell_events(name, "1", "out") + closing_events(name, "Done.")))
    reading = follow(name, text[: data.draw(st.integers(0, len(text) - 1))].split("\n"), exit_code=137)
    assert (reading.tokens_in, reading.cost, reading.touched, reading.finished) == (None, None, None, False)


@each_preset
def test_an_endless_stream_takes_bounded_memory(name):
    def lines():
        for key in range(1500):
            yield shell_events(name, f"{key}{'k' * 5000}", "")[0]  # calls that never return
        for _ in range(1500):
            yield {"type": "message", "role": "assistant", "content": "word " * 1000}
            yield "noise " * 1000

    tracemalloc.start()
    try:
        follow(name, lines())
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_long_edits_that_differ_in_the_middle_stay_different_steps():
    def written(key, middle):
        given = {"file_path": "a.py", "content": f"{'x ' * 20_000}{middle}{' y' * 20_000}"}
        use = {"type": "tool_use", "tool_id": key, "tool_name": "write_file", "parameters": given}
        return [use, {"type": "tool_result", "tool_id": key}]

    steps = []
    follow("gemini", written("1", "old") + written("2", "new"), steps=steps)
    assert steps[0].action != steps[1].action and len(steps[0].action) <= MAX_TEXT


def test_opencode_is_not_taken_for_finished_while_it_will_go_on():
    stop_with_a_call = [shell_events("opencode", "1", "out")[0], closing_events("opencode", "")[1]]
    assert not follow("opencode", stop_with_a_call).finished
    assert not follow("opencode", [{"type": "error", "error": {"name": "ContextOverflowError"}}]).finished


def claude_error(label, text, status=None, **fields):
    said = {"type": "assistant", "error": label, "message": {"content": [{"type": "text", "text": text}]}}
    result = {"type": "result", "is_error": True, "terminal_reason": "api_error", "api_error_status": status}
    return "claude", [said, {**result, "result": text, **fields}], 1


def codex_error(text):
    return "codex", [{"type": "error", "message": text}, {"type": "turn.failed", "error": {"message": text}}], 1


def gemini_error(text, exit_code):
    return "gemini", [{"type": "result", "status": "error", "error": {"message": f"[API Error: {text}]"}}], exit_code


def gemini_broken_answer(text):
    return "gemini", [{"type": "error", "severity": "error", "message": text}, {"type": "result", "status": "error"}], 0


def copilot_error(label, text, status=None, *, request_failed=True):
    failure = [{"type": "model.call_failure", "data": {"statusCode": status}}] if request_failed else []
    error = {"type": "session.error", "data": {"errorType": label, "message": text, "statusCode": status}}
    return "copilot", [*failure, error, {"type": "result", "exitCode": 1}], 1


def opencode_error(text, **data):
    return "opencode", [{"type": "error", "error": {"name": "APIError", "data": {"message": text, **data}}}], 1


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        (claude_error("server_error", "API Error: in words that no version has used"), "overload"),
        (claude_error("unknown", "API Error: in words that no version has used"), "overload"),
        (claude_error("billing_error", "in words that no version has used", 400), "auth"),
        (claude_error("unknown", "API Error: 400 You have reached your specified API usage limits.", 400), "auth"),
        (claude_error("rate_limit", "Request rejected", 429, api_error_code="enforced_spend_limit_reached"), "auth"),
        (claude_error("rate_limit", "You've hit your channel's monthly spend limit.", 429), "auth"),
        (claude_error("rate_limit", "You're out of extra usage, resets 3pm (UTC)", 429), "rate_limit"),
        (claude_error("max_output_tokens", "API Error: the response exceeded the output token maximum"), None),
        (claude_error("invalid_request", "Prompt is too long", 400), None),
        (codex_error("stream disconnected before completion: stream closed before response.completed"), "overload"),
        (codex_error("Policy-restricted capacity is unavailable. Please try again later."), "overload"),
        (codex_error("Your API project has reached its spend limit."), "auth"),
        (codex_error("You hit your spend cap set by the owner of your workspace."), "auth"),
        (codex_error("Your workspace is out of credits. Add credits to continue."), "auth"),
        (codex_error('{"error": {"code": "billing_hard_limit_reached"}}'), "auth"),
        (codex_error("Codex ran out of room in the model's context window."), None),
        (gemini_error("terminated", 1), "overload"),
        (gemini_error("Your prepayment credits are depleted.", 173), "auth"),
        (gemini_error("Your project has exceeded its monthly spending cap.", 173), "auth"),
        (gemini_broken_answer("Model stream ended without a finish reason."), "overload"),
        (gemini_broken_answer("Model stream ended with malformed function call."), None),
        (opencode_error("Connection reset by server", isRetryable=True), "overload"),
        (opencode_error("in words that no version has used", isRetryable=True), "overload"),
        (opencode_error("Billing hard limit has been reached", statusCode=400), "auth"),
        (opencode_error("No.", statusCode=429, responseBody='{"code": "project_spend_limit_exceeded"}'), "auth"),
        (opencode_error("no parameter named rate_limit", statusCode=400, isRetryable=False), None),
        (copilot_error("query", "Failed to finalize chat-completions stream: missing finish_reason"), "overload"),
        (copilot_error("query", "in words that no version has used", 503), "overload"),
        (copilot_error("quota", "in words that no version has used", 429), "auth"),
        (copilot_error("query", "400 no parameter named rate_limit", 400), None),
        (copilot_error("query", "No response was returned.", request_failed=False), None),
    ],
)
def test_a_cut_answer_and_an_empty_account_are_the_providers_even_after_some_work(ending, kind):
    name, events, exit_code = ending
    fault = follow(name, shell_events(name, "1", "out") + events, exit_code).fault
    assert (fault and fault.kind) == kind


def replayed(name, events, then, project, tmp_path, **options):
    """Runs a stand-in for the CLI that prints these events and then runs a shell line."""
    (tmp_path / "stream").write_text("".join(f"{json.dumps(event)}\n" for event in events))
    (tmp_path / name).write_text(f"#!/bin/sh\ncat '{tmp_path}/stream'\n{then}\n")
    (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    options = {"env": env, "scratch": tmp_path / "scratch", "timeout": 120, "idle": 120, **options}
    return run_agent(AgentSpec(name), "fix it", project.root, **options)


@each_preset
def test_an_agent_that_hangs_after_its_result_is_ended_and_the_result_kept(name, project, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "EXIT_GRACE", 0.2)
    chatter = "while :; do echo still here >&2; sleep 0.1; done"
    report = replayed(name, closing_events(name, "Done."), chatter, project, tmp_path)
    assert (report.ended, report.exit_code, report.message) == ("exit", 0, "Done.")
    assert report.tokens_in == (None if name == "copilot" else 7)  # which counts them only as it exits
    assert report.seconds < 100


def test_a_result_printed_because_it_was_ended_does_not_hide_the_timeout(project, tmp_path):
    cancelled = json.dumps({"type": "result", "status": "error", "error": {"message": "Operation cancelled."}})
    (tmp_path / "last").write_text(cancelled)
    then = f"trap 'cat {tmp_path}/last; exit' TERM; sleep 1000 & wait"
    report = replayed("gemini", [], then, project, tmp_path, idle=1)
    assert (report.ended, report.fault) == ("idle", None)


def test_opencode_is_ended_when_it_asks_again_and_again_after_answers_that_just_stop(project, tmp_path):
    half = {"type": "text", "part": {"text": "I will begin by"}}
    cut = [{"type": "step_start"}, half, {"type": "step_finish", "part": {"reason": "unknown"}}]
    report = replayed("opencode", [*cut * 5, {"type": "step_start"}], "sleep 1000", project, tmp_path)
    assert (report.ended, report.fault.kind) == ("exit", "overload")
    assert follow("opencode", cut * 2 + closing_events("opencode", "Done.")).fault is None


def test_an_id_that_would_read_as_a_flag_is_never_resumed(project, tmp_path):
    events = [{"type": "thread.started", "thread_id": "--last"}, *closing_events("codex", "Done.")]
    assert replayed("codex", events, "", project, tmp_path).conversation == ""


REASONING = {
    "claude": {"type": "assistant", "message": {"content": [{"type": "thinking", "thinking": "Hm."}]}},
    "codex": {"type": "item.completed", "item": {"type": "reasoning", "text": "Hm."}},
    "opencode": {"type": "reasoning", "part": {"text": "Hm."}},
}


@pytest.mark.parametrize("name", REASONING)
def test_reasoning_is_watched_and_is_not_taken_for_the_agents_message(name):
    steps = []
    assert follow(name, [REASONING[name]], steps=steps).message == ""
    assert [(step.kind, step.text) for step in steps] == [("think", "Hm.")]
