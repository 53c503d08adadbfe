"""From a resolved run to a branch: one commit on the base, with the work that was verified and nothing else."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from pathlib import Path

from mulligan.batch.ledger import Order, slug
from mulligan.core.errors import MechanismFailed
from mulligan.core.text import clip, some
from mulligan.git import GitFailed, users_git
from mulligan.knowledge import build_folders
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor import own_change
from mulligan.supervisor.run import Run
from mulligan.workspace.manifest import SYMLINK

EDITED, BORROWED = "edited-before-the-baseline", "borrowed-from-the-checkout"  # keys of the journal
_NOT_WRITTEN_BY_HAND = build_folders.OUTPUT | build_folders.INSTALLED
_RACES = 5


def commit(run: Run, order: Order) -> str:
    """The same run always gives the same commit, so delivering it twice makes one branch."""
    state, tree = run.state, order.worktree(run.home)
    sources = _work(run)
    name, email = order.author
    signature = {"NAME": name, "EMAIL": email, "DATE": f"@{state.attempts[-1].ended:.0f} +0000"}
    env = {f"GIT_{who}_{part}": value for who in ("AUTHOR", "COMMITTER") for part, value in signature.items()}
    with tempfile.TemporaryDirectory(dir=run.folder) as scratch:
        files = Path(scratch, "files")
        files.mkdir()
        for path, snapshot in sources.items():
            _export(run, snapshot, path, files / order.inside / path)
        # Removals first, and a file that became a folder before what is now in it.
        paths = sorted((order.inside + path for path in sources), key=lambda p: (os.path.lexists(files / p), p))
        # Through an index of its own, so that git applies the project's filters and line ends as `git add` would.
        own = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": str(files), "GIT_DIR": str(tree / ".git")}
        git = users_git(files)
        git.run("read-tree", order.base, env=own)
        listed = b"".join(os.fsencode(path) + b"\0" for path in paths)
        git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=listed, env=own)
        written = git.text("write-tree", env=own)
    checks = "\n".join(f"    {check}" for check in state.spec.checks(state.stage))
    task = "" if order.title == state.spec.task else f"{clip(state.spec.task, 4000)}\n\n"
    message = f"{order.title or order.name}\n\n{task}Mulligan run {state.id}: {state.reason}.\n\n{checks}\n"
    return users_git(tree).text(
        "commit-tree", "--no-gpg-sign", "-p", order.base, written, stdin=message.encode(), env=env
    )


def _work(run: Run) -> dict[str, str]:
    """The paths that the agent or a person changed, each with the snapshot that has its verified contents."""
    state, artifacts = run.state, set(run.artifacts)
    assert state.verified
    paths = own_change.paths_up_to(run, state.verified.after).union(run.recall(EDITED, list[str]) or ())
    paths -= _newly_ignored(run, paths)
    borrowed = set(run.recall(BORROWED, list[str]) or ())  # the commit's own `.gitignore` may not cover these
    own = (path for path in paths if borrowed.isdisjoint(map(str, (Path(path), *Path(path).parents))))
    return {path: state.verified.snapshot if path in artifacts else state.verified.after for path in own}


def caveat(run: Run) -> str:
    """Code in an ignored file is not on the branch, though the checks may have passed only with it."""
    state, workspace = run.state, run.workspace
    assert state.verified
    ends = state.origin, state.verified.after
    hidden = set(workspace.changed(*ends, ignored=True)).difference(workspace.changed(*ends))
    by_hand = (path for path in hidden if not build_folders.is_under(path, _NOT_WRITTEN_BY_HAND))
    code = {path for path in by_hand if role_of(path) in ("source", "test")}
    spans = [(attempt.before, attempt.saved) for attempt in state.attempts if attempt.saved and code]
    paths = sorted(code.intersection(path for span in spans for path in workspace.changed(*span, ignored=True)))
    return f"Not on the branch, since git ignores it: {some(paths)}. The checks may need it." if paths else ""


def _newly_ignored(run: Run, paths: set[str]) -> set[str]:
    """Snapshots go by the ignore rules of the start. Code stays even so: the checks may have passed only with it."""
    if not any(path.endswith(".gitignore") for path in paths):
        return set()
    old = set(run.workspace.tree(run.state.origin).paths())
    new = [path for path in paths - old if role_of(path) == "other"]
    try:
        listed = users_git(run.root).text(
            "check-ignore", "--no-index", "-z", "--stdin", stdin=os.fsencode("\0".join(new))
        )
    except GitFailed:  # which is how it says that none is
        return set()
    return set(listed.split("\0"))


def _export(run: Run, snapshot: str, path: str, target: Path) -> None:
    manifest = run.workspace.manifest(snapshot)
    entry = manifest.entry(path)
    if not entry and not manifest.is_unsaved(path):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if not entry:  # too large for a snapshot, but its size and time are in it
        if path in run.workspace.changed(snapshot, run.snapshot()):
            raise MechanismFailed("snapshot", f"{path} is too large to save, and has changed since it was verified")
        shutil.copy(run.root / path, target)
        return
    data = run.workspace.tree(snapshot).read(path) or b""
    if entry.mode == SYMLINK:
        target.symlink_to(os.fsdecode(data))
    else:
        target.write_bytes(data)
        target.chmod(0o755 if entry.mode & 0o100 else 0o644)


def create(name: str, result: str, existing: Callable[[], Mapping[str, str]], make: Callable[[str], object]) -> str:
    """The first free name for this commit. `make` must fail if the branch exists, so that none is ever moved."""
    races = 0
    while True:
        taken = existing()
        branch = next(each for each in _names(name, taken) if taken.get(each, result) == result)
        try:
            if branch not in taken:
                make(branch)
            return branch
        except GitFailed:
            if (races := races + 1) == _RACES:
                raise


def create_here(order: Order, result: str) -> str:
    def existing() -> dict[str, str]:
        listing = users_git(order.repository).text(
            "for-each-ref", "--format=%(objectname)\t%(refname)", *patterns(order)
        )
        return branches(listing)

    def make(branch: str) -> None:
        users_git(order.repository).run(
            "update-ref", "-m", f"mulligan: run {order.run}", f"refs/heads/{branch}", result, ""
        )

    return order.continues if _moved_on(order, result) else create(order.name, result, existing, make)


def _moved_on(order: Order, result: str) -> bool:
    """A follow-up adds to the branch that it started from, unless that has moved since or is checked out."""
    git, ref = users_git(order.repository), f"refs/heads/{order.continues}"
    if not order.continues:
        return False
    tip, _, checked_out_in = git.text("for-each-ref", "--format=%(objectname) %(worktreepath)", ref).partition(" ")
    if tip == order.base and not checked_out_in:
        git.run("update-ref", "-m", f"mulligan: run {order.run}", ref, result, order.base)
        return True
    return tip == result


def patterns(order: Order) -> list[str]:
    """The refs that can be in the way of this task's branch."""
    stem = slug(order.name)
    ends = (f"{joint}{stem}*{below}" for joint in "/-" for below in ("", "/**"))
    return ["refs/heads/mulliga[n]", *(f"refs/heads/mulligan{end}" for end in ends)]


def branches(listing: str) -> dict[str, str]:
    """From lines of an id and a ref. Git cannot have both `topic` and `topic/one`, so folders are listed too."""
    found: dict[str, str] = {}
    for oid, _, ref in (line.partition("\t") for line in listing.splitlines()):
        name = ref.removeprefix("refs/heads/")
        found |= {str(folder): "" for folder in Path(name).parents if str(folder) != "mulligan"} | {name: oid}
    return found


def _names(name: str, taken: Mapping[str, str]) -> Iterator[str]:
    stem = f"mulligan{'-' if 'mulligan' in taken else '/'}{slug(name)}"
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))
