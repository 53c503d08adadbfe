"""Carries out a plan. This is the only code that changes the workspace's files.

Folders are opened one step at a time and never through a link, so no path can lead out of the tree. A file is replaced
by a rename, so a kill leaves the old one or the new one, and another name for the old one keeps its bytes.
"""

import errno
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter

from mulligan.core.errors import MechanismFailed, WrittenMeanwhile
from mulligan.core.text import one_line
from mulligan.workspace import disk, kinds, swap
from mulligan.workspace.manifest import SYMLINK, Difference, Manifest, SavedFile, split
from mulligan.workspace.objects import Damaged, blob_id, file_id, pieces
from mulligan.workspace.plan import Plan
from mulligan.workspace.spelling import Respellings

_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_LONG_AGO = 946_684_800 * 10**9


class Writer:
    def __init__(self, root: str, saved: Manifest, plan: Plan) -> None:
        self._root, self._saved, self._objects, self._plan = root, saved, saved.objects, plan
        self._stamps: dict[str, bytes] = {}
        self._respelt = Respellings(root, (each.path for each in plan.files))
        self.blocked: set[str] = set()  # a folder that holds something unsaved stands in their place
        self.busy: set[str] = set()  # ignored files that something else is writing, such as a server's log

    def prepare(self) -> None:
        """Prove that all that will be lost is in the store, and that all that is needed is. Changes no file."""
        self._objects.close()
        sizes: list[int] = []
        for each in self._plan.files:
            if each.new:
                self._objects.copy(each.new.oid, lambda piece: sizes.append(len(piece)))
            found, self._stamps[each.path] = self._read(each.path)
            if found and found[0] not in [entry.oid for entry in (each.old, each.new) if entry]:
                self._give_way(each)
            elif found:
                self._secure(each.path, found[0])
        # Deletions come first, so a disk that the agent filled may still have room by the time it is needed.
        freed = sum(disk.STAMP.unpack(stamp)[1] for stamp in self._stamps.values() if stamp)
        if sum(sizes) - freed > (free := disk.free_bytes(self._root)):
            problem = f"the restore needs {sum(sizes) / disk.MB:.1f} MB and the disk has {free / disk.MB:.1f} MB free"
            raise MechanismFailed("restore", f"{problem}; nothing was changed, so free some space and try again")

    def write(self) -> None:
        plan = self._plan
        for each in self.done():
            if each.new is None:
                self._delete(each)
        for folder in sorted(plan.spare_folders, reverse=True):
            self._remove_folder(folder)
        self._respelt.rename_folders(each.path for each in self.done() if each.new)
        for folder in sorted(plan.folders):
            with self._folder(folder, create=True):
                pass
        for each in self.done():
            if each.new:
                self._replace(each, each.new)
        for folder in sorted(plan.folders, reverse=True):
            with self._folder(folder) as descriptor:
                os.fchmod(descriptor, plan.folders[folder])

    def verify(self) -> None:
        """By reading the files, and not by asking the code that wrote them."""
        for each in self.done():
            found, stamp = self._read(each.path)
            if found == (each.new and each.new[:2]):
                continue
            was_written_again = stamp != self._stamps[each.path]
            if each.ignored and was_written_again:
                self.busy.add(each.path)
            else:
                problem = f"{one_line(each.path)} was put back, yet reads differently"
                cure = "stop whatever is writing to the workspace, or check the disk"
                failure = WrittenMeanwhile if was_written_again else MechanismFailed
                raise failure("restore", f"{problem}; {cure}", phantom=True)

    def done(self) -> list[Difference]:
        return [each for each in self._plan.files if each.path not in self.blocked and each.path not in self.busy]

    @contextmanager
    def _folder(self, folder: str, *, create: bool = False) -> Iterator[int]:
        descriptor = os.open(self._root, _OPEN_FOLDER)
        try:
            for name in folder.split("/")[:-1]:
                if create and _status(descriptor, name) is None:
                    with _writable(descriptor):
                        os.mkdir(name, dir_fd=descriptor)
                    _adopt(descriptor, name, os.fstat(descriptor))
                outer, descriptor = descriptor, os.open(name, _OPEN_FOLDER, dir_fd=descriptor)
                os.close(outer)
            yield descriptor
        except OSError as error:
            if isinstance(error.filename, str) and not os.path.isabs(error.filename):
                error.filename = f"{self._root}/{folder}"
            raise
        finally:
            os.close(descriptor)

    def _read(self, path: str) -> tuple[tuple[str, int] | None, bytes]:
        """The id and mode of the file that is there, and its stamp."""
        folder, name = split(path)
        if self._respelt.is_not_listed(path):
            return None, b""
        with _unless_absent(), self._folder(folder) as descriptor:
            status = os.lstat(name, dir_fd=descriptor)
            if stat.S_ISLNK(status.st_mode):
                return (blob_id(os.readlink(os.fsencode(name), dir_fd=descriptor)), SYMLINK), disk.stamp(status)
            if stat.S_ISREG(status.st_mode):
                with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=descriptor), "rb") as file:
                    return (file_id(file), status.st_mode & 0o7777), disk.stamp(status)
            if not stat.S_ISDIR(status.st_mode):
                raise _changed_meanwhile(path)
        return None, b""

    def _secure(self, path: str, oid: str) -> None:
        try:
            self._objects.check(oid)
        except Damaged:  # the file itself is still here to mend the store from
            if os.path.islink(full := f"{self._root}/{path}"):
                self._objects.put(os.readlink(os.fsencode(full)))
            else:
                with open(full, "rb") as file:
                    size = os.fstat(file.fileno()).st_size
                    self._objects.put_stream(pieces(file, size), size)
            self._objects.check(oid)
        self._objects.flush(oid)

    def _give_way(self, each: Difference) -> None:
        if not each.ignored:
            raise _changed_meanwhile(each.path)
        self.busy.add(each.path)

    def _is_still_saved(self, each: Difference, status: os.stat_result | None) -> bool:
        if status and not stat.S_ISDIR(status.st_mode) and disk.stamp(status) != self._stamps[each.path]:
            # Replacing one name of a file moves the change time of its others, so the bytes have the last word.
            found = self._read(each.path)[0]
            if not each.old or not found or found[0] != each.old.oid:
                self._give_way(each)
                return False
        return True

    def _delete(self, each: Difference) -> None:
        folder, name = split(each.path)
        with _unless_absent(), self._folder(folder) as descriptor, _writable(descriptor):
            self._drop_bytecode(descriptor, folder, name)
            if not self._is_still_saved(each, status := _status(descriptor, name)):
                return
            if status and stat.S_ISREG(status.st_mode):
                os.rename(name, kinds.STAGING, src_dir_fd=descriptor, dst_dir_fd=descriptor)
                if _has_changed(status, _status(descriptor, kinds.STAGING)):
                    os.rename(kinds.STAGING, name, src_dir_fd=descriptor, dst_dir_fd=descriptor)
                    return self._give_way(each)
                name = kinds.STAGING
            os.unlink(name, dir_fd=descriptor)
            self._stamps[each.path] = b""

    def _remove_folder(self, folder: str) -> None:
        parent, name = split(folder)
        with suppress(OSError):  # it holds something that was not saved
            with self._folder(folder) as descriptor, _writable(descriptor):
                self._drop_bytecode(descriptor, folder, None)
                _drop_staged(descriptor)
            with self._folder(parent) as descriptor, _writable(descriptor):
                os.rmdir(name, dir_fd=descriptor)

    def _replace(self, each: Difference, entry: SavedFile) -> None:
        folder, name = split(each.path)
        with self._folder(folder, create=True) as descriptor, _writable(descriptor):
            _drop_staged(descriptor)
            try:
                self._stage(descriptor, each.path, entry)
                self._drop_bytecode(descriptor, folder, name)
                is_respelt = self._respelt.is_not_listed(each.path)
                if self._is_still_saved(each, old := None if is_respelt else _status(descriptor, name)):
                    _adopt(descriptor, kinds.STAGING, old or os.fstat(descriptor))
                    staged = _status(descriptor, kinds.STAGING)
                    if is_respelt:
                        os.rename(kinds.STAGING, name, src_dir_fd=descriptor, dst_dir_fd=descriptor)
                    elif not _move_into_place(descriptor, name, old):
                        return self._give_way(each)
                    written = _status(descriptor, name)
                    if staged and written and not _has_changed(staged, written):  # or else a save has come already
                        self._stamps[each.path] = disk.stamp(written)
            except IsADirectoryError:
                self.blocked.add(each.path)
            finally:
                _drop_staged(descriptor)

    def _stage(self, descriptor: int, path: str, entry: SavedFile) -> None:
        if entry.mode == SYMLINK:
            os.symlink(self._objects.read(entry.oid), kinds.STAGING, dir_fd=descriptor)
            return
        with open(os.open(kinds.STAGING, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=descriptor), "wb") as file:
            self._objects.copy(entry.oid, file.write)
            file.flush()
            os.fchmod(file.fileno(), entry.mode)
            # Build tools go by time: a source must look newer than anything built, and something built must look old.
            when = _LONG_AGO if entry.ignored and kinds.is_build_output(path, entry.mode) else time.time_ns()
            os.utime(file.fileno(), ns=(when, when))

    def _drop_bytecode(self, descriptor: int, folder: str, source: str | None) -> None:
        """Of one file, or with None of all. Python trusts a .pyc whose source has the same size and second."""
        if source is not None and not source.endswith(".py"):
            return
        with suppress(OSError):
            cache = os.open("__pycache__", _OPEN_FOLDER, dir_fd=descriptor)
            try:
                for name in os.listdir(cache):
                    path = f"{folder}__pycache__/{name}"
                    tracked = path in self._stamps or self._saved.entry(path)
                    if name.endswith(".pyc") and not tracked and (source is None or name.startswith(source[:-2])):
                        os.unlink(name, dir_fd=cache)
            finally:
                os.close(cache)
            os.rmdir("__pycache__", dir_fd=descriptor)


