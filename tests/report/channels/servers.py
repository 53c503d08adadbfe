"""Servers on loopback: a plain receiver, and the part of GitHub's published REST API that the channel uses."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

TOKEN = "plain-words-that-open-the-door"


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: str
    at: float


class Fault(NamedTuple):
    """The answer to the next request with this method. With `done`, the request takes effect all the same."""

    status: int
    body: object = ""
    headers: tuple = ()
    method: str = ""
    done: bool = False


class Receiver:
    def __init__(self):
        self.requests = []
        self.faults = []
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                headers = {name.lower(): value for name, value in self.headers.items()}
                status, answer, extra = owner._handle(Request(self.command, self.path, headers, body, time.time()))
                data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
                self.send_response(status)
                for name, value in (*extra, ("Content-Length", len(data))):
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PATCH = respond

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _handle(self, request):
        self.requests.append(request)
        if not self.faults or self.faults[0].method not in ("", request.method):
            return self.answer(request)
        fault = self.faults.pop(0)
        if fault.done:
            self.answer(request)
        return fault[:3]

    def answer(self, request):
        return 200, "ok", ()

    @property
    def documents(self):
        return [json.loads(request.body) for request in self.requests]


def too_long(limit):
    error = {"resource": "IssueComment", "code": "custom", "field": "body"}
    return {
        "message": "Validation Failed",
        "errors": [{**error, "message": f"Body is too long (maximum is {limit} characters)"}],
    }


class GitHub(Receiver):
    """Issue 7 of acme/calc. The token is `me`'s; a name that ends in [bot] stands for a CI job's token."""

    def __init__(self):
        super().__init__()
        self.me = "owner"
        self.comments = []
        self.limit = 65536
        self.links_to = self.url
        self.roles = {"owner": "admin", "writer": "write", "maintainer": "maintain", "triager": "triage"}
        self._ids = iter(range(2**33, 2**34))

    @property
    def config(self):
        return f'[[channels]]\nkind = "github"\nurl = "{self.url}"\nrepo = "acme/calc"\nissue = 7\n'

    @property
    def ours(self):
        return [c for c in self.comments if c["body"].startswith("<!-- mulligan") and c["user"]["login"] == self.me]

    def comment(self, login, body, at=None):
        user = {"login": login, "id": 1000 + len(login), "type": "Bot" if login.endswith("[bot]") else "User"}
        made = {"id": next(self._ids), "user": user, "body": body, "created_at": stamp(at), "updated_at": stamp(at)}
        self.comments.append(made)
        return made

    def answer(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}, ()
        if "user-agent" not in request.headers:
            return 403, "Request forbidden by administrative rules.", ()
        if request.headers.get("x-github-api-version", "2022-11-28") != "2022-11-28":
            return 400, {"message": "Bad Request"}, ()
        address = urlsplit(request.path)
        route = f"{request.method} {re.sub(r'^/(repos/acme/calc|repositories/42)', '', address.path)}"
        body = json.loads(request.body)["body"] if request.body else ""
        if len(body) > self.limit:
            return 422, too_long(self.limit), ()
        if route == "GET /issues/7/comments":
            return self._page({key: int(values[0]) for key, values in parse_qs(address.query).items()})
        if route == "POST /issues/7/comments":
            return 201, self.comment(self.me, body), ()
        for comment in self.comments:
            if route == f"PATCH /issues/comments/{comment['id']}":
                comment.update(body=body, updated_at=stamp())
                return 200, comment, ()
        if asked := re.fullmatch(r"GET /collaborators/(\w+)/permission", route):
            role = self.roles.get(asked[1], "read")
            return 200, {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role}, ()
        if route == "GET /user":
            refusal = 403, {"message": "Resource not accessible by integration"}, ()
            return refusal if self.me.endswith("[bot]") else (200, {"login": self.me, "id": 1, "type": "User"}, ())
        return 404, {"message": "Not Found"}, ()

    def _page(self, query):
        size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
        last = -(-len(self.comments) // size)
        pages = {"prev": page - 1} if page > 1 else {}
        pages |= {"next": page + 1, "last": last} if page < last else {}
        link = f"{self.links_to}/repositories/42/issues/7/comments?per_page={size}&page="
        header = ", ".join(f'<{link}{number}>; rel="{name}"' for name, number in pages.items())
        return 200, self.comments[(page - 1) * size : page * size], (("Link", header),) if header else ()


def stamp(at=None):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))
