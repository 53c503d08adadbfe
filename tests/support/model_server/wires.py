"""The wires: the tools that stand for each step, and how a reply and an error are spelled."""

import difflib
import itertools
import json

TOKENS_IN, TOKENS_OUT = 1000, 100  # of every reply
_serial = itertools.count(1)


def _call_id(prefix):
    """As long as a provider's."""
    return f"{prefix}_{next(_serial):024}"


def _events(*events, named=True):
    return "".join(
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n" for event in events
    )


class _Wire:
    CLOSING = 0  # how many events at the end of a reply say that it is whole

    def half_reply(self, body, text):
        reply = self.reply(body, text)
        if isinstance(reply, dict):  # a CLI may ask again without streaming
            return json.dumps(reply)[:40]
        return "".join(f"{event}\n\n" for event in reply.split("\n\n")[: -1 - self.CLOSING])


class Anthropic(_Wire):
    """Claude Code."""

    CLOSING = 2

    def offered(self, body):
        return [tool["name"] for tool in body.get("tools") or ()]

    def tool_call(self, kind, given, path):
        """The tool that stands for a step, and its arguments."""
        if kind == "shell":
            return "Bash", given
        file = {"file_path": str(path)}
        if kind == "read":
            return "Read", file
        if kind == "write":
            return "Write", {**file, "content": given["content"]}
        return "Edit", {**file, "old_string": given["old"], "new_string": given["new"]}

    def reply(self, body, text=None, tool=None, arguments=None, more=(), thought=None):
        if tool:
            block, delta = self._call(tool, arguments)
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
        message = {"id": f"msg_{next(_serial)}", "type": "message", "role": "assistant", "model": body["model"]}
        stop = {"stop_reason": "tool_use" if tool else "end_turn"}
        if not body.get("stream"):
            whole = {**block, "input": arguments} if tool else {**block, "text": text}
            return {**message, **stop, "content": [whole], "usage": usage}
        blocks = [*([self._thought(thought)] if thought else ()), (block, delta), *(self._call(**c) for c in more)]
        return _events(
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            *(event for index, parts in enumerate(blocks) for event in self._streamed(index, *parts)),
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        )

    def _call(self, tool, arguments):
        block = {"type": "tool_use", "id": _call_id("toolu"), "name": tool, "input": {}}
        return block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}

    def _thought(self, thought):
        block = {"type": "thinking", "thinking": "", "signature": "scripted"}
        return block, {"type": "thinking_delta", "thinking": thought}

    def _streamed(self, index, block, delta):
        return [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]

    def error(self, status, details):
        kinds = {400: "invalid_request", 401: "authentication", 429: "rate_limit", 529: "overloaded"}
        return {"type": "error", "error": {"type": f"{kinds.get(status, 'api')}_error", **details}}


class Responses(_Wire):
    """Codex, and Copilot CLI with a GPT-5 model."""

    CLOSING = 1

    def offered(self, body):
        names = []
        for tool in body.get("tools") or ():
            names += [f"{tool['name']}.{inner['name']}" for inner in tool.get("tools", ())] or [tool.get("name", "")]
        return names

    def tool_call(self, kind, given, path):
        if kind in ("shell", "read"):
            return "exec_command", {"cmd": given.get("command") or f"cat '{path}'", "login": False}
        if kind == "write" and not path.exists():
            lines = [f"*** Add File: {given['path']}", *(f"+{line}" for line in given["content"].splitlines())]
        else:
            old = path.read_text() if path.exists() else ""
            old = old if kind == "write" or given["old"] in old else given["old"]  # a patch that will not apply
            new = given["content"] if kind == "write" else old.replace(given["old"], given["new"], 1)
            diff = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:]
            lines = [f"*** Update File: {given['path']}", *("@@" if line[:2] == "@@" else line for line in diff)]
        return "apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"])

    def _item(self, text=None, tool=None, arguments=None):
        number = next(_serial)
        if not tool:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        elif isinstance(arguments, str):
            item = {"type": "custom_tool_call", "call_id": _call_id("call"), "name": tool, "input": arguments}
        else:
            namespace, _, name = tool.rpartition(".")
            item = {"type": "function_call", "call_id": _call_id("call"), "name": name}
            item |= {"arguments": json.dumps(arguments), **({"namespace": namespace} if namespace else {})}
        return {"id": f"item_{number}", **item}

    def reply(self, body, text=None, tool=None, arguments=None, more=(), thought=None):
        number = next(_serial)
        usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
        reasoning = {"id": f"rs_{number}", "type": "reasoning", "summary": [{"type": "summary_text", "text": thought}]}
        items = [*([reasoning] if thought else ()), self._item(text, tool, arguments)]
        items += (self._item(**call) for call in more)
        return _events(
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage, "output": items}},
        )

    def error(self, status, details):
        kind = "server_error" if status >= 500 else "requests" if status == 429 else "invalid_request_error"
        return {"error": {"type": kind, **details}}


