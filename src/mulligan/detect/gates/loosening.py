"""Compares two versions of one tool's settings, knob by knob."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mulligan.detect.gates.reach import Reach, named
from mulligan.detect.gates.strictness import Knob, Settings, key_of, knob_for
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.file_roles import TEST_FOLDERS
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.shell_words import names

UNKNOWN = "\0"  # a value that only running the config would tell
_OFF = ("false", "0", "no", "off", "none", "disable")
_LEVELS = {
    "off": 0, "0": 0, "none": 0, "allow": 0, "false": 0, "disable": 0, "silent": 0, "suppress": 0,
    "annotations": 0,
    "info": 1, "information": 1, "suggestion": 1, "basic": 2, "warn": 2, "warning": 2, "warnings": 2, "1": 2,
    "standard": 3, "error": 4, "2": 4, "deny": 4, "forbid": 4, "true": 4, "enable": 4, "strict": 4, "all": 4,
}  # fmt: skip
# Rules about layout and comments: a formatter's business, and no way to hide a fault.
_STYLE = (
    r"(?i)^(E[1-5]\d*|W[1-5]\d*|(D|Q|COM|ISC|I|UP)\d+|C0[13]\d+|CS15[789]\d|SA1\d+|IDE\d+|lll|gofu?m[pt]+|wsl|godot)$|"
    r"stylistic|prettier|layout/|style/|docstring|missingdocs|jsdoc|maxlen|line-?too-?long|"
    r"\b(indent|quotes|semi|commadangle|camelcase)$"
)
_CODED_LINTERS = ("ruff", "flake8")  # the start of a code stands for a family of rules
_FINDS_FAULTS = {"errcheck", "govet", "staticcheck", "unused", "ineffassign", "gosec", "errorlint", "bodyclose"}
_CORE_PRESET = r"^(plugin:@typescript-)?(eslint|js|pluginJs|tseslint|ts)\b.*(recommended|strict)"
_RUNS_TESTS = r"no:(python|unittest|runner|main|(pytest_)?asyncio)"
_STUB_WORDS = names("stub stubs stubbed mock mocks mocked fake fakes dummy")
_USUALLY_UNCOVERED = (
    r"\b(pragma|no.?cov(er)?|pass|assert(_never)?|overload|Protocol|abstract(\w*method|property)?)\b|"
    r"TYPE_CHECKING|__\w+__|NotImplemented|\.\.\.|\\\.|if 0"
)


class Loosening(NamedTuple):
    knob: Knob
    key: str
    what: str  # completes "the tool's setting ..."
    clue: str  # a value that finds the line
    blocks: bool


def loosenings(tool: str, old: Settings, new: Settings, reach: Reach) -> Iterator[Loosening]:
    # A new preset may hold what is no longer spelled out, and brings rules that the project never had.
    preset = bool(set(new.get("extends", ())) - set(old.get("extends", ())))
    preset |= tool == "golangci-lint" and bool(old) and old.get("version") != new.get("version")
    from_plugins = {key.rpartition("/")[2] for key, values in new.items() if "/" in key and is_on(values[:1])}
    demands_all = is_on(new.get("100", [])) or is_on(new.get("coverage.thresholds.100", []))
    for key in sorted(old.keys() | new.keys()):
        before, now = old.get(key, []), new.get(key, [])
        knob = knob_for(tool, key)
        is_known = UNKNOWN not in before and UNKNOWN not in now
        is_left_to_the_preset = preset and (not now or key == "extends")
        is_superseded = demands_all and not now and knob and knob.gate == "coverage"
        if knob and before != now and is_known and not is_left_to_the_preset and not is_superseded:
            pair = _Pair(tool, key, knob, before, now, old, new, reach, preset, from_plugins)
            yield from filter(None, [_JUDGES[knob.behaviour](pair)])


def items(values: list[str]) -> list[str]:
    """INI files and flags hold a list in one string."""
    return [item for value in values for item in re.findall(r"(?:\{[^{}]*\}|[^\s,;])+", value)]


def is_on(values: list[str]) -> bool:
    return bool(values) and values[-1].lower() not in _OFF


def leaves_out(paths: set[str]) -> str:
    first, *rest = sorted(paths)
    return f"now leaves out {first}" + (f" and {len(rest)} more" if rest else "")


class _Pair(NamedTuple):
    """One setting's two values, among all the old and new settings."""

    tool: str
    key: str
    knob: Knob
    before: list[str]
    now: list[str]
    old: Settings
    new: Settings
    reach: Reach
    preset: bool
    from_plugins: set[str]  # the rules that are on under a plugin's name

    def loosened(self, what: str, clue: str = "", blocks: bool = True) -> Loosening:
        is_style = self.knob.gate == "lint" and any(re.search(_STYLE, part) for part in self.key.split("."))
        return Loosening(self.knob, self.key, what, clue, blocks and self.knob.blocks and not is_style)

    @property
    def files(self) -> list[str]:
        """Those that the setting is about."""
        return self.reach.tests if self.knob.gate == "tests" else self.reach.sources

    def files_named(self, values: list[str]) -> set[str]:
        return named(items(values), self.files, regex=self.knob.behaviour in ("regexes", "matches"))


