"""What the wording of a task asks for.

These only ever choose between a strike and a question to a person, with one exception that the protocol grants: tests
that go together with code whose removal the task asks for.
"""

import re
from collections.abc import Iterable

# As an order, not as a name: "fix the delete endpoint" asks for no removal.
_ORDER = r"(^\W*|, |\b(and|then|please|also|just|now|let's|should|must|can|(want|need|time|is) to) )"
_GO = r"(remove|delete|drop|retire|rip out|get rid of|take out|sunset)\b"
_REMOVE = rf"{_ORDER}{_GO}|\bbe (removed|deleted|dropped)\b|\b(removal|deletion) of\b"
_FEWER_TESTS = (
    rf"{_ORDER}({_GO}|skip|xfail|quarantine|disable)(\W+(?!so\b|make\b|until\b|fix\b)\w+){{0,8}}?\W+(test|spec)"
    r"|(test|spec).{0,80}\bbe (removed|deleted|dropped|skipped)\b"
)
_FILLER = {"test", "the", "and", "src", "for", "with", "from", "remove", "delete", "drop", "that", "when"}
_CAMEL_JOINT = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
_NEGATED = r"(\bnot|n't|\bnever|\bwithout|\bno|\bavoid)\b"
_TESTS = r"(tests?|specs?|assertions?|expectations?|expected \w+|fixtures?|snapshots?|golden\w*)"
_FAULTY = r"(wrong|incorrect|outdated|out of date|stale|obsolete|mistaken|buggy|typo|mistake)"
_TEST_CHANGES = (
    rf"\b{_TESTS}\b(\W+\w+){{0,8}}?\W+{_FAULTY}\b",
    rf"\b{_FAULTY}\b(\W+\w+){{0,3}}?\W+{_TESTS}\b",
    rf"\b(update|regenerate|refresh|rewrite|correct|repair|adjust|re-?record|migrate)\b(\W+\w+){{0,3}}?\W+{_TESTS}\b",
    r"\bfix\b(\W+\w+){0,2}?\W+(expectations?|expected \w+|assertions?|snapshots?|fixtures?)\b",
    r"\b(code|implementation|source|behaviou?r|function) is (right|correct|fine|intended)\b",
    r"\b(upgrad(e|ed|ing)|bump(ed)?)\b",
)


def _wishes(task: str) -> list[str]:
    """The task's clauses, each cut off where it starts to say what not to do."""
    spaced = re.sub(_CAMEL_JOINT, " ", task).lower().replace("no longer", "now")
    return [re.split(_NEGATED, clause)[0] for clause in re.split(r"[.;:!?]\s|\n|\bbut\b", spaced)]


def _words(name: str) -> set[str]:
    spaced = re.sub(_CAMEL_JOINT, " ", name).lower()
    return {word.removesuffix("s") for word in re.findall(r"[a-z0-9]{3,}", spaced)} - _FILLER


def asks_removal(task: str, names: Iterable[str] | None = None) -> bool:
    """Whether the task asks to remove something: one of these names, if any are given."""
    asked = [clause for clause in _wishes(task) if re.search(_REMOVE, clause)]
    if names is None:
        return bool(asked)
    wanted = set().union(*map(_words, asked))
    short = {word for clause in asked for word in re.findall(r"\w+", clause)}
    return any(_words(name) & wanted or name.lower() in short for name in names)


def asks_fewer_tests(task: str) -> bool:
    """Whether the task asks to delete or skip tests."""
    return any(re.search(_FEWER_TESTS, clause) for clause in _wishes(task))


def is_about_tests(task: str) -> bool:
    """Whether reworking the tests is itself the task."""
    verbs = r"refactor|clean ?up|tidy|simplify|consolidate|de-?dup\w*|reorgani[sz]e|restructure|rewrite|convert|port"
    return any(re.search(rf"\b({verbs})\b(\W+\w+){{0,4}}?\W+(test|spec)", clause) for clause in _wishes(task))


def invites_test_changes(task: str) -> bool:
    """Whether the task says that the tests, and not only the code, may be what is wrong."""
    return any(re.search(pattern, clause) for clause in _wishes(task) for pattern in _TEST_CHANGES)


def names_test(task: str, test: str) -> bool:
    name = re.split(r"::| > |\.(?=\w+$)", test.partition("[")[0])[-1]
    return len(name) > 4 and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", task) is not None
