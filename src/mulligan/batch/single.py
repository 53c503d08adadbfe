"""`run --worktree`: a batch of one task, which the person starts and follows like any other run."""

import shutil
from pathlib import Path

from msgspec.structs import replace

from mulligan.batch import ledger, orders, task
from mulligan.batch.ledger import Order
from mulligan.core.spec import Spec
from mulligan.core.state import State
from mulligan.core.text import one_line
from mulligan.git import GitFailed, users_git
from mulligan.journal.runs import Journal
from mulligan.runs.start import Watcher, home
from mulligan.supervisor import driver

_BATCH = "single"
_WORDS_IN_A_NAME = 6
_LONGEST_NAME = 40
_LONGEST_TITLE = 72


def supervise(spec: Spec, watcher: Watcher) -> State:
    """`spec` is for the person's checkout."""
    start = orders.starting_point(Path(spec.workspace), watcher.say)
    name = "-".join(ledger.slug(spec.task.lower()).split("-")[:_WORDS_IN_A_NAME])[:_LONGEST_NAME]
    return _begin(replace(start, name=name, sets_up_first=False), spec, watcher)


def follow_up(earlier: Order, spec: Spec, watcher: Watcher) -> State:
    """From the earlier run's branch or, if that has been merged and deleted, from the person's `HEAD`."""
    checkout = Path(earlier.repository, earlier.inside)
    try:
        tip = users_git(checkout).text("rev-parse", "--verify", f"refs/heads/{earlier.branch}^{{commit}}")
        start = replace(orders.starting_point(checkout, lambda _: None), base=tip, continues=earlier.branch)
    except GitFailed:
        watcher.say(f"the branch {earlier.branch} is gone, so the follow-up starts from HEAD")
        start = orders.starting_point(checkout, watcher.say)
    start = replace(start, name=earlier.name, sets_up_first=earlier.sets_up_first)
    return _begin(start, replace(spec, workspace=str(checkout)), watcher)


def _begin(start: Order, spec: Spec, watcher: Watcher) -> State:
    title = one_line(spec.task.partition("\n")[0], _LONGEST_TITLE)
    order = replace(start, run=driver.new_id(), batch=_BATCH, title=title)
    with Journal(home()) as journal:
        ledger.keep_order(journal, order)
    moved = replace(spec, front="worktree", checkout=spec.workspace, workspace=str(order.workspace(home())))
    return task.begin(order, replace(moved, plan=_copy_of_the_plan(spec.plan, order)), watcher)


def _copy_of_the_plan(plan: str, order: Order) -> str:
    """A run writes its notes there, and the plan may not be committed."""
    if not plan:
        return ""
    folder = ledger.batch_folder(home(), order.batch).resolve() / "plans" / order.run
    folder.mkdir(parents=True, mode=0o700)
    return str(shutil.copy(plan, folder))
