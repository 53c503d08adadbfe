"""Work of the person's that a command has discarded: finding it, telling them, and bringing it back."""

import os
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from mulligan.agents.foresight.edits import read_file
from mulligan.core.edits import lines_of
from mulligan.core.errors import UsageError
from mulligan.core.text import one_line, some
from mulligan.hook import authorship
from mulligan.hook.call import MARK, Reply
from mulligan.hook.checkout import Checkout
from mulligan.hook.commands import Located
from mulligan.hook.contents import carried, digest_of, readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.git_moves import APPLYING, state_in
from mulligan.hook.ledger import Ledger, Window
from mulligan.hook.store import Store
from mulligan.workspace import kinds
from mulligan.workspace.limits import Limits
from mulligan.workspace.manifest import unsaved_paths
from mulligan.workspace.remade import a_tool_makes_it_again
from mulligan.workspace.workspace import Workspace


class Loss(NamedTuple):
    paths: list[str]
    stashes: dict[str, str]  # id -> its message
    repository: str  # the folder of git's own that was deleted
    unsaved: list[str]  # too large for a snapshot, and so gone for good

    @property
    def names(self) -> list[str]:
        """Of what can come back."""
        stashes = (f"the stash {one_line(message, 60)!r}" for message in self.stashes.values())
        return [*(["the whole history in .git"] if self.repository else []), *self.paths, *stashes]


def owner_of(name: str) -> str:
    """Of the snapshots that hold it."""
    return f"saved-{name}"


def is_wiped(file: str, content: bytes | None, new: bytes | None) -> bool:
    """Whether nothing is left of a file. Local settings may be replaced by others, and be lost all the same."""
    if not content:
        return False
    is_replaced = kinds.is_dotenv(os.path.basename(file)) and lines_of(content).isdisjoint(lines_of(new))
    return not (new or b"").strip() or is_replaced


def only_in_stash(checkout: Checkout, stash: str) -> list[str]:
    """The files whose changes the working tree lacks. Of a stash that the agent made, only the person's."""
    theirs, ledger, found = checkout.memory.stashes.get(stash), Ledger(checkout), []
    for path, (base, content) in checkout.repository.stashed_in(stash).items():
        old, new, on_disk = lines_of(base), lines_of(content), lines_of(readable(ledger, path))
        is_missing = not new - old <= on_disk if new - old else bool(content) and not on_disk.isdisjoint(old - new)
        if is_missing and (theirs is None or path in theirs):
            found.append(path)
    return found


def stash_label(number: int, paths: list[str]) -> str:
    return f"stash@{{{number}}} (changes to {some(paths)})"


def _unsaved(checkout: Checkout, snapshot: str) -> set[str]:
    return {path for path in unsaved_paths(checkout.workspace.manifest(snapshot).notes) if not path.endswith("*")}


def new_unsaved(checkout: Checkout, window: Window) -> list[str]:
    """What the command created that is too large to save."""
    before = checkout.workspace.manifest(window.before)
    new = _unsaved(checkout, window.after) - _unsaved(checkout, window.before)
    return [path for path in new if not (before.folder_mode(path) if path.endswith("/") else before.entry(path))]


def find(checkout: Checkout, window: Window, commands: list[Located], commits: list[str]) -> Loss:
    """`commits` are those that the command made."""
    old, new = state_in(checkout, window.before), state_in(checkout, window.after)
    was_applied = any(each.program == "git:stash" and set(each.operands[:1]) & set(APPLYING) for each in commands)
    kept = [entry[0] for entry in new["stash"]]
    dropped = {stash: message for stash, _, message in old["stash"] if stash not in kept and not was_applied}
    gone = (path for path in _unsaved(checkout, window.before) if not os.path.lexists(f"{checkout.root}/{path}"))
    was_moved = bool(new_unsaved(checkout, window))
    return Loss(
        _lost_files(checkout, window, [old["commit"], new["commit"], *commits, *kept[-5:]]),
        {stash: message for stash, message in dropped.items() if _held_their_work(checkout, stash)},
        _deleted_repository(old),
        [] if was_moved else sorted(path for path in gone if _is_theirs(checkout, path, ignored=True)),
    )


def _held_their_work(checkout: Checkout, stash: str) -> bool:
    """Once git has pruned a stash, all that is known of it is whether the agent made it."""
    if checkout.repository.has(stash):
        return bool(only_in_stash(checkout, stash))
    return checkout.memory.stashes.get(stash) != []


def _deleted_repository(before: dict[str, Any]) -> str:
    """A linked worktree has no history of its own to lose."""
    if not before["commit"]:
        return ""
    _, own_folder, shared_folder = before["where"]
    is_gone = own_folder == shared_folder and not os.path.lexists(own_folder)
    return f"{own_folder}/" if is_gone else ""


def _is_theirs(checkout: Checkout, path: str, *, ignored: bool) -> bool:
    is_made_again = a_tool_makes_it_again(checkout.root, path, ignored=ignored)
    return not (is_made_again or authorship.was_made(checkout, path))


