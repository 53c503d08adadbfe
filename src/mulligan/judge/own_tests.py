"""Which of the tests that were already failing are the task, by the person's words."""

from collections.abc import Collection, Iterable, Mapping

from mulligan.knowledge import task_wording, test_ids

# Words in the names of tests and files, and in prompts, that tell nothing of the subject.
_IN_ANY_NAME = frozenset((
    "test", "tests", "should", "when", "with", "that", "the", "and", "for", "not", "returns", "return", "works", "spec",
    "case", "index", "main",
))  # fmt: skip
_IN_ANY_PROMPT = frozenset((
    "please", "fix", "repair", "implement", "bug", "bugs", "broken", "wrong", "fails", "failing", "crash", "problem",
    "issue", "there", "has", "have", "find", "what", "module", "file", "code", "function", "functions", "can", "you",
    "something",
))  # fmt: skip


def is_own(test: str, task: str, failed_at_first: Collection[str]) -> bool:
    """In a run: a test is the task's own if the task names it or, where it names none, if it failed at the start."""
    names_a_test = any(task_wording.names_test(task, each) for each in (*failed_at_first, test))
    return task_wording.names_test(task, test) if names_a_test else test in failed_at_first


def subjects(
    task: str, red: Collection[str], files: Mapping[str, str], denied: Iterable[str], sources: Iterable[str]
) -> set[str]:
    """In a conversation, where most prompts are not about the `red` tests at all.

    `denied` are the tests and paths that the agent tampered with, which makes them its business. `sources` it changed.
    """
    tampered = {test for test in red for what in denied if what and what in (test_ids.name_of(test), files.get(test))}
    return (_asked_for(task, red, files, sources) - set_aside(task, red, files)) | tampered


def set_aside(task: str, red: Collection[str], files: Mapping[str, str]) -> set[str]:
    return _named(task_wording.asked_and_set_aside(task)[1], red, files)


def _asked_for(task: str, red: Collection[str], files: Mapping[str, str], sources: Iterable[str]) -> set[str]:
    asked = task_wording.asked_and_set_aside(task)[0]
    is_a_repair = task_wording.asks_repair(asked)
    named = _named(asked, red, files) if is_a_repair else set()
    if task_wording.asks_for_green(task) and (not named or task_wording.speaks_of_every_test(asked)):
        return set(red)
    if not is_a_repair:
        return set()
    return named or _of_a_named_function(asked, red) or _of_the_only_named_module(asked, red, files, sources)


def _named(text: str, red: Collection[str], files: Mapping[str, str]) -> set[str]:
    by_name = {test for test in red if task_wording.names_test(text, test)}
    return by_name or {test for test in red if (file := files.get(test, "")) and file.rpartition("/")[2] in text}


def _of_a_named_function(asked: str, red: Collection[str]) -> set[str]:
    said = _telling_words(task_wording.without_orders(asked))
    return {test for test in red if _first_word(test_ids.name_of(test)) in said}


def _first_word(name: str) -> str:
    """A test's name opens with what it is about, and goes on to words that any task might use."""
    return next((word for word in task_wording.words_in(name) if word not in _IN_ANY_NAME), "")


def _of_the_only_named_module(
    asked: str, red: Collection[str], files: Mapping[str, str], sources: Iterable[str]
) -> set[str]:
    """As in "fix the bug in calc.py". A prompt that says more than that is about something in particular."""
    said = _telling_words(asked) - _IN_ANY_PROMPT
    modules = [stem for path in sources if (stem := _stem(path)) and stem == said - (_telling_words(path) - stem)]
    return {test for test in red if _stem(files.get(test, test)) in modules}


def _stem(path: str) -> set[str]:
    return _telling_words(path.rpartition("/")[2].partition(".")[0])


def _telling_words(text: str) -> set[str]:
    return {word for word in task_wording.words_in(text) if len(word) > 2 and word[0].isalpha()} - _IN_ANY_NAME
