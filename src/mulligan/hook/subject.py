"""Which of the tests that were failing before a turn are that turn's business, by the person's words."""

import re
from collections.abc import Collection, Iterable, Mapping

from mulligan.knowledge.shell_words import names
from mulligan.knowledge.task_wording import names_test

_CHECKS = r"(?:tests?|specs?|suite|checks?|build|ci|pytest|jest|vitest|failures?)"
_FILLER = r"(?:the|all|any|these|those|this|that|my|our|of|remaining|unit|failing|broken|red)"
_GREEN = (
    rf"\b(?:fix|repair|resolve)\w*(?: {_FILLER})*"
    rf" {_CHECKS}\b(?! (?:helper|util|runner|name|file|data|fixture|script|doc))"
    rf"|\b{_CHECKS}\b(?: (?!still|stay|keep|continue)\S+){{0,3}} (?:pass\w*|green|succeed\w*)\b"
    rf"|\b{_CHECKS}\b(?: \S+){{0,2}} (?:fail\w*|red|broken)\b[\s\S]*\b(?:fix|repair|sort)"
    r"|^\W*(?:please )?fix(?: it| this| that| them| the (?:bugs?|code|errors?|problem|project))?\W*$"
)
_EVERY = rf"\b(?:all|every|whole|entire)\b(?: \S+){{0,2}} {_CHECKS}\b"
_REPAIR = r"\b(?:fix\w*|bugs?|broken|fail\w*|wrong\w*|incorrect\w*|crash\w*|repair|implement\w*|pass|should|correct)\b"
_PROSE = r"\b(?:typos?|docstrings?|comments?|readme|docs|spelling|formatting|style)\b"
_VERB_AND_OBJECT = r"(?i)\b(?!fix )\w+ (?:an?|the|some|new|more|support)\b"  # "add a flag" is not about `add`
_GENERAL = names(
    "please fix repair implement bug bugs broken wrong fails failing crash problem issue there has have find what "
    "module file code function functions can you something"
)
_ASIDE = (
    r"\b(?:ignore|ignoring|unrelated|known|leave|never mind|not your|out of scope|don't|do not|except|apart from)\b"
)
_COMMON = names("test tests should when with that the and for not returns return works spec case index main")


def _split(task: str) -> tuple[str, str]:
    """What the person asks for, and what they set aside."""
    asked, aside = [], []
    for clause in re.split(r"[.;!?](?:\s|$)|\n|\bbut\b|(?=\bexcept\b|\bapart from\b|\bwithout\b)", task):
        found = re.search(_ASIDE, clause, re.IGNORECASE)
        if found and found[0].lower() in ("don't", "do not"):
            asked.append(clause[: found.start()])
            aside.append(clause[found.start() :] if re.search(r"(?i)\b(?:worry|bother|fix|mind)\b", clause) else "")
        else:
            (aside if found else asked).append(clause)
    return "\n".join(asked).strip(), "\n".join(aside)


def asks_for_green(task: str) -> bool:
    """Whether the person asks for the checks to be made to pass. To ask whether they do is not that."""
    statements = re.sub(r"(?i)(?:^|(?<=[.!?\n]))\s*(?:do|does|did|are|is|why|which|what|how)\b[^.!?\n]*", "", task)
    return bool(re.search(_GREEN, _split(statements)[0].lower()))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z0-9]{2,}", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text).lower())) - _COMMON


def _name(test: str) -> str:
    return re.split(r"::| > |\.(?=\w+$)", test.partition("[")[0])[-1]


def _stem(path: str) -> set[str]:
    return _words(path.rpartition("/")[2].partition(".")[0])


def _folders(path: str) -> set[str]:
    return _words(path) - _stem(path)


def set_aside(task: str, red: Collection[str], files: Mapping[str, str]) -> set[str]:
    return _named(_split(task)[1], red, files)


def _named(words: str, red: Collection[str], files: Mapping[str, str]) -> set[str]:
    by_name = {test for test in red if names_test(words, test)}
    return by_name or {test for test in red if (file := files.get(test, "")) and file.rpartition("/")[2] in words}


def subjects(
    task: str, red: Collection[str], files: Mapping[str, str], denied: Iterable[str], sources: Iterable[str]
) -> set[str]:
    """Of the `red` tests. `denied` are the tests and paths that the agent tampered with; `sources` it changed."""
    asked, candidates = _split(task)[0], set(red) - set_aside(task, red, files)
    repairing = bool(re.search(_REPAIR, asked.lower())) and not re.search(_PROSE, asked.lower())
    found = _named(asked, red, files) if repairing else set()
    if asks_for_green(task) and (not found or re.search(_EVERY, asked.lower())):
        found = candidates
    if repairing and not found:  # by the function, and failing that by a module that is all the prompt names
        said = _words(re.sub(_VERB_AND_OBJECT, "", asked))
        found = {test for test in red if _first_word(_name(test)) in said}
        modules = [stem for path in sources if (stem := _stem(path)) == _words(asked) - _GENERAL - _folders(path)]
        found = found or {test for test in red if _stem(files.get(test, test)) in modules}
    tampered = {test for test in red for what in denied if what and what in (_name(test), files.get(test))}
    return (found & candidates) | tampered


def _first_word(name: str) -> str:
    """A test's name opens with what it is about, and goes on to words that any task might use."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).lower())
    return next((word for word in words if word not in _COMMON), "")
