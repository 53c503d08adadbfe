"""From a batch file to the runs that it asks for: those that its tasks already have, and new ones for the rest."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from msgspec.structs import replace

from mulligan.batch import ledger
from mulligan.batch.ledger import Fleet, Order, batch_folder, digest, slug
from mulligan.config import load_policy
from mulligan.config.batch import Task, parse_batch, place
from mulligan.config.parse import read_file
from mulligan.core.errors import UsageError
from mulligan.core.events import Resumed
from mulligan.core.policy import Policy
from mulligan.core.spec import Spec
from mulligan.core.state import State
from mulligan.git import GitFailed, users_git
from mulligan.journal.runs import Journal
from mulligan.redact import redact
from mulligan.runs.request import Request, specify
from mulligan.runs.start import home
from mulligan.supervisor import driver

# `specify` speaks of the flags of `mulligan run`.
_KEYS = {f"--{key.replace('_', '-')}": f"`{key}`" for key in ("verify", "agent_cmd", "agent", "allow", "review")}


class Assignment(NamedTuple):
    order: Order
    spec: Spec
    state: State | None = None  # of its run, if that has begun
    replaces: Order | None = None  # the run that the task had before it was edited

    @property
    def nudge(self) -> Resumed:
        """What running the batch again tells a run. It is news only if the run lacks a cap, or its cap was raised."""
        state, cap = self.state, self.spec.policy.budget.max_cost
        if not state or not cap:
            return Resumed()
        raised = cap > (state.max_cost or 0) and (not state.gate or state.status == "blocked" or _spent(state))
        return Resumed(max_cost=cap if raised else None)


def _spent(state: State) -> bool:
    return "spend cap" in state.reason


def read(
    file: Path, root: Path, cap: float | None, fleet: Fleet | None, say: Callable[[str], None]
) -> list[Assignment]:
    """Every task as a new run. Nothing is changed, so a bad file is refused whole."""
    batch = parse_batch(read_file(file), str(file))
    policy = load_policy(root)
    cap, path = cap or batch.max_cost, Path(os.path.realpath(file))
    start = starting_point(root, say, apart_from=path)
    # A fleet's batch is the same batch from any checkout of its remote.
    identity = (fleet.url, start.inside, os.path.relpath(path, start.repository)) if fleet else (str(root), str(path))
    key = f"{slug(path.stem)[:40]}-{digest(*identity)}"
    common = replace(start, batch=key, cap=cap, fleet=fleet)
    assignments = []
    for task in batch.tasks:
        try:
            spec = _spec(task, root, policy, cap, say)
        except UsageError as error:
            problem = re.sub("|".join(_KEYS), lambda flag: _KEYS[flag[0]], str(error))
            raise UsageError(f"{place(str(file), task.name)}: {problem}") from None
        goal = digest(spec.task, task.verify, task.expect_fail)
        means = digest(replace(task, task="", max_cost=None))
        order = replace(common, name=redact(task.name), goal=goal, means=means, policy=digest(policy))
        assignments.append(Assignment(order, replace(spec, checkout="" if fleet else str(root))))
    return assignments


def starting_point(root: Path, say: Callable[[str], None], apart_from: Path | None = None) -> Order:
    """An order from this folder's `HEAD`, as yet for no task."""
    try:
        answers = users_git(root).text("rev-parse", "--show-toplevel", "--show-prefix", "HEAD^{commit}")
        top, inside, base = answers.split("\n")
    except GitFailed:
        raise UsageError(
            f"a git worktree starts from a commit, and {root} is not in a repository with one; commit the project first"
        ) from None
    status = users_git(root).text("status", "--porcelain", "-z", "--no-renames", ".", env={"GIT_OPTIONAL_LOCKS": "0"})
    changed = {Path(top, entry[3:]) for entry in status.split("\0") if entry}
    if changed - {apart_from, root / "mulligan.toml"}:
        say(f"new work starts from the commit {base[:10]}, without the uncommitted changes in {root}")
    return Order(run="", name="", batch="", repository=top, base=base, inside=inside, author=_author(root))


def _author(root: Path) -> tuple[str, str]:
    try:
        name, _, rest = users_git(root).text("-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT").partition(" <")
    except GitFailed:
        return "Mulligan", "mulligan@localhost"
    return name, rest.partition(">")[0]


def _spec(task: Task, root: Path, policy: Policy, cap: float | None, say: Callable[[str], None]) -> Spec:
    caps = [each for each in (task.max_cost or policy.budget.max_cost, cap) if each]
    given = {name: getattr(task, name) for name in Request._fields if name in Task.__struct_fields__}
    request = Request(**given)._replace(max_cost=min(caps, default=None), front="batch")
    policy = policy if task.setup is None else replace(policy, setup=task.setup)
    return specify(request, root, policy, lambda line: say(f"{task.name}: {line.replace('--verify', '`verify`')}"))


@contextmanager
def claimed(asked: list[Assignment], file: Path) -> Iterator[list[Assignment]]:
    """Each task with the run that it is to have, for as long as this process has the batch to itself."""
    folder = batch_folder(home(), asked[0].order.batch)
    with Journal(home()) as journal:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            lock = FileLock(folder / "lock").acquire(timeout=0.3)
        except Timeout:
            raise UsageError(f"{file} is already being run; wait for that, or end it with Ctrl-C") from None
        assignments = [_assign(journal, each) for each in asked]
    with lock:
        yield assignments


def _assign(journal: Journal, asked: Assignment) -> Assignment:
    order = asked.order
    old = ledger.assigned(journal, order.batch, order.name)
    state = ledger.state_of(journal, old.run) if old else None
    if old and state and _stands(old, state, order):
        order, old = replace(old, cap=order.cap, fleet=order.fleet), None
    elif old and not state and not order.fleet:  # it never began, so there is nothing to replace
        order, old = replace(order, run=old.run), None
    else:
        # Whoever submits the same task to a fleet arrives at the same run, which therefore exists once.
        shared = digest(order.batch, order.name, order.goal, order.means, old.run if old and state else "")
        order, state = replace(order, run=shared if order.fleet else driver.new_id()), None
    ledger.assign(journal, order)
    replaces = old if old and old.run != order.run else None
    return Assignment(order, replace(asked.spec, workspace=str(order.workspace(home()))), state, replaces)


def _stands(old: Order, state: State, new: Order) -> bool:
    """Whether the run is still the task's. One that has got nowhere gives way to any change, such as its cure."""
    if old.goal != new.goal:
        return False
    if old.branch:
        return True
    if not old.fleet and not old.workspace(home()).exists():
        return state.status == "abandoned" and old.means == new.means
    if state.status == "resolved" or (state.gate and state.gate.approved):
        return True
    untried = state.status == "blocked" and not state.judged
    return old.means == new.means and not (untried and (old.policy, old.base) != (new.policy, new.base))
