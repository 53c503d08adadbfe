"""OpenCode: `opencode run --format json`."""

import json
import re
import time

from mulligan.agents.events import Event
from mulligan.agents.faults import is_unpaid, provider_fault
from mulligan.agents.presets import Command, Invocation
from mulligan.agents.reading import Reading
from mulligan.core.agent import ProviderFault

PACKAGE = "opencode-ai"
RETRY_NOTICE = r'timestamp=\S+ level=ERROR .{0,80}message="stream error" .* small=false .*?error\.error="(.*)"'

_MOST_CUT_ANSWERS = 5
_REFUSED = ("The user rejected permission", "The user has specified a rule")
_READ_ONLY = {"edit": "deny", "bash": "deny", "task": "deny"}
_BLIND = {"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1"}


def command(call: Invocation) -> Command:
    """Its defaults already allow edits and commands in the workspace, and nothing outside it."""
    # Only its log tells of an error that it is retrying, and of why it could not start.
    args = ["run", "--format", "json"]
    if not call.sets("--print-logs", "--log-level"):
        args += ["--print-logs", "--log-level", "ERROR"]
    if call.resume:
        args += ["--session", call.resume]
    rules = Event.parse(call.env.get("OPENCODE_PERMISSION", "")).table
    rules = {name: rule for name, rule in rules.items() if name not in _READ_ONLY} | _READ_ONLY  # the last rule wins
    env = {"OPENCODE_PERMISSION": json.dumps(rules)} if call.read_only else {}
    if call.review_schema:
        env |= _BLIND
    return Command([*args, *call.args], env, call.value("-m", "--model"))


def read(event: Event, reading: Reading) -> None:
    # Its formatters and plugins run unseen, and may write.
    reading.unseen_writes()
    reading.conversation = reading.conversation or event["sessionID"].text
    part = event["part"]
    match event["type"].text:
        case "step_start":
            reading.answered()
            reading.awaits_model = False
            reading.batches.end()
        case "reasoning":
            reading.thought(part["text"].text)
        case "text":
            reading.said(part["text"].text)
        case "tool_use":
            reading.batches.begin(part["messageID"].text)
            _tool(part["callID"].text, part["tool"].text, part["state"], reading)
            reading.awaits_model = True
        case "step_finish":
            tokens = part["tokens"]
            cached = tokens["cache"].total("read", "write") or 0
            sent = tokens["input"].integer
            reading.add_tokens(None if sent is None else sent + cached, tokens.total("output", "reasoning"))
            if cost := part["cost"].number:  # it gives 0 for a model whose price it does not know
                reading.cost = (reading.cost or 0) + cost
            if part["reason"].text == "stop" and not reading.awaits_model:  # some providers say "stop" to a tool call
                reading.succeeded()
            _count_cut_answers(part["reason"].text, reading)
        case "error":
            error = event["error"]
            text = error["data"]["message"].text or error["name"].text
            reading.failed(_fault(error["name"].text, error["data"], text), text)
            reading.finished = error["name"].text != "ContextOverflowError"  # it compacts, and goes on


def _count_cut_answers(reason: str, reading: Reading) -> None:
    """After an answer that just stops it asks again, at once and without end."""
    was_cut = reason == "unknown" and not reading.awaits_model
    reading.cut_answers = reading.cut_answers + 1 if was_cut else 0
    if reading.cut_answers >= _MOST_CUT_ANSWERS:
        reading.endless_fault = ProviderFault("overload", "the provider keeps cutting its answers short")


def _tool(key: str, tool: str, state: Event, reading: Reading) -> None:
    reading.called(key, tool, state["input"])
    error = state["error"].text
    exit_code = state["metadata"]["exit"].integer
    reading.returned(
        key, error or state["output"].text, exit_code, failed=bool(error), refused=error.startswith(_REFUSED)
    )


def _fault(name: str, data: Event, text: str) -> ProviderFault | None:
    if name == "ProviderAuthError" or is_unpaid(data["responseBody"].text):
        return ProviderFault("auth", text)
    retry_at = None
    for header, unit in ("retry-after", 1.0), ("retry-after-ms", 0.001):
        if re.fullmatch(r"\d{1,10}(\.\d+)?", wait := data["responseHeaders"][header].text):
            retry_at = time.time() + float(wait) * unit
    status = data["statusCode"].integer
    fault = provider_fault(text, status, retry_at)
    got_no_whole_answer = bool(data["isRetryable"]) and (status or 0) < 400
    return fault or (ProviderFault("overload", text, retry_at) if got_no_whole_answer else None)


def fault_of_exit(exit_code: int, error: str) -> ProviderFault | None:
    return None  # it exits 1 for every error
