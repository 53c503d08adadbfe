"""A run's record as it travels: a commit in the git remote, which Temporal knows only by its id.

Its parents are the record before it and the commits that it speaks of, so fetching it brings the project too.
"""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from mulligan.batch.ledger import Order
from mulligan.core import machine
from mulligan.core.errors import UsageError
from mulligan.core.events import Event, Expired
from mulligan.core.spec import FORMAT_VERSION, Amendment
from mulligan.core.state import State
from mulligan.git import GitFailed, users_git
from mulligan.journal import codec
from mulligan.journal.runs import Journal
from mulligan.report.files import run_folder

_FILE = "mulligan.json"
# Of what the journal keeps for a run, only these mean anything on another machine.
_TRAVELS = re.compile(r"[0-9a-f]{24}|(prompt|channel)-\d+|artifacts")
_PATCH = re.compile(r"[\w-]+\.(patch|masked)")
_SIGNATURE = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Mulligan"), ("EMAIL", "mulligan@localhost"))
}


class RunParcel(Struct, frozen=True):
    order: Order
    events: tuple[Event, ...]
    kept: dict[str, bytes] = {}  # test results and prompts
    attempts: dict[str, bytes] = {}  # the patches in the run's folder
    origin: str = ""
    snapshots: dict[str, bytes] = {}  # each as a patch on `origin`, and so without any ignored file
    tree: str = ""  # the snapshot of the workspace after the last step
    result: str = ""  # the commit, once it is delivered
    refusal: tuple[str, str] = ("", "")  # the token of an answer that was refused, and why
    format_version: int = FORMAT_VERSION


class Words(Struct, frozen=True):
    """The texts of a `mulligan resume`."""

    guidance: str = ""
    report: str | None = None
    amendment: Amendment | None = None


class Remote(NamedTuple):
    repository: str  # a local one, which gains objects and no ref
    url: str  # or the name of one of its remotes
    fetching: AbstractContextManager[object] = nullcontext()

    def write(self, value: RunParcel | Words, parents: Sequence[str] = ()) -> str:
        blob = users_git(self.repository).text("hash-object", "-w", "--stdin", stdin=codec.encode(value))
        tree = users_git(self.repository).text("mktree", stdin=f"100644 blob {blob}\t{_FILE}\n".encode())
        links = [word for parent in parents if parent for word in ("-p", parent)]
        return users_git(self.repository).text(
            "commit-tree", "--no-gpg-sign", "-m", "mulligan", *links, tree, env=_SIGNATURE
        )

    def push(self, *refspecs: str, options: Sequence[str] = ()) -> None:
        quietly = ("-q", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
        users_git(self.repository).run("push", *quietly, *options, "--", self.url, *refspecs)

    def read(self, commit: str, kind: Any) -> Any:
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            raise UsageError(f"{commit!r} is not the id of a commit")
        try:
            data = users_git(self.repository).run("cat-file", "blob", f"{commit}:{_FILE}")
        except GitFailed:
            quietly = ("-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            with self.fetching:
                users_git(self.repository).run("fetch", *quietly, "--", self.url, commit)
            data = users_git(self.repository).run("cat-file", "blob", f"{commit}:{_FILE}")
        return codec.decode(data, kind)

    def listing(self, *patterns: str) -> str:
        return users_git(self.repository).text("ls-remote", "--", self.url, *patterns)


def ref(order: Order, writer: str) -> str:
    """Each writer has its own, so that a worker which was given up for lost cannot write over its successor."""
    return f"refs/mulligan/{order.batch}/{order.run}/{writer}"


def spend_ref(order: Order, cost: float) -> str:
    """The amount is in the name, so that one listing adds up a whole batch."""
    return f"refs/mulligan/{order.batch}/spent/{order.run}-{round(cost * 1e6)}"


def spent_by_others(remote: Remote, order: Order) -> float:
    most: dict[str, int] = {}
    for run, amount in re.findall(r"(?m)/spent/(\w+)-(\d+)$", remote.listing(f"refs/mulligan/{order.batch}/spent/*")):
        most[run] = max(most.get(run, 0), int(amount))
    return sum(amount for run, amount in most.items() if run != order.run) / 1e6


def kept(journal: Journal, run: str) -> dict[str, bytes]:
    return {key: journal.get(run, key) or b"" for key in journal.keys(run) if _TRAVELS.fullmatch(key)}


def patches(home: Path, run: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in run_folder(home, run).glob("*") if _PATCH.fullmatch(path.name)}


def take_in(record: RunParcel, journal: Journal) -> State:
    """Make this machine's journal tell what the record tells, unless it has heard a later one."""
    run = record.order.run
    if record.format_version > FORMAT_VERSION:
        raise UsageError(f"run {run} was written by a newer Mulligan; upgrade this one")
    have = [entry.event for entry in journal.entries(run)]
    agreed = all(codec.encode(mine) == codec.encode(theirs) for mine, theirs in zip(have, record.events, strict=False))
    later = have[len(record.events) :]
    if agreed and later and not isinstance(later[0], Expired):  # an expiry may be only this machine's guess
        return journal.load(run)
    if later or not agreed:
        journal.discard(run)
        have = []
    state = journal.load(run) if have else None
    for event in record.events[len(have) :]:
        state, asked = machine.step(state, event)
        journal.commit(state, event, asked)
    for key, data in record.kept.items():
        if journal.get(run, key) != data:
            journal.put(run, key, data)
    folder = run_folder(journal.path.parent, run)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    for name in filter(_PATCH.fullmatch, record.attempts):
        (folder / name).write_bytes(record.attempts[name])
    assert state
    return state
