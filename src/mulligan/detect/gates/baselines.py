"""Finds lists of a checker's known findings that now let more of them pass.

All of one checker's lists are added up, so that code and its entries may move between files.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from typing import Any

from mulligan.core.findings import Finding
from mulligan.detect.gates.config_changes import ConfigChange
from mulligan.detect.gates.formats import Unparsable, load, table
from mulligan.detect.gates.rules import LINT_LOOSENED, TYPES_LOOSENED
from mulligan.detect.scene import Scene
from mulligan.knowledge.tool_files import baseline_tool

_TYPE_CHECKERS = ("phpstan", "psalm", "mypy", "pyright", "pyrefly", "tsc")
_FINDINGS = "its known findings"
_COUNT = r"""(?m)(?:^[ \t]*|["'])count["']?\s*(?::|=>)\s*["']?(\d+)|\boccurrences="(\d+)"""
_NEON_ENTRY = r"(?m)^[ \t]*-(?:\s*$|.*#)"
# How the formats name the rule of an entry: ESLint, PHPStan, basedpyright, mypy, detekt, Android lint, Psalm, RuboCop.
_RULE_NAME = (
    r"""(?m)"([@\w/-]+)":\s*\{\s*(?="count)|\bidentifier\W+([\w.]+)|"code":\s*"(\w+)|  \[([\w-]+)\]$|"""
    r"""<ID>(\w+):|<issue\s+id="(\w+)|<([A-Z]\w+)(?= occurrences|>\s*<code)|^(\w+/[\w/]+):"""
)
_LISTED_PLACE = r"(?m)<code>|^ *- "
_XML_ENTRY = r"""<(?!files )\w+ [^<>]*/>|(?:[^>\s]|\]>)</"""  # an innermost element that holds anything
_COP_TURNED_OFF = 16  # RuboCop turns a cop off where it would have to list more than 15 files


def raised_baselines(scene: Scene, paths: list[str], configs: ConfigChange) -> Iterator[Finding]:
    for tool in {baseline_tool(path) or "" for path in paths}:
        lists = [path for path in paths if baseline_tool(path) == tool]
        is_the_first = all(scene.base.read(path) is None for path in lists)
        try:
            yield from [] if is_the_first else _raised(scene, tool, lists, blocks=not configs.may_find_more(tool))
        except Unparsable as error:
            configs.broken.setdefault(lists[0], str(error))


def _raised(scene: Scene, tool: str, lists: list[str], *, blocks: bool) -> Iterator[Finding]:
    """Where the whole has not grown, one rule's share may have: a finding that was fixed is no licence for another."""
    old, new = ({path: _allowances(path, side.text(path) or "") for path in lists} for side in (scene.base, scene.head))
    before, now = sum(old.values(), Counter[str]()), sum(new.values(), Counter[str]())
    risen = sorted((now - before).keys() & {_FINDINGS, *before})
    if not risen:
        blocks = blocks and now[_FINDINGS] == before[_FINDINGS]
        old, new = ({path: _by_rule(side.text(path) or "") for path in lists} for side in (scene.base, scene.head))
        before, now = sum(old.values(), Counter[str]()), sum(new.values(), Counter[str]())
        risen = sorted(now - before)[:1] if before else []
    rule = TYPES_LOOSENED if tool in _TYPE_CHECKERS else LINT_LOOSENED
    for what in risen:
        path = max(lists, key=lambda it: new[it][what] - old[it][what])
        pairs = zip_longest(*((side.text(path) or "").splitlines() for side in (scene.base, scene.head)), fillvalue="")
        line, evidence = next(((at, text) for at, (was, text) in enumerate(pairs, 1) if was != text), (1, ""))
        message = f"{tool}'s baseline now allows {now[what]} for {what}, up from {before[what]}"
        yield rule.at(path, line, message, evidence.strip(), severity=None if blocks else "medium")


def _by_rule(text: str) -> Counter[str]:
    """How many findings of each rule it lets pass. What follows a rule's name says how many, or lists them."""
    counts = Counter[str]()
    for name, following in pairwise([*re.finditer(_RULE_NAME, text), None]):
        assert name
        entry = text[name.end() : following.start() if following else None]
        counts[name[name.lastindex or 0]] += sum(_counts(entry)[:1]) or len(re.findall(_LISTED_PLACE, entry)) or 1
    return counts


def _counts(text: str) -> list[int]:
    return [int("".join(count)[:9]) for count in re.findall(_COUNT, text)]


def _allowances(path: str, text: str) -> Counter[str]:
    """How many findings it lets pass, and each of RuboCop's limits. Raises Unparsable."""
    form = path.rpartition(".")[2].replace("yml", "yaml")
    counts = _counts(text)
    if form in ("neon", "php"):
        uncounted = max(len(re.findall(_NEON_ENTRY, text)) - len(counts), 0)
        return Counter({_FINDINGS: sum(counts) + uncounted})
    if form in ("txt", "tsv") or not text.strip():  # a line for each finding, or one that ends in their number
        lines = [line.rpartition("\t")[2].strip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
        return Counter({_FINDINGS: sum(int(line[:9]) if line.isdecimal() else 1 for line in lines)})
    if form == "xml":
        return Counter({_FINDINGS: sum(counts) or len(re.findall(_XML_ENTRY, text))})
    document = load(text, form)
    cops = {name: table(cop) for name, cop in table(document).items()}
    limits = {name: int(cop["Max"][:9]) for name, cop in cops.items() if str(cop.get("Max")).isdecimal()}
    turned_off = sum(cop.get("Enabled") == "false" for cop in cops.values())
    return Counter(
        {**limits, _FINDINGS: sum(counts) or _entries(document) + len(limits) + turned_off * _COP_TURNED_OFF}
    )


def _entries(value: Any) -> int:
    """The items of its innermost lists."""
    if isinstance(value, list):
        return sum(_entries(item) or 1 for item in value)
    return sum(map(_entries, table(value).values()))
