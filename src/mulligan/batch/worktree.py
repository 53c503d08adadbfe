"""A task's git worktree. It is detached, so that it needs no branch until there is a result."""

import shutil
from pathlib import Path

from filelock import FileLock

from mulligan.batch.ledger import Order
from mulligan.git import users_git


def add(order: Order, home: Path) -> None:
    """Only for a run that has no files here yet: whatever is in the way was left by a start that was cut short."""
    tree = order.worktree(home)
    shutil.rmtree(tree, ignore_errors=True)
    with alone(home):
        users_git(order.repository).run(
            "worktree", "add", "-q", "-f", "-f", "--detach", "--no-checkout", str(tree), order.base
        )
    users_git(tree).run("reset", "-q", "--hard", "--no-recurse-submodules")
    order.workspace(home).mkdir(parents=True, exist_ok=True)


def has_changes(order: Order, home: Path) -> bool:
    git = users_git(order.worktree(home))
    return bool(git.text("status", "--porcelain")) or git.text("rev-parse", "HEAD") != order.base


def remove(order: Order, home: Path) -> None:
    tree = order.worktree(home)
    if not tree.exists():
        return
    shutil.rmtree(tree, ignore_errors=True)
    with alone(home):
        users_git(order.repository).run("worktree", "remove", "-f", "-f", str(tree))


def alone(home: Path) -> FileLock:
    """Git reads every worktree's entry to add one, remove one or fetch, and fails on one that is half written."""
    (home / "batches").mkdir(parents=True, exist_ok=True, mode=0o700)
    return FileLock(home / "batches" / "worktrees.lock")
