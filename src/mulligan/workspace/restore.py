"""Save, plan, check, write, read back. After a kill it is simply run again."""

from collections.abc import Collection, Mapping

from mulligan.core.errors import MechanismFailed, WrittenMeanwhile
from mulligan.workspace import plan, stranded
from mulligan.workspace.gitplan import GitPlan
from mulligan.workspace.manifest import Manifest
from mulligan.workspace.rewind import Rewind
from mulligan.workspace.store import Restored, Snapshot, SnapshotStore, Witness
from mulligan.workspace.writer import Writer, reopen


def restore(
    store: SnapshotStore,
    target: str,
    owner: str,
    first: str,
    paths: Collection[str] | None,
    dry: bool,
    witness: Witness | None = None,
) -> Restored:
    """Put back the named paths or, with none named, every file and git's state. A `dry` run ends with the plan."""
    wanted = Manifest(store.objects, target)

    # Save.
    saved, repositories, notes = _save(store, wanted, owner, first, paths, dry)
    now = Manifest(store.objects, saved.id)

    # Plan.
    steps = plan.for_restore(now, wanted, paths)
    notes += steps.notes
    if paths is None:
        notes += _notes_on_git(store, repositories, now, wanted)
    moves_git = any(each.applies and each.differs() for each in repositories)
    if dry:
        planned = tuple(each.path for each in steps.files)
        return Restored(saved.id, saved, planned, tuple(notes), tuple(steps.left), moves_git)

    # Check. Whatever can be foreseen to fail does so here, before any file is replaced.
    writer = Writer(store.root, now, steps)
    rewinds = {each.folder: Rewind(store, each) for each in repositories}
    writer.prepare()
    for rewind in rewinds.values():
        notes += rewind.prepare()

    # Write.
    _write(store, writer, now, steps, witness)
    for rewind in rewinds.values():
        rewind.write()

    # Read back.
    writer.verify()
    after = store.take(owner, first)
    for folder, rewind in rewinds.items():
        rewind.verify(Manifest(store.objects, after.id).repositories.get(folder, {}))

    notes += _notes_on_obstacles(writer)
    left = tuple(sorted({*steps.left, *writer.blocked, *writer.busy}))
    return Restored(saved.id, after, tuple(each.path for each in writer.done()), tuple(notes), left, moves_git)


def revive(store: SnapshotStore, target: str, owner: str, stashes: Collection[str]) -> list[str]:
    """Rebuild the repository if it was deleted, or else bring back these stashes. It only adds. Returns notes."""
    own = _git_plans(store, store.take(owner, target), Manifest(store.objects, target), owner)[0]
    rewind = Rewind(store, own)
    if own.gone:
        notes = rewind.prepare()
        rewind.write()
        return [*notes, *own.notes(store.objects.folder)]
    rewind.add_stashes(stashes)
    return []


def apply(
    store: SnapshotStore, edits: Mapping[str, bytes | None], owner: str, first: str | None, witness: Witness | None
) -> None:
    oids = {plan.checked(path): None if data is None else store.objects.put(data) for path, data in edits.items()}
    now = Manifest(store.objects, store.take(owner, first).id)
    original = Manifest(store.objects, first) if first else now
    entries = {path: plan.entry_for(path, oid, now, original) if oid else None for path, oid in oids.items()}
    steps = plan.for_edits(now, entries)
    writer = Writer(store.root, now, steps)
    writer.prepare()
    _write(store, writer, now, steps, witness)
    writer.verify()
    if writer.blocked:
        problem = f"something that is not saved stands in the place of {plan.listed(writer.blocked)}"
        raise MechanismFailed("restore", f"{problem}; move it away")
    if writer.busy:
        raise WrittenMeanwhile("restore", f"something is writing to {plan.listed(writer.busy)}; stop that")


def _write(store: SnapshotStore, writer: Writer, saved: Manifest, steps: plan.Plan, witness: Witness | None) -> None:
    planned = {each.path: each.new.oid if each.new else "" for each in steps.files}
    if witness:
        witness(saved.id, planned)
    with stranded.guarded(store, saved.id, planned):
        writer.write()


def _save(
    store: SnapshotStore, target: Manifest, owner: str, first: str, paths: Collection[str] | None, dry: bool
) -> tuple[Snapshot, list[GitPlan], list[str]]:
    """A snapshot of what is there, the way from it to the target's git state, and notes on any repair.

    What cannot be read cannot be saved, so it is made readable and saved again. A dry run repairs nothing.
    """
    saved = store.take(owner, first)
    while not dry and _reopen(store, saved, target, paths):
        saved = store.take(owner, first)
    if paths is not None:
        return saved, [], []

    repositories = _git_plans(store, saved, target, owner)
    if dry or not repositories:
        return saved, repositories, []
    outermost = repositories[0]
    rewind = Rewind(store, outermost)
    if not rewind.needs_mending():
        return saved, repositories, []

    rewind.mend()
    saved = store.take(owner, first)
    repositories = _git_plans(store, saved, target, owner)
    # The new plan speaks of any damage that remains. Only the old one knows of damage that is gone.
    damage_is_gone = outermost.damaged and not repositories[0].damaged
    return saved, repositories, outermost.notes(store.objects.folder) if damage_is_gone else []


def _reopen(store: SnapshotStore, saved: Snapshot, target: Manifest, paths: Collection[str] | None) -> bool:
    """Undo a `chmod 000` of what the target holds. Until it can be read it cannot be saved, and so not replaced."""
    wanted = plan.selection(paths)
    held = (path for path in saved.unsaved if (target.tree_id(path) if path.endswith("/") else target.entry(path)))
    return bool([path for path in held if wanted(path.removesuffix("/")) and reopen(store.root, path)])


def _git_plans(store: SnapshotStore, saved: Snapshot, target: Manifest, owner: str) -> list[GitPlan]:
    """Outer repositories first: a submodule's may lie within."""
    now = store.records(Manifest(store.objects, saved.id), owner, latest=True)
    then = store.records(target, owner)
    return [GitPlan(store.root, folder, now.get(folder), then[folder], target) for folder in sorted(then)]


def _notes_on_git(store: SnapshotStore, repositories: list[GitPlan], now: Manifest, target: Manifest) -> list[str]:
    notes = [note for each in repositories for note in each.notes(store.objects.folder)]
    if started := [f"{folder}.git" for folder in now.repositories.keys() - target.repositories]:
        notes.append(f"A repository made since the snapshot is never deleted: {plan.listed(started)}.")
    return notes


def _notes_on_obstacles(writer: Writer) -> list[str]:
    notes = []
    if writer.blocked:
        notes.append(f"Not put back, because a folder with unsaved files is there: {plan.listed(writer.blocked)}.")
    if writer.busy:
        notes.append(f"Ignored, and left to the process that is writing to it: {plan.listed(writer.busy)}.")
    return notes
