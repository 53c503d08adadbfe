"""Saved bytes, in a private bare git repository, so that plain git can get them back.

Single objects are written and read here without a process. Git takes over for many at once, and for packs. Every read
is checked against the object's id.
"""

import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha1
from typing import IO

from mulligan.core.errors import MechanismFailed
from mulligan.git import GitFailed, ObjectCutShort, ObjectMissing, ObjectReader, sealed_git
from mulligan.workspace import disk

FILE, PROGRAM, LINK, FOLDER = b"100644", b"100755", b"120000", b"40000"
Row = tuple[bytes, bytes, bytes]  # of a tree: one of the modes above, a name and a binary id
Sink = Callable[[bytes], object]

_FIXTURES = {
    "HEAD": b"ref: refs/heads/none\n",
    "config": b"[core]\nrepositoryformatversion = 0\nbare = true\ncompression = 1\nprotectNTFS = false\n"
    b"attributesFile = /dev/null\n[gc]\nauto = 0\npruneExpire = never\n",
    "info/attributes": b"* -text -eol -filter -ident -working-tree-encoding\n",
}


class Damaged(Exception):
    """The store lacks an object, or holds other bytes under its id."""

    def as_failure(self, mechanism: str, store: str) -> MechanismFailed:
        cure = "run `mulligan doctor`, then start a new run"
        return MechanismFailed(mechanism, f"the snapshot store {store} is damaged or was deleted ({self}); {cure}")


def header(kind: bytes, size: int) -> bytes:
    return b"%s %d\0" % (kind, size)


def blob_id(data: bytes) -> str:
    return sha1(header(b"blob", len(data)) + data).hexdigest()


def pieces(file: IO[bytes], size: int) -> Iterator[bytes]:
    while size > 0 and (piece := file.read(min(size, disk.MB))):
        size -= len(piece)
        yield piece


def file_id(file: IO[bytes]) -> str:
    size = os.fstat(file.fileno()).st_size
    digest = sha1(header(b"blob", size))
    for piece in pieces(file, size):
        digest.update(piece)
    return digest.hexdigest()


class Objects:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._reader = ObjectReader(lambda: sealed_git(folder))
        self._reading = threading.RLock()

    def prepare(self) -> None:
        """Create the repository, or mend its settings."""
        for name, content in _FIXTURES.items():
            if disk.read_or_empty(f"{self.folder}/{name}") != content:
                disk.write_whole(f"{self.folder}/{name}", content)
        for name in ("refs", "objects/pack"):
            os.makedirs(f"{self.folder}/{name}", exist_ok=True)

    def loose_path(self, oid: str) -> str:
        return f"{self.folder}/objects/{oid[:2]}/{oid[2:]}"

    def put(self, data: bytes, kind: bytes = b"blob") -> str:
        whole = header(kind, len(data)) + data
        oid = sha1(whole).hexdigest()
        packed = disk.read_or_empty(self.loose_path(oid))
        with suppress(zlib.error):
            if packed and zlib.decompress(packed) == whole:
                return oid
        disk.write_whole(self.loose_path(oid), zlib.compress(whole, 1))
        return oid

    def put_tree(self, rows: Iterable[Row]) -> str:
        ordered = sorted(rows, key=lambda row: row[1] + b"/" if row[0] == FOLDER else row[1])
        return self.put(b"".join(b"%s %s\0%s" % row for row in ordered), b"tree")

    def put_stream(self, parts: Iterable[bytes], size: int) -> str | None:
        """A blob too large to hold in memory. None if the parts do not add up to the size."""
        staged = disk.scratch_name(f"{self.folder}/objects")
        digest, packer = sha1(header(b"blob", size)), zlib.compressobj(1)
        try:
            with open(staged, "xb") as file:
                file.write(packer.compress(header(b"blob", size)))
                for part in parts:
                    size -= len(part)
                    digest.update(part)
                    file.write(packer.compress(part))
                file.write(packer.flush())
            if size:
                return None
            path = self.loose_path(digest.hexdigest())
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(staged, path)
            return digest.hexdigest()
        finally:
            disk.remove(staged)

    @contextmanager
    def bulk(self) -> Iterator[Callable[[bytes], str]]:
        """A `put` for many blobs. They make one pack, and are in the store only once the block has ended."""
        process = sealed_git(self.folder).start("fast-import", "--quiet", "--done", "--depth=0")
        assert process.stdin
        write = process.stdin.write

        def put(data: bytes) -> str:
            write(b"blob\ndata %d\n%s\n" % (len(data), data))
            return blob_id(data)

        try:
            with suppress(BrokenPipeError):  # git's own complaint says more
                yield put
                write(b"done\n")
        finally:
            _, errors = process.communicate()
        if process.returncode:
            raise GitFailed("fast-import", errors)

    def flush(self, oid: str) -> None:
        """Have the object survive a power cut. Git has done so for those in packs."""
        with suppress(FileNotFoundError), open(self.loose_path(oid), "rb") as file:
            os.fsync(file.fileno())

    def read(self, oid: str) -> bytes:
        parts: list[bytes] = []
        self.copy(oid, parts.append)
        return b"".join(parts)

    def read_tree(self, oid: str) -> list[Row]:
        data, rows, at = self.read(oid), [], 0
        while at < len(data):
            end = data.index(0, at)
            mode, _, name = data[at:end].partition(b" ")
            at = end + 21
            rows.append((mode, name, data[end + 1 : at]))
        return rows

    def check(self, oid: str) -> None:
        self.copy(oid, len)

    def copy(self, oid: str, sink: Sink) -> None:
        try:
            descriptor = os.open(self.loose_path(oid), os.O_RDONLY)
        except OSError:
            found = self._copy_packed(oid, sink)
        else:
            with open(descriptor, "rb") as file:
                found = _copy_loose(file, sink)
        if found != oid:
            raise Damaged(f"object {oid[:12]} is {'corrupt' if found is not None else 'missing'}")

    def close(self) -> None:
        """End the process that reads packs. The next read starts another, which sees the store as it is by then."""
        with self._reading:
            self._reader.close()

    def _copy_packed(self, oid: str, sink: Sink) -> str | None:
        with self._reading:
            try:
                kind, size, contents = self._reader.read(oid)
                digest = sha1(header(kind, size))
                for piece in contents:
                    digest.update(piece)
                    sink(piece)
            except ObjectMissing:
                return None
            except ObjectCutShort:
                return ""
            if digest.hexdigest() != oid:
                self._reader.close()  # so that a pack that is mended meanwhile is read anew
            return digest.hexdigest()


def _copy_loose(file: IO[bytes], sink: Sink) -> str:
    digest, unpacker, first = sha1(), zlib.decompressobj(), True
    try:
        while not unpacker.eof:
            packed = unpacker.unconsumed_tail or file.read(1 << 16)
            piece = unpacker.decompress(packed, disk.MB)
            if not packed and not piece:
                return ""
            digest.update(piece)
            sink(piece.partition(b"\0")[2] if first else piece)
            first = False
    except zlib.error:
        return ""
    return digest.hexdigest()
