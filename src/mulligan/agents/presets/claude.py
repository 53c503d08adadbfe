"""Claude Code: `claude -p --output-format stream-json`."""

import json
import re
import time

from mulligan.agents.events import Event
from mulligan.agents.faults import Kind, is_unpaid, provider_fault
from mulligan.agents.presets import Command, Invocation
from mulligan.agents.reading import Reading
from mulligan.core.agent import ProviderFault

PACKAGE = "@anthropic-ai/claude-code"
RETRY_NOTICE = ""

# What it calls the errors that are the provider's. Others, such as `invalid_request`, are about the conversation.
_KINDS: dict[str, Kind] = {
    "authentication_failed": "auth",
    "oauth_org_not_allowed": "auth",
    "cloud_credential_error": "auth",
    "account_on_hold": "auth",
    "billing_error": "auth",
    "rate_limit": "rate_limit",
    "overloaded": "overload",
    "server_error": "overload",
}
_NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}  # or `@path` in a diff would bring that file in


def command(call: Invocation) -> Command:
    args = ["-p", "--output-format", "stream-json", "--verbose", "--include-hook-events"]
    if call.read_only:
        args += ["--tools", "Read,Glob,Grep", "--strict-mcp-config"]
    else:
        if not call.sets("--permission-mode", "--dangerously-skip-permissions"):
            args += ["--permission-mode", "acceptEdits"]
        own_rule = call.sets("--allowedTools", "--allowed-tools") and any("Bash" in arg for arg in call.args)
        if not own_rule and call.value("--permission-mode") in ("", "acceptEdits"):
            args += ["--allowedTools", "Bash"]
    if call.review_schema:
        args += ["--safe-mode", "--json-schema", call.review_schema]
        args += [] if call.sets("--setting-sources") else ["--setting-sources", "user"]
    if call.resume:
        args += ["--resume", call.resume]
    args += call.args
    own_cap = call.value("--max-budget-usd")
    if call.max_cost is not None and not (re.fullmatch(r"\d*\.?\d+", own_cap) and float(own_cap) < call.max_cost):
        args += ["--max-budget-usd", f"{max(call.max_cost, 1e-6):.6f}"]  # the last one given counts
    return Command(args, _NO_ATTACHMENTS if call.review_schema else {})


def read(event: Event, reading: Reading) -> None:
    match event["type"].text:
        case "system":
            _system(event, reading)
        case "assistant" if event["error"]:  # the CLI wrote this message, and the result repeats its words
            if not event["parent_tool_use_id"]:
                reading.error_label = event["error"].text
        case "assistant":
            reading.batches.begin(event["message"]["id"].text)
            subagent = event["parent_tool_use_id"].text
            for block in event["message"]["content"].members:
                if block["type"].text == "tool_use":
                    reading.called(block["id"].text, block["name"].text, block["input"], subagent)
                elif not subagent:
                    reading.thought(block["thinking"].text)
                    reading.said(block["text"].text)
        case "user":
            for block in event["message"]["content"].members:
                _tool_result(block, reading)
        case "rate_limit_event" if event["rate_limit_info"]["status"].text == "rejected":
            reading.reset_at = event["rate_limit_info"]["resetsAt"].number
        case "result":
            _result(event, reading)


def _system(event: Event, reading: Reading) -> None:
    match event["subtype"].text:
        case "init":
            reading.conversation = event["session_id"].text
            reading.model = event["model"].text
            reading.finished = False
        case "api_retry":
            status = event["error_status"].integer
            text = f"the provider answered {status}" if status else "connection error"
            retry_at = time.time() + (event["retry_delay_ms"].number or 0) / 1000
            reading.retrying(provider_fault(text, status, retry_at), f"{text}; Claude Code is retrying")
        case "background_tasks_changed":
            reading.background_tasks = len(event["tasks"].members)
        case "permission_denied":  # never for a hook's denial
            reading.refuse(event["tool_use_id"].text)
        case "hook_started" | "hook_response":  # a formatter, say
            reading.unseen_writes()


def _tool_result(block: Event, reading: Reading) -> None:
    text = block["content"].text or "\n".join(part["text"].text for part in block["content"].members)
    failed = bool(block["is_error"])
    exited = re.match(r"Exit code (\d{1,3})\b", text)
    exit_code = (int(exited[1]) if exited else None) if failed else 0
    reading.returned(block["tool_use_id"].text, text, exit_code, failed=failed)


def _result(event: Event, reading: Reading) -> None:
    reading.cost = reading.since_resume("cost", event["total_cost_usd"].number)
    # `usage` is of one turn and leaves subagents out; `modelUsage` has everything, as the cost does.
    if models := event["modelUsage"].members:
        sent = sum(
            model.total("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens") or 0 for model in models
        )
        reading.count_since_resume(sent, sum(model["outputTokens"].integer or 0 for model in models))
    else:
        sent_in_turn = event["usage"].total("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        reading.add_tokens(sent_in_turn, event["usage"]["output_tokens"].integer)
    text = event["result"].text or "; ".join(error.text for error in event["errors"].members)
    if event["subtype"].text == "error_max_budget_usd":
        reading.failed(None, text)
        reading.over_budget = True
    elif event["is_error"]:
        reading.failed(_fault(event, text, reading), text)
    else:
        reading.succeeded()
        structured = event["structured_output"]
        reading.message = json.dumps(structured.table) if structured else text or reading.message


def _fault(result: Event, text: str, reading: Reading) -> ProviderFault | None:
    status = result["api_error_status"].integer
    labelled = "auth" if is_unpaid(result["api_error_code"].text) else _KINDS.get(reading.error_label)
    if fault := provider_fault(text, status, reading.reset_at, labelled=labelled):
        return fault
    request_got_no_answer = result["terminal_reason"].text == "api_error" and status is None
    unexplained = reading.error_label in ("", "unknown")
    return ProviderFault("overload", text or "connection error") if request_got_no_answer and unexplained else None


def fault_of_exit(exit_code: int, error: str) -> ProviderFault | None:
    return None  # it exits 1 for every error
