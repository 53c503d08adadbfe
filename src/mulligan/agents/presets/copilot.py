"""GitHub Copilot CLI: `copilot --output-format json`."""

import uuid

from mulligan.agents.events import Event
from mulligan.agents.faults import Kind, provider_fault
from mulligan.agents.presets import Command, Invocation
from mulligan.agents.reading import Reading
from mulligan.agents.transcripts.copilot import arguments_of, output_and_exit_code
from mulligan.core.agent import ProviderFault

PACKAGE = "@github/copilot"
RETRY_NOTICE = ""

# What it calls the errors that are the provider's. Others, such as `context_limit`, are about the conversation.
_KINDS: dict[str, Kind] = {
    "authentication": "auth",
    "authorization": "auth",
    "quota": "auth",
    "rate_limit": "rate_limit",
}
_NOT_SIGNED_IN = "No authentication information found"
_DENIED_BY_A_HOOK = "Denied by preToolUse hook"
# `grep` is `rg` to some models. The denials hold even if the user's arguments make more tools available.
_READ_ONLY = ["--available-tools=view,glob,grep,rg", "--deny-tool=write", "--deny-tool=shell"]


def command(call: Invocation) -> Command:
    args = ["--output-format", "json", "--no-ask-user"]
    if not call.sets("--usage-output-file"):  # its stream counts no tokens
        args.append(f"--usage-output-file={call.last_event_file}")
    if call.read_only:
        args += _READ_ONLY
    else:
        own_rules = [arg.removeprefix("--allow-tool=") for arg in call.args] if call.sets("--allow-tool") else []
        for kind in "write", "shell":
            if not any(f"{kind}(" in rule for rule in own_rules):
                args.append(f"--allow-tool={kind}")
    if call.review_schema:
        args.append("--no-custom-instructions")
    fresh = "" if call.resume or call.sets("--session-id", "--resume", "-r", "--continue") else str(uuid.uuid4())
    if fresh:
        args.append(f"--session-id={fresh}")
    elif call.resume:
        args.append(f"--resume={call.resume}")
    return Command([*args, *call.args], conversation=fresh)


def read(event: Event, reading: Reading) -> None:
    # The user's hooks run unseen, and may write.
    reading.unseen_writes()
    data, subagent = event["data"], event["agentId"].text
    match event["type"].text:
        case "assistant.message":
            reading.answered()
            reading.batches.begin(data["messageId"].text)
            if not subagent:
                reading.model = data["model"].text or reading.model
                reading.thought(data["reasoningText"].text)
                reading.said(data["content"].text)
        case "session.task_complete" if not subagent:
            reading.said(data["summary"].text)
        case "tool.execution_start":
            arguments = Event(arguments_of(data.table.get("arguments")))
            reading.called(data["toolCallId"].text, data["toolName"].text, arguments, subagent)
        case "tool.execution_complete":
            _tool_result(data, reading)
        case "model.call_failure" if not subagent:
            _failed_request(data, reading)
        case "session.error" if not subagent:
            _error(data, reading)
        case "result":
            _result(event, reading)
        case "" if models := event["modelMetrics"].members:  # the usage file, which counts over resumes
            sent, received = (
                sum(model["usage"][count].integer or 0 for model in models) for count in ("inputTokens", "outputTokens")
            )
            reading.count_since_resume(sent, received)


def _tool_result(data: Event, reading: Reading) -> None:
    error = data["error"]["message"].text
    output, exit_code = output_and_exit_code(data["result"]["content"].text)
    refused = data["error"]["code"].text == "denied" and not error.startswith(_DENIED_BY_A_HOOK)
    reading.returned(data["toolCallId"].text, error or output, exit_code, failed=not data["success"], refused=refused)


def _failed_request(data: Event, reading: Reading) -> None:
    """It may try again."""
    status = data["statusCode"].integer
    text = f"the provider answered {status}" if status else "connection error"
    reading.retrying(provider_fault(text, status), text)


def _error(data: Event, reading: Reading) -> None:
    text, status = data["message"].text, data["statusCode"].integer
    fault = provider_fault(text, status, labelled=_KINDS.get(data["errorType"].text))
    request_got_no_answer = status is None and reading.fault is not None
    reading.retrying(fault or (ProviderFault("overload", text) if request_got_no_answer else None), text)
    reading.error = text


def _result(event: Event, reading: Reading) -> None:
    reading.conversation = event["sessionId"].text or reading.conversation
    if event["exitCode"].integer:
        reading.failed(reading.fault, reading.error)
    else:
        reading.succeeded()


def fault_of_exit(exit_code: int, error: str) -> ProviderFault | None:
    return ProviderFault("auth", error) if _NOT_SIGNED_IN in error else None
