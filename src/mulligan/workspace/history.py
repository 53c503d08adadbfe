"""A change as the user's own git repository has it. Nothing here writes to that repository."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from mulligan.core.changes import Change, Tree
from mulligan.core.errors import EnvironmentBlocked, UsageError
from mulligan.git import GitFailed, ObjectReader, reading_git

MAX_FILE = 32 << 20
_SUBMODULE = "160000"
_FETCH = "run `git fetch --unshallow`, or check out with `fetch-depth: 0`"


class Comparison(NamedTuple):
    change: Change
    trusted: Tree  # the base as it was named, which is ahead of `change.base` if the branch has moved on
    root: str  # the repository's top folder
    summary: str  # what is compared with what
    extras: Callable[[], list[str]]  # lists what is on disk and in no version: ignored files and submodules


@contextlib.contextmanager
def compare(
    base: str | None = None, head: str | None = None, *, staged: bool = False, folder: str = "."
) -> Iterator[Comparison]:
    """From where `base` and `head` parted, to `head`. With no `head`: to the working tree, or to the index."""
    with contextlib.closing(History(folder)) as repository:
        tip = repository.commit(head) if head is not None else repository.lookup("HEAD^{commit}")
        if head is None and not repository.has_work_tree:
            raise UsageError("this repository has no working tree here; name two revisions with --base and --head")
        named = repository.commit(base) if base is not None else repository.lookup("HEAD^{commit}")
        fork = repository.fork_point(named, tip)
        if base is None and head is not None and tip and fork in (tip, None):
            named = fork = repository.parent(tip)
            base = f"{head}^"
        old = repository.tree(fork)
        new = repository.tree(tip) if head is not None else repository.checkout(staged)
        start = f"{base or 'HEAD'}" if fork == named else f"its merge base with {base or 'HEAD'}"
        subject = head or ("the staged files" if staged else "the working tree")
        yield Comparison(
            Change(old, new, new.changed_from(old)),
            old if fork == named else repository.tree(named),
            repository.root,
            f"{subject} against {start if fork else 'an empty tree'}",
            repository.extras,
        )


def under(tree: Tree, folder: str) -> Tree:
    """The files below one folder, as a tree of their own."""
    return _Folder(tree, folder + "/") if folder else tree


class _Folder(NamedTuple):
    tree: Tree
    prefix: str

    def paths(self) -> Iterable[str]:
        return [path.removeprefix(self.prefix) for path in self.tree.paths() if path.startswith(self.prefix)]

    def read(self, path: str) -> bytes | None:
        return self.tree.read(self.prefix + path)


class _GitTree:
    """Files by object id. One with an empty id is read from the disk."""

    def __init__(self, repository: "History", ids: dict[str, str]) -> None:
        self._repository = repository
        self._ids = ids

    def paths(self) -> Iterable[str]:
        return self._ids.keys()

    def read(self, path: str) -> bytes | None:
        if (object_id := self._ids.get(path)) is None:
            return None
        if object_id:
            return self._repository.content(object_id)
        place = os.path.join(self._repository.root, path)
        if os.path.islink(place):
            return os.readlink(os.fsencode(place))
        with open(place, "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE:
                raise _too_large()
            return file.read()

    def changed_from(self, old: "_GitTree") -> list[str]:
        candidates = {path for path, _ in self._ids.items() ^ old._ids.items()}
        return sorted(path for path in candidates if not self._same_on_disk(path, old))

    def _same_on_disk(self, path: str, old: "_GitTree") -> bool:
        if self._ids.get(path) != "" or path not in old._ids:
            return False
        try:
            now, before = self.read(path) or b"", old.read(path)
        except OSError:
            return False
        return before in (now, now.replace(b"\r\n", b"\n"))


class History:
    """The commits and the index of the repository that holds a folder. Paths are from its top."""

    def __init__(self, folder: str) -> None:
        if not os.path.isdir(folder):
            raise UsageError(f"there is no folder {folder}; name an existing one")
        self._reader = ObjectReader(lambda: reading_git(self.root, self._env))
        self._env = dict(os.environ)
        # Git sets these for its hooks. They hold only in the folder that the hook started in.
        index = self._env.pop("GIT_INDEX_FILE", "")
        if "GIT_WORK_TREE" not in self._env:
            self._env.pop("GIT_DIR", None)
        self.root = os.path.realpath(folder)
        questions = ("--is-inside-work-tree", "--is-shallow-repository", "--show-cdup", "--absolute-git-dir")
        inside, shallow, rest = self.ask("rev-parse", *questions).split("\n", 2)
        self.has_work_tree = inside == "true"
        self._shallow = shallow == "true"
        up, git_dir = rest[:-1].split("\n", 1) if self.has_work_tree else ("", rest[:-1])
        self.root = os.path.normpath(os.path.join(self.root, up))
        if self.has_work_tree:
            self._env |= {"GIT_DIR": git_dir, "GIT_WORK_TREE": self.root}
        # `git commit -a` and `git commit PATH` stage into an index of their own.
        if index and os.path.dirname(index := os.path.realpath(os.path.join(self.root, index))) == git_dir:
            self._env["GIT_INDEX_FILE"] = index

    def lookup(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", revision, may_fail=True).strip() or None

    def commit(self, revision: str) -> str:
        if found := self.lookup(revision + "^{commit}") or self.lookup(revision + "^{tree}"):
            return found
        if ".." in revision:
            raise UsageError(f"{revision!r} is a range; give its two ends as --base and --head")
        if self._shallow:
            raise UsageError(f"no revision {revision!r} in this shallow clone; {_FETCH}")
        if revision.endswith(("^", "~", "~1")) and self.lookup(revision.rstrip("1")[:-1]):
            raise UsageError(f"no revision {revision!r}: a first commit has no parent; judge it with --head alone")
        raise UsageError(f"no revision {revision!r} in this repository; check its spelling, or fetch it")

    def parent(self, commit: str) -> str | None:
        parents = self._parents(commit)
        return self.commit(parents[0]) if parents else None

    def fork_point(self, base: str | None, tip: str | None) -> str | None:
        """What others have added to the base since is not this change's doing."""
        if base is None or tip is None or base == tip or base in self._parents(tip):
            return base
        if found := self.ask("merge-base", base, tip, may_fail=True).strip():
            return found
        if self._shallow and self.lookup(base + "^{commit}"):
            raise UsageError(f"this shallow clone does not reach the commit where base and head parted; {_FETCH}")
        return base

    def tree(self, revision: str | None) -> _GitTree:
        ids = {}
        for entry in self.ask("ls-tree", "-rz", "--full-tree", revision).split("\0")[:-1] if revision else ():
            about, _, path = entry.partition("\t")
            if not about.startswith(_SUBMODULE):
                ids[path] = about.rpartition(" ")[2]
        return _GitTree(self, ids)

    def checkout(self, staged: bool) -> _GitTree:
        """Unlike `status` and `diff`, `ls-files` never rewrites the index, and it shows assume-unchanged files."""
        ids = {}
        unstaged = () if staged else ("--modified", "--others", "--exclude-standard")
        for entry in self.ask("ls-files", "-zv", "--stage", *unstaged).split("\0")[:-1]:
            tag, path, object_id = entry[0], entry[2:], ""
            if tag != "?":
                about, _, path = path.partition("\t")
                mode, object_id, _ = about.split()
                if mode == _SUBMODULE:
                    continue
            if staged or tag == "H":
                ids[path] = object_id
            elif self._is_file(path):
                ids[path] = ""
            elif tag in "Ss":  # outside a sparse checkout
                ids[path] = object_id
            else:
                ids.pop(path, None)
        return _GitTree(self, ids)

    def extras(self) -> list[str]:
        if not self.has_work_tree:
            return []
        ignored = self.ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").split("\0")
        entries = self.ask("ls-files", "-z", "--stage").split("\0")
        submodules = [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE)]
        return [path.rstrip("/") for path in ignored + submodules if path]

    def content(self, object_id: str) -> bytes:
        _, size, pieces = self._reader.read(object_id)
        if size > MAX_FILE:
            raise _too_large()
        return b"".join(pieces)

    def close(self) -> None:
        self._reader.close()

    def _parents(self, commit: str) -> list[str]:
        """From the commit's own text, which names them even where a shallow clone has cut them off."""
        try:
            header = self.content(commit).partition(b"\n\n")[0].decode(errors="replace")
        except OSError as error:
            raise UsageError(f"{error.strerror}; run `git fsck`") from None
        return [line[7:] for line in header.split("\n") if line.startswith("parent ")]

    def _is_file(self, path: str) -> bool:
        try:
            mode = os.lstat(os.path.join(self.root, path)).st_mode
        except OSError as error:
            return error.errno == errno.EACCES  # reading it will say so
        return stat.S_ISREG(mode) or stat.S_ISLNK(mode)

    def ask(self, *arguments: str, may_fail: bool = False) -> str:
        try:
            return os.fsdecode(reading_git(self.root, self._env).run(*arguments))
        except GitFailed as error:
            if may_fail:
                return ""
            if b"not a git repository" in error.complaint:
                cure = "run `mulligan check` in one, or `git init` first"
                raise UsageError(f"this folder is not in a git repository; {cure}") from None
            raise UsageError(str(error)) from None
        except EnvironmentBlocked as error:
            raise UsageError(str(error)) from None
        except ChildProcessError as error:
            raise UsageError(f"{error.strerror}; try again") from None


def _too_large() -> OSError:
    return OSError(errno.EFBIG, f"it is over the limit of {MAX_FILE >> 20} MB")