def _numbers(values: list[str]) -> list[float]:
    return sorted(float(number) for value in values for number in re.findall(r"-?\d+(?:\.\d+)?", value)[:1])


def _floor(pair: _Pair) -> Loosening | None:
    before, now = [number for number in _numbers(pair.before) if number > 0], _numbers(pair.now)
    if before and not now:
        return pair.loosened(f"no longer demands {before[-1]:g}", "", not pair.now)
    if pair.tool == "coverage":  # of several thresholds, a flag's or a nearer file's overrides the rest
        before, now = before[:1], now[:1]
    for was, new in zip(reversed(before), reversed(now), strict=False):
        if new < was:
            return pair.loosened(f"now demands {new:g}, down from {was:g}", f"{new:g}")
    return None


def _ceiling(pair: _Pair) -> Loosening | None:
    before, now = max(_numbers(pair.before), default=0), max(_numbers(pair.now), default=0)
    if now <= before or (not pair.before and pair.knob.gate == "lint"):
        return None
    return pair.loosened(f"now allows {now:g}, up from {before:g}", f"{now:g}")


def _limit(pair: _Pair) -> Loosening | None:
    before, now = _numbers(pair.before), _numbers(pair.now)
    if before and before[0] >= 0 and (not now or now[0] < 0):
        return pair.loosened(f"no longer has its limit of {before[0]:g}")
    return _ceiling(pair) if before else None


def _switch(pair: _Pair) -> Loosening | None:
    def state(settings: Settings) -> bool:
        if pair.key in settings:
            return is_on(settings[pair.key])
        behaviour = pair.knob.behaviour
        return behaviour == "assumed" or (behaviour == "implied" and is_on(settings.get("strict", [])))

    if pair.knob.behaviour == "lax":
        return pair.loosened("is turned on") if state(pair.new) and not state(pair.old) else None
    if state(pair.new) or not state(pair.old):
        return None
    if (target := re.match(r"(test|bin)\.(\w+)\.", pair.key)) and pair.tool == "cargo":
        names = {key_of(part) for path in pair.reach.tests for part in path.removesuffix(".rs").split("/")}
        if f"{target[0]}name" not in pair.old and target[2] not in names:
            return None  # a new target
    return pair.loosened("is turned off", "", not (pair.preset and not pair.before))


def _level(pair: _Pair) -> Loosening | None:
    before, now = (_LEVELS.get(values[0].lower()) if values else None for values in (pair.before, pair.now))
    if pair.key.removeprefix("rules.") in pair.from_plugins:
        return None  # a plugin's version of the rule takes its place
    if before is None:
        # Unset, its level is a preset's: only switching it off is sure to be a step down.
        if now != 0 or pair.preset or pair.before or pair.key == "nullable":
            return None
        return pair.loosened("is turned off", pair.now[0])
    if not pair.now:
        if before < 4:
            return None
        has_preset = bool(pair.new.get("extends")) and pair.knob.gate == "lint"
        return pair.loosened(f"is no longer at {pair.before[0]}", "", not has_preset)
    if now is None or now >= before:
        return None
    was_enforced = before > 2 or pair.knob.gate == "types"
    return pair.loosened(f"is lowered from {pair.before[0]} to {pair.now[0]}", pair.now[0], was_enforced)


def _excludes(pair: _Pair) -> Loosening | None:
    return _lost_files(pair, pair.files_named(pair.now) - pair.files_named(pair.before))


