"""What a worker does with one job: take the run up if it is new here, take the step, and push the record.

Doing a job twice is safe. The journal shows whether the step was taken, and then only its result is sent again.
"""

import contextlib
import threading
from collections.abc import Callable

from msgspec.structs import replace

from mulligan import process
from mulligan.batch import branch, ledger, task, worktree
from mulligan.batch.ledger import Order, digest
from mulligan.core import machine
from mulligan.core.effects import Finish
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed, UsageError
from mulligan.core.events import Event, Expired, Obstructed, Resumed
from mulligan.fleet import moving, record
from mulligan.fleet.digests import digested
from mulligan.fleet.messages import Answer, Done, Job
from mulligan.fleet.record import Remote, RunParcel, Words
from mulligan.git import GitFailed, users_git
from mulligan.journal.runs import Journal
from mulligan.redact import redact
from mulligan.report.files import run_folder
from mulligan.runs import control, replies
from mulligan.runs.start import Watcher, home
from mulligan.supervisor import driver, health, interrupted, retention

_HEADS, _ALIASES = "heads", "aliases"  # keys of the journal
_cloning = threading.Lock()


class Interrupted(BaseException):
    """The worker is ending, or nobody waits for this step any more."""


class FleetRun(task.TaskRun):
    remote: Remote
    unwanted: Callable[[], bool]

    def stop_asked(self) -> bool:
        if self.unwanted():
            raise Interrupted
        return super().stop_asked()

    def spent_by_others(self) -> float:
        return record.spent_by_others(self.remote, self.order)


def do(job: Job, url: str, worker: str, watcher: Watcher, unwanted: Callable[[], bool]) -> Done:
    remote = Remote(_copy_of(url), url, worktree.alone(home()))
    before: RunParcel = remote.read(job.head, RunParcel)
    order = replace(before.order, repository=remote.repository, cap=job.cap)
    with Journal(home()) as journal:
        heads = (journal.get(job.run, _HEADS) or b"").decode().split()
        if arriving := job.head not in heads or not order.worktree(home()).exists():
            _take_up(order, before, journal)
        ledger.keep_order(journal, order)
        journal.put(job.run, _HEADS, job.head.encode())
        state = journal.load(job.run)
        workspace = moving.MovedWorkspace(order.workspace(home()), home(), state.spec.policy.store)
        with workspace.lock():
            here = replace(state.spec, workspace=str(workspace.root))
            run = FleetRun(state.but(spec=here), workspace, journal, watcher.say, seconds_lost=job.lost)
            run.remote, run.unwanted = remote, unwanted
            workspace.aliases = run.recall(_ALIASES, dict[str, str]) or {}
            after = before
            if len(journal.entries(job.run)) == job.seen or job.asked.verb == "deliver":
                if heads == [job.head] and not arriving and _has_its_files(run):  # it was begun here, and cut short
                    process.end_leftovers(run.notes)
                    interrupted.take_up(run)
                after = _act(run, job, before, watcher)
            done = _publish(run, job, after, worker)
            if done.idle and run.state.status in ("resolved", "abandoned"):
                task.tidy(run)
            return done


def _copy_of(url: str) -> str:
    folder = home().resolve() / "remotes" / f"{digest(url)}.git"
    with _cloning:
        if not (folder / "objects").exists():
            folder.mkdir(parents=True, exist_ok=True)
            users_git(folder).run("init", "-q", "--bare")
    return str(folder)


def _take_up(order: Order, before: RunParcel, journal: Journal) -> None:
    if order.workspace(home()).exists():  # from an earlier stay, with perhaps half an attempt in it
        with contextlib.suppress(MechanismFailed):
            moving.MovedWorkspace(order.workspace(home()), home()).snapshot(order.run)
    journal.discard(order.run)
    record.take_in(before, journal)
    worktree.add(order, home())
    with contextlib.suppress(GitFailed):  # with a ref to show, the next fetch brings only what is new
        users_git(order.repository).run("update-ref", "refs/mulligan/latest", order.base)


def _has_its_files(run: FleetRun) -> bool:
    return run.recall(_ALIASES, dict[str, str]) is not None


def _settle_in(run: FleetRun, before: RunParcel) -> None:
    if _has_its_files(run):
        return
    if broken := next((receipt for receipt in health.probe(run.workspace, run.journal) if not receipt.healthy), None):
        raise MechanismFailed(broken.mechanism, broken.detail)
    with contextlib.suppress(MechanismFailed):
        retention.prune(run.workspace, run.journal, run.policy.store)
    assert isinstance(run.workspace, moving.MovedWorkspace)
    if before.origin:
        run.say("taking the run over from another worker")
        worktree.add(run.order, run.home)
        run.set_up()
        run.workspace.aliases = moving.unpack(run, before)
    run.keep(_ALIASES, run.workspace.aliases)


