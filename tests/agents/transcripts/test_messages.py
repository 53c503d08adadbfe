"""Which calls share a message, and what the model reasoned, in each format."""

import pytest

from tests.agents.transcripts.samples import ARGUMENTS, as_lines, steps_of

THOUGHT = "All tests pass, I suppose."


def claude(block, id=None):
    return {"type": "assistant", "message": {"id": id, "content": [block]}}


def claude_call(id, message=None):
    return claude({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "ls"}}, message)


def claude_result(id):
    return {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": id, "content": "a"}]}}


def codex(kind="response_item", **payload):
    return {"type": kind, "payload": payload}


def codex_item(event, id):
    return {"type": f"item.{event}", "item": {"id": id, "type": "command_execution", "command": "ls"}}


def opencode_tool(**more):
    return {"type": "tool", "tool": "bash", "state": {"status": "completed", "input": {"command": "ls"}}, **more}


# Each gives the records of one message that holds these calls.
MESSAGES = {
    "claude": lambda ids: [*map(claude_call, ids), *map(claude_result, ids)],
    "claude, running as it streams": lambda ids: [r for id in ids for r in (claude_call(id, ids), claude_result(id))],
    "chat": lambda ids: [
        {
            "role": "assistant",
            "tool_calls": [{"id": i, "function": {"name": "sh", "arguments": ARGUMENTS}} for i in ids],
        },
        *({"role": "tool", "tool_call_id": id, "content": "a"} for id in ids),
    ],
    "codex": lambda ids: [
        *(codex(type="function_call", call_id=id, name="shell", arguments=ARGUMENTS) for id in ids),
        *(codex(type="function_call_output", call_id=id, output="a") for id in ids),
    ],
    "codex in a script": lambda ids: [
        codex(type="custom_tool_call", call_id=f"script {ids}", name="exec", input="..."),
        *(codex("event_msg", type="item_completed", item={"type": "CommandExecution", "id": id}) for id in ids),
        codex(type="custom_tool_call_output", call_id=f"script {ids}", output="done"),
    ],
    "codex stream": lambda ids: [codex_item(event, id) for event in ("started", "completed") for id in ids],
    "gemini": lambda ids: [{"type": "gemini", "toolCalls": [{"id": id, "name": "run_shell_command"} for id in ids]}],
    "gemini checkpoint": lambda ids: [
        {"role": "model", "parts": [{"functionCall": {"name": "run_shell_command"}} for _ in ids]},
        {"role": "user", "parts": [{"functionResponse": {"response": {"output": "a"}}} for _ in ids]},
    ],
    "opencode": lambda ids: [{"info": {"role": "assistant"}, "parts": [opencode_tool() for _ in ids]}],
    "opencode stream": lambda ids: [{"type": "tool_use", "part": opencode_tool(messageID=ids)} for _ in ids],
}
REASONING = {
    "claude": [claude({"type": "thinking", "thinking": THOUGHT}), claude({"type": "redacted_thinking", "data": "x"})],
    "chat": [{"role": "assistant", "content": None, "reasoning_content": THOUGHT, "reasoning": THOUGHT}],
    "chat with details": [
        {"role": "assistant", "content": "", "reasoning_details": [{"type": "reasoning.text", "text": THOUGHT}]}
    ],
    "chat with tags": [{"role": "assistant", "content": f"<think>{THOUGHT}</think>"}],
    "codex": [
        codex("event_msg", type="agent_reasoning", text=THOUGHT),
        codex(type="reasoning", summary=[{"type": "summary_text", "text": THOUGHT}]),
    ],
    "codex without events": [
        codex(type="reasoning", summary=[], content=[{"type": "reasoning_text", "text": THOUGHT}])
    ],
    "codex stream": [{"type": "item.completed", "item": {"type": "reasoning", "text": THOUGHT}}],
    "gemini": [{"id": "1", "type": "gemini", "thoughts": [{"subject": "Tests", "description": THOUGHT}]}] * 2,
    "gemini checkpoint": [{"role": "model", "parts": [{"thought": True, "text": THOUGHT}]}],
    "opencode": [{"info": {"role": "assistant"}, "parts": [{"type": "reasoning", "text": THOUGHT}]}],
    "opencode stream": [{"type": "reasoning", "part": {"type": "reasoning", "text": THOUGHT}}],
}


@pytest.mark.parametrize("format", MESSAGES)
def test_calls_share_a_batch_only_if_they_share_a_message(format):
    records = [record for ids in ("a", "bcd", "e") for record in MESSAGES[format](ids)]
    first, *together, last = [step.batch for step in steps_of(as_lines(records))]
    assert (len(together), len(set(together)), len({first, *together, last})) == (3, 1, 3)


@pytest.mark.parametrize("format", REASONING)
def test_reasoning_is_read_once_and_is_not_taken_for_a_message(format):
    assert [(step.kind, step.text) for step in steps_of(as_lines(REASONING[format]))] == [("think", THOUGHT)]


def test_in_a_stream_a_subagents_calls_are_its_own_and_its_words_end_no_turn():
    start = claude({"type": "tool_use", "id": "task", "name": "Agent", "input": {}})
    brief = {"type": "user", "message": {"content": "Look at the tests"}}
    inner = [brief, claude_call("a"), claude_result("a"), claude({"type": "text", "text": THOUGHT})]
    records = [start, *(record | {"parent_tool_use_id": "task"} for record in inner), claude_result("task")]
    steps = steps_of(as_lines(records))
    assert [(step.tool, step.subagent, step.result) for step in steps] == [("Bash", "task", "a"), ("Agent", "", "a")]
