"""Hard links to the files of the user's git objects, which outlive `git gc` and `rm -rf .git`.

Those files never change once written, so a link is as good as a copy and costs no space. Across disks they are copied,
the smallest first, since recent work is in the small ones.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from mulligan.workspace import disk

_PACK = re.compile(r"[\w-]*-[0-9a-f]{40,}\.(pack|idx|promisor|mtimes)")


class Mirror:
    def __init__(self, folder: str, most_copied: float) -> None:
        self.folder, self._most_copied = folder, most_copied

    def keep(self, objects: str) -> bytes:
        """Returns the names of what is kept, a line each."""
        kept: list[str] = []
        unlinkable: list[str] = []
        for part in disk.names_in(objects):
            if len(part) != 2 and part != "pack":
                continue
            os.makedirs(f"{self.folder}/{part}", exist_ok=True)
            present = set(disk.names_in(f"{self.folder}/{part}"))
            for name in disk.names_in(f"{objects}/{part}"):
                if _PACK.fullmatch(name) if part == "pack" else name.isalnum():
                    path = f"{part}/{name}"
                    linked = name in present or link(f"{objects}/{path}", f"{self.folder}/{path}")
                    (kept if linked else unlinkable).append(path)
        return "\n".join(sorted([*kept, *self._copy(objects, unlinkable)])).encode()

    def give_back(self, names: bytes, objects: str) -> None:
        os.makedirs(f"{objects}/pack", exist_ok=True)
        # Git finds a pack by its index, so that goes last.
        for name in sorted(names.decode().split(), key=lambda name: name.endswith(".idx")):
            source, target = f"{self.folder}/{name}", f"{objects}/{name}"
            whole = not name.endswith(".idx") or os.path.exists(target.removesuffix("idx") + "pack")
            if whole and os.path.exists(source) and not os.path.exists(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                if not link(source, target):
                    _copy_file(source, target)

    def _copy(self, objects: str, names: Iterable[str]) -> list[str]:
        sizes = []
        for name in names:
            with suppress(OSError):
                sizes.append((os.stat(f"{objects}/{name}").st_size, name))
        room = min(self._most_copied, disk.free_bytes(self.folder) / 2) if sizes else 0
        copied = []
        for size, name in sorted(sizes):
            if (room := room - size) < 0:
                break
            with suppress(FileNotFoundError, PermissionError):
                _copy_file(f"{objects}/{name}", f"{self.folder}/{name}")
                copied.append(name)
        return copied


def link(source: str, target: str) -> bool:
    try:
        os.link(source, target)
    except OSError as error:
        return isinstance(error, FileExistsError)
    return True


def lend_packs(objects: str, store: str) -> None:
    """Let a new store share the user's packs, so that it need not hold a second copy of what is committed."""
    for name in disk.names_in(f"{objects}/pack"):
        if found := re.fullmatch(r"(pack-[0-9a-f]{40})\.idx", name):
            source, target = f"{objects}/pack/{found[1]}", f"{store}/objects/pack/{found[1]}"
            if link(f"{source}.pack", f"{target}.pack"):
                link(f"{source}.idx", f"{target}.idx")


def _copy_file(source: str, target: str) -> None:
    import shutil

    staged = disk.scratch_name(os.path.dirname(target))
    try:
        shutil.copy(source, staged)
        os.replace(staged, target)
    finally:
        disk.remove(staged)
