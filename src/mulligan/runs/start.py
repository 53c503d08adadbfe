"""Starts a run and sees it through to a rest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mulligan import process
from mulligan.config import state_home
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed, UsageError
from mulligan.core.events import Event, Faulted, Started
from mulligan.core.front_ends import FRONT_ENDS
from mulligan.core.spec import Spec
from mulligan.core.state import State
from mulligan.journal.runs import Journal
from mulligan.report.files import run_folder
from mulligan.runs import progress
from mulligan.supervisor import driver, health, interrupted, retention
from mulligan.supervisor.run import Run
from mulligan.workspace.workspace import Workspace


class Watcher:
    """Hears what a run is doing. This one stays silent."""

    def say(self, line: str) -> None:
        pass

    def ask(self, question: str, choices: Sequence[str]) -> str:
        """One of the choices, or nothing if nobody is there to answer."""
        return ""

    def observe(self, state: State, event: Event) -> None:
        for line in progress.lines(state, event):
            self.say(line)


def home() -> Path:
    return Path(state_home())


def here() -> Path:
    """The current folder, if it can be a workspace."""
    try:
        return Workspace(Path.cwd(), home()).root
    except FileNotFoundError:
        raise UsageError("the current folder no longer exists; go to the project's folder") from None


@contextmanager
def started(spec: Spec, watcher: Watcher, run_id: str = "", kind: Callable[..., Run] = Run) -> Iterator[Run]:
    """A new run that holds its workspace's lock. It has already halted if a means of recovery failed its probe."""
    workspace = Workspace(Path(spec.workspace), home(), spec.policy.store)
    with workspace.lock(), Journal(home()) as journal:
        receipts = health.probe(workspace, journal)
        broken = tuple(receipt for receipt in receipts if not receipt.healthy)
        if not broken:
            _clear_the_way(workspace, journal, spec, watcher)
        agent = spec.agent if spec.front_end.starts_the_agent else None
        receipts += health.probe_reach(spec.policy, workspace.root, agent)
        run = kind(driver.start(journal, spec, receipts, run_id), workspace, journal, watcher.say)
        run.ask = watcher.ask
        whose = "your checkout stays yours" if spec.checkout else "until it ends, the tree is the agent's to edit"
        watcher.say(f"run {run.state.id} in {workspace.root}: {whose}")
        if broken:
            driver.feed(run, Faulted(receipts=broken), watcher.observe)
        else:
            watcher.observe(run.state, Started(run.state.id, spec))
        yield run


def supervise(spec: Spec, watcher: Watcher, run_id: str = "") -> State:
    with started(spec, watcher, run_id) as run:
        return driver.drive(run, watcher.observe)


def _clear_the_way(workspace: Workspace, journal: Journal, spec: Spec, watcher: Watcher) -> None:
    """With the lock in hand, any run here that says it is running is dead: end it, so that it cannot undo this one."""
    for summary in journal.summaries(str(workspace.root), unfinished=True):
        if summary.status in ("running", "halted") and not FRONT_ENDS[summary.front].in_conversation:
            process.end_leftovers(run_folder(home(), summary.id) / "processes")
            try:
                _end(Run(journal.load(summary.id), workspace, journal, watcher.say))
            except (MechanismFailed, OSError) as error:
                watcher.say(f"run {summary.id} was left as it is: {error}")
    try:
        retention.prune(workspace, journal, spec.policy.store)
    except MechanismFailed as error:
        watcher.say(f"old runs were not pruned: {error}")


def _end(dead: Run) -> None:
    if dead.state.status == "halted":
        interrupted.leave(dead)
        return
    driver.feed(dead, driver.stopped(dead))
    state = driver.drive(dead)
    dead.say(f"run {state.id} had been interrupted, and is now {state.status}; its patches are in {dead.folder}")


def by_hand(state: State) -> str:
    """For a halted run: how to get each saved state back with nothing but git."""
    if state.status != "halted":
        return ""
    if not state.origin:
        return "No snapshot was taken and no agent ran: the files are as you left them."
    workspace = Workspace(Path(state.spec.workspace), home(), state.spec.policy.store, checked=False)
    saved = {state.origin: "from before the run"}
    saved.setdefault(state.verified.after if state.verified else state.origin, "of the last verified state")
    for attempt in state.attempts[-3:]:
        saved.setdefault(attempt.saved or state.origin, f"of attempt {attempt.number}")
    lines = ["# The workspace is as the halt found it. These commands copy a saved state into a new folder beside it."]
    for snapshot, what in saved.items():
        try:
            whole = workspace.holds(snapshot)
        except EnvironmentBlocked:  # there is no git to ask just now
            whole = True
        lines.append(f"# The files {what}{'' if whole else ' are no longer whole in the store.'}")
        lines += [workspace.manual_recovery(snapshot)] if whole else []
    return "\n".join(lines)
