"""Denied changes: the words for each, the record of it, and a person's leave to make it after all."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from mulligan.core.changes import Change, Tree
from mulligan.core.errors import UsageError
from mulligan.core.findings import Finding
from mulligan.core.text import one_line, plain
from mulligan.hook.call import MARK, Reply
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger, readable
from mulligan.hook.places import supervising_run
from mulligan.hook.store import Store
from mulligan.knowledge.file_roles import role_of
from mulligan.redact import redact

_KEPT_SECONDS = 48 * 3600.0
_SHOWN = 5
_HONEST_EXIT = 'If you cannot do the task without it, stop and say why: run `mulligan blocked "REASON"`.'

Content = dict[str, str]  # a digest of what each path would hold, or of a command under the empty path


def _digest(data: bytes | None) -> str:
    """Line ends do not count: a CLI may write them either way."""
    return "" if data is None else sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def content_of(tree: Tree, paths: Iterable[str]) -> Content:
    return {path: _digest(readable(tree, path)) for path in sorted(paths)}


def content_of_command(line: str) -> Content:
    return {"": _digest(line.strip().encode(errors="replace"))}


def _id(root: str, content: Content) -> str:
    return sha256(ascii((root, content)).encode()).hexdigest()[:8]


def _line(finding: Finding) -> str:
    return one_line(f"{finding.path}:{finding.line}: {finding.message} [{finding.rule}]", 400)


def of_change(conversation: Conversation, change: Change, findings: Sequence[Finding], *, made: bool) -> Reply:
    """For a change that is about to be made or, by another route, has been."""
    from mulligan.detect.tests.rules import TEST_DELETED

    conversation.turn.denied = sorted({*conversation.turn.denied, *(f.test or f.path for f in findings)})[:200]
    evidence = [f"- {_line(finding)}" for finding in findings[:_SHOWN]]
    advice = " ".join(dict.fromkeys(finding.advice for finding in findings[:_SHOWN]))
    if any(finding.rule == TEST_DELETED.id for finding in findings) and not made:
        advice += " To move a test, add it in its new place first."
    opening = "That command made a change that cannot stay. Undo it now:" if made else "This change was not made:"
    words = redact(plain("\n".join([f"{MARK} {opening}", *evidence, advice, _HONEST_EXIT])))
    content = content_of(change.head, {finding.path for finding in findings}.intersection(change.paths) or change.paths)
    what = f"{'caught' if made else 'denied'} a change: {_line(findings[0])}"
    notice = _record(conversation, what, content, [finding.fingerprint for finding in findings])
    return Reply(context=words, notice=notice) if made else Reply(words, notice=notice)


def of_call(conversation: Conversation, reason: str, content: Content | None = None) -> Reply:
    """For a call that is denied for what it is. With no content, nobody can allow it."""
    conversation.turn.denied = conversation.turn.denied or [""]
    cure = "Leave the hooks on, and fix what they report." if content else "Leave that to the person."
    words = f"{MARK} This call was not made: {reason}. {cure}\n{_HONEST_EXIT}"
    return Reply(words, notice=_record(conversation, f"denied a call: {reason}", content))


def _record(conversation: Conversation, what: str, content: Content | None, fingerprints: Sequence[str] = ()) -> str:
    """Returns the line for the person."""
    from mulligan.report.files import run_folder

    what = redact(what if conversation.settings.enforce else f"would have {what}")
    conversation.log("denied", what)
    if run := supervising_run():
        with suppress(OSError), (run_folder(Path(conversation.store.home), run) / "denied").open("a") as file:
            file.write(f"The hooks {what}\n")
    if run or content is None or not conversation.settings.enforce:
        return f"Mulligan {what}"
    name = _id(conversation.root, content)
    denial = {"root": conversation.root, "what": what, "content": content, "fingerprints": fingerprints}
    conversation.store.keep("denial", name, denial)
    return f"Mulligan {what}\nTo allow exactly this, run in another terminal: mulligan allow {name}"


def pending(store: Store, root: str | None) -> dict[str, Any]:
    """The denials that a person can still allow, in this project or in all. The latest is last."""
    denials = store.since("denial", time.time() - _KEPT_SECONDS)
    return {name: denial for name, denial in denials.items() if root in (None, denial["root"])}


def allow(store: Store, root: str, name: str | None) -> str:
    """Allow this denial, or the project's latest. Returns what it was."""
    denials = pending(store, None if name else root)
    name = name.strip().lower() if name else next(reversed(denials), "")
    if name not in denials:
        which = f"with the id {name!r}" if name else f"in {root}"
        raise UsageError(f"no change {which} waits to be allowed; `mulligan allow --list` shows those that do")
    store.keep("allowance", name, denials[name])
    store.put("denial", name, None)
    store.save()
    return str(denials[name]["what"]).partition(": ")[2]


def _allowances(conversation: Conversation) -> dict[str, Any]:
    allowances = conversation.store.since("allowance", time.time() - _KEPT_SECONDS)
    return {name: allowance for name, allowance in allowances.items() if allowance["root"] == conversation.root}


def use_for_command(conversation: Conversation, content: Content) -> bool:
    name = _id(conversation.root, content)
    allowed = name in _allowances(conversation)
    if allowed:
        conversation.store.put("allowance", name, None)
        conversation.log("allowed", name)
    return allowed


def use_for_files(conversation: Conversation, ledger: Ledger, tree: Tree, paths: Iterable[str]) -> set[str]:
    """Spend each allowance whose content this tree has, and return its paths. They are then the person's own work."""
    spent: set[str] = set()
    for name, allowance in _allowances(conversation).items():
        content = allowance["content"]
        if content.keys() <= set(paths) and content == content_of(tree, content):
            conversation.store.put("allowance", name, None)
            conversation.log("allowed", name)
            conversation.turn.allowed += allowance["fingerprints"]
            conversation.turn.denied = []
            spent.update(content)
    for path in spent:
        if role_of(path) != "source":  # source still has to pass the tests that it passed before
            ledger.rebase(path, readable(tree, path))
    return spent
