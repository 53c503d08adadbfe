"""Names the person's work that is not in the tree when a run rests, and brings it back at their word."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from mulligan.core.edits import Edit, lines_of
from mulligan.core.errors import MulliganError
from mulligan.core.events import Missing
from mulligan.core.text import some
from mulligan.knowledge.file_roles import CODE, role_of
from mulligan.supervisor.run import Run
from mulligan.supervisor.yours import keeping, losses
from mulligan.supervisor.yours.losses import Loss
from mulligan.supervisor.yours.saves import Save
from mulligan.workspace import disk


def at_rest(run: Run) -> tuple[Missing, ...] | None:
    """None if there is nothing to say, or no way to look."""
    if not (run.saves.is_kept and run.state.origin):
        return None
    try:
        now = run.snapshot()
        if run.state.status != "halted":  # whatever is saved during a pause is not the agent's
            run.saves.hand_to("checks", now)
        audit = Audit(run, now)
        audit.save_patches()
        found = tuple(audit.account())
    except (MulliganError, OSError):  # the run has halted over that, and says how to get each snapshot by hand
        return None
    return found if found or run.state.missing else None


def saved_too_late(run: Run) -> tuple[str, ...]:
    """A note on the code in a resolved run's tree that its checks did not see."""
    verified = run.state.verified
    if not (run.saves.is_kept and verified and run.state.status == "resolved"):
        return ()
    with suppress(MulliganError, OSError):
        if paths := [path for path in run.workspace.changed(verified.after, run.snapshot()) if role_of(path) in CODE]:
            return (f"Saved after the checks had run, and so not verified: {some(paths)}.",)
    return ()


class Audit:
    def __init__(self, run: Run, snapshot: str) -> None:
        self._run, self._snapshot = run, snapshot
        self._tree = run.tree(snapshot)
        self._theirs = [*losses.Search(run, snapshot).from_before_the_run(), *losses.beside_the_workspace(run)]
        self._saves = list(self._missing_saves())

    def account(self) -> Iterator[Missing]:
        """The worst first."""
        command = f"mulligan restore {self._run.state.id}"
        if gone := losses.never_saved(self._run, self._snapshot):
            yield Missing(f"Gone for good, as it was too large to save: {some(gone)}.")
        if self._theirs:
            paths = some(loss.path for loss in self._theirs)
            yield Missing(f"Your uncommitted work is no longer in the tree: {paths}.", command)
        # The agent may get to read a result, so a hidden check's files have no names in it.
        names = ("files written while a hidden check ran" if _is_secret(save) else save.path for save in self._saves)
        if self._saves:
            what = f"Written during the run, perhaps by you, and no longer in the tree: {some(dict.fromkeys(names))}."
            yield Missing(what, command, is_certain=False)

    def save_patches(self) -> None:
        """One from the tree to each snapshot that has any of it."""
        run = self._run
        for snapshot in {save.snapshot for save in self._saves}:
            paths = [save.path for save in self._saves if save.snapshot == snapshot and not _is_secret(save)]
            if patch := run.workspace.patch(self._snapshot, snapshot, paths):
                disk.write_whole(f"{run.folder}/set-aside-{snapshot[:8]}.patch", patch)

    @property
    def paths(self) -> list[str]:
        return sorted({each.path for each in self._all})

    def bring_back(self, paths: Collection[str]) -> list[str]:
        """Returns those in which it collided with what is there now. A file of text then has both."""
        files: dict[str, bytes | None] = {}
        colliding = set()
        for path, edit in (each for each in self._all if each.path in paths):
            files[path], is_clean = edit.made_in(files[path] if path in files else self._read(path), mark=True)
            colliding |= set() if is_clean else {path}
        self._run.apply({path: data for path, data in files.items() if not _is_beside(path)})
        for path in filter(_is_beside, files):
            self._write_beside(self._run.root / path, files[path] or b"")
        return sorted(colliding)

    @property
    def _all(self) -> list[Loss]:
        return [*self._theirs, *(Loss(save.path, self._run.saves.edit_of(save)) for save in self._saves)]

    def _read(self, path: str) -> bytes | None:
        return disk.read_or_empty(f"{self._run.root}/{path}") if _is_beside(path) else self._tree.read(path)

    def _write_beside(self, file: Path, data: bytes) -> None:
        """No snapshot holds it, so what is there is kept by itself."""
        mode = file.stat().st_mode & 0o777 if file.exists() else 0o644
        if file.exists():
            disk.set_aside(str(file), f"{self._run.folder}/replaced")
        disk.write_whole(os.path.normpath(file), data, mode)

    def _missing_saves(self) -> Iterator[Save]:
        saves, typed = self._run.saves, set(keeping.typed(self._run))
        copied_in = Counter((save.path, save.new) for save in saves.all if _is_secret(save))
        for to_one_file in saves.by_path().values():
            edits = [saves.edit_of(save) for save in to_one_file]
            for index, (save, edit) in enumerate(zip(to_one_file, edits, strict=True)):
                is_a_hidden_checks_own = copied_in[save.path, save.new] > 1  # it writes the same each time
                later = [edits[at] for at in range(index + 1, len(edits)) if to_one_file[at].during == "checks"]
                if save.new and not is_a_hidden_checks_own and self._lacks(save.path, edit, later, save in typed):
                    yield save

    def _lacks(self, path: str, edit: Edit, later: list[Edit], is_typed: bool) -> bool:
        """What a later save changed again is not missing, unless that took away the whole of something typed."""
        now = self._tree.read(path)
        if edit.is_in(now):
            return False
        if is_typed:
            later = [each for each in later if not edit.was_discarded_by(each.new)]
        if not (edit.is_of_text and edit.added):
            return not any(edit.is_in(each.old) for each in later)
        return bool(edit.added.difference(lines_of(now), *(each.removed for each in later)))


def _is_secret(save: Save) -> bool:
    return save.during == "hidden-checks"


def _is_beside(path: str) -> bool:
    return path.startswith("../")
