"""A run in a worktree: an ordinary one, with a set-up before it, any batch's spend cap, and a branch after it."""

import contextlib
import math
import os
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from mulligan.batch import borrowing, branch, isolation, ledger, worktree
from mulligan.batch.isolation import Isolated
from mulligan.batch.ledger import Order
from mulligan.batch.relocation import Relocation
from mulligan.core.effects import Consult, Effect, RunAgent, TakeBaseline
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed, MulliganError, UsageError
from mulligan.core.events import BaselineTaken, Event, Obstructed, Resumed, Told
from mulligan.core.spec import Spec
from mulligan.core.state import State
from mulligan.core.text import one_line, some
from mulligan.git import GitFailed, without_redirects
from mulligan.journal.runs import Journal
from mulligan.redact import redact
from mulligan.runs import control
from mulligan.runs.start import Watcher, home, started
from mulligan.supervisor import driver, halt, user_commands
from mulligan.supervisor.run import Run, in_place
from mulligan.supervisor.secrets import protect_local_secrets
from mulligan.workspace.workspace import Workspace

_LEFT = "left-by-a-blocked-baseline"


class TaskRun(Run):
    def __init__(
        self,
        state: State,
        workspace: Workspace,
        journal: Journal,
        say: Callable[[str], None],
        seconds_lost: float = 0.0,
    ) -> None:
        self._left_by_the_batch = math.inf  # as of the step under way
        super().__init__(
            state,
            workspace,
            journal,
            say,
            checker=lambda run: Isolated(in_place(run), run, lambda: self.order.worktree(run.home)),
            spend_limit=lambda: self._left_by_the_batch,
            seconds_lost=seconds_lost,
        )

    @property
    def order(self) -> Order:
        if not (order := ledger.order_of(self.journal, self.state.id)):
            raise MechanismFailed("journal", f"the batch of run {self.state.id} is missing from the journal")
        return order

    def environment(self) -> dict[str, str]:
        order = self.order
        env = without_redirects(super().environment()) | {"MULLIGAN_TASK": order.name}
        if not order.fleet:
            env = self._relocation.in_variables(env) | {"MULLIGAN_CHECKOUT": str(Path(order.repository, order.inside))}
        return isolation.with_own_code_first(env, self)

    def line_for(self, command: str) -> str:
        line = super().line_for(command)
        return line if self.order.fleet else self._relocation.in_command(line)

    @cached_property
    def _relocation(self) -> Relocation:
        return Relocation(Path(self.order.repository), self.order.worktree(self.home))

    def spent_by_others(self) -> float:
        return ledger.spent_by_others(self.journal, self.order.batch, self.state.id)

    def set_up(self) -> None:
        order = self.order
        steps = (self._run_setup, self._borrow) if order.sets_up_first else (self._borrow, self._run_setup)
        for step in steps:
            step()
            protect_local_secrets(self.root, self.policy)
        isolation.refuse_linked_packages(self.root, order.worktree(self.home))
        if not order.fleet:
            isolation.refuse_path_dependencies(Path(order.repository), order.worktree(self.home))

    def _run_setup(self) -> None:
        if self.policy.setup:
            self.say(f"setting up: {self.policy.setup}")
            user_commands.set_up(self)

    def _borrow(self) -> None:
        order = self.order
        if order.fleet:  # ignored files never leave the machine
            return
        paths, too_large = borrowing.borrow(Path(order.repository), order.worktree(self.home))
        if paths:
            inside = (os.path.relpath(path, order.inside or ".") for path in paths)
            self.keep(branch.BORROWED, [*(self.recall(branch.BORROWED, list[str]) or ()), *inside])
            self.say(f"copied from your checkout: {some(paths, 8)}")
        if too_large:
            self.say(f"not copied, as over {borrowing.MOST_MB} MB: {some(too_large)}; `setup` can bring that in")

    def perform(self, effect: Effect) -> Event:
        """As the driver does it, after whatever a batch must see to first."""
        began = time.monotonic()
        opening = isinstance(effect, TakeBaseline) and not self.state.attempts
        self.begin_step()
        try:
            if opening or isinstance(effect, RunAgent | Consult):
                self._hold_to_the_cap(effect)
            if opening and not self.stop_asked():
                self._note_edits()
                self.set_up()
            event = driver.perform(self, effect)
        except EnvironmentBlocked as error:
            event = Obstructed(redact(str(error)))
        except MechanismFailed as error:
            event = halt.fault(self, error, error.mechanism)
        if opening and (isinstance(event, Obstructed) or (isinstance(event, BaselineTaken) and event.verdict.blocker)):
            with contextlib.suppress(MechanismFailed):
                self.keep(_LEFT, self.snapshot())
        return replace(event, took=time.monotonic() - began)

    def make_branch(self) -> str:
        with contextlib.suppress(MulliganError, OSError):  # `deliver` tries again, and reports it
            return "" if self.order.fleet else branch.create_here(self.order, branch.commit(self, self.order))
        return ""

    def note_spend(self) -> None:
        if self.state.cost:
            ledger.note_spend(self.journal, self.order.batch, self.state.id, self.state.cost)

    def _hold_to_the_cap(self, effect: Effect) -> None:
        """A call may spend no more than is left to the whole batch."""
        cap = self.order.cap
        if cap is None:
            return
        self.note_spend()
        self._left_by_the_batch = cap - self.spent_by_others()
        is_spent = (self.state.cost or 0.0) >= self._left_by_the_batch
        if is_spent and not isinstance(effect, Consult):  # which has advice of its own to give
            raise EnvironmentBlocked(f"the batch's spend cap of ${cap:g} is reached. Cure: raise it and run it again")

    def _note_edits(self) -> None:
        """What a person repaired in the worktree before any attempt is part of the tree that gets verified."""
        if left := self.recall(_LEFT, str):
            earlier = self.recall(branch.EDITED, list[str]) or ()
            self.keep(branch.EDITED, sorted({*earlier, *self.workspace.changed(left, self.snapshot())}))
            self.keep(_LEFT, None)


