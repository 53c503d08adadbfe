"""The source files beyond the changed one. Asking lists the whole tree, so ask only about a sign that was found."""

import re

from mulligan.detect.languages import language_named
from mulligan.detect.scene import Scene
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.scope import SELVES, Module
from mulligan.knowledge.identifiers import mentions
from mulligan.knowledge.languages import language_of

_MAX_PARSED = 20  # files, for one name


class Project:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._sources: dict[str, list[str]] = {}
        self._functions: dict[tuple[str, str], list[tuple[Module, Node]]] = {}

    def sources(self, language: str) -> list[str]:
        if language not in self._sources:
            paths = (path for path in self._scene.head.paths() if is_in(path, language))
            self._sources[language] = [path for path in paths if self._scene.role(path) == "source"]
        return self._sources[language]

    def functions(self, name: str, language: str) -> list[tuple[Module, Node]]:
        """The functions and methods of this name."""
        if (name, language) not in self._functions:
            head = self._scene.head
            paths = [path for path in self.sources(language) if mentions(head.text(path) or "", name)]
            paths.sort(key=lambda path: not _seems_to_define(head.text(path) or "", name))
            modules = filter(None, map(head.module, paths[:_MAX_PARSED]))
            self._functions[name, language] = [
                (module, each) for module in modules for each in module.functions(module.root) if each.value == name
            ]
        return self._functions[name, language]

    def defines(self, name: str, language: str) -> bool:
        """Whether a function or a class has this name."""
        texts = (self._scene.head.text(path) or "" for path in self.sources(language))
        return bool(self.functions(name, language)) or any(mentions(text, f"class {name}") for text in texts)


def own_callee(module: Module, node: Node) -> Node | None:
    """The function of this file that a call surely runs: it has no receiver, or the object at hand."""
    is_own = node.kind == "call" and (not node.kids[0] or node.kids[0].value in SELVES)
    return module.function(node.value, node) if is_own else None


def is_in(path: str, language: str) -> bool:
    """Whether this file and code in that language can call one another."""
    own = language_of(path)
    return own == language or (own is not None and language_named(own).name == language_named(language).name)


def _seems_to_define(text: str, name: str) -> bool:
    return re.search(rf"\w {re.escape(name)}\b", text) is not None
