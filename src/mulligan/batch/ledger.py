"""What the journal remembers of a batch: which run each task has, where it works, and what the runs have spent."""

import hashlib
import re
from pathlib import Path

import msgspec
from msgspec import Struct

from mulligan.core.state import State
from mulligan.journal import codec
from mulligan.journal.runs import Journal

_ORDERS = "batch orders"


class Fleet(Struct, frozen=True):
    """Where a run lives that is not on this machine."""

    address: str
    queue: str
    remote: str  # its name in the user's repository
    url: str  # of the remote, without credentials


class Order(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a run needs to know, beside its spec, to be a task of a batch."""

    run: str
    batch: str
    name: str
    repository: str  # the top of the user's checkout; on a worker, its bare copy
    base: str  # the commit to start from
    inside: str = ""  # the folder of the repository in which the batch was started
    author: tuple[str, str]  # of the result
    cap: float | None = None  # on what the whole batch spends
    fleet: Fleet | None = None
    # Digests, to tell how the task has been edited since.
    goal: str = ""
    means: str = ""
    policy: str = ""
    title: str = ""  # of its commit, if that is not its name
    continues: str = ""  # the branch that a follow-up starts from
    sets_up_first: bool = True  # `setup` finds a bare worktree, and only what it leaves out is borrowed
    branch: str = ""  # once it is delivered
    closed: bool = False  # its workflow has completed, so the fleet has nothing more to tell of it

    def worktree(self, home: Path) -> Path:
        return batch_folder(home, self.batch).resolve() / "trees" / f"{slug(self.name)}-{self.run}"

    def workspace(self, home: Path) -> Path:
        return self.worktree(home) / self.inside


def batch_folder(home: Path, batch: str) -> Path:
    return home / "batches" / batch


def slug(name: str) -> str:
    """Fit for a folder and for a branch."""
    return re.sub(r"[^\w-]+", "-", name).encode()[:100].decode(errors="ignore").strip("-") or "task"


def digest(*values: object) -> str:
    return hashlib.sha256(codec.encode(values)).hexdigest()[:12]


def keep_order(journal: Journal, order: Order) -> Order:
    journal.put(_ORDERS, order.run, codec.encode(order))
    return order


def assign(journal: Journal, order: Order) -> None:
    """Make this the run that its task has from now on."""
    keep_order(journal, order)
    journal.put(f"tasks of {order.batch}", order.name, order.run.encode())


def order_of(journal: Journal, run: str) -> Order | None:
    data = journal.get(_ORDERS, run)
    return codec.decode(data, Order) if data else None


def assigned(journal: Journal, batch: str, name: str) -> Order | None:
    run = journal.get(f"tasks of {batch}", name)
    return order_of(journal, run.decode()) if run else None


def state_of(journal: Journal, run: str) -> State | None:
    with journal.reading() as db:
        known = db.execute("SELECT 1 FROM runs WHERE id = ?", (run,)).fetchone()
    return journal.load(run) if known else None


def note_spend(journal: Journal, batch: str, run: str, cost: float) -> None:
    journal.put(f"spend of {batch}", run, msgspec.json.encode(cost))


def spent_by_others(journal: Journal, batch: str, run: str) -> float:
    owner = f"spend of {batch}"
    return sum(float(journal.get(owner, other) or 0) for other in journal.keys(owner) if other != run)
