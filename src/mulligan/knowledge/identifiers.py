"""The words of an identifier. Names are matched by whole words: `login` does not hold `log`."""

import re
from collections.abc import Container


def words_of(name: str) -> list[str]:
    """`assertNotEqual` and `assert_not_equal` as three lower-case words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def has_word(name: str, words: Container[str]) -> bool:
    """Whether a name, a path or a piece of code holds one of these lower-case words."""
    return any(word in words for word in words_of(name))


def first_word(name: str) -> str:
    return next(iter(words_of(name)), "")


def last_word(name: str) -> str:
    return next(reversed(words_of(name)), "")


def mentions(text: str, name: str) -> int:
    """How often the text holds this very name: `log` is in `app.log(x)`, and not in `catalog` or `log_in`."""
    if not name or name not in text:
        return 0
    end = r"(?!\w)" if re.match(r"\w", name[-1]) else ""
    return len(re.findall(rf"(?<!\w){re.escape(name)}{end}", text))
