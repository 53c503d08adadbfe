"""One function of the changed tree."""

import re
from typing import NamedTuple

from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.places import function_of, title
from mulligan.detect.syntax.scope import Module, marks
from mulligan.knowledge.identifiers import has_word

_DEFAULT_EXPORT = "the default export"
_STARTED_BY_HAND = (
    r"(^|/)(__main__\.py$|(bin|migrations|demos?|examples?|samples?)/)|^cmd/"
    r"|[/._](bench|benchmark|stories)\.\w+$|^bench(marks?)?[._][^/]+$"
)


class Function(NamedTuple):
    module: Module
    node: Node
    is_new: bool  # and neither moved nor renamed

    @property
    def path(self) -> str:
        return self.module.path

    @property
    def name(self) -> str:
        return str(self.node.value)

    @property
    def title(self) -> str:
        return title(self.node) or _DEFAULT_EXPORT

    @property
    def adds_to_the_product(self) -> bool:
        """A function inside another is a part of that one, and nobody expects tests for a script."""
        is_aside = has_tooling_path(self.path) or re.search(_STARTED_BY_HAND, self.path) is not None
        return self.is_new and function_of(self.node) is None and not is_aside and not self._is_entry_point

    @property
    def _is_entry_point(self) -> bool:
        is_command = any(has_word(mark.value.partition("(")[0], ("command", "main")) for mark in marks(self.node))
        return self.name == "main" or is_command