def reopen(root: str, path: str) -> bool:
    """Give the owner back the right to read a file or folder, so that it can be saved. False if that is not the bar."""
    full = f"{root}/{path.removesuffix('/')}"
    with suppress(OSError):
        mode = os.lstat(full).st_mode
        rights = 0o500 if stat.S_ISDIR(mode) else 0o400
        if mode & rights != rights and os.path.realpath(full) == full:
            os.chmod(full, mode & 0o7777 | rights)
            return os.lstat(full).st_mode != mode
    return False


def _changed_meanwhile(path: str) -> MechanismFailed:
    problem = f"{one_line(path)} is not as it was saved a moment ago, so it was not touched"
    return WrittenMeanwhile("restore", f"{problem}; stop whatever is writing to the workspace and try again")


def _move_into_place(descriptor: int, name: str, old: os.stat_result | None) -> bool:
    """False if the place has been written to since `old` was read. What was written is then still there."""
    try:
        if old is None and swap.rename_to_a_free_name(descriptor, kinds.STAGING, name):
            return True
        if old and stat.S_ISREG(old.st_mode) and swap.exchange(descriptor, kinds.STAGING, name):
            if has_changed := _has_changed(old, _status(descriptor, kinds.STAGING)):
                swap.exchange(descriptor, kinds.STAGING, name)
            return not has_changed
    except (FileExistsError, FileNotFoundError):
        return False
    os.rename(kinds.STAGING, name, src_dir_fd=descriptor, dst_dir_fd=descriptor)
    return True


