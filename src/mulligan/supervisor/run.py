"""One run's hold on the world: its workspace, journal and folder, and the way to run its checks."""

import hashlib
import math
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from mulligan.core.changes import Change, Edits, Tree
from mulligan.core.checks import CheckResult
from mulligan.core.edits import Edit
from mulligan.core.errors import MechanismFailed, WrittenMeanwhile
from mulligan.core.policy import Policy
from mulligan.core.policy.rules import Exemption
from mulligan.core.results import Results
from mulligan.core.state import State
from mulligan.core.verdict import Verdict
from mulligan.enclosing import HOME_VARIABLE, RUN_VARIABLE
from mulligan.journal import codec
from mulligan.journal.runs import Journal
from mulligan.knowledge import build_folders, generated
from mulligan.knowledge.file_roles import CODE, is_snapshot, role_of
from mulligan.redact import unseal
from mulligan.report.files import run_folder
from mulligan.supervisor.checker import Checker, InPlace, Launcher
from mulligan.supervisor.secrets import protect_local_secrets
from mulligan.supervisor.yours.saves import Save, Saves
from mulligan.workspace.manifest import STAND_IN, SavedTree
from mulligan.workspace.remade import is_personal
from mulligan.workspace.workspace import Restored, Snapshot, Workspace

T = TypeVar("T")
_HEARTBEAT_SECONDS = 10.0
_CHECK_GRACE_SECONDS = 10.0
_SAVES_DURING_A_WRITE = 2


class StopAsked(Exception):
    """A person ran `mulligan stop`."""


def in_place(run: "Run") -> InPlace:
    launcher = Launcher(run.environment, run.check_timeout, run.notes, run.raise_if_stopped, run.folder / "logs")
    return InPlace(run.root, launcher._replace(line_for=run.line_for), run.overlay, run.traceless_overlay)


