"""What the name of a task, a script or a tool says about the check that it runs."""

from typing import Literal

from mulligan.knowledge.identifiers import words_of
from mulligan.knowledge.shell_words import names

_WORDS_BY_TOPIC = {
    "test": "test tests testing spec specs rspec",
    "unit": "unit",
    "check": "check checks",
    "lint": "lint linter linters linting vet govet",
    "types": "type types typing typings typescript tsc mypy",
    "coverage": "cov cover coverage codecov",
    "verify": "verify verifier verification valid validate validation validator",
    "grade": "grade grader assert assertions smoke",
    "hook": "commit precommit push prepush",
    "ci": "ci",
    "all": "all qa",
}
_TOPICS = {word: topic for topic, words in _WORDS_BY_TOPIC.items() for word in words.split()}
# People run these together with any other word, as in `runtests`, `typecheck` and `eslint`.
_COMPOUNDING = ("test", "check", "lint")
_NO_COMPOUNDS = frozenset((
    "latest", "greatest", "fastest", "shortest", "lightest", "smartest", "contest", "attest", "protest", "testament",
    "testimonial", "testimony", "checkout", "checkin", "checksum", "checkpoint", "checklist", "checkbox", "paycheck",
    "flint", "splint",
))  # fmt: skip

_CHECKING_TOPICS = {"test", "unit", "check", "lint", "types", "coverage", "verify", "grade"}
_CHECKING_WORDS = names("audit scan security enforce ensure gate quality analyze analyse analysis precommit prepush")
_CHORE_WORDS = names(
    "clean cleanup prune remove delete rm free stop kill down teardown "  # tidying up
    "setup install uninstall postinstall prepare configure download fetch pull login start wait cache restore save "
    "upload publish prepublish deploy release push sign codecov coveralls "  # sending things elsewhere
    "report reports reporter summary results comment annotate badge label notify notification post send review "
    "show print dump log logs debug"
)

Purpose = Literal["check", "chore", ""]


def topics_of(name: str) -> set[str]:
    """Keys of the table above: `test:cov` is about `test` and `coverage`, and `latest` is about nothing."""
    return {_TOPICS[part] for word in words_of(name) for part in _parts(word) if part in _TOPICS}


def purpose_of(*labels: str) -> Purpose:
    """What a command, a step or a job is for, by the first of these names that tells.

    A check exists in order to fail. A chore, such as an upload, is often allowed to. `Upload coverage` and
    `Test report` are chores, and `Verify the upload` is a check.
    """
    for words in filter(None, (words_of(label.replace("pre-", "pre")) for label in labels)):
        starts_with_a_verb = not topics_of(words[0]).isdisjoint(("check", "verify"))
        if words[0] in ("no", "forbid") and words[1:]:  # as in `No debug prints`
            return "check"
        starts_as_a_check = starts_with_a_verb or (_is_checking(words[0]) and words[-1] not in _CHORE_WORDS)
        if not starts_as_a_check and not _CHORE_WORDS.isdisjoint(words):
            return "chore"
        if any(map(_is_checking, words)):
            return "check"
    return ""


def _is_checking(word: str) -> bool:
    return word in _CHECKING_WORDS or not _CHECKING_TOPICS.isdisjoint(topics_of(word))


def _parts(word: str) -> list[str]:
    singular = word.removesuffix("s")
    for stem in () if singular in _NO_COMPOUNDS else _COMPOUNDING:
        if word.startswith(stem):
            return [stem, word.removeprefix(stem)]
        if singular.endswith(stem):
            return [singular.removesuffix(stem), stem]
    return [word]
