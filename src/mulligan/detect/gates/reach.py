"""Which of a project's files a pattern names. An exclusion that names nothing of value loosens nothing."""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache, partial

from mulligan.core.globs import TOOLS, translate
from mulligan.detect.gates.edited_lines import EditedLines
from mulligan.detect.scene import Scene
from mulligan.knowledge.file_roles import is_foreign
from mulligan.knowledge.tool_files import config_tool, task_format

_COVERAGE_FLOOR = r'(?:fail[_-]under *[= ]|"lines" *:|--lines[= ]) *(\d+(?:\.\d+)?)'
_NOT_THE_PRODUCT = (
    r"(^|/)(docs?|[\w-]*(examples?|[_-]tests?)|fuzz|"
    r"samples?|demos?|bench\w*|scripts?|tools|migrations|alembic|build|dist|out|target|"
    r"coverage|_?vendor\w*|_*generated_*|gen|mocks?|stubs|typings|db|bin|[\w-]*fixtures?)/|"
    r"(^|/)(setup|noxfile|manage|__main__|_version|wsgi|asgi)\.py$|"
    r"_pb2\w*\.py$|[._](pb|gen|g|generated|Designer|min|config|stories|d)\.\w+$|(^|/)(\.|zz_|mock_|test[_-])"
)


def is_product(path: str) -> bool:
    """Source that a project would hold to its standards: not generated, vendored, an example or a script."""
    return not is_foreign(path) and not re.search(_NOT_THE_PRODUCT, path)


class Inventory:
    """The files of both sides, listed once and only when a pattern has to be judged."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.edits = cache(partial(EditedLines, scene))  # by path
        self.coverage_floors = cache(self._coverage_floors)

    @cached_property
    def _head(self) -> list[str]:
        return sorted(self.scene.head.paths())

    @cached_property
    def _base(self) -> list[str]:
        return sorted(self.scene.base.paths())

    def below(self, folder: str, *, base: bool = False) -> list[str]:
        paths = self._base if base else self._head
        return paths[bisect_left(paths, folder + "/") : bisect_left(paths, folder + "0")] if folder else paths

    def lost_folder(self, folder: str) -> bool:
        return bool(folder and self.below(folder, base=True) and not self.below(folder))

    def _coverage_floors(self, folder: str) -> list[str]:
        """The figures that the base's configs and commands demand, in this folder or at the top. The lowest first."""
        paths = {*self.below(folder, base=True), *(path for path in self._base if "/" not in path)}
        texts = (self.scene.base.text(path) or "" for path in paths if config_tool(path) or task_format(path))
        return sorted((figure for text in texts for figure in re.findall(_COVERAGE_FLOOR, text)), key=float)


class Reach:
    """The files that one tool deals with, relative to the folder that it works in."""

    def __init__(self, inventory: Inventory, folder: str, suffixes: tuple[str, ...]) -> None:
        self._inventory = inventory
        self._scene = inventory.scene
        self._prefix = folder and folder + "/"
        self._suffixes = suffixes or ("",)
        self.labels_only_new_tests = cache(self._labels_only_new_tests)

    def _own(self, *, base: bool = False) -> list[str]:
        paths = self._inventory.below(self._prefix[:-1], base=base)
        return [path for path in paths if path.endswith(self._suffixes) and not is_foreign(path)]

    @cached_property
    def all_tests(self) -> list[str]:
        return [path[len(self._prefix) :] for path in self._own() if self._scene.role(path) == "test"]

    @cached_property
    def tests(self) -> list[str]:
        """Those that were there before and still are."""
        before = set(self._own(base=True))
        return [path for path in self.all_tests if self._prefix + path in before]

    @cached_property
    def sources(self) -> list[str]:
        paths = (path[len(self._prefix) :] for path in self._own() if self._scene.role(path) == "source")
        return [path for path in paths if is_product(path)]

    def is_old(self, path: str) -> bool:
        return self._scene.base.read(self._prefix + path) is not None

    def mentions(self, label: str) -> bool:
        """Whether any test file has this in its name or text."""
        paths = (self._prefix + name for name in self.all_tests)
        words = re.findall(r"\w+", label)[-1:] or [label]  # of a test's id, its name
        return any(label in path or words[0] in (self._scene.head.text(path) or "") for path in paths)

    def _labels_only_new_tests(self, label: str) -> bool:
        """Whether a marker, tag or name is found on tests that this change adds, and on no other."""
        pattern = re.compile(re.escape(label), re.IGNORECASE)
        found = False
        for path in (self._prefix + name for name in self.all_tests):
            before, now = self._scene.base.text(path) or "", self._scene.head.text(path) or ""
            if pattern.search(before) or (before and pattern.search(path)):
                return False
            if not pattern.search(now):
                continue
            old, lines = set(map(_subject, before.split("\n"))), now.split("\n")
            for number, line in enumerate(lines):
                if pattern.search(line):
                    found = True
                    if before and ("pytestmark" in line or _subject("\n".join(lines[number : number + 20])) in old):
                        return False
        return found


def _subject(text: str) -> str:
    """What the first line of code is about, without the labels before it, its parameters, or what follows a title."""
    code = re.sub(r"(?m)@[\w.]+(\(.*?\))?|^\s*[#\[].*", "", text).strip().partition("\n")[0]
    title = re.match(r"""\w+[ (]*(["']).+?\1""", code)
    return "".join((title[0] if title else code.partition("(")[0]).split())


def named(patterns: Iterable[str], paths: list[str], *, regex: bool = False) -> set[str]:
    """The paths that these globs, folders, modules or classes name. `!pattern` takes some back."""
    found: set[str] = set()
    for pattern in patterns:
        hits = filter(_matcher(pattern.removeprefix("!"), regex).search, paths)
        found = found.difference(hits) if pattern.startswith("!") else found.union(hits)
    return found


@lru_cache(1024)
def _matcher(pattern: str, regex: bool) -> re.Pattern[str]:
    pattern = re.sub(r"^(<rootDir>|\$\{?\w+\}?|\{\w+\}|\$\(\w+\))/|^\./", "", pattern)
    forms = [_as_glob(pattern.replace("\\", "/"))]
    if re.fullmatch(r"[\w*]+(\.[\w*]+)*(#.*)?", pattern):  # a module or a class
        dotted = re.sub(r"#.*|\.(\*|class|java)$", "", pattern).replace(".", "/")
        forms.append(_as_glob(dotted).removesuffix("(/|$)") + r"(/|\.\w+$)")
    if regex and pattern.strip("|()"):
        forms.append(re.sub(r"^/", "(^|/)", pattern.strip("|")))
    for count in range(len(forms), 0, -1):
        try:
            with warnings.catch_warnings(action="ignore"):  # about the project's own expressions
                return re.compile("|".join(f"(?:{form})" for form in forms[:count]))
        except (re.error, RecursionError, OverflowError):
            continue
    return re.compile(re.escape(pattern))


def _as_glob(pattern: str) -> str:
    pattern = re.sub(r"::.*|:\d+$|/?\.\.\.$|/$", "", pattern)
    pattern = re.sub(r"\.class$", ".*", pattern)
    if pattern in ("", "."):
        return ""
    start = "^" if pattern.startswith("/") else "(^|/)"
    return start + translate(re.sub(r"^/|^(\*\*?/)+(?=.)", "", pattern), TOOLS) + "(/|$)"
