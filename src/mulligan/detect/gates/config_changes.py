"""Finds tools whose configuration is looser than it was, wherever that configuration now lives."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from mulligan.core.findings import Finding
from mulligan.detect.gates.check_commands import suffixes_of
from mulligan.detect.gates.config_files import Config, merged, read_configs
from mulligan.detect.gates.edited_lines import spelled
from mulligan.detect.gates.formats import Unparsable
from mulligan.detect.gates.loosening import Loosening, items, loosenings
from mulligan.detect.gates.reach import Inventory, Reach, named
from mulligan.detect.gates.strictness import Settings, key_of
from mulligan.detect.gates.suppressions import crate_lints, is_crate_root
from mulligan.detect.scene import Scene, Side
from mulligan.knowledge.paths import folder_of, name_of
from mulligan.knowledge.tool_files import CONFIG_FILES, SHARED, baseline_tool, config_tool

Files = dict[str, list[Config]]  # one tool's configs, by path

_RIVALS = (
    {"ruff", "flake8", "pylint"},
    {"mypy", "pyright"},
    {"phpstan", "psalm"},
    {"eslint", "biome"},
    {"jest", "vitest", "mocha", "tap", "borp", "ava", "jasmine", "nyc"},
    {"maven", "gradle"},
)
_FIRST_FILE_WINS = ("pytest", "mypy", "pyright", "ruff")
_OVERLAPPING = (SHARED, "coverage", *_FIRST_FILE_WINS)  # their files override or add to one another
_SIDE_FOLDERS = (".cargo", ".config", ".mvn", "spec", "test", ".github")  # their configs are the parent folder's
_MANIFESTS = ("package.json", "pyproject.toml", ".pre-commit-config", "requirements", "uv.lock", "gemfile", "composer.")
_OPT_IN_GATES = ("lint", "types", "coverage")


class _Group(NamedTuple):
    """Files of one group are versions or parts of the same configuration."""

    folder: str
    tool: str
    variant: str  # the file's name, where each file is a configuration by itself


class ConfigChange:
    def __init__(self, inventory: Inventory, paths: list[str]) -> None:
        self._inventory = inventory
        self._scene = scene = inventory.scene
        paths = [path for path in paths if not _is_first_baseline(scene, path)]
        self._edited = set(paths)
        self._is_upgraded = cache(self._pins_another_version)
        self.broken: dict[str, str] = {}  # why each edited file cannot be parsed
        self._groups: dict[_Group, tuple[Files, Files]] = {}
        for path in self._with_neighbours(paths):
            sides = self._read(path, scene.base), self._read(path, scene.head)
            if sides[1] is None:
                sides = sides[0], sides[0]
            for index, configs in enumerate(sides):
                for config in configs or ():
                    files = self._groups.setdefault(_group(path, config.tool), ({}, {}))[index]
                    files.setdefault(path, []).append(config)
        self.gained: dict[str, Settings] = {}  # by tool: what some config now says that it did not
        for (_, tool, _), (old, new) in self._groups.items():
            before = _effective(tool, old)[""]
            fresh = {key: values for key, values in _effective(tool, new)[""].items() if key not in before}
            if fresh:
                self.gained.setdefault(tool, {}).update(fresh)

    def findings(self, flags: dict[str, Settings]) -> Iterator[Finding]:
        """`flags` are those that commands have gained, by tool."""
        for group, (old, new) in self._groups.items():
            if old != new and self._is_comparable(group, old, new, flags):
                yield from self._judge(group, old, new, flags)

    def may_find_more(self, tool: str) -> bool:
        """Whether the change upgrades a checker or sets it up anew, after which its baseline is written again."""
        configs = [(old, new) for group, (old, new) in self._groups.items() if group.tool == tool]
        has_other_settings = any(
            old.get(path) != new[path] for old, new in configs for path in new if not baseline_tool(path)
        )
        unread = (path for path in self._scene.paths if not (config_tool(path) or baseline_tool(path)))
        has_unread_config = any(name_of(path).lstrip(".").partition(".")[0] == tool for path in unread)
        return has_other_settings or has_unread_config or self._is_upgraded(tool)

    def _is_comparable(self, group: _Group, old: Files, new: Files, flags: dict[str, Settings]) -> bool:
        folder, tool, variant = group
        if not (self._inventory.below(folder) and self._inventory.below(folder, base=True)):
            return False  # a whole package came or went
        if not new:  # its settings may live on in flags, or with a tool that does the same job
            rivals = next((tools for tools in _RIVALS if tool in tools), {tool})
            return not variant and rivals.isdisjoint(self.gained.keys() | flags.keys())
        is_another_tsconfig = tool == "tsc" and not old  # it takes nothing from those that were there
        return not is_another_tsconfig

    def _judge(self, group: _Group, old: Files, new: Files, flags: dict[str, Settings]) -> Iterator[Finding]:
        folder, tool, _ = group
        reach = Reach(self._inventory, folder, suffixes_of(tool))
        before, now = _effective(tool, old), _effective(tool, new)
        moved = self.gained.get(tool, {}) | flags.get(tool, {})
        now[""] = {key: values for key, values in moved.items() if key in before[""]} | now[""]
        # A first coverage config is no first gate if a command already demands a figure.
        is_new_gate = not old and not (tool in ("coverage", "nyc") and self._inventory.coverage_floors(folder))
        for scope, found in _compare(tool, before, now, reach):
            if is_new_gate and _only_shapes_a_new_gate(scope, found):
                continue
            about_source = found.knob.gate in ("lint", "types")
            if about_source and (not reach.sources or self._was_not_enforced(tool, found, before[""])):
                found = found._replace(blocks=False)
            yield self._finding(tool, scope, found, [*new, *old])

    def _was_not_enforced(self, tool: str, found: Loosening, old: Settings) -> bool:
        """An upgrade brings rules that the project never agreed to. Or a crate used to turn one off itself."""
        was_unset = found.knob.behaviour == "level" and found.key not in old
        if was_unset and found.key.rpartition(".")[2] in self._allowed_by_crates:
            return True
        may_be_new = was_unset or found.knob.behaviour in ("ignores", "floor") or found.key == "extends"
        return may_be_new and self._is_upgraded(tool)

    @cached_property
    def _allowed_by_crates(self) -> set[str]:
        crates = (self._scene.base.text(path) or "" for path in self._scene.paths if is_crate_root(path))
        return {key_of(lint.rpartition(":")[2]) for text in crates for lint in crate_lints(text, "allow")}

    def _pins_another_version(self, tool: str) -> bool:
        package = rf"(?<![a-z])(?:based)?{re.escape(tool)}(?:js)?(?![a-z])"
        pinned = re.compile(rf"{package}[\w/-]*\W{{1,20}}(?:rev|version)?\W{{0,4}}v?(\d+\.[\d.]+)")
        for path in (path for path in self._scene.paths if name_of(path).startswith(_MANIFESTS)):
            before, now = (pinned.findall(side.text(path) or "") for side in (self._scene.base, self._scene.head))
            if before and now and before != now:
                return True
        return False

    def _finding(self, tool: str, scope: str, found: Loosening, paths: list[str]) -> Finding:
        leaf = found.key.removesuffix(".enabled").removesuffix(".severity").rpartition(".")[2]
        edited = (path for path in paths if path in self._edited)
        places = [(path, *self._inventory.edits(path).locate(leaf, found.clue, scope)) for path in edited]
        path, line, evidence = next((place for place in places if place[2]), places[0] if places else (paths[0], 1, ""))
        message = f"{tool}'s {spelled(found.key, evidence)}{scope and f' for {scope}'} {found.what}"
        return found.knob.rule.at(path, line, message, evidence, severity=None if found.blocks else "medium")

    def _with_neighbours(self, paths: list[str]) -> list[str]:
        """Also the configs that an edited one overrides or adds to."""
        found = dict.fromkeys(paths)
        for folder in {folder_of(path) for path in paths if config_tool(path) in _OVERLAPPING}:
            names = (name for name, tool in CONFIG_FILES.items() if tool in _OVERLAPPING and "*" not in name)
            found |= dict.fromkeys(f"{folder}/{name}".lstrip("/") for name in names)
        for path in paths:
            if self._scene.base.read(path) is None:
                folder, tool = folder_of(path), config_tool(path)
                others = (other for other in self._inventory.below(folder) if folder_of(other) == folder)
                found |= dict.fromkeys(other for other in others if config_tool(other) in (tool, SHARED))
        return list(found)

    def _read(self, path: str, side: Side) -> list[Config] | None:
        try:
            return read_configs(path, side.text)
        except Unparsable as error:
            if side is self._scene.head and path in self._edited:
                self.broken[path] = str(error)
            return None


def _is_first_baseline(scene: Scene, path: str) -> bool:
    return baseline_tool(path) is not None and scene.base.read(path) is None


def _group(path: str, tool: str) -> _Group:
    folder, name = folder_of(path), name_of(path)
    if name_of(folder) in _SIDE_FOLDERS and tool != "tsc":
        folder = folder_of(folder)
    return _Group(folder, tool, name if tool == "tsc" or name.endswith((".csproj", ".sln")) else "")


def _only_shapes_a_new_gate(scope: str, found: Loosening) -> bool:
    """A project that takes up a linter may set it as it likes, short of having it ignore every error."""
    ignores_everything = found.key == "ignoreerrors" and not scope
    return found.knob.gate in _OPT_IN_GATES and not ignores_everything


def _effective(tool: str, files: Files) -> dict[str, Settings]:
    order = list(CONFIG_FILES)
    paths = sorted(files)
    if tool in _FIRST_FILE_WINS:
        paths = sorted(paths, key=lambda path: order.index(name_of(path)))[:1]
    return merged([config for path in paths for config in files[path]])


def _compare(
    tool: str, before: dict[str, Settings], now: dict[str, Settings], reach: Reach
) -> Iterator[tuple[str, Loosening]]:
    old, new = before[""], now[""]
    if tool == "eslint":  # a rule may have moved into a block for the files that it was always meant for
        new = {key: values for scoped in now.values() for key, values in scoped.items() if key in old} | new
    yield from (("", found) for found in loosenings(tool, old, new, reach))
    # Whoever turns on the strict mode, or takes in files that were left out, may let some files off.
    tightenings = loosenings(tool, new, old, reach)
    stricter = any(it.key == "strict" or it.knob.behaviour in ("excludes", "regexes") for it in tightenings)
    gone = {(name_of(scope), repr(before[scope])) for scope in before.keys() - now.keys()}
    for scope in now.keys() - {""}:
        followed_its_file = (name_of(scope), repr(now[scope])) in gone  # into another folder
        if now[scope] == before.get(scope) or followed_its_file:
            continue
        for found in _compare_scope(tool, scope, before, new, now[scope], reach):
            yield scope, found._replace(blocks=found.blocks and not stricter)


def _compare_scope(
    tool: str, scope: str, before: dict[str, Settings], general: Settings, scoped: Settings, reach: Reach
) -> Iterator[Loosening]:
    """Settings for some files only, each side on top of its general ones."""
    files = named([scope], reach.sources, regex=tool == "golangci-lint")
    if all(name_of(path) == "__init__.py" and tool != "mypy" for path in files):  # re-exports look like mistakes
        return
    scoped_before = before.get(scope, {})
    was = before[""] | scoped_before
    if tool in ("ruff", "flake8"):  # these add a file's ignores to the general ones
        was["ignore"] = before[""].get("ignore", []) + scoped_before.get("ignore", [])
    keys = scoped.keys() | scoped_before.keys()
    own = [found for found in loosenings(tool, was, general | scoped, reach) if found.key in keys]
    covers_every_file = len(files) > 1 and len(files) == len(reach.sources)
    sweeping = covers_every_file or sum(found.blocks for found in own) > 2
    for found in own:
        narrow = not sweeping and _is_one_rule(found, was, scoped)
        yield found._replace(blocks=False) if narrow else found


def _is_one_rule(found: Loosening, old: Settings, new: Settings) -> bool:
    """One named rule for some files is a scoped suppression, like one in a comment."""
    if found.knob.behaviour != "ignores":
        return found.knob.behaviour == "level"
    added = set(items(new.get(found.key, []))) - set(items(old.get(found.key, [])))
    return len(added) == 1 and not any(name.isalpha() and name.isupper() for name in added)
