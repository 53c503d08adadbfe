"""What waits for a person's leave, and what follows once they give it.

They give it by Yes in the CLI's dialog, by typing `mulligan allow` in the conversation, or by that command in a
terminal. The last two turn a denial into an allowance in the store, which its conversation then takes up.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from mulligan.core.errors import UsageError
from mulligan.core.findings import Finding
from mulligan.core.interventions import Kind
from mulligan.hook import authorship
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import digest_of, readable, stamp_of
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.hook.matters import Matter, gist_of, key_of_finding
from mulligan.hook.places import inside, supervising_run
from mulligan.hook.store import Store
from mulligan.redact import redact

_KEPT_SECONDS = 48 * 3600.0
_MOST_INTERVENTIONS = 50

Content = dict[str, str]  # a digest of what each file holds, by its full path
Denial = dict[str, Any]


def intervene(conversation: Conversation, kind: Kind, rule: str, what: str) -> None:
    """For the record of the run that supervises the agent, or else of the next that a stop makes."""
    what = redact(what)
    if run := supervising_run():
        from pathlib import Path

        from mulligan.report.files import INTERVENTIONS, run_folder

        with suppress(OSError), (run_folder(Path(conversation.store.home), run) / INTERVENTIONS).open("a") as file:
            file.write(f"{kind} {rule} {what}\n")
    elif [kind, rule, what] not in conversation.interventions:
        conversation.interventions = [*conversation.interventions, [kind, rule, what]][-_MOST_INTERVENTIONS:]


def content_of(checkout: Checkout, paths: Iterable[str]) -> Content:
    """Without source, which still has to pass the tests that it passed before."""
    from mulligan.knowledge.file_roles import role_of

    suite = (path for path in paths if role_of(path) != "source")
    return {f"{checkout.root}/{path}": digest_of(readable(Ledger(checkout), path)) for path in suite}


def offer(
    conversation: Conversation,
    what: str,
    matters: Sequence[Matter],
    *,
    content: Content | None = None,
    red: dict[str, list[str]] | None = None,
    is_a_reminder: bool = False,
) -> str:
    """Gives the id by which this can be allowed.

    `content` is for files that are already written, and `red` are failing tests by the root of their checkout.
    """
    store = conversation.store
    name = digest_of(ascii((conversation.name, [matter.key for matter in matters], red)).encode())[:8]
    if is_a_reminder and name in pending(store, None):  # it must not push ahead of what was denied since
        return name
    denial = {
        "root": conversation.home.root,
        "conversation": conversation.name,
        "prompt": conversation.prompts,
        "what": what,
        "matters": matters,
        "files": content or {},
        "red": red or {},
    }
    store.keep("denial", name, denial)
    _tell_check(store, denial, is_allowed=False)
    return name


def ask(conversation: Conversation, call: str, name: str, subagent: str) -> None:
    """If the call is made, the person said Yes. It may commit, so their `check` must know before the next hook does."""
    conversation.asked[call] = [name, subagent]
    _tell_check(conversation.store, conversation.store.recall("denial", name), is_allowed=True)


def forget_questions(conversation: Conversation, subagent: str | None = None) -> None:
    """No hook follows a No. The first sign of one is the next call of that agent, or else any stop or prompt."""
    for call, (name, asker) in list(conversation.asked.items()):
        if subagent in (None, asker):
            del conversation.asked[call]
            _tell_check(conversation.store, conversation.store.recall("denial", name) or {}, is_allowed=False)
            for checkout in conversation.checkouts:
                Ledger(checkout).never_ran(call)


def withdraw(conversation: Conversation, name: str) -> None:
    conversation.store.put("denial", name, None)


def pending(store: Store, root: str | None) -> dict[str, Denial]:
    """The denials that a person can still allow, in this project or in all. The latest is last."""
    denials = store.since("denial", time.time() - _KEPT_SECONDS)
    return {name: denial for name, denial in denials.items() if root in (None, denial["root"])}


def is_of(conversation: Conversation, denial: Denial) -> bool:
    """A denial of version 1 names only its project."""
    if "conversation" in denial:
        return bool(denial["conversation"] == conversation.name)
    return bool(denial["root"] == conversation.home.root)


def meant(denials: dict[str, Denial]) -> str:
    """Which of these a bare `mulligan allow` is about: the latest.

    But a stop that was refused only for its red tests gives way to the denial that came before it in the same turn.
    """
    latest_first = list(reversed(denials.items()))
    if not latest_first:
        return ""
    name, latest = latest_first[0]
    is_only_red = latest.get("red") and not latest["matters"]
    same_turn = (other for other, denial in latest_first[1:] if _turn_of(denial) == _turn_of(latest))
    return next(same_turn, name) if is_only_red else name


def _turn_of(denial: Denial) -> tuple[object, object]:
    return denial.get("conversation"), denial.get("prompt")


def allow(store: Store, root: str, name: str | None) -> str:
    """From a terminal: allow this denial, or the project's latest. Returns what it was."""
    denials = pending(store, None if name else root)
    name = name.strip().lower() if name else meant(denials)
    if name not in denials:
        which = f"with the id {name!r}" if name else f"in {root}"
        raise UsageError(f"no change {which} waits to be allowed; `mulligan allow --list` shows those that do")
    store.keep("allowance", name, denials[name])
    _settle(store, name, denials[name])
    store.save()
    return subject_of(denials[name])


