"""Codex: `codex exec --json`."""

from mulligan.agents.events import Event
from mulligan.agents.faults import provider_fault
from mulligan.agents.presets import Command, Invocation
from mulligan.agents.reading import Reading
from mulligan.core.agent import ProviderFault

PACKAGE = "@openai/codex"
RETRY_NOTICE = ""

_OWN_SANDBOX = ("-s", "--sandbox", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo")
_UNWRITTEN = "Codex could not write to the workspace: its sandbox is read-only, or cannot start on this machine"
_BLIND = (
    "project_doc_max_bytes=0",
    'developer_instructions=""',
    "skills.include_instructions=false",
    "features.hooks=false",
)
_ARGUMENT = {"command_execution": "command", "file_change": "changes", "web_search": "query"}


def command(call: Invocation) -> Command:
    # `resume` knows fewer flags than `exec`, so they all go before it.
    args = ["exec", *call.args, *([] if call.sets("--json") else ["--json"])]
    if not call.sets("--skip-git-repo-check"):
        args.append("--skip-git-repo-check")
    if not call.sets(*_OWN_SANDBOX) and not any("sandbox_mode" in arg for arg in call.args):
        args += ["--sandbox", "read-only" if call.read_only else "workspace-write"]
    if call.review_schema:
        args += _as_reviewer(call)
    if call.resume:
        args += ["resume", call.resume, "-"]
    return Command(args, model=call.value("-m", "--model"))


def _as_reviewer(call: Invocation) -> list[str]:
    schema = call.scratch / "reply-schema.json"
    schema.write_text(call.review_schema)
    return ["--output-schema", str(schema), *(word for setting in _BLIND for word in ("-c", setting))]


def read(event: Event, reading: Reading) -> None:
    # A command that the sandbox stopped halfway appears nowhere in the stream.
    reading.unseen_writes()
    match event["type"].text:
        case "thread.started":
            reading.conversation = event["thread_id"].text
        case "item.started":
            _begin(event["item"], reading)
        case "item.completed":
            _end(event["item"], reading)
        case "error":
            reading.retrying(provider_fault(event["message"].text), event["message"].text)
        case "turn.failed":
            reading.failed(provider_fault(event["error"]["message"].text), event["error"]["message"].text)
        case "turn.completed":
            reading.count_since_resume(event["usage"]["input_tokens"].integer, event["usage"]["output_tokens"].integer)
            reading.succeeded()


def _begin(item: Event, reading: Reading) -> None:
    key, kind = item["id"].text, item["type"].text
    if kind == "mcp_tool_call":
        reading.called(key, f"{item['server'].text}.{item['tool'].text}", item["arguments"])
    elif field := _ARGUMENT.get(kind):
        reading.called(key, kind, Event({field: item.table.get(field)}))


def _end(item: Event, reading: Reading) -> None:
    key, kind, status = item["id"].text, item["type"].text, item["status"].text
    if kind == "agent_message":
        reading.said(item["text"].text)
        return
    if kind == "reasoning":
        reading.thought(item["text"].text)
        return
    if not reading.is_open(key):
        _begin(item, reading)
    failed = status in ("failed", "declined")
    if kind == "file_change":
        # A patch that does not fit is dropped before the stream sees it, so one that fails here was not let through.
        result = _UNWRITTEN if failed else ""
        reading.returned(key, result, failed=failed, refused=failed)
    elif kind == "command_execution":
        output, exit_code = item["aggregated_output"].text, item["exit_code"].integer
        reading.returned(key, output, exit_code, failed=failed, refused=status == "declined")
    else:
        parts = [part["text"].text for part in item["result"]["content"].members]
        reading.returned(key, item["error"]["message"].text or "\n".join(parts), failed=failed)


def fault_of_exit(exit_code: int, error: str) -> ProviderFault | None:
    return None  # it exits 1 for every error