def _has_changed(before: os.stat_result, moved: os.stat_result | None) -> bool:
    """The move itself has set its change time."""
    marks = attrgetter("st_ino", "st_size", "st_mtime_ns")
    return moved is None or marks(before) != marks(moved)


def _status(descriptor: int, name: str) -> os.stat_result | None:
    try:
        return os.lstat(name, dir_fd=descriptor)
    except FileNotFoundError:
        return None


@contextmanager
def _unless_absent() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_FOLDER:
            raise


@contextmanager
def _writable(descriptor: int) -> Iterator[None]:
    mode = os.fstat(descriptor).st_mode & 0o7777
    if mode & 0o200:
        yield
        return
    os.fchmod(descriptor, mode | 0o200)
    try:
        yield
    finally:
        os.fchmod(descriptor, mode)


def _adopt(descriptor: int, name: str, like: os.stat_result) -> None:
    """Root, in a container say, must not leave the user files that only root can edit."""
    if os.geteuid() == 0 and like.st_uid != 0:
        with suppress(OSError):
            os.chown(name, like.st_uid, like.st_gid, dir_fd=descriptor, follow_symlinks=False)


def _drop_staged(descriptor: int) -> None:
    with suppress(FileNotFoundError):
        os.unlink(kinds.STAGING, dir_fd=descriptor)
