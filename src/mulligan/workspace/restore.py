"""Save, plan, check, write, read back. It keeps no state of its own, so after a kill it is simply run again."""

from collections.abc import Collection, Mapping

from mulligan.core.errors import MechanismFailed
from mulligan.workspace import plan
from mulligan.workspace.manifest import Manifest
from mulligan.workspace.rewind import Rewind
from mulligan.workspace.shelf import Restored, Shelf
from mulligan.workspace.writer import Writer


def restore(shelf: Shelf, target: str, owner: str, first: str, paths: Collection[str] | None, dry: bool) -> Restored:
    wanted = Manifest(shelf.objects, target)
    saved = shelf.take(owner, first)
    now = Manifest(shelf.objects, saved.id)
    steps = plan.for_restore(now, wanted, paths)
    rewinds: dict[str, Rewind] = {}
    notes = list(steps.notes)
    if paths is None:
        current = shelf.records(now, owner, latest=True)
        for folder, record in sorted(shelf.records(wanted, owner).items()):
            rewinds[folder] = Rewind(shelf, folder, current.get(folder), record)
            notes += rewinds[folder].notes()
        if started := [f"{folder}.git" for folder in current.keys() - rewinds.keys()]:
            notes.append(f"A repository made since the snapshot is never deleted: {plan.listed(started)}.")
    if dry:
        return Restored(saved.id, saved, tuple(each.path for each in steps.files), tuple(notes), tuple(steps.left))

    writer = Writer(shelf.root, shelf.objects, steps)
    writer.prepare()
    for rewind in rewinds.values():
        notes += rewind.prepare()
    writer.write()
    for rewind in rewinds.values():
        rewind.write()

    writer.verify()
    after = shelf.take(owner, first)
    for folder, rewind in rewinds.items():
        rewind.verify(Manifest(shelf.objects, after.id).repositories.get(folder))
    if writer.blocked:
        notes.append(f"Not put back, because a folder with unsaved files is there: {plan.listed(writer.blocked)}.")
    done = tuple(each.path for each in writer.done())
    return Restored(saved.id, after, done, tuple(notes), (*steps.left, *writer.blocked))


def apply(shelf: Shelf, edits: Mapping[str, bytes | None], owner: str, first: str | None) -> None:
    oids = {plan.checked(path): None if data is None else shelf.objects.put(data) for path, data in edits.items()}
    now = Manifest(shelf.objects, shelf.take(owner, first).id)
    original = Manifest(shelf.objects, first) if first else now
    entries = {path: plan.entry_for(path, oid, now, original) if oid else None for path, oid in oids.items()}
    writer = Writer(shelf.root, shelf.objects, plan.for_edits(now, entries))
    writer.prepare()
    writer.write()
    writer.verify()
    if writer.blocked:
        problem = f"a folder with unsaved files stands in the place of {plan.listed(writer.blocked)}"
        raise MechanismFailed("restore", f"{problem}; move it away")