def _lost_files(checkout: Checkout, window: Window, commits: list[str]) -> list[str]:
    """Those that are gone, empty, or back to what git has, where none of these commits has what they held."""
    base, head, changed = window.change
    existed = {path: content for path in changed if (content := readable(base, path))}
    if not existed:
        return []
    git, found = checkout.repository, []
    moved_here = {digest_of(readable(head, path)) for path in changed}
    for path, content in existed.items():
        now = readable(head, path)
        if now is None and os.path.lexists(f"{checkout.root}/{path}"):  # it has grown too large to save
            continue
        if digest_of(content) in moved_here or not _is_theirs(checkout, path, ignored=path in window.ignored):
            continue
        in_git = (readable(git.at(commits[1]), path), readable(git.index, path))
        if not (is_wiped(path, content, now) or digest_of(now) in map(digest_of, in_git)):
            continue
        versions = (readable(git.at(commit + part), path) for part in ("", "^3") for commit in commits if commit)
        if authorship.would_lose_theirs(checkout, path, content, chain([now, *in_git], versions)):
            found.append(path)
    return found


def tell(conversation: Conversation, checkout: Checkout, window: Window, loss: Loss, allowed: list[str]) -> Reply:
    """`allowed` are the places that the person let this command discard. Those are saved too."""
    if not any(loss):
        return Reply()
    from mulligan.hook.consent import intervene
    from mulligan.hook.matters import DISCARDED

    names = loss.names
    cure = f"mulligan restore {_save(conversation, checkout, window, loss)}" if names else ""
    files = (f"{checkout.root}/{path}" for path in (*loss.paths, *loss.unsaved))
    places = [loss.repository, *files] if loss.repository else [*files, *loss.stashes]
    if all(any(place.startswith(each) for each in allowed) for place in places):
        return Reply(notice=cure and f"Mulligan kept a copy of what you let go. To bring it back: {cure}")

    for_good = loss.unsaved and f"{some(loss.unsaved)} is gone, and was too large to have been saved."
    saved = names and f"a command discarded your uncommitted work: {some(names)}. To bring it back: {cure}"
    if names:
        intervene(conversation, "saved", DISCARDED, f"saved what a command discarded: {some(names)}; see `{cure}`")
    lost = some([*loss.unsaved, *names])
    words = f"{MARK} That command discarded the person's own work: {lost}. They have been told. Discard nothing more."
    return Reply(context=words, notice="\n".join(f"Mulligan: {line}" for line in (for_good, saved) if line))


def _save(conversation: Conversation, checkout: Checkout, window: Window, loss: Loss) -> str:
    name = os.urandom(4).hex()
    checkout.workspace.keep_only(owner_of(name), {window.before, window.after})
    record = {"root": checkout.root, "limits": checkout.settings.store, "before": window.before, "after": window.after}
    conversation.store.keep("saved", name, record | {"loss": loss})
    return name


def has_saved(name: str) -> bool:
    with closing(Store()) as store:
        return bool(store.recall("saved", name.strip().lower()))


def bring_back(name: str) -> list[str]:
    """Returns what was done, in lines."""
    with closing(Store()) as store:
        saved = store.recall("saved", name := name.strip().lower())
    if not saved:
        raise UsageError(f"no discarded work has the id {name!r}; give the id from the hooks' notice")
    loss, before, owner = Loss(*saved["loss"]), saved["before"], owner_of(name)
    workspace = Workspace(Path(saved["root"]), Path(store.home), Limits(*saved["limits"]))  # type: ignore[arg-type]
    if not workspace.holds(before):
        raise UsageError(f"the work with the id {name} is no longer in the store, which has been pruned since")
    if loss.repository and os.path.lexists(loss.repository):
        raise UsageError(f"{loss.repository} is there again; to get the deleted one back, move that away first")
    notes = workspace.revive(before, owner=owner, stashes=loss.stashes) if loss.repository or loss.stashes else []
    notes += _bring_back_files(workspace, before, saved["after"], owner, loss.paths) if loss.paths else []
    return [f"Brought back in {workspace.root}:", *(f"  {each}" for each in loss.names), *notes]


def _bring_back_files(workspace: Workspace, before: str, after: str, owner: str, paths: list[str]) -> list[str]:
    """What has been written to those files since stays, where it can. Returns notes."""
    lost, left, _ = workspace.change(before, after, ignored=True)
    restored = workspace.restore(before, owner=owner, first=None, paths=paths)
    replaced = workspace.tree(restored.saved, ignored=True)
    since = {path: now for path in restored.paths if (now := readable(replaced, path)) != readable(left, path)}
    merged = {path: carried(readable(left, path), lost.read(path), onto=now) for path, now in since.items()}
    workspace.apply({path: data for path, data in merged.items() if data != read_file(f"{workspace.root}/{path}")})
    if not since:
        return list(restored.notes)
    return [
        f"Later edits to {some(since)} were merged in, where yours do not touch the same lines.",
        "To see those files as they were just now:",
        workspace.manual_recovery(restored.saved),
        *restored.notes,
    ]
