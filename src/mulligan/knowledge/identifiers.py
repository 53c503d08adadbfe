"""The words of an identifier. Names are matched by whole words: `login` does not hold `log`."""

import re


def words_of(name: str) -> list[str]:
    """`assertNotEqual` and `assert_not_equal` as three lower-case words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
