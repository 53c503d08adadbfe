"""Plays a script over HTTP, and records what the model was told."""

import contextlib
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from tests.support.model_server.steps import Step, call, say
from tests.support.model_server.wires import wire_for


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


class Request(NamedTuple):
    body: dict
    tools: list  # the names on offer
    launch: int  # which start of the CLI sent it, from 1

    @property
    def turns(self):
        return self.body.get("messages") or self.body.get("input") or self.body.get("contents")

    @property
    def text(self):
        """The conversation so far: prompts, the model's own calls, tool results, and what hooks added."""
        return "\n".join(_strings(self.turns))

    @property
    def news(self):
        """What has been added since the model last spoke or called a tool."""
        own = [
            index
            for index, turn in enumerate(self.turns)
            if turn.get("role") in ("assistant", "model") or turn.get("type", "").endswith("_call")
        ]
        return "\n".join(_strings(self.turns[own[-1] + 1 if own else 0 :]))


class ModelServer:
    """Serves on a listening socket. `launches` says how often the CLI has been started."""

    def __init__(self, listener, root, launches=lambda: 1):
        self.root = Path(root)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.requests = []  # without the side requests
        self.overrun = 0  # requests that came after the script had run out
        self.side_requests = True  # one that offers no tools asks for a title or a route, and takes no step
        self._steps = deque()
        self._launches = launches
        self._failing = []  # the requests that the current `fail` or `cut` has answered
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._crashes = []
        self._http = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._http.socket.close()
        self._http.socket, self._http.model = listener, self
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *steps):
        """Add steps to those that are left."""
        with self._lock:
            self._steps.extend(steps)
        return self

    @property
    def remaining(self):
        return list(self._steps)

    @property
    def told(self):
        """All that the model was told, in order, each thing once."""
        return "\n".join(request.news for request in self.requests)

    def close(self):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()
        if self._crashes:
            raise self._crashes[0]

    def answer(self, path, body):
        """The status, the extra headers and the reply: a dict for JSON or a string for events."""
        wire = wire_for(path, body)
        if not wire:
            return 404, {}, {"error": {"message": f"no such route: {path}"}}
        body.setdefault("stream", "stream" in path)
        request = Request(body, wire.offered(body), self._launches())
        if self.side_requests and not request.tools:
            return 200, {}, wire.reply(body, text="ok")
        with self._lock:
            self.requests.append(request)
            try:
                step = self._next(wire, request)
            except Exception as error:  # a fault in the script fails the test, not just one request
                self._crashes.append(error)
                step = say("The script is broken.")
        if step.kind == "hang":
            self._closed.wait()
            step = say("Too late.")
        if step.kind == "fail":
            details = {key: value for key, value in step.given.items() if key not in ("status", "times", "headers")}
            headers = step.given["headers"] or {"retry-after-ms": "1"}
            return step.given["status"], headers, wire.error(step.given["status"], details)
        if step.kind == "cut":
            half = wire.half_reply(body, "I will begin by")
            promised = len(json.dumps(half)) + 1000  # more than will come, which is how a client sees a drop
            return 200, {"content-length": promised} if step.given["dropped"] else {}, half
        return 200, {}, wire.reply(body, **step.given)

    def _next(self, wire, request):
        if not self._steps:
            self.overrun += 1
            return say("I have nothing to add.")
        step = self._steps.popleft()
        step = step(request) if callable(step) else step
        if step.kind in ("fail", "cut"):
            times, earlier = step.given["times"], self._failing
            if earlier and times is None and earlier[0].launch != request.launch:
                self._failing = []
                return self._next(wire, request)
            earlier.append(request)
            if len(earlier) == times:
                self._failing = []
            else:
                self._steps.appendleft(step)
        return self._resolved(wire, request, step)

    def _resolved(self, wire, request, step):
        """With the tool calls as this CLI spells them."""
        if step.kind == "thinking":
            inner = self._resolved(wire, request, step.given["step"])
            return Step(inner.kind, {**inner.given, "thought": step.given["thought"]})
        if step.kind == "call":
            wanted = step.given["tool"]
            names = [name for name in request.tools if name.endswith(wanted)]
            return call(min(names, key=len, default=wanted), **step.given["arguments"])
        if step.kind == "together":
            first, *more = (self._as_call(wire, each).given for each in step.given["steps"])
            return Step("call", {**first, "more": more})
        if step.kind in ("write", "edit", "read", "shell"):
            return self._as_call(wire, step)
        return step

    def _as_call(self, wire, step):
        tool, arguments = wire.tool_call(step.kind, step.given, self.root / step.given.get("path", ""))
        return Step("call", {"tool": tool, "arguments": arguments})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        status, headers, reply = self.server.model.answer(self.path, body)
        streamed = isinstance(reply, str)
        data = (reply if streamed else json.dumps(reply)).encode()
        headers = {"content-type": "text/event-stream" if streamed else "application/json", **headers}
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"content-length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_HEAD = do_POST

    def log_message(self, *_):
        pass
