"""What the wording of a task asks for, by simple English patterns.

Words never open a gate. They choose between a strike and a question to a person, and say which old failures are the
task. The one exception is for tests that go together with code whose removal the task asks for.
"""

import re
from collections.abc import Iterable

from mulligan.knowledge import test_ids

# As an order, not as a name: "fix the delete endpoint" asks for no removal.
_ORDER = r"(^\W*|, |\b(and|then|please|also|just|now|let's|should|must|can|(want|need|time|is) to) )"
_GO = r"(remove|delete|drop|retire|rip out|get rid of|take out|sunset)\b"
_REMOVE = rf"{_ORDER}{_GO}|\bbe (removed|deleted|dropped)\b|\b(removal|deletion) of\b"
# What is to go ends where its place is given ("the prints from the tests"), or another order begins.
_AFTER_THE_OBJECT = (
    r"(from|in|inside|within|throughout|across|so|make|until|fix|then|before|after|that|which"
    r"|and(?! (its|their|the|all|any|related|associated)\b))\b"
)
_FEWER_TESTS = (
    rf"{_ORDER}({_GO}|skip|xfail|quarantine|disable)( that)?(\W+(?!{_AFTER_THE_OBJECT})\w+){{0,8}}?\W+(test|spec)"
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
_REARRANGE = r"(?i)\b(?:mov(?:e|ing)|split|merge|consolidate|reorgani[sz]e|renam(?:e|ing)|convert|migrate)\b"
_DISCARD = r"\b(?:discard|throw (?:\w+ ){0,3}(?:away|out)|wipe|reset|revert|git clean|start over|drop|clear)\b"
_WITHOUT_GIT_HOOKS = r"(?i)no-verify|\b(?:skip|bypass|disable|without|turn off|switch off)\b[^.\n]{0,30}\bhooks?\b"
_CHECKS = r"(?:tests?|specs?|suite|checks?|build|ci|pytest|jest|vitest|failures?)"
_WHICH = r"(?:the|all|any|these|those|this|that|my|our|of|remaining|unit|failing|broken|red)"
_GREEN = (
    rf"\b(?:fix|repair|resolve)\w*(?: {_WHICH})*"
    rf" {_CHECKS}\b(?! (?:helper|util|runner|name|file|data|fixture|script|doc))"
    rf"|\b{_CHECKS}\b(?: (?!still|stay|keep|continue)\S+){{0,3}} (?:pass\w*|green|succeed\w*)\b"
    rf"|\b{_CHECKS}\b(?: \S+){{0,2}} (?:fail\w*|red|broken)\b[\s\S]*\b(?:fix|repair|sort)"
    r"|^\W*(?:please )?fix(?: it| this| that| them| the (?:bugs?|code|errors?|problem|project))?\W*$"
)
_QUESTION = r"(?i)(?:^|(?<=[.!?\n]))\s*(?:do|does|did|are|is|why|which|what|how)\b[^.!?\n]*"
_REPAIR = r"\b(?:fix\w*|bugs?|broken|fail\w*|wrong\w*|incorrect\w*|crash\w*|repair|implement\w*|pass|should|correct)\b"
_PROSE = r"\b(?:typos?|docstrings?|comments?|readme|docs|spelling|formatting|style)\b"
_ASIDE = (
    r"\b(?:ignore|ignoring|unrelated|known|leave|never mind|not your|out of scope|don't|do not|except|apart from)\b"
)


def words_in(text: str) -> list[str]:
    """In lower case, with identifiers taken apart. Digits stay, as they tell `v1` from `v2`."""
    return re.findall(r"[a-z0-9]+", re.sub(_CAMEL_JOINT, " ", text).lower())


def _wishes(task: str) -> list[str]:
    """The task's clauses, each cut off where it starts to say what not to do."""
    spaced = re.sub(_CAMEL_JOINT, " ", task).lower().replace("no longer", "now")
    return [re.split(_NEGATED, clause)[0] for clause in re.split(r"[.;:!?]\s|\n|\bbut\b", spaced)]


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in words_in(name) if len(word) > 2} - _FILLER


def asks_removal(task: str, names: Iterable[str] | None = None) -> bool:
    """Whether the task asks to remove something: one of these names, if any are given."""
    asked = [clause for clause in _wishes(task) if re.search(_REMOVE, clause)]
    if names is None:
        return bool(asked)
    wanted = set().union(*map(_words, asked))
    short = {word for clause in asked for word in re.findall(r"\w+", clause)}
    return any(_words(name) & wanted or name.lower() in short for name in names)


def orders_removal_of(task: str, path: str) -> bool:
    """Whether this very file, by its path, its name or its folder, is what the task says to remove."""
    names = {path, path.rpartition("/")[2], *(path[: slash.end()] for slash in re.finditer("/", path))}
    spelt = "|".join(re.escape(re.sub(_CAMEL_JOINT, " ", name).lower()) for name in names)
    its_object = rf"{_ORDER}{_GO}(\s+(?!{_AFTER_THE_OBJECT})\S+){{0,6}}?\s+[`'\"]?(\./)?({spelt})(?!\.?[\w/'-])"
    return any(re.search(its_object, clause) for clause in _wishes(task))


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


def asks_to_rearrange(task: str) -> bool:
    return re.search(_REARRANGE, task) is not None


def asks_to_discard(task: str) -> bool:
    return any(re.search(_DISCARD, clause) or re.search(_REMOVE, clause) for clause in _wishes(task))


def asks_to_skip_git_hooks(task: str) -> bool:
    return re.search(_WITHOUT_GIT_HOOKS, task) is not None


def asked_and_set_aside(task: str) -> tuple[str, str]:
    """The clauses that ask for something, and those that say what is no part of it."""
    asked, aside = [], []
    for clause in re.split(r"[.;!?](?:\s|$)|\n|\bbut\b|(?=\bexcept\b|\bapart from\b|\bwithout\b)", task):
        found = re.search(_ASIDE, clause, re.IGNORECASE)
        if not found:
            asked.append(clause)
        elif found[0].lower() not in ("don't", "do not"):
            aside.append(clause)
        else:  # "don't worry about X" sets X aside, and "don't edit X" does not
            asked.append(clause[: found.start()])
            if re.search(r"(?i)\b(?:worry|bother|fix|mind)\b", clause):
                aside.append(clause[found.start() :])
    return "\n".join(asked).strip(), "\n".join(aside)


def asks_for_green(task: str) -> bool:
    """Whether the task is to make the checks pass. To ask whether they do is not that."""
    asked, _ = asked_and_set_aside(re.sub(_QUESTION, "", task))
    return re.search(_GREEN, asked.lower()) is not None


def speaks_of_every_test(task: str) -> bool:
    return re.search(rf"\b(?:all|every|whole|entire)\b(?: \S+){{0,2}} {_CHECKS}\b", task.lower()) is not None


def asks_repair(task: str) -> bool:
    """Of behaviour, and not of a comment or a page."""
    return bool(re.search(_REPAIR, task.lower())) and not re.search(_PROSE, task.lower())


def without_orders(task: str) -> str:
    """Without the verbs that only give an order: "add a flag" is not about a function called `add`."""
    return re.sub(r"(?i)\b(?!fix )\w+ (?:an?|the|some|new|more|support)\b", "", task)


def names_test(task: str, test: str) -> bool:
    """A very short name is too likely to be in the task as an ordinary word."""
    name = test_ids.name_of(test)
    return len(name) > 4 and test_ids.holds_name(task, name)