def _act(run: FleetRun, job: Job, before: RunParcel, watcher: Watcher) -> RunParcel:
    if machine.phase_of(run.state) != job.phase:
        raise UsageError("this worker and the workflow disagree on the next step; run one version of Mulligan on all")
    asked = job.asked
    if asked.verb in ("perform", "give-up"):
        event = _perform(run, job, before)
        run.stop_asked()  # what an interrupt did to the step's commands is no result
        driver.feed(run, event, watcher.observe)
    elif asked.verb == "expire":
        _expire(run, before, watcher)
    elif asked.verb == "deliver":
        _settle_in(run, before)
        return _deliver(run, before)
    else:
        try:
            _settle_in(run, before)
            _hear(run, asked, watcher)
        except (UsageError, EnvironmentBlocked) as error:
            return replace(before, refusal=(asked.token, redact(str(error))))
    return before


def _perform(run: FleetRun, job: Job, before: RunParcel) -> Event:
    effect = run.state.agenda[0]
    lost = job.lost + run.time_lost()
    if job.stop:
        ask_to_stop(job.run)
    try:
        if not isinstance(effect, Finish) and job.asked.verb == "give-up":
            raise EnvironmentBlocked("one worker after another was lost on this step. Cure: see their logs, and resume")
        _settle_in(run, before)
    except EnvironmentBlocked as error:
        if not isinstance(effect, Finish):
            return Obstructed(redact(str(error)), took=lost)
    try:
        event = run.perform(effect)
    except UsageError as error:  # a local run would be refused; here there is nobody at a terminal to tell
        event = Obstructed(redact(str(error)))
    return replace(event, took=event.took + lost)


def _hear(run: FleetRun, asked: Answer, watcher: Watcher) -> None:
    """Only the decision is recorded here. What follows from it comes as further jobs."""
    if asked.verb == "stop":
        if run.state.gate:
            driver.feed(run, driver.stopped(run), watcher.observe)
    elif asked.verb == "resume":
        words: Words = run.remote.read(asked.words, Words) if asked.words else Words()
        resumed = Resumed(words.guidance, senior=asked.senior, max_cost=asked.max_cost, amendment=words.amendment)
        control.wake(run, watcher, resumed, words.report)
    elif asked.verb in ("approve", "reject"):
        control.record_decision(run, asked.verb, watcher)


def _expire(run: FleetRun, before: RunParcel, watcher: Watcher) -> None:
    gate = run.state.gate
    if replies.may_be_answered(run.journal, run.state):  # on an issue, where nobody has yet looked
        with contextlib.suppress(UsageError, EnvironmentBlocked):
            _settle_in(run, before)
            control.wake(run, watcher, Resumed())
    if run.state.gate == gate:  # at its deadline, whatever this machine's clock says
        driver.feed(run, Expired(at=run.state.deadline or 0.0), watcher.observe)


def _deliver(run: FleetRun, before: RunParcel) -> RunParcel:
    order, remote = run.order, run.remote
    result = task.result_of(run)

    def make(name: str) -> None:
        remote.push(f"{result}:refs/heads/{name}", options=[f"--force-with-lease=refs/heads/{name}:"])

    name = branch.create(order.name, result, lambda: branch.branches(remote.listing("refs/heads/mulligan*")), make)
    run.say(f"the verified work is on the branch {name}")
    return replace(before, order=replace(before.order, branch=name), result=result)


def _publish(run: FleetRun, job: Job, before: RunParcel, worker: str) -> Done:
    state, order = run.state, run.order
    events = tuple(entry.event for entry in run.journal.entries(job.run))
    now = replace(
        before, events=events, kept=record.kept(run.journal, job.run), attempts=record.patches(run.home, job.run)
    )
    if state.origin and _has_its_files(run):
        # A halt must be told even if it is snapshots that have failed.
        with contextlib.suppress(*([MechanismFailed] if state.status == "halted" else [])):
            tree = run.snapshot()
            now = replace(now, origin=state.origin, tree=tree, snapshots=moving.pack(run, events, tree, before))
    head = run.remote.write(now, [job.head, now.result])
    refs = [record.ref(order, worker), *([record.spend_ref(order, state.cost)] if state.cost else [])]
    run.remote.push(*(f"+{head}:{name}" for name in refs))
    run.journal.put(job.run, _HEADS, f"{job.head} {head}".encode())
    idle = not state.agenda and (state.status != "resolved" or bool(now.result))
    return Done(head, digested(events[job.seen :]), idle)


def ask_to_stop(run: str) -> None:
    folder = run_folder(home(), run)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    (folder / "stop").touch()
