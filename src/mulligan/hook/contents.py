"""The contents of files: reading them, naming them, and carrying a change from one version to another."""

import os
import stat

from mulligan.core.changes import Tree

_LARGEST = 16 << 20


def read_file(path: str) -> bytes | None:
    """As a snapshot would: a link is the path that it points to, and only a plain file is opened."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(status.st_mode):
        return os.fsencode(os.readlink(path))
    if not stat.S_ISREG(status.st_mode):
        return None
    if status.st_size > _LARGEST:
        raise OSError(0, "too large to read", path)
    with open(path, "rb") as file:
        return file.read()


def readable(tree: Tree, path: str) -> bytes | None:
    try:
        return tree.read(path)
    except OSError:
        return None


def stamp_of(path: str) -> list[int]:
    try:
        status = os.lstat(path)
    except OSError:
        return []
    return [status.st_mtime_ns, status.st_size]


def digest_of(data: bytes | None) -> str:
    """Empty for no file. Line ends do not count: a CLI, or git, may write them either way."""
    from hashlib import sha256

    return "" if data is None else sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def digest_of_words(words: str) -> str:
    return digest_of(words.strip().encode(errors="replace"))


def carried(old: bytes | None, new: bytes | None, onto: bytes | None) -> bytes | None:
    """`onto`, with the change from `old` to `new` made in it. Where the two collide, `new` wins."""
    if digest_of(old) == digest_of(new):
        return onto
    if old is None or new is None or onto is None or digest_of(onto) == digest_of(old):
        return new
    import tempfile
    from pathlib import Path

    from mulligan.git import GitFailed, reading_git

    with tempfile.TemporaryDirectory() as folder:
        for name, data in {"onto": onto, "old": old, "new": new}.items():
            Path(folder, name).write_bytes(data)
        try:
            return reading_git(folder).run("merge-file", "-p", "--theirs", "onto", "old", "new")
        except GitFailed:  # they are not text
            return new