def begin(order: Order, spec: Spec, watcher: Watcher) -> State:
    worktree.add(order, home())
    try:
        with started(spec, watcher, order.run, TaskRun) as run:
            return _see_through(run, watcher)
    except UsageError:  # the run was refused before any agent ran
        with Journal(home()) as journal:
            if not ledger.state_of(journal, order.run):
                worktree.remove(order, home())
        raise


def carry_on(order: Order, watcher: Watcher, asked: Resumed, report: str | None = None) -> State:
    protect_local_secrets(Path(order.repository, order.inside), control.find(order.run).spec.policy)
    with control.opened(order.run, "resume", watcher, TaskRun) as run:
        control.wake(run, watcher, asked, report)
        return _see_through(run, watcher)


def _see_through(run: Run, watcher: Watcher) -> State:
    assert isinstance(run, TaskRun)
    task = run
    try:
        driver.drive(run, watcher.observe, performer=lambda _, effect: task.perform(effect))
    finally:
        with contextlib.suppress(MechanismFailed):
            run.note_spend()
    if run.state.status == "resolved" and not run.order.branch:
        deliver(run, watcher)
    return run.state


def result_of(run: TaskRun) -> str:
    """The commit for a resolved run's branch."""
    _note_the_caveat(run)
    return branch.commit(run, run.order)


def _note_the_caveat(run: TaskRun) -> None:
    if (note := branch.caveat(run)) and note not in run.state.notes:
        run.say(note)
        driver.feed(run, Told((note,)))


def deliver(run: TaskRun, watcher: Watcher) -> None:
    order = run.order
    try:
        _note_the_caveat(run)
        name = run.state.branch or branch.create_here(order, branch.commit(run, order))
    except (GitFailed, OSError) as error:
        raise EnvironmentBlocked(
            f"the task is resolved, but its branch could not be made: {error}; the work is in {run.root}"
        ) from None
    driver.feed(run, Told(_lost_stashes(run), branch=name))
    ledger.keep_order(run.journal, replace(order, branch=name))
    watcher.say(f"the verified work is on the branch {name}")
    tidy(run)


def _lost_stashes(run: Run) -> tuple[str, ...]:
    """Worktrees share their stashes. The person works meanwhile, so it may well be they who dropped one."""
    before, after = (run.workspace.manifest(end).stashes for end in (run.state.origin, run.state.current))
    return tuple(
        f"The stash {one_line(message, 60)!r} went during the run. If not by your hand: git stash store {oid}"
        for oid, message in before.items()
        if oid not in after
    )


def tidy(run: TaskRun) -> None:
    """Remove the worktree of a delivered task, unless it holds something that is in no snapshot or came later."""
    with contextlib.suppress(GitFailed, MechanismFailed):
        now = run.workspace.snapshot(run.state.id, run.state.origin)
        borrowed = run.recall(branch.BORROWED, list[str]) or ()
        copies = {f"{path}{end}" for path in borrowed for end in ("", "/")}
        copies |= {f"{os.path.dirname(path)}/*".lstrip("/") for path in borrowed}
        if copies.issuperset(now.unsaved) and not run.workspace.changed(run.state.current, now.id):
            worktree.remove(run.order, run.home)