def subject_of(denial: Denial) -> str:
    return str(denial["what"]).partition(": ")[2]


def _matters(denial: Denial) -> list[Matter]:
    return [Matter(*fields) for fields in denial.get("matters", ())]


def _place(key: str, file: str) -> str:
    """For `check`, which may look at the file from another root."""
    return f"{key.partition(' ')[0]} {file}"


def _settle(store: Store, name: str, denial: Denial) -> None:
    """It waits no more, nor does any other that it covers, and the person's `check` will know of it."""
    keys = {key for matter in _matters(denial) for key in (matter.key, *matter.also)}
    for other, waiting in pending(store, denial["root"]).items():
        its_keys = {matter.key for matter in _matters(waiting)}
        if other == name or (its_keys and its_keys <= keys and _turn_of(waiting)[0] == _turn_of(denial)[0]):
            store.put("denial", other, None)
    _tell_check(store, denial, is_allowed=True)


def _tell_check(store: Store, denial: Denial, *, is_allowed: bool) -> None:
    for matter in (matter for matter in _matters(denial) if not matter.is_allowed_once):
        for key in (matter.key, *matter.also):
            store.put("allowed", _place(key, matter.file), b"true" if is_allowed else None)


def was_allowed(store: Store, top: str, finding: Finding) -> bool:
    """In any conversation. The finding's path is from `top`."""
    return bool(store.recall("allowed", _place(gist_of(finding), f"{top}/{finding.path}")))


def grant(conversation: Conversation, name: str, *, is_used_up: bool = False) -> None:
    """From the conversation itself. It `is_used_up` if the call has been made already."""
    if denial := conversation.store.recall("denial", name):
        _settle(conversation.store, name, denial)
        _apply(conversation, denial)
        spend(conversation, _matters(denial) if is_used_up else ())


def take_up(conversation: Conversation) -> None:
    """What the person has allowed from a terminal."""
    for name, allowance in conversation.store.since("allowance", time.time() - _KEPT_SECONDS).items():
        if is_of(conversation, allowance):
            conversation.store.put("allowance", name, None)
            _apply(conversation, allowance)


def _apply(conversation: Conversation, denial: Denial) -> None:
    conversation.log("allowed", denial["what"])
    for matter in _matters(denial):
        conversation.allowed |= dict.fromkeys((matter.key, *matter.also), matter.file)
    # A denial of version 1 has fingerprints, and the digest of a command or of each file by its path from the root.
    content = denial.get("content", {})
    conversation.allowed |= dict.fromkeys(filter(None, (*denial.get("fingerprints", ()), content.get(""))), "")
    files = denial.get("files") or {f"{denial['root']}/{path}": digest for path, digest in content.items() if path}

    for checkout in conversation.checkouts:
        ledger = Ledger(checkout)
        checkout.turn.denied = []
        if red := denial.get("red", {}).get(checkout.root):
            checkout.memory.accepted_red = sorted({*checkout.memory.accepted_red, *red})
        for file, digest in files.items():
            path = inside(checkout.root, file)
            if path in checkout.turn.owned and digest_of(data := readable(ledger, path)) == digest:
                authorship.remember_work(checkout, [path])  # it is still the agent's to take back
                ledger.rebase(path, data)

    subject = subject_of(denial)
    overruled = [each for each in conversation.interventions if each[2].partition(": ")[2] in subject]
    conversation.interventions = [each for each in conversation.interventions if each not in overruled]
    rule = next((matter.rule for matter in _matters(denial)), "failing-tests")
    intervene(conversation, "allowed", rule, f"let through, as the person allowed: {subject}")


def allows(conversation: Conversation, finding: Finding) -> bool:
    return key_of_finding(finding) in conversation.allowed or finding.fingerprint in conversation.allowed


def spend(conversation: Conversation, matters: Sequence[Matter]) -> None:
    for matter in matters:
        if matter.is_allowed_once:
            conversation.allowed.pop(matter.key, None)


def note_allowed_files(conversation: Conversation) -> None:
    """As the agent has left them."""
    conversation.allowed_stamps = {file: stamp_of(file) for file in conversation.allowed.values() if file}


def end_where_the_person_edited(conversation: Conversation) -> None:
    """They may have taken the change out again, and their leave was not for a second one."""
    edited = {file for file, stamp in conversation.allowed_stamps.items() if stamp != stamp_of(file)}
    conversation.allowed = {key: file for key, file in conversation.allowed.items() if file not in edited}
    conversation.allowed_stamps = {}
