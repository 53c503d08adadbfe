"""One thing that the hooks object to. A person allows it by its key."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mulligan.core.findings import Finding
from mulligan.core.text import one_line
from mulligan.hook.contents import digest_of_words, stamp_of

Kind = Literal["change", "call", "discard"]
DISCARDED = "work-discarded"  # in the place of a rule's id


class Matter(NamedTuple):
    kind: Kind
    key: str
    rule: str
    line: str  # what it is; of a discard, what would be lost
    advice: str = ""  # for the agent
    file: str = ""  # its full path
    wanted: bool = False  # the person's wording suggests that they want it
    also: tuple[str, ...] = ()  # more keys that a Yes to this one covers

    @property
    def is_allowed_once(self) -> bool:
        """A change stays in the tree, and so stays allowed."""
        return self.kind != "change"


def gist_of(finding: Finding) -> str:
    """Like its fingerprint, but the same whatever the file is compared with, and however a skip is worded."""
    subject = re.sub(r"(\bline |\.\w+:)\d+", "", finding.message)
    detail = finding.test or "".join(finding.evidence.split())
    return digest_of_words(ascii((finding.rule, subject, detail)))[:16]


def key_of_finding(finding: Finding) -> str:
    return f"{gist_of(finding)} {finding.path}"


def line_of(finding: Finding) -> str:
    return one_line(f"{finding.path}:{finding.line}: {finding.message} [{finding.rule}]", 300)


def summary_of(findings: Sequence[Finding]) -> str:
    more = f"; and {len(findings) - 2} more" if findings[2:] else ""
    return "; ".join(map(line_of, findings[:2])) + more


def of_finding(root: str, finding: Finding, *, wanted: bool = False, also: tuple[str, ...] = ()) -> Matter:
    key, file = key_of_finding(finding), f"{root}/{finding.path}"
    return Matter("change", key, finding.rule, line_of(finding), finding.advice, file, wanted, also)


def of_call(call: str, rule: str, reason: str, advice: str, *, wanted: bool = False, file: str = "") -> Matter:
    """For a call that is objected to for what it is. `call` is its command line, or all its arguments."""
    return Matter("call", digest_of_words(call), rule, reason, advice, file, wanted)


def of_discard(place: str, what: str, *, wanted: bool) -> Matter:
    """`place` is a full path, or the id of a stash. Leave to discard a file ends when the file changes."""
    advice = "That is the person's own work, and git does not have it. Name only what you changed yourself."
    return Matter("discard", f"discard {place} {stamp_of(place)}", DISCARDED, what, advice, place, wanted)