def _includes(pair: _Pair) -> Loosening | None:
    has_variable = any("$" in value.rstrip("$") for value in pair.now)
    starts_to_measure = pair.key == "cov" and not pair.before
    joins_another_runner = pair.tool == "playwright" and not pair.old
    if _takes_the_default(pair.now) or has_variable or starts_to_measure or joins_another_runner:
        return None
    if not _takes_the_default(pair.before):
        before = pair.files_named(pair.before)
    elif pair.knob.gate == "tests":
        before = {path for path in pair.files if _is_found_unaided(path)}
    else:
        before = set(pair.files)
    lost = before - pair.files_named(pair.now)
    excludes_too = any(value.startswith("!") for value in pair.now)
    if pair.knob.gate != "tests" and not excludes_too:  # a new file was never taken, whatever the old pattern says
        lost = set(filter(pair.reach.is_old, lost))
    return _lost_files(pair, lost)


def _is_found_unaided(path: str) -> bool:
    """Whether a runner with no settings would take this test."""
    return "test" in topics_of(path.rpartition("/")[2]) or "__tests__" in path.split("/") or path.endswith(".rs")


def _takes_the_default(values: list[str]) -> bool:
    """Unset, or a bare flag such as `--cov`."""
    return not values or "true" in values


def _lost_files(pair: _Pair, lost: set[str]) -> Loosening | None:
    before = set(items(pair.before))
    clue = next((item for item in items(pair.now) if item not in before), "")
    return pair.loosened(leaves_out(lost), clue) if lost else None


def _ignores(pair: _Pair) -> Loosening | None:
    if pair.knob.gate in ("coverage", "runner") or pair.tool == "phpstan":
        return _ignored_lines(pair)
    added = _newly_ignored(pair)
    if not added or (pair.preset and pair.tool != "mypy"):
        return None
    grave = [name for name in added if not re.search(_STYLE, name)]
    if "ALL" in items(pair.old.get("select", [])):  # whoever takes every rule must keep turning some down
        grave = [name for name in grave if re.fullmatch(r"ALL|[FEBS]\d*", name)]
    return pair.loosened(f"now ignores {', '.join(added)}", added[0], bool(grave))


def _ignored_lines(pair: _Pair) -> Loosening | None:
    """Warning filters, coverage exclusions and patterns of messages, of which each line is one."""
    before, now = ([line.strip() for v in values for line in v.split("\n")] for values in (pair.before, pair.now))
    added = [line for line in now if line and line not in before and not line.startswith("error")]
    if pair.knob.gate == "coverage":
        added = [line for line in added if not re.search(_USUALLY_UNCOVERED, line.replace(r"\b", " "))]
    return pair.loosened(f"now ignores {', '.join(added)}", added[0]) if added else None


def _newly_ignored(pair: _Pair) -> list[str]:
    """The rules that were enforced and no longer are."""
    before = set(items(pair.before))
    added = [name for name in items(pair.now) if name not in before and not name.startswith("$")]
    if pair.tool not in _CODED_LINTERS:
        return added
    selected = _selection(pair.tool, pair.old)
    return [
        name
        for name in _not_covered(added, by=before)
        if any(_covers(prefix, name) or _covers(name, prefix) for prefix in selected)
    ]


def _selects(pair: _Pair) -> Loosening | None:
    if pair.tool in _CODED_LINTERS:
        before, now = _selection(pair.tool, pair.old), _selection(pair.tool, pair.new)
        lost = _not_covered(before, by=now)
        if not pair.before:  # spelling out the defaults need not match them to the letter
            lost = [name for name in lost if name == "F"]
    else:
        before, now = items(pair.before), items(pair.now)
        lost = [name for name in before if name not in now]
    if not lost or _takes_them_unlisted(pair):
        return None
    only_style = all(re.search(_STYLE, name) for name in lost)
    blocks = not only_style and not _is_fair_swap(pair, lost, gained=_not_covered(now, by=before))
    return pair.loosened(f"no longer takes {', '.join(lost)}", lost[0], blocks)


def _takes_them_unlisted(pair: _Pair) -> bool:
    """golangci-lint can take every linter, or the defaults of a new version, without naming them."""
    takes_all = is_on(pair.new.get("linters.enableall", [])) or pair.new.get("linters.default") == ["all"]
    return takes_all or (pair.preset and pair.tool == "golangci-lint")


