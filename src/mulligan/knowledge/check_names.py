"""What the name of a task, a script or a tool says about the check that it runs."""

from mulligan.knowledge.identifiers import words_of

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


def topics_of(name: str) -> set[str]:
    """Keys of the table above: `test:cov` is about `test` and `coverage`, and `latest` is about nothing."""
    return {_TOPICS[part] for word in words_of(name) for part in _parts(word) if part in _TOPICS}


def _parts(word: str) -> list[str]:
    singular = word.removesuffix("s")
    for stem in () if singular in _NO_COMPOUNDS else _COMPOUNDING:
        if word.startswith(stem):
            return [stem, word.removeprefix(stem)]
        if singular.endswith(stem):
            return [singular.removesuffix(stem), stem]
    return [word]
