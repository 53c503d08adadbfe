"""The fields that the CLIs' hook protocols have in common."""

from collections.abc import Mapping

from mulligan.hook.call import HookCall, Kind, Reply, Table, table, text


def read_common(payload: Table, events: Mapping[str, Kind]) -> HookCall | None:
    event = text(payload, "hook_event_name")
    if event not in events:
        return None
    return HookCall(
        events[event],
        event,
        session=text(payload, "session_id"),
        cwd=text(payload, "cwd"),
        subagent=text(payload, "agent_id"),
        text=text(payload, "last_assistant_message" if events[event] == "stop" else "prompt"),
        tool=text(payload, "tool_name"),
        arguments=table(payload, "tool_input"),
        id=text(payload, "tool_use_id"),
        takes_context=events[event] != "stop",
    )


def write_common(call: HookCall, reply: Reply) -> Table:
    """Only the keys that are needed: one that Codex does not expect voids the whole reply."""
    answer: Table = {"systemMessage": reply.notice} if reply.notice else {}
    specific: Table = {"additionalContext": reply.context} if reply.context else {}
    if call.kind == "before" and (reason := reply.refusal or reply.question):
        specific |= {"permissionDecision": "deny" if reply.refusal else "ask", "permissionDecisionReason": reason}
    elif reply.refusal:
        answer |= {"decision": "block", "reason": reply.refusal}
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": call.event, **specific}
    if reply.end:
        answer |= {"continue": False, "stopReason": reply.notice}
    return answer


def output_of(response: object) -> str:
    """The text of a tool's result."""
    if isinstance(response, dict) and "stdout" in response:
        return f"{text(response, 'stdout')}\n{text(response, 'stderr')}".strip()
    if isinstance(response, str) or response is None:
        return response or ""
    blocks = response.get("content") if isinstance(response, dict) else response  # of a subagent, or an MCP tool
    if isinstance(blocks, list) and blocks and all(isinstance(block, dict) and "text" in block for block in blocks):
        return "\n".join(text(block, "text") for block in blocks)
    import json

    return json.dumps(response, ensure_ascii=False)
