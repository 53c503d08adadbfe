"""The contents of files: naming them, and carrying a change from one version to another."""

import os

from mulligan.core.changes import Tree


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
