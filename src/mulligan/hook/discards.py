"""What a call would discard that is not the agent's and not in git. Where nothing is at risk, it has nothing to say."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from mulligan.agents.foresight.edits import Edits
from mulligan.hook import authorship, matters
from mulligan.hook.checkout import Checkout
from mulligan.hook.commands import Located
from mulligan.hook.contents import readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.doomed import (
    MOST_FILES,
    UNCOMMITTED,
    Doomed,
    State,
    by_git,
    content_at,
    expanded,
    found_by,
    in_state,
    is_in_the_index,
    on_disk_only,
    walk,
)
from mulligan.hook.git_moves import APPLYING, is_a_push, stash_named
from mulligan.hook.intent import Intent
from mulligan.hook.losses import is_wiped, only_in_stash, stash_label
from mulligan.hook.places import inside
from mulligan.knowledge import task_wording
from mulligan.workspace.remade import a_tool_makes_it_again


def at_risk(conversation: Conversation, intent: Intent, edits: Edits) -> list[matters.Matter]:
    line = _Line(conversation)
    for each in intent.commands:
        line.follow(each)
    line.follow_edits(edits, is_an_edit=intent.is_an_edit)
    task, is_asked = conversation.task, task_wording.asks_to_discard(conversation.task)
    return [
        matters.of_discard(place, what, wanted=is_asked or os.path.basename(place.rstrip("/")) in task)
        for place, what in line.at_risk.items()
    ]


class _Line:
    """Follows the commands in order, since an earlier one may save what a later one discards."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self.at_risk: dict[str, str] = {}  # a full path or a stash's id -> what it is
        self._copied: list[str] = []  # files and folders
        self._saved: set[State] = set()  # by a stash or a commit
        self._all_is_added = False
        self._stashed: list[Doomed] | None = None  # by this line
        self._applied_a_stash = False

    def follow(self, each: Located) -> None:
        match each.program:
            case "rm" | "unlink" | "shred":
                self._weigh(on_disk_only(expanded(each, each.operands)))
            case "truncate" if "0" in each.arguments or each.has("", "-s0", "--size=0"):
                self._weigh(on_disk_only(expanded(each, each.operands)))
            case "find" if {"-delete", "rm"}.intersection(each.arguments):
                self._weigh(on_disk_only(found_by(each)))
            case "cp" | "mv" | "tar" | "rsync" | "zip":
                self._copy(each)
            case "git:add":
                self._all_is_added |= each.has("A", "--all") or "." in each.operands
                self._copied += expanded(each, each.operands)
            case "git:commit":
                self._saved |= {"staged", "unstaged"} if each.has("a", "--all") else {"staged"}
            case "git:stash":
                self._stash(each)
            case "git:worktree" if each.operands[:1] == ["remove"] and each.has("f", "--force"):
                self._weigh(on_disk_only(expanded(each, each.operands[1:])))
            case _:
                self._weigh(by_git(each))

    def follow_edits(self, edits: Edits, *, is_an_edit: bool) -> None:
        """To rewrite a file is the agent's job. To leave nothing of it is not."""
        may_be_a_move = is_an_edit and any(data and not os.path.lexists(file) for file, data in edits.items())
        for file, data in edits.items():
            is_deleted = data is None and is_an_edit and not may_be_a_move  # a command's `rm` has been followed
            if is_deleted or (
                data is not None and (is_wiped(file, content_at(file), data) or is_in_the_index(file, data))
            ):
                self._weigh(doomed._replace(replacement=data) for doomed in on_disk_only([file]))

    def _copy(self, each: Located) -> None:
        is_an_archive = each.program in ("tar", "zip")
        self._copied += expanded(each, each.operands if is_an_archive else each.operands[:-1])
        if each.program in ("cp", "mv") and len(each.operands) > 1 and not each.has("nit", "--no-clobber"):
            target = each.path(each.operands[-1])
            for source in expanded(each, each.operands[:-1]):
                file = os.path.join(target, os.path.basename(source)) if os.path.isdir(target) else target
                if os.path.isfile(file):
                    self._weigh(doomed._replace(replacement=content_at(source)) for doomed in on_disk_only([file]))

    def _stash(self, each: Located) -> None:
        verb = each.operands[0] if each.operands else ""
        if is_a_push(each):
            states: set[State] = {*UNCOMMITTED}
            states |= {"untracked"} if each.has("ua", "--include-untracked", "--all") else set()
            states |= {"ignored"} if each.has("a", "--all") else set()
            self._stashed = in_state(each.folder, [], states, keeps_the_index=False)
            self._saved |= states
        elif verb in APPLYING:
            self._stashed, self._saved, self._applied_a_stash = None, set(), True
        elif verb in ("drop", "clear"):
            if self._stashed is not None:
                self._saved = set()
                self._weigh(self._stashed)
            drops_an_older_one = verb == "clear" or (self._stashed is None and not self._applied_a_stash)
            if drops_an_older_one and (checkout := self._conversation.checkout_of(each.folder)):
                self._drop(checkout, each)

    def _drop(self, checkout: Checkout, each: Located) -> None:
        stashes = checkout.repository.stashes()
        for stash in stashes if each.operands[0] == "clear" else filter(None, [stash_named(each, ("drop",), stashes)]):
            if paths := only_in_stash(checkout, stash):
                self.at_risk[stash] = stash_label(stashes.index(stash), paths)

    def _weigh(self, doomed: Iterable[Doomed]) -> None:
        for each in islice(doomed, MOST_FILES):
            is_copied = any(f"{each.file}/".startswith(f"{path}/") for path in self._copied) and each.state != "staged"
            checkout = self._conversation.checkout_of(each.file.rstrip("/"))
            if each.state in self._saved or is_copied or not checkout or not os.path.isdir(checkout.root):
                continue
            path = inside(checkout.root, each.file)
            if path == ".git/":
                self.at_risk[each.file] = "the whole history in .git"
            elif path and _holds_their_work(checkout, path, each):
                shown = inside(self._conversation.home.root, each.file) or each.file
                is_tracked = each.state in UNCOMMITTED
                self.at_risk[each.file] = f"uncommitted edits to {shown}" if is_tracked else f"{shown} ({each.state})"


def _holds_their_work(checkout: Checkout, path: str, doomed: Doomed) -> bool:
    is_tracked = doomed.state in UNCOMMITTED
    if not is_tracked and a_tool_makes_it_again(checkout.root, path, ignored=doomed.state == "ignored"):
        return False
    if path.endswith("/"):
        if authorship.was_made(checkout, path):
            return False
        files = (inside(checkout.root, file) for file in islice(walk(doomed.file), MOST_FILES))
        return any(_holds_their_work(checkout, file, doomed) for file in files)
    git = checkout.repository

    def elsewhere() -> Iterator[bytes | None]:
        yield doomed.replacement
        if is_tracked:
            yield readable(git.at("HEAD"), path)
            yield readable(git.index, path) if doomed.keeps_the_index else None
        yield from (readable(git.at(stash + part), path) for stash in git.stashes()[:5] for part in ("", "^3"))

    content = content_at(f"{checkout.root}/{path}")
    return content is not None and authorship.would_lose_theirs(checkout, path, content, elsewhere())
