"""Gemini CLI: `gemini --output-format stream-json`."""

import re
from pathlib import Path

from mulligan.agents.events import Event
from mulligan.agents.faults import provider_fault
from mulligan.agents.presets import Command, Invocation
from mulligan.agents.reading import MAX_TEXT, Reading
from mulligan.core.agent import ProviderFault
from mulligan.core.text import clip

PACKAGE = "@google/gemini-cli"
RETRY_NOTICE = r"Attempt \d+ failed\b(.*)"

# Both rank with the user's own policies: the first below them all, the second above.
_ALLOW_SHELL = """\
[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 0
allowRedirection = true
allowCommandSubstitution = true
"""
_DENY_WRITES = """\
[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "deny"
priority = 999
"""
# After a provider's error it exits with the low byte of the HTTP status, which its stream leaves out.
_STATUS_OF_EXIT = {status % 256: status for status in (400, 401, 402, 403, 429, 500, 502, 503, 504, 529)}
_NOT_SIGNED_IN = 41


def command(call: Invocation) -> Command:
    # Trust for this call alone: in an untrusted folder it will not edit.
    args = ["--output-format", "stream-json", "--skip-trust"]
    own_mode = call.sets("--approval-mode", "--yolo", "-y")
    if not own_mode:
        args += ["--approval-mode", "default" if call.read_only else "auto_edit"]
    if call.read_only or not (own_mode or call.sets("--allowed-tools")):
        policy = call.scratch / "gemini-policy.toml"
        policy.write_text(_DENY_WRITES if call.read_only else _ALLOW_SHELL)
        for path in (str(policy), *_user_policies(call)):
            args.append(f"--policy={path}")
    if call.resume:
        args += ["--resume", call.resume]
    return Command([*args, *call.args], rewrite=_without_attachments if call.review_schema else str)


def _without_attachments(prompt: str) -> str:
    """Or `@path` in a diff would bring that file in."""
    return prompt.replace("@", "\\@")


def _user_policies(call: Invocation) -> list[str]:
    """`--policy` takes the place of these, so they are named again."""
    folder = Path(call.env.get("GEMINI_CLI_HOME") or call.env.get("HOME") or Path.home()) / ".gemini"
    try:
        settings = (folder / "settings.json").read_text(errors="replace")
    except OSError:
        settings = ""
    listed = re.search(r'(?m)^[^/\n]*"policyPaths"\s*:\s*(\[[^\]]*\])', settings)  # the file may have comments
    paths = Event.parse(f'{{"paths": {listed[1]}}}')["paths"].members if listed else []
    return [path.text for path in paths] or [str(folder / "policies")]


def read(event: Event, reading: Reading) -> None:
    # The user's hooks run unseen, and may write.
    reading.unseen_writes()
    kind = event["type"].text
    if kind == "message" and event["role"].text == "assistant":
        reading.answered()
        reading.draft = clip(reading.draft + event["content"].text, 8 * MAX_TEXT)
        return
    reading.said(reading.draft)
    reading.draft = ""
    match kind:
        case "init":
            reading.conversation, reading.model = event["session_id"].text, event["model"].text
        case "tool_use":
            reading.called(event["tool_id"].text, event["tool_name"].text, event["parameters"])
        case "tool_result":
            failed = event["status"].text == "error"
            # A hook's denial has the same type as a policy's, so only the wording tells them apart.
            refused = event["error"]["message"].text.startswith("Tool execution denied by policy")
            refused |= event["error"]["type"].text == "tool_not_registered"
            result = event["output"].text or event["error"]["message"].text
            reading.returned(event["tool_id"].text, result, failed=failed, refused=refused)
        case "error":
            reading.progress(event["message"].text)
            if event["severity"].text == "error":  # of a broken answer, which the result will not explain
                reading.error = event["message"].text
        case "result":
            reading.add_tokens(event["stats"]["input_tokens"].integer, event["stats"]["output_tokens"].integer)
            if event["status"].text == "error":
                text = event["error"]["message"].text or reading.error
                reading.failed(provider_fault(text), text)
            else:
                reading.succeeded()


def fault_of_exit(exit_code: int, error: str) -> ProviderFault | None:
    if exit_code == _NOT_SIGNED_IN:
        return ProviderFault("auth", error)
    return provider_fault(error, _STATUS_OF_EXIT[exit_code]) if exit_code in _STATUS_OF_EXIT else None
