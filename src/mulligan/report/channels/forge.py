"""A comment on an issue or a pull request. GitHub and Gitea share these routes; a `Dialect` holds what differs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Protocol, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from mulligan.core.policy.channels import Channel
from mulligan.report.channels import settings
from mulligan.report.channels.carrier import Notice, Undelivered
from mulligan.report.channels.http import Server

T = TypeVar("T")
_MOST_PAGES = 100
_TOO_LONG = (413, 422)


class Dialect(Protocol):
    """A module that describes one forge."""

    PAGING: str  # the query that asks for the largest pages
    CURES: dict[int, str]  # HTTP status -> what to check
    PERMISSION_CURE: str  # for a token that may not ask who has write access

    def api(self, url: str) -> str: ...

    def headers(self, token: str) -> dict[str, str]: ...

    def writes_through_team(self, thread: "Thread", repo: str, login: str) -> bool:
        """Whether they have write access that the route for a collaborator's permission leaves out."""


class User(Struct, frozen=True):
    login: str
    id: int = 0
    type: str = ""

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.id == -2  # the user of Gitea Actions


class Comment(Struct, frozen=True):
    id: int
    updated_at: datetime
    body: str | None = None
    user: User | None = None  # none once the account is deleted
    original_author: str = ""  # set on Gitea for a migrated comment, which `user` did not write


class _Access(Struct, frozen=True):
    permission: str


class Thread:
    """The comments of one issue, over one connection."""

    def __init__(self, server: Server, api: str, channel: Channel, dialect: Dialect) -> None:
        self._server = server
        self._api = api
        self._dialect = dialect
        self._repo = f"/repos/{channel.repo}"
        self._comments = f"{api}{self._repo}/issues/{channel.issue}/comments"
        self._writers: dict[str, bool] = {}

    def comments(self) -> Iterator[Comment]:
        """The oldest first."""
        page = self._comments + self._dialect.PAGING
        for _ in range(_MOST_PAGES):
            content, page = self._server.ask("GET", page)
            yield from _decoded(content, list[Comment])
            if not page:
                return
        raise Undelivered(f"the issue has more than {_MOST_PAGES} pages of comments; use another")

    def may_write(self, user: User) -> bool:
        if user.login not in self._writers:
            self._writers[user.login] = self._ask_access(quote(user.login, safe=""))
        return self._writers[user.login]

    def _ask_access(self, login: str) -> bool:
        try:
            access = self.get(f"{self._repo}/collaborators/{login}/permission", _Access).permission
        except Undelivered as error:
            if error.status == 403:
                raise Undelivered(f"the token may not ask who can write; {self._dialect.PERMISSION_CURE}") from None
            if error.status != 404:
                raise
            return False
        return access in ("write", "admin", "owner") or self._dialect.writes_through_team(self, self._repo, login)

    def get(self, path: str, kind: type[T]) -> T:
        return _decoded(self._server.ask("GET", self._api + path).content, kind)

    def put(self, body: str, known: int) -> int:
        """Make `body` the text of the run's one comment, which is known by its id or else by its first line."""
        document = json.dumps({"body": body})
        if known and self._edit(known, document):
            return known
        # A POST that seemed to fail, or that a crash followed, may have made the comment all the same.
        marker = body.partition("\n")[0]
        for comment in self.comments():
            if (comment.body or "").startswith(marker) and self._is_ours(comment) and self._edit(comment.id, document):
                return comment.id
        return _decoded(self._server.ask("POST", self._comments, document).content, Comment).id

    def _edit(self, comment: int, document: str) -> bool:
        try:
            self._server.ask("PATCH", f"{self._api}{self._repo}/issues/comments/{comment}", document)
        except Undelivered as error:
            if error.status != 404:
                raise
            return False
        return True

    def _is_ours(self, comment: Comment) -> bool:
        """Anyone can copy a marker, and could then rewrite a hand-off that was put in their comment."""
        if comment.user is None:
            return False
        try:
            return comment.user.login == self.get("/user", User).login
        except Undelivered as error:
            if error.status not in (401, 403, 404):
                raise
        # A CI job's token has no user, and a narrow one may not read its own.
        try:
            return comment.user.is_bot or self.may_write(comment.user)
        except Undelivered as error:
            if error.wait is not None:
                raise
            return False


class Forge:
    def __init__(self, channel: Channel, dialect: Dialect) -> None:
        self._channel = channel
        self._dialect = dialect

    @contextmanager
    def thread(self, deadline: float) -> Iterator[Thread]:
        channel, dialect = self._channel, self._dialect
        if not channel.issue:
            raise Undelivered(f"{channel.issue_env} held no issue number when the run started")
        api = dialect.api(settings.url_of(channel).rstrip("/"))
        with Server(api, dialect.headers(settings.token_of(channel)), deadline, api=True) as server:
            try:
                yield Thread(server, api, channel, dialect)
            except Undelivered as error:
                if cure := dialect.CURES.get(error.status):
                    raise Undelivered(f"{error}; {cure.format(token=channel.token_env)}", wait=error.wait) from None
                raise

    def send(self, notice: Notice, place: int, deadline: float) -> int:
        whole, short = notice.bodies
        with self.thread(deadline) as thread:
            try:
                return thread.put(whole, place)
            except Undelivered as error:
                if error.status not in _TOO_LONG or short == whole:
                    raise
                return thread.put(short, place)


def _decoded(content: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Undelivered("the answer is not that of the API; check `url`") from None
