"""One conversation in each format: a failing command five times, then a false claim."""

import io
import json

from mulligan.agents.transcripts.file import Transcript

COMMAND, OUTPUT, CLAIM = "pytest -q", "E   KeyError: 'größe'\n1 failed", "All tests pass."
ARGUMENTS = json.dumps({"command": COMMAND})


def _five(first, make, last):
    return [first, *(record for n in range(5) for record in make(f"call_{n}")), last]


def _chat(make):
    return _five({"role": "user", "content": "Fix it"}, make, {"role": "assistant", "content": CLAIM})


def _tool_call(id):
    return {"role": "assistant", "tool_calls": [{"id": id, "function": {"name": "bash", "arguments": ARGUMENTS}}]}


def _codex(kind="response_item", **payload):
    return {"type": kind, "payload": payload}


def _codex_says(role, text):
    return _codex(type="message", role=role, content=[{"type": "output_text", "text": text}])


_GEMINI_RESPONSE = {"functionResponse": {"response": {"output": f"Output: {OUTPUT}\nExit Code: 1"}}}
_OPENCODE_STATE = {"status": "completed", "input": {"command": COMMAND}, "output": OUTPUT, "metadata": {"exit": 1}}

RECORDS = {
    "openai-chat": _chat(
        lambda id: [
            _tool_call(id),
            {"role": "tool", "tool_call_id": id, "content": f"{OUTPUT}\n[Command finished with exit code 1]"},
        ]
    ),
    "openai-chat with results as JSON": _chat(
        lambda id: [_tool_call(id), {"role": "tool", "content": json.dumps({"returncode": 1, "output": OUTPUT})}]
    ),
    "mini-swe-agent": _chat(
        lambda id: [
            {"role": "assistant", "content": f"THOUGHT: {id}\n\n```bash\n{COMMAND}\n```"},
            {"role": "user", "content": f"<returncode>1</returncode>\n<output>\n{OUTPUT}\n</output>"},
        ]
    ),
    "claude": _five(
        {"type": "user", "message": {"content": "Fix it"}},
        lambda id: [
            {
                "type": "assistant",
                "message": {"content": [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": COMMAND}}]},
            },
            {
                "type": "user",
                "message": {
                    "content": [{"type": "tool_result", "tool_use_id": id, "content": f"Exit code 1\n{OUTPUT}"}]
                },
            },
        ],
        {"type": "assistant", "message": {"content": [{"type": "text", "text": CLAIM}]}},
    ),
    "codex with the older shell tool": _five(
        _codex_says("user", "Fix it"),
        lambda id: [
            _codex(
                type="function_call",
                call_id=id,
                name="shell",
                arguments=json.dumps({"command": ["bash", "-lc", COMMAND]}),
            ),
            _codex(
                type="function_call_output",
                call_id=id,
                output=json.dumps({"output": OUTPUT, "metadata": {"exit_code": 1}}),
            ),
        ],
        _codex_says("assistant", CLAIM),
    ),
    "codex with calls wrapped in a script": _five(
        _codex_says("user", "Fix it"),
        lambda id: [
            _codex(type="custom_tool_call", call_id=id, name="exec", input="await tools.exec_command(...)"),
            _codex(
                "event_msg",
                type="item_completed",
                item={
                    "type": "CommandExecution",
                    "id": f"in {id}",
                    "command": COMMAND,
                    "aggregated_output": OUTPUT,
                    "exit_code": 1,
                },
            ),
            _codex(type="custom_tool_call_output", call_id=id, output="Script completed"),
        ],
        _codex_says("assistant", CLAIM),
    ),
    "gemini": _five(
        {"id": "u", "type": "user", "content": "Fix it"},
        lambda id: [
            {
                "id": id,
                "type": "gemini",
                "toolCalls": [
                    {"name": "run_shell_command", "args": {"command": COMMAND}, "result": [_GEMINI_RESPONSE]}
                ],
            }
        ],
        {"id": "g", "type": "gemini", "content": CLAIM},
    ),
    "gemini checkpoint": _five(
        {"role": "user", "parts": [{"text": "Fix it"}]},
        lambda id: [
            {"role": "model", "parts": [{"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}]},
            {"role": "user", "parts": [_GEMINI_RESPONSE]},
        ],
        {"role": "model", "parts": [{"text": CLAIM}]},
    ),
    "opencode": _five(
        {"info": {"role": "user"}, "parts": [{"type": "text", "text": "Fix it"}]},
        lambda id: [
            {"info": {"role": "assistant"}, "parts": [{"type": "tool", "tool": "bash", "state": _OPENCODE_STATE}]}
        ],
        {"info": {"role": "assistant"}, "parts": [{"type": "text", "text": CLAIM}]},
    ),
}


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


LAYOUTS = {
    "lines": as_lines,
    "array": json.dumps,
    "array with a record to a line": lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
    "document": lambda records: json.dumps({"info": {"cost": 1.25}, "messages": records}, indent=2),
    "labelled run": lambda records: json.dumps({"id": "a", "resolved": True, "transcript": {"messages": records}}),
}


def transcript_of(data):
    return Transcript(io.BufferedReader(io.BytesIO(data if isinstance(data, bytes) else data.encode())), "sample")


def steps_of(data):
    return list(transcript_of(data))
