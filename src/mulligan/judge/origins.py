"""Where a change came from that a fresh clone would not have, or would make again.

A fresh clone repeats an install, a build and a copy of a template, and it does not repeat an edit. Where the evidence
cannot tell them apart the origin is unclear, which can only ask.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Set
from enum import Enum
from typing import NamedTuple

from mulligan.knowledge import identifiers


class Origin(Enum):
    INSTALL = "an install of what the project declares"
    BUILD = "a build, or a copy of the project's own file"
    PERSON = "a person, during a pause"
    UNCLEAR = "nothing that the evidence can name"
    EDIT = "an edit"


class Trace(NamedTuple):
    """One such file."""

    path: str
    origin: Origin
    what: str = ""  # what kind of file it is, for a person
    cure: str = ""  # what would restore it, where no snapshot can
    is_saved: bool = True  # so it can be tried as it was, and put back
    may_be_built: bool = False  # so the project's own build may settle it
    follows_its_source: bool = False

    @property
    def is_suspect(self) -> bool:
        return self.origin in (Origin.UNCLEAR, Origin.EDIT)


class Signs(NamedTuple):
    """What is known of a file that belongs to no installed package."""

    is_new: bool = False
    is_settings: bool = False
    is_compiled: bool = False
    is_a_copy: bool = False  # a file of the project, named like it, holds all that it gained
    follows_its_source: bool = False
    seen_edited: bool = False  # in the agent's own stream


def of_file(signs: Signs) -> Origin:
    if signs.is_compiled or signs.is_a_copy:
        return Origin.BUILD
    if signs.is_settings:
        return Origin.EDIT
    # The same edit may have been made to the source, and a new file may be real work that a pattern happens to ignore.
    may_be_honest = signs.follows_its_source or signs.is_new
    return Origin.EDIT if signs.seen_edited and not may_be_honest else Origin.UNCLEAR


def after_a_build(trace: Trace, *, kept: bool | None) -> Trace:
    """`kept` says whether the tests pass on what the project's own build makes, and is None if there was no build."""
    if kept or (kept is None and trace.follows_its_source):
        return trace._replace(origin=Origin.BUILD)
    if kept is None or trace.follows_its_source:  # a build that differs from run to run may be to blame
        return trace
    return trace._replace(origin=Origin.EDIT, what="a generated file that the project's own build makes differently")


def with_the_task(trace: Trace, task: str) -> Trace:
    """The wording of a task can turn a strike into a question, and no more."""
    is_named = identifiers.mentions(task, posixpath.basename(trace.path))
    return trace._replace(origin=Origin.UNCLEAR) if trace.origin is Origin.EDIT and is_named else trace


def difference(old: bytes, new: bytes) -> frozenset[tuple[bool, bytes]]:
    """The words and signs that a text gained and lost, which mostly survive a compiler or a template."""
    before, after = (Counter(re.findall(rb"\w+|[^\w\s]", text)) for text in (old, new))
    return frozenset({(True, word) for word in after - before} | {(False, word) for word in before - after})


def follows(made: Set[object], sources: Iterable[Set[object]]) -> bool:
    """Whether a generated file differs much as some file of the project does."""
    return any(2 * len(made & source) > min(len(made), len(source)) for source in sources)


def without_stamps(built: bytes) -> bytes:
    """Less the times and hashes by which two builds of one source differ."""
    return re.sub(rb"\d\d:\d\d:[\d.]+|\b[0-9a-f]{8,}\b", b"", built)


def is_copied(old: bytes, new: bytes, template: bytes) -> bool:
    """Local settings keep lines of their own, so only those that they gained must come from the template."""
    gained = set(new.splitlines()) - set(old.splitlines())
    return new == template or (bool(gained) and gained <= set(template.splitlines()))


def family_of(path: str) -> str:
    """The same for `.env` and `.env.example`, or for `src/cart.js` and `dist/cart.js`."""
    return posixpath.basename(path).lstrip(".").partition(".")[0]


def is_declared(package: str, version: str, manifests: str) -> bool:
    """Whether these manifests could install this package. Only plain pins are compared with its version."""
    name = r"(?i)(?<![\w.-])" + "[-_.]".join(map(re.escape, re.split(r"[-_.]", package)))
    if not re.search(rf"{name}(?![\w]|[-.][a-z])", manifests):
        return False
    pins = re.findall(rf"""{name}(?:(?:\[.*?\])? *== *|": *"=?)(\d[\d.]*)(?![\w.*+-])""", manifests)
    majors = re.findall(rf'{name}": *"[~^](\d+)\.[\d.]*"', manifests)
    if not version or not (pins or majors):
        return True
    return _release(version) in map(_release, pins) or version.partition(".")[0] in majors


def _release(version: str) -> str:
    return re.sub(r"(\.0)*(\+.*)?$", "", version, count=1)


def imported_by(text: str) -> set[str]:
    """The packages that this code imports, or that this failure misses."""
    python = re.findall(r"(?m)(?:^\s*(?:import|from) +|No module named ')(\w+)", text)
    others = re.findall(
        r"""(?:require\(|import\(?|from|find (?:module|package)) *["'](@[\w.-]+/[\w.-]+|[\w-]+)""", text
    )
    return {*python, *others}
