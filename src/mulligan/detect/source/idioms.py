"""Each language's idioms, by its grammar."""

from mulligan.detect.languages import language_named
from mulligan.detect.languages.language import Idioms


class _ByGrammar:
    def __getitem__(self, grammar: str) -> Idioms:
        return language_named(grammar).idioms


IDIOMS = _ByGrammar()
