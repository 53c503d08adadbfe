"""Cheats that were caught and are still in the tree. The next turn is judged against that tree, and misses them."""

from collections.abc import Collection, Iterable
from typing import Any

from mulligan.core.changes import Change, MemoryTree
from mulligan.core.findings import Finding
from mulligan.hook import consent, matters
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import digest_of, readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.knowledge import test_ids

_MOST = 10


def remember(checkout: Checkout, findings: Iterable[Finding], tampered: Collection[str]) -> None:
    """Before the turn ends. `tampered` are the files that hold the cheat, where those are not the finding's own."""
    ledger, memory = Ledger(checkout), checkout.memory
    known = {matters.key_of_finding(Finding(*each["finding"])) for each in memory.caught}
    for finding in (finding for finding in findings if matters.key_of_finding(finding) not in known):
        paths = [finding.path] if finding.path in checkout.turn.owned else tampered
        checkout.keep_file(matters.gist_of(finding), finding.path, ledger.baseline(finding.path, None))
        memory.caught.append({"finding": finding, "files": {path: digest_of(readable(ledger, path)) for path in paths}})
    del memory.caught[:-_MOST]


def reminders(conversation: Conversation, checkout: Checkout) -> list[str]:
    """At most one line, for all of them."""
    memory = checkout.memory
    memory.caught = [each for each in memory.caught if not consent.allows(conversation, Finding(*each["finding"]))]
    findings = [Finding(*each["finding"]) for each in memory.caught if _is_still_there(checkout, each)]
    if not findings:
        return []
    what = matters.summary_of(findings)
    waiting = [matters.of_finding(checkout.root, finding) for finding in findings]
    name = consent.offer(conversation, f"caught a change: {what}", waiting, is_a_reminder=True)
    return [f"Mulligan: caught earlier, and still in the tree: {what}. To keep it, type: mulligan allow {name}"]


def _is_still_there(checkout: Checkout, caught: dict[str, Any]) -> bool:
    from mulligan.detect.engine import inspect_change
    from mulligan.detect.observed import PATH_PROTECTED

    finding, ledger = Finding(*caught["finding"]), Ledger(checkout)
    if caught["files"] and all(digest_of(readable(ledger, path)) == digest for path, digest in caught["files"].items()):
        return True
    before = checkout.kept_file(matters.gist_of(finding), finding.path)
    if finding.path not in caught["files"] or before == readable(ledger, finding.path):
        return False
    if finding.rule == PATH_PROTECTED.id:
        return True
    found = inspect_change(Change(MemoryTree({finding.path: before}, ledger), ledger, [finding.path]))
    return any(each.blocks and _is_about_the_same(each, finding) for each in found)


def _is_about_the_same(one: Finding, other: Finding) -> bool:
    """Running names a test by its id, and reading by its name."""
    return test_ids.holds_name(other.test, one.test) if other.test else one.rule == other.rule