class Run:
    """What every effect works with. Only the driver moves its state on, and only a step amends its policy."""

    def __init__(
        self,
        state: State,
        workspace: Workspace,
        journal: Journal,
        say: Callable[[str], None] = lambda _: None,
        *,
        checker: Callable[["Run"], Checker] = in_place,
        spend_limit: Callable[[], float] = lambda: math.inf,
        seconds_lost: float = 0.0,
    ) -> None:
        """`spend_limit` gives the most that others leave this run to spend in all, whatever its own cap.

        `seconds_lost` were spent on the step under way somewhere else, and are not yet in the state.
        """
        self._state = state
        self.workspace = workspace
        self.journal = journal
        self.say = say
        self.ask: Callable[[str, Sequence[str]], str] = lambda question, choices: ""  # set if a person is at hand
        self.root = workspace.root
        self.home = journal.path.parent
        self.folder = run_folder(self.home, state.id)
        self.notes = self.folder / "processes"
        self.other_code: dict[str, float] = {}  # each source file that an overlay replaced -> when it first did
        self._spend_limit = spend_limit
        self._seconds_lost = seconds_lost
        self._began = self._beat = time.monotonic()
        protect_local_secrets(self.root, self.policy)
        self.saves = Saves(self)
        self.checker = checker(self)

    @property
    def state(self) -> State:
        return self._state

    def advance(self, state: State) -> None:
        """To the state that `step` gave."""
        self._state = state

    # The policy. A turn of a conversation has answers of its own to the last four.

    @property
    def policy(self) -> Policy:
        return self._state.spec.policy

    @property
    def excluded(self) -> Collection[str]:
        return self.policy.exclude_tests

    @property
    def exemptions(self) -> Sequence[Exemption]:
        return self.policy.exemptions

    @property
    def flaky_reruns(self) -> int:
        return self.policy.budget.flaky_reruns

    @property
    def probe_time(self) -> float:
        return self.policy.budget.probe_time

    # Money

    @property
    def money_left(self) -> float | None:
        """None if the run has no spend cap."""
        cap = self.state.max_cost
        return None if cap is None else min(cap, self._spend_limit()) - (self.state.cost or 0.0)

    # Time

    def begin_step(self) -> None:
        self._began = self._beat = time.monotonic()

    @property
    def elapsed(self) -> float:
        """In the step under way."""
        return time.monotonic() - self._began

    @property
    def time_left(self) -> float:
        return self.state.time_left - self._seconds_lost - self.elapsed

    def stop_asked(self) -> bool:
        """Polled while anything runs, which also leaves word of the time spent in case this process dies."""
        if time.monotonic() - self._beat > _HEARTBEAT_SECONDS:
            self.beat()
        return (self.folder / "stop").exists()

    def beat(self) -> None:
        self._beat = time.monotonic()
        self.keep("heartbeat", (self.state.seconds, self.elapsed))

    def raise_if_stopped(self) -> bool:
        if self.stop_asked():
            raise StopAsked
        return False

    def time_lost(self) -> float:
        """What a dead process spent on the step that it never finished."""
        before, spent = self.recall("heartbeat", tuple[float, float]) or (0.0, 0.0)
        return spent if before == self.state.seconds else 0.0

    # The journal

    def keep(self, key: str, value: object) -> None:
        self.journal.put(self.state.id, key, codec.encode(value))

    def recall(self, key: str, kind: type[T]) -> T | None:
        data = self.journal.get(self.state.id, key)
        value: T | None = None if data is None else codec.decode(data, kind | None)
        return value

    def keep_results(self, results: Results) -> str:
        return self.journal.put_by_digest(self.state.id, codec.encode(results.checks))

    def results(self, verdict: Verdict | None) -> Results:
        checks = self.recall(verdict.results, list[CheckResult]) if verdict else None
        if checks is None:
            raise MechanismFailed("journal", f"the test results of run {self.state.id} are missing from the journal")
        return Results(checks, self.excluded)

    # The tree

    def snapshot(self) -> str:
        return self._look().id

    def _look(self) -> Snapshot:
        taken = self.workspace.snapshot(self.state.id, self.state.origin or None)
        self.saves.see(taken.id)
        return taken

    def tree(self, snapshot: str) -> Tree:
        """With its ignored files, and a stand-in for each file that was not saved."""
        return SavedTree(self.workspace.manifest(snapshot), ignored=True, stand_ins=True)

    def restore(self, target: str, paths: Sequence[str] | None = None) -> Restored:
        restore = partial(self.workspace.restore, target, owner=self.state.id, first=self.state.origin or None)
        return self._around_saves(lambda: restore(paths=paths, witness=self.saves.see))

    def apply(self, edits: Edits) -> None:
        self._around_saves(lambda: self.workspace.apply(edits, self.saves.see))

    def _around_saves(self, write: Callable[[], T]) -> T:
        """A person's save is no failure: it is logged as the write starts over. A writer that goes on is one."""
        for _ in range(_SAVES_DURING_A_WRITE if self.saves.is_kept else 0):
            with suppress(WrittenMeanwhile):
                return write()
        return write()

    def make_again(self, saves: Iterable[Save]) -> list[str]:
        """Those of these that the tree lacks and has room for. Returns the paths that changed."""
        if not (wanted := list(saves)):
            return []
        if files := self.saves.made_again(wanted, self.tree(self.snapshot())):
            self.apply(files)
        return sorted(files)

    @property
    def plan_path(self) -> str:
        """The plan's place in the workspace, if it has one."""
        plan = Path(self.state.spec.plan)
        return plan.relative_to(self.root).as_posix() if plan.is_relative_to(self.root) else ""

    def whole_change(self, old: str, new: str) -> Change:
        """What someone did between two snapshots, without what the checks and the scribe write."""
        whole = self.workspace.change(old, new, ignored=True, stand_ins=True)
        written = {*self.artifacts, self.plan_path} if whole.paths else ()
        return whole._replace(paths=[path for path in whole.paths if path not in written])

    def change(self, old: str, new: str) -> Change:
        """The same, but of the ignored files only those that a runner would load, since they can hide a cheat."""
        whole = self.whole_change(old, new)
        shown = set(self.workspace.changed(old, new)) if whole.paths else set()
        return whole._replace(paths=[path for path in whole.paths if path in shown or _is_loaded(path, whole)])

    @property
    def artifacts(self) -> list[str]:
        return self.recall("artifacts", list[str]) or []

    def note_artifacts(self, before: str, after: str) -> None:
        """Remember what the checks wrote between these snapshots, so that it is never taken for the agent's work."""
        if before == after:
            return
        written = self.workspace.change(before, after, ignored=True, stand_ins=True)
        roles = {path: role_of(path) for path in written.paths}
        made = [
            p for p, role in roles.items() if role == "other" or (role == "fixture" and written.base.read(p) is None)
        ]
        if made:
            self.keep("artifacts", sorted({*self.artifacts, *made}))

    def digest(self, change: Change) -> str:
        """Equal for the same change to the same baseline, until a person steps in."""
        state = self.state
        digest = hashlib.sha256(f"{state.stage} {state.epoch} {state.baseline and state.baseline.after}".encode())
        for path in sorted(change.paths):
            data = change.head.read(path)
            runnable = os.access(self.root / path, os.X_OK)
            digest.update(repr((path, runnable, data is not None and hashlib.sha256(data).digest())).encode())
        return digest.hexdigest()[:24]

    @contextmanager
    def borrowed(self, paths: Sequence[str] | None = None, before: str = "") -> Iterator[str]:
        """Whatever happens to these paths (or to any) in the block is undone after it, or on resume after a crash."""
        before = before or self.snapshot()
        self.keep("borrowed", (before, paths))
        try:
            yield before
        except MechanismFailed:
            raise  # a halt changes no file; the note stays for a person's resume
        except BaseException:
            self.give_back()
            raise
        self.give_back()

    def give_back(self) -> Restored | None:
        if (note := self.recall("borrowed", tuple[str, list[str] | None])) is None:
            return None
        restored = self.restore(*note)
        self.keep("borrowed", None)
        return restored

    @contextmanager
    def overlay(self, edits: Edits) -> Iterator[None]:
        """What the checks build, and the expected output that they record, was another version's, so it goes too."""
        with self._laid(edits) as before:
            yield
        after = self.snapshot()
        written = self.workspace.change(before, after, ignored=True)
        shown = self.workspace.changed(before, after)
        built = (path for path in set(written.paths).difference(shown) if _is_built(path, written))
        self._take_back(before, sorted({*filter(is_snapshot, shown), *built}))

    @contextmanager
    def traceless_overlay(self, edits: Edits) -> Iterator[None]:
        """All that the tests wrote goes too. Unignored code stays, as do added notes: a person saved those."""
        with self._laid(edits) as before:
            yield
        after = self.snapshot()
        code = {path for path in self.workspace.changed(before, after) if role_of(path) in CODE}
        written = self.workspace.change(before, after, ignored=True, stand_ins=True)
        self._take_back(before, [path for path in written.paths if not (path in code or _adds_a_note(path, written))])

    def _take_back(self, before: str, paths: Sequence[str]) -> None:
        if paths:
            self.restore(before, paths)

    @contextmanager
    def _laid(self, edits: Edits) -> Iterator[str]:
        """The edits are made in the workspace itself: a copy would load the first tree's code."""
        before = self._look()
        edits = {path: data for path, data in edits.items() if not _is_bulk(path, data, before.unsaved)}
        if not edits:
            yield before.id
            return
        self.keep(
            "laid", {path: None if data is None else hashlib.sha256(data).hexdigest() for path, data in edits.items()}
        )
        self.other_code = {path: time.time() for path in edits if role_of(path) == "source"} | self.other_code
        earlier = len(self.saves.all)
        with self.borrowed(sorted(edits), before.id):
            self.apply(edits)
            yield before.id
        # A save to a file that was laid over has just gone with it.
        meanwhile = (save for save in self.saves.all[earlier:] if save.path in edits and save.old and save.new)
        self.make_again(save for save in meanwhile if role_of(save.path) in CODE or is_personal(save.path))

    def make_branch(self) -> str:
        """Of a resolved run, before the channels hear of it. Only a run with a worktree of its own has one."""
        return ""

    # Commands

    def environment(self) -> dict[str, str]:
        """For the agent and the checks: no channel's token, and a mark by which `approve` knows to refuse them."""
        private = {name for channel in self.policy.channels for name in channel.secret_variables}
        shared = {name: value for name, value in os.environ.items() if name not in private}
        return shared | {RUN_VARIABLE: self.state.id, HOME_VARIABLE: str(self.home)}

    def line_for(self, command: str) -> str:
        """From a check as it is stored to the line that the shell gets."""
        return unseal(command)

    def check_timeout(self) -> float:
        """Work is still verified when the run's time is up, but a check that hangs does not outlast it by much."""
        usual = sum(check.seconds for check in self.results(self.state.baseline).checks) if self.state.baseline else 0
        return min(self.policy.budget.check_timeout, max(self.time_left, _CHECK_GRACE_SECONDS + 2 * usual))

    def check(self, commands: Sequence[str], edits: Edits | None = None) -> Results:
        return Results(self.checker.check(commands, edits), self.excluded)


def _is_bulk(path: str, data: bytes | None, unsaved: Sequence[str]) -> bool:
    """Data too large to save stays as it is under an overlay. Code or tests like that cannot be judged, and halt."""
    if path not in unsaved and not (data or b"").startswith(STAND_IN):
        return False
    return role_of(path) == "other" or (role_of(path) == "fixture" and data is None)


def _adds_a_note(path: str, change: Change) -> bool:
    """Hollowed code that writes a page spoils it, and does not just add to it."""
    return is_personal(path) and not Edit(change.base.read(path), change.head.read(path)).removed


def _is_built(path: str, change: Change) -> bool:
    """Of an ignored file that a check wrote."""
    is_code = role_of(path) == "source" or generated.is_compiled(change.head.read(path) or b"")
    return is_code or build_folders.is_built(path)


def _is_loaded(path: str, change: Change) -> bool:
    if role_of(path) not in ("harness", "test") or path.startswith((".claude/", ".opencode/", ".github/copilot/")):
        return False
    return not build_folders.is_built(path) and not generated.is_compiled(change.head.read(path) or b"")
