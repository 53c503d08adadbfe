"""A file of test code on one side of a change, and the helpers that it can use."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from mulligan.detect.languages import language_for
from mulligan.detect.languages.outline import Case, Outline, Scope
from mulligan.detect.paths import folder_of, stem_of
from mulligan.detect.scene import WORD, Recent
from mulligan.detect.syntax.parsing import parse
from mulligan.detect.syntax.terms import NOTHING, subterms
from mulligan.detect.syntax.view import View
from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ast_grep_py import SgNode

    from mulligan.detect.languages.language import Language
    from mulligan.detect.scene import Scene, Side
    from mulligan.detect.syntax.terms import Term

_MAX_NEIGHBOURS = 150


class CodeFile:
    def __init__(self, path: str, language: Language, text: str, root: SgNode | None) -> None:
        self.path, self.language, self.text, self.root = path, language, text, root
        self.outline = language.outline(root, path) if root else Outline()
        self._syntax = language.syntax()
        self.view = View(self._syntax)
        self._terms: dict[SgNode, Term] = {}
        self._words: dict[SgNode, set[str]] = {}
        self._changing: dict[int, set[str]] = {}
        self._contexts: dict[Case, str] = {}
        self._assigned: Counter[str] | None = None

    def term(self, node: SgNode | None) -> Term:
        if node is None:
            return NOTHING
        if node not in self._terms:
            self._terms[node] = self.view.term(self._syntax.lower(node))
        return self._terms[node]

    def changing(self, function: Term) -> set[str]:
        """The variables that this function sets more than once, or in a way that the reader does not follow."""
        if function.key not in self._changing:
            targets = [
                (term.kind, term.kids[0].text) for term in subterms(function) if term.kind in ("assign", "update")
            ]
            counts = Counter(name for _, name in targets)
            self._changing[function.key] = {name for kind, name in targets if kind == "update" or counts[name] > 1}
        return self._changing[function.key]

    def reassigns(self, name: str) -> bool:
        if self._assigned is None:
            self._assigned = Counter(re.findall(r"([\w$]+) ?(?:[-+]?=(?![=>])|\+\+|--)", self.text))
        return self._assigned[name] > 1 and not name.isupper()

    def context(self, case: Case) -> str:
        """The text of a test and of all in this file that bears on it. If that is the same, so is the test."""
        if case not in self._contexts:
            self._contexts[case] = self._gather(case)
        return self._contexts[case]

    def _gather(self, case: Case) -> str:
        scopes = list(case.scope.outwards())
        nodes = [case.node, *case.marks]
        for scope in scopes:
            nodes += [node for node in (*scope.marks, *scope.setup, scope.condition, *(scope.loop or ())) if node]
        texts, seen = [], set[str]()
        for node in nodes:  # which grows
            texts.append(node.text())
            if node not in self._words:
                self._words[node] = {*WORD.findall(texts[-1]), *(["subject"] if "is_expected" in texts[-1] else [])}
            fresh = self._words[node] - seen
            seen |= fresh
            for scope in scopes:
                nodes += [scope.definitions[word] for word in sorted(fresh & scope.definitions.keys())]
        imports = self.outline.imports
        return "\0".join([*texts, *[repr(imports[word]) for word in sorted(seen & imports.keys())]])


class Library:
    """The test code on one side. Helpers are looked for in the changed files, and after `widen` in their neighbours."""

    def __init__(self, scene: Scene, side: Side, paths: Sequence[str]) -> None:
        self._scene, self._side = scene, side
        self._files: Recent[CodeFile] = Recent(400_000)
        self._offered: dict[str, frozenset[str]] = {}  # the helpers of each file parsed so far; this outlives its tree
        self._by_stem: dict[str, list[str]] = {}
        self._shared: dict[str, list[str]] = {}  # by folder: files whose helpers need no import
        self._known: set[str] = set()
        self._wide = False
        self._visible: tuple[CodeFile | None, list[str]] = None, []
        self._add(paths)

    def _add(self, paths: Iterable[str]) -> None:
        self._visible = None, []
        for path in paths:
            if path in self._known:
                continue
            self._known.add(path)
            self._by_stem.setdefault(stem_of(path), []).append(path)
            language = language_for(path)
            if language and re.search(language.shared_helpers, path):
                self._shared.setdefault("" if language.shared_reach == "project" else folder_of(path), []).append(path)

    def is_test(self, path: str) -> bool:
        return self._scene.role(path) == "test"

    def words_behind(self, path: str, case: Case) -> set[str]:
        """The words of a test, of the code around it, and of the helpers that it uses from other files."""
        self.widen()
        file = self.file(path)
        loose = [node.text() for scope in case.scope.outwards() for node in scope.others]
        words = set(WORD.findall("\n".join([file.context(case), *loose])))
        for found in [self.helper(file, word) for word in sorted(words)[:300]]:
            if found:
                words.update(WORD.findall(found[0].context(Case("", found[1], None, found[2]))))
        return words

    def widen(self) -> None:
        if self._wide:
            return
        self._wide = True
        support = ("test", "fixture", "harness")
        self._add(path for path in self._side.paths() if language_of(path) and self._scene.role(path) in support)

    def file(self, path: str) -> CodeFile:
        if path in self._files:
            return self._files.get(path)
        language, text = language_for(path), self._side.text(path) or ""
        assert language
        file = CodeFile(path, language, text, self._side.tree(path))
        file.view.too_deep = self._side.too_deep.setdefault(path, [])
        file.view.too_deep += file.outline.too_deep
        self._offered[path] = frozenset(file.outline.helpers)
        return self._files.put(path, file, len(text))

    def helper(self, user: CodeFile, name: str, owner: str = "") -> tuple[CodeFile, SgNode, Scope] | None:
        """Where another file defines `name`, or `owner.name`."""
        module, member = user.outline.imports.get(owner or name, ("", ""))
        if module or owner:
            stems = [owner, member] if owner else []
            stems += [word for word in re.split(r"[./]", module) if word not in ("js", "ts", "mjs", "cjs")][-1:]
            paths = [path for stem in stems for path in self._nearest(user, self._by_stem.get(stem, []))]
            name = name if owner else member or name
        else:
            paths = self._unimported(user)
        for path in paths:
            if path != user.path and self._offers(path, name):
                file = self.file(path)
                if file.language.name == user.language.name:
                    return file, *file.outline.helpers[name]
        return None

    def _offers(self, path: str, name: str) -> bool:
        """A file is parsed for this once at most, and only if it holds the name."""
        is_worth_asking = path in self._offered or name in (self._side.text(path) or "")
        return is_worth_asking and name in self.helpers_of(path)

    def helpers_of(self, path: str) -> frozenset[str]:
        """Most files that are asked have nothing to offer, so their trees are not kept."""
        if path not in self._offered:
            root, language = parse(self._side.text(path) or "", language_of(path) or ""), language_for(path)
            self._offered[path] = frozenset(language.outline(root, path).helpers if root and language else ())
        return self._offered[path]

    def _nearest(self, user: CodeFile, paths: list[str]) -> list[str]:
        if len(paths) < 5:
            return paths
        names = {path.rpartition("/")[2] for path in (paths[0], paths[-1])}
        return [path for name in sorted(names) if (path := f"{folder_of(user.path)}/{name}") in self._known]

    def _unimported(self, user: CodeFile) -> list[str]:
        if self._visible[0] is not user:
            folders = [folder_of(user.path)]
            while folders[-1] and user.language.shared_reach != "folder":
                folders.append(folder_of(folders[-1]))
            paths = [path for folder in folders for path in self._shared.get(folder, [])[:_MAX_NEIGHBOURS]]
            if user.language.classes_need_no_import:  # base classes, static imports and `use`
                for stem in sorted(self._side.words(user.path) & self._by_stem.keys()):
                    paths += self._nearest(user, self._by_stem[stem])
            self._visible = user, paths[:_MAX_NEIGHBOURS]
        return self._visible[1]