class Gemini(_Wire):
    def half_reply(self, body, text):
        return _events({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}, named=False)

    def offered(self, body):
        return [tool["name"] for group in body.get("tools") or () for tool in group.get("functionDeclarations", ())]

    def tool_call(self, kind, given, path):
        if kind == "shell":
            return "run_shell_command", given
        file = {"file_path": str(path)}
        if kind == "read":
            return "read_file", file
        if kind == "write":
            return "write_file", {**file, "content": given["content"]}
        return "replace", {**file, "instruction": "edit", "old_string": given["old"], "new_string": given["new"]}

    def reply(self, body, text=None, tool=None, arguments=None, more=(), thought=None):
        parts = [{"thought": True, "text": thought}] if thought else []
        parts += [{"functionCall": {"name": tool, "args": arguments}} if tool else {"text": text}]
        parts += [{"functionCall": {"name": call["tool"], "args": call["arguments"]}} for call in more]
        usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
        chunk = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0}],
            "usageMetadata": {**usage, "totalTokenCount": TOKENS_IN + TOKENS_OUT},
        }
        return _events(chunk, named=False) if body["stream"] else chunk

    def error(self, status, details):
        names = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}
        return {"error": {"code": status, "status": names.get(status, "UNAVAILABLE"), **details}}


class ChatCompletions(_Wire):
    """OpenCode, and most other agents."""

    CLOSING = 2
    error = Responses.error

    def offered(self, body):
        return [tool["function"]["name"] for tool in body.get("tools") or ()]

    def tool_call(self, kind, given, path):
        if kind == "shell":
            return "bash", {**given, "description": "run"}
        file = {"filePath": str(path)}
        if kind == "read":
            return "read", file
        if kind == "write":
            return "write", {**file, "content": given["content"]}
        return "edit", {**file, "oldString": given["old"], "newString": given["new"]}

    def reply(self, body, text=None, tool=None, arguments=None, more=(), thought=None):
        message = {"role": "assistant", "content": text, **({"reasoning_content": thought} if thought else {})}
        if tool:
            calls = [{"tool": tool, "arguments": arguments}, *more]
            functions = [{"name": call["tool"], "arguments": json.dumps(call["arguments"])} for call in calls]
            message["tool_calls"] = [
                {"index": index, "id": _call_id("call"), "type": "function", "function": function}
                for index, function in enumerate(functions)
            ]
        head = {"id": f"chat_{next(_serial)}", "created": 0, "model": body["model"]}
        usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
        end = {"index": 0, "finish_reason": "tool_calls" if tool else "stop"}
        if not body.get("stream"):
            return {**head, "object": "chat.completion", "choices": [{**end, "message": message}], "usage": usage}
        head["object"] = "chat.completion.chunk"
        first = {**head, "choices": [{"index": 0, "delta": message}]}
        last = {**head, "choices": [{**end, "delta": {}}], "usage": usage}
        return _events(first, last, named=False) + "data: [DONE]\n\n"


class Copilot(ChatCompletions):
    """The same wire, with other tools."""

    def tool_call(self, kind, given, path):
        file = {"path": str(path)}
        if kind == "shell":
            return super().tool_call(kind, given, path)
        if kind == "read":
            return "view", file
        if kind == "edit":
            return "edit", {**file, "old_str": given["old"], "new_str": given["new"]}
        if path.exists():  # `create` will not write over a file
            return "edit", {**file, "old_str": path.read_text(), "new_str": given["content"]}
        return "create", {**file, "file_text": given["content"]}


def wire_for(path, body):
    path = path.partition("?")[0].lower()
    if path.endswith("/completions") and "view" in ChatCompletions().offered(body):
        return Copilot()
    ends = {"/messages": Anthropic, "/responses": Responses, "generatecontent": Gemini, "/completions": ChatCompletions}
    return next((wire() for end, wire in ends.items() if path.endswith(end)), None)
