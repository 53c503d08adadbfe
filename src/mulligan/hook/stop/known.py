"""What earlier stops have learnt of a project's checks."""

import time
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct

from mulligan.core.checks import CheckResult
from mulligan.hook.store import Store
from mulligan.journal import codec

_UNTIL_ANOTHER_TRY = 3600.0  # of a suite that did not finish


class Heard(Struct, frozen=True):
    """The results of one tree. Unless they are `whole`, they are of the tests that had ended when the stop went on."""

    checks: list[CheckResult]
    unfinished: str = ""  # the first command that did not get to its end
    files: tuple[str, ...] = ()  # the test files that did all the same

    @property
    def whole(self) -> bool:
        return not self.unfinished


class Pace(NamedTuple):
    """Of the last try at the whole suite."""

    seconds: float
    finished: bool
    failing: list[str]
    opened: list[str]  # the files that it read as data
    at: float


class Known:
    def __init__(self, root: str, store: Store, commands: Sequence[str], timeout: float) -> None:
        self._root, self._store, self._commands, self._timeout = root, store, tuple(commands), timeout

    def _key(self, what: object) -> str:
        return sha256(ascii((self._root, self._commands, what)).encode()).hexdigest()

    def get(self, tree: str) -> Heard | None:
        if data := self._store.get("results", self._key(tree)):
            return Heard(codec.decode(data, list[CheckResult]))
        data = self._store.get("partial-results", self._key((tree, self._timeout)))
        return codec.decode(data, Heard) if data else None

    def put(self, tree: str, heard: Heard | None) -> None:
        lasting = heard if heard and not any(check.blocker for check in heard.checks) else None
        whole, partial = (lasting.checks, None) if lasting and lasting.whole else (None, lasting)
        self._store.put("results", self._key(tree), codec.encode(whole) if whole else None)
        self._store.put("partial-results", self._key((tree, self._timeout)), codec.encode(partial) if partial else None)

    @property
    def pace(self) -> Pace | None:
        saved = self._store.recall("pace", self._key(self._timeout))
        pace = Pace(*saved) if saved else None
        return pace if pace and (pace.finished or time.time() - pace.at < _UNTIL_ANOTHER_TRY) else None

    def keep_pace(self, pace: Pace | None) -> None:
        self._store.keep("pace", self._key(self._timeout), pace)