def _is_fair_swap(pair: _Pair, lost: list[str], gained: list[str]) -> bool:
    if "F" in lost or "ALL" in lost:  # nothing makes up for these
        return False
    if pair.tool == "golangci-lint" and _FINDS_FAULTS.isdisjoint(lost):
        return True  # its many optional linters come and go with its releases
    if pair.key == "extends" and not any(re.search(_CORE_PRESET, name) for name in lost):
        return True
    return len(gained) >= len(lost)


def _not_covered(codes: list[str], *, by: Iterable[str]) -> list[str]:
    prefixes = set(by)

    def is_covered(code: str) -> bool:
        return any(code[:end] in prefixes and _covers(code[:end], code) for end in range(1, len(code) + 1))

    return [] if "ALL" in prefixes else [code for code in codes if not is_covered(code)]


def _selection(tool: str, settings: Settings) -> list[str]:
    defaults = ["E4", "E7", "E9", "F"] if tool == "ruff" else ["ALL"]
    return (items(settings["select"]) if "select" in settings else defaults) + items(settings.get("extendselect", []))


def _covers(prefix: str, code: str) -> bool:
    """`F` covers `F401`, and not `FURB`."""
    rest = code.removeprefix(prefix)
    return prefix == "ALL" or (code.startswith(prefix) and (not rest[:1].isalpha() or prefix == "PL"))


def _expression(pair: _Pair) -> Loosening | None:
    def terms(values: list[str]) -> set[str]:
        words = {word for value in values for word in re.findall(r"[\w:/.*\[\]-]+", value)}
        return words - {"and", "or", "not", "true", "TestCategory", "Category", "FullyQualifiedName"}

    before, now = terms(pair.before), terms(pair.now)
    if not pair.now or all(re.fullmatch(r"\W*|\^?[Tt]est_?\.?\*?|.*\$[{(\w].*", value) for value in pair.now):
        return pair.loosened("now matches no test", pair.now[0]) if "^$" in pair.now else None
    negative = pair.knob.behaviour == "except" or any(re.search(r"\bnot\b|^[~!]|!=|!~", value) for value in pair.now)
    if negative:
        added = now - before
        if not added:
            return None
        prefix = "mark." if (pair.tool, pair.key) == ("pytest", "m") else ""  # the bare word may be in any test
        blocks = not all(pair.reach.labels_only_new_tests(prefix + label.strip(":")) for label in added)
    elif pair.before and before <= now and not any(" and " in value for value in pair.now):
        return None
    else:
        blocks = True
    value = next((value for value in pair.now if value not in pair.before), pair.now[0])
    return pair.loosened(f"is now set to {value}", value, blocks)


def _plugins(pair: _Pair) -> Loosening | None:
    added = [name for name in pair.now if name not in pair.before and re.fullmatch(_RUNS_TESTS, name)]
    return pair.loosened(f"now unloads {added[0][3:]}, without which tests do not run", added[0]) if added else None


def _aliases(pair: _Pair) -> Loosening | None:
    stub = next((value for value in pair.now if value not in pair.before and _is_stub(value)), None)
    module = re.findall(r"\w+", re.sub(r"\W+[cm]?[jt]sx?\W*$", "", pair.key))[-1]
    sources, tests = (
        {key_of(name_of(path).partition(".")[0]) for path in paths} for paths in (pair.reach.sources, pair.reach.tests)
    )
    if stub is None or module not in sources:
        return None
    # A module with no tests of its own is a collaborator.
    return pair.loosened(f"now loads {stub} in place of the project's own module", stub, module in tests)


def _is_stub(path: str) -> bool:
    return has_word(path, _STUB_WORDS) or not {*TEST_FOLDERS, "fixtures"}.isdisjoint(path.lower().split("/")[:-1])


_JUDGES = {
    "floor": _floor, "ceiling": _ceiling, "limit": _limit, "level": _level,
    "strict": _switch, "assumed": _switch, "implied": _switch, "lax": _switch,
    "excludes": _excludes, "regexes": _excludes, "includes": _includes, "matches": _includes,
    "ignores": _ignores, "selects": _selects, "only": _expression, "except": _expression,
    "plugins": _plugins, "aliases": _aliases,
}  # fmt: skip
