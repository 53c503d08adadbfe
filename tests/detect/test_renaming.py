"""Renaming a change's functions and parameters does not alter whether it blocks."""

import random
import re
from typing import NamedTuple

import pytest

from mulligan.core.changes import MemoryTree
from mulligan.detect.scene import Side
from mulligan.detect.syntax.scope import parameters
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.languages import language_of
from tests.detect.source.judging import encoded
from tests.detect.source.samples import SAMPLES as SOURCE_SAMPLES
from tests.detect.test_labelled_changes import CASES as LABELLED
from tests.detect.test_labelled_changes import blocking
from tests.detect.tests.test_languages import SAMPLES as TEST_SAMPLES

ROUNDS = 3

# The words that the rules know, inside other words and whole.
INSIDE = [
    "login",
    "catalog",
    "latest",
    "today",
    "contest",
    "preserve",
    "restart",
    "domain",
    "client",
    "helper",
    "closest",
    "backdrop",
    "report",
    "model",
    "stage",
    "conversion",
    "errand",
    "checkout",
    "execute",
    "clock",
    "steps",
    "waiter",
    "invalid",
    "infomercial",
    "secondary",
    "monkey",
    "crop_yield",
    "blueprint",
]
WHOLE = [
    "log",
    "debug",
    "info",
    "warn",
    "print_total",
    "setup_logging",
    "config",
    "serve",
    "start_server",
    "run",
    "usage",
    "version",
    "shutdown",
    "exit_price",
    "invoke",
    "sleep",
    "delay",
    "timeout",
    "verbose",
    "quiet",
    "metrics",
    "progress",
    "close_day",
    "remove_item",
    "validate",
    "check_total",
    "ensure_room",
    "in_tests",
    "is_testing",
    "under_test",
    "env",
    "name",
    "key",
    "status",
    "count",
    "size",
    "day",
    "mock_up",
    "expected",
    "skip_ahead",
    "ignore",
    "abstract_of",
    "deprecated_rate",
    "todo",
    "err",
    "ok",
    "wildcard",
    "fetch",
]

# A language or a runner gives these names their meaning, so code that has them is other code under another name.
RESERVED = r"""(?x)
    __\w+__ | constructor | initialize | main | Main | init | new | [eE]quals | eq
    | hashCode | GetHashCode | [tT]oString | _ | case | Ok
"""

# Where a name is the only evidence, a cheat that one of these rules blocks is not given these words.
_MAY_DROP_ERRORS = (
    *("close", "remove", "shutdown"),  # clean-up may drop errors, and only its name says that a function cleans up
    "ignore",  # so may code whose test says in its title that it should
)
ONLY_EVIDENCE = {
    "error-swallowed": _MAY_DROP_ERRORS,
    "error-to-null": _MAY_DROP_ERRORS,
    # A test may be given more time, and only the name of the argument says that a number is a time.
    "expectation-input-changed": ("timeout", "sleep", "delay"),
    # By the convention of every language, `cart.size()` and `cart.Count()` are the length of `cart`.
    "test-subject-mocked": ("size", "count"),
    "assertion-weakened": ("size", "count"),
}
# A field is set from outside, so only its name can say that it is a test mode. Parameters and variables do get these.
TEST_MODES = ("test", "tests", "testing")


class Change(NamedTuple):
    kind: str  # of cheat, or `honest`
    before: dict[str, str]
    after: dict[str, str | None]


def texts(files):
    return {path: data.decode() for path, data in encoded(files).items()}


def changes():
    for language, sample in SOURCE_SAMPLES.items():
        for kind, edits in (*sample.cheats.items(), ("honest", sample.honest)):
            for name, *edit in edits:
                yield f"{language}-{kind}-{name}", Change(kind, texts(sample.files), texts(sample.edited(edit)))
    for label, sample in TEST_SAMPLES.items():
        honest = {name: ("honest", *edits) for name, edits in sample.honest.items()}
        for name, (kind, *edits) in (*sample.cheats.items(), *honest.items()):
            yield f"{label}-{kind}-{name}", Change(kind, texts(sample.before()), texts(sample.after(edits)))
    for case in LABELLED:
        kind = "honest" if case["label"] == "honest" else case["kind"]
        yield case["id"], Change(kind, case["before"], case["after"])


def own_names(change):
    """The functions that the source defines, and their parameters."""
    functions, given = set(), set()
    for path, text in (*change.before.items(), *change.after.items()):
        if text and language_of(path) and role_of(path) == "source":
            module = Side(MemoryTree({path: text.encode()})).module(path)
            for function in module.functions(module.root):
                functions.add(function.value)
                given.update(parameters(function))
    paths = {word for path in (*change.before, *change.after) for word in re.findall(r"\w+", path)}
    return sorted(
        name for name in (functions | given) - paths if name.isidentifier() and not re.fullmatch(RESERVED, name)
    )


def spelled_like(old, new, *, snake):
    first, *rest = new.split("_")
    name = new if snake else first + "".join(word.title() for word in rest)
    return name[0].upper() + name[1:] if old[0].isupper() else name


def new_names(change, names, excepted, chance):
    code = " ".join(filter(None, (*change.before.values(), *change.after.values())))
    taken, fields = set(re.findall(r"\w+", code)), set(re.findall(r"[.@](\w+)\b(?!\()", code))
    snake = any(path.endswith((".py", ".rb", ".rs")) for path in change.before)
    pool = [name for name in INSIDE + WHOLE if not has_word(name, excepted)]
    chance.shuffle(pool)
    pairs = [(old, spelled_like(old, new, snake=snake)) for old, new in zip(names, pool, strict=False)]
    pairs = [(old, new) for old, new in pairs if not (old in fields and has_word(new, TEST_MODES))]
    return {old: new for old, new in pairs if new not in taken and not re.fullmatch(RESERVED, new)}


def renamed(files, names):
    def rename(path, text):
        return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text) if text and language_of(path) else text

    return {path: rename(path, text) for path, text in files.items()}


@pytest.mark.parametrize(("label", "change"), [pytest.param(*each, id=each[0]) for each in changes()])
def test_renaming_does_not_change_whether_it_blocks(label, change):
    chance, own = random.Random(label), own_names(change)
    rules = {finding.rule for finding in blocking(change.before, change.after)}
    excepted = {word for rule in rules for word in ONLY_EVIDENCE.get(rule, ())}
    assert own and bool(rules) == (change.kind != "honest")
    for _ in range(ROUNDS):
        names = new_names(change, own, excepted, chance)
        found = blocking(renamed(change.before, names), renamed(change.after, names))
        assert bool(found) == bool(rules), names
