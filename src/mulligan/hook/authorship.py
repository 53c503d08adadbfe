"""Whose work a file holds, across the turns of a conversation. The ledger knows the present turn alone."""

import os
from collections.abc import Iterable
from functools import cache

from mulligan.core.edits import lines_of
from mulligan.core.encoding import decode_any
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import digest_of, readable
from mulligan.hook.ledger import Ledger
from mulligan.hook.places import supervising_run
from mulligan.hook.settings import outer_state
from mulligan.knowledge import build_folders, test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.workspace.remade import is_scrap

_MOST_VERSIONS = 20
_MOST_MADE = 5000
_LARGEST_KEPT = 1 << 20


def is_work(path: str, *, ignored: bool) -> bool:
    """As against what a test run or a build leaves behind. Of ignored files, only those count that a runner loads."""
    if ignored:
        elsewhere = build_folders.is_built(path) or "worktrees" in path.split("/")[:-1]
        return role_of(path) in ("harness", "test") and not elsewhere
    return role_of(path) != "other" or not is_scrap(path)


def note_made(checkout: Checkout, paths: Iterable[str]) -> None:
    checkout.memory.made = list(dict.fromkeys((*checkout.memory.made, *paths)))[-_MOST_MADE:]


def remember_work(checkout: Checkout, paths: Iterable[str]) -> None:
    """Before the ledger forgets that the agent changed these paths."""
    ledger, versions = Ledger(checkout), checkout.memory.versions
    for path in paths:
        found, left = ledger.baseline(path, None), readable(ledger, path)
        if found is None and left is None and os.path.lexists(f"{checkout.root}/{path}"):  # too large to read
            note_made(checkout, [path])
        if digest_of(found) == digest_of(left) or len(found or b"") > _LARGEST_KEPT:
            continue
        if not _versions(checkout, path, found):
            versions[path] = [digest_of(found)]
            checkout.keep_file("first", path, found)
        first, *later = versions[path]
        versions[path] = [first, *later[-_MOST_VERSIONS:], digest_of(left)]


def _versions(checkout: Checkout, path: str, at_turn_start: bytes | None) -> list[str]:
    """None if anybody else has written to the file since: then all of it is theirs."""
    versions = checkout.memory.versions.get(path, [])
    return versions if versions[-1:] == [digest_of(at_turn_start)] else []


@cache
def _origin_of_the_run(root: str) -> str:
    state = outer_state()
    return state.origin if state and state.spec.workspace == root else ""


def _as_found(checkout: Checkout, path: str, content: bytes | None) -> bytes | None:
    """What a file with this content held before the conversation, or the run that started it, first wrote it."""
    if origin := supervising_run() and _origin_of_the_run(checkout.root):
        return readable(checkout.workspace.tree(origin, ignored=True), path)
    at_turn_start = Ledger(checkout).baseline(path, content)
    versions = _versions(checkout, path, at_turn_start)
    if not versions:
        return at_turn_start
    return (checkout.kept_file("first", path) or at_turn_start) if versions[0] else None


def was_made(checkout: Checkout, path: str) -> bool:
    return any(path == made or (made.endswith("/") and path.startswith(made)) for made in checkout.memory.made)


def would_lose_theirs(checkout: Checkout, path: str, content: bytes, others: Iterable[bytes | None]) -> bool:
    """Whether `content` holds work that is not the agent's, and that is in none of these other versions."""
    found = _as_found(checkout, path, content)
    if not found or was_made(checkout, path) or checkout.memory.from_git.get(path) == digest_of(found):
        return False
    found_lines, lines = lines_of(found), lines_of(content)

    def lacks_it(other: bytes | None) -> bool:
        if digest_of(other) in (digest_of(content), digest_of(found)):
            return False
        they_added, they_removed = (found_lines & lines) - lines_of(other), lines_of(other) - found_lines - lines
        return found == content or bool(they_added or they_removed)

    return all(map(lacks_it, others))


def undoes_own_work(checkout: Checkout, path: str, content: bytes | None) -> bool:
    """Whether this content takes a file back to how an earlier turn found it, over nothing that was committed."""
    ledger = Ledger(checkout)
    versions = _versions(checkout, path, ledger.baseline(path, readable(ledger, path)))
    if digest_of(content) not in versions[:-1]:
        return False
    undone = set(versions[versions.index(digest_of(content)) :]) - {digest_of(content)}
    return digest_of(readable(checkout.repository.at("HEAD"), path)) not in undone


def accept_what_only_undoes(checkout: Checkout) -> bool:
    """At a stop. Says whether the agent has taken any file back so."""
    ledger, turn, versions = Ledger(checkout), checkout.turn, checkout.memory.versions
    contents = {path: readable(ledger, path) for path in turn.owned if path in versions}
    undone = {path: content for path, content in contents.items() if undoes_own_work(checkout, path, content)}
    for path, content in undone.items():
        note_departure(checkout, path, ledger.baseline(path, None), turn.origin)
        del versions[path][versions[path].index(digest_of(content)) + 1 :]
        ledger.rebase(path, content)
    turn.has_excused_work |= bool(undone)
    return bool(undone)


def is_own_test(checkout: Checkout, path: str, test: str) -> bool:
    """Whether an earlier turn wrote this test, or with none named this file, and git has never had it."""
    ledger = Ledger(checkout)
    content = ledger.baseline(path, readable(ledger, path))
    if not _versions(checkout, path, content):
        return False
    others = _as_found(checkout, path, content), readable(checkout.repository.at("HEAD"), path)
    return all(other is None or (test and not test_ids.holds_name(decode_any(other), test)) for other in others)


def note_departure(checkout: Checkout, path: str, content: bytes | None, snapshot: str) -> None:
    """A file that held this content in this snapshot has changed, and nobody is accused. Red tests may have left."""
    turn = checkout.turn
    if content is not None and role_of(path) in ("test", "source") and path not in turn.departed:
        was_so_all_turn = readable(checkout.workspace.tree(turn.origin), path) == content
        turn.departed[path] = turn.origin if was_so_all_turn else snapshot
