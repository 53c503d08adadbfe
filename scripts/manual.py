"""Refreshes the parts of the manual that are generated from the code: python scripts/manual.py

Such a part stands between `<!-- generated: NAME -->` and `<!-- end -->`, where NAME is a key of `parts()`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from mulligan.core import events
from mulligan.core.machine import TRANSITIONS, WORKING
from mulligan.detect import gates, observed, source, tests
from mulligan.detect.rule import Rule
from mulligan.judge.table import TABLE

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARKED_PART = re.compile(r"(?s)<!-- generated: ([\w-]+) -->\n.*?<!-- end -->")
# Every working phase takes these alike, so they are drawn once, from the group.
_SHARED = (events.Faulted, events.Obstructed, events.Stopped, events.Moved)


def diagram() -> str:
    edges: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for (phase, event), (_, reachable) in TRANSITIONS.items():
        targets = [target for target in reachable.split() if target != phase]
        if phase not in WORKING:
            targets = ["working" if target in WORKING else target for target in targets]
        for target in targets:
            edges["working" if phase in WORKING and event in _SHARED else phase, target][event.__name__] = None
    inner = [edge for edge in edges if set(edge) <= set(WORKING)]
    lines = ["stateDiagram-v2", "    [*] --> baseline: Started", "    state working {"]
    lines += [f"        {start} --> {end}: {', '.join(edges[start, end])}" for start, end in inner]
    lines += [
        "    }",
        *(f"    {a} --> {b}: {', '.join(names)}" for (a, b), names in edges.items() if (a, b) not in inner),
    ]
    return "```mermaid\n" + "\n".join(lines) + "\n```"


def rule_table(rules: Iterable[Rule]) -> str:
    rows = ["| Rule | Severity | Fires when |", "|---|---|---|"]
    for rule in rules:
        summary = rule.summary.replace("|", r"\|")
        rows.append(f"| `{rule.id}` | {rule.severity} | {summary} |")
    return "\n".join(rows)


def ruling_table() -> str:
    rows = ["| What is known | Ruling |", "|---|---|"]
    for row in TABLE:
        known = ", and ".join(fact.value for fact in row.when) or "anything else"
        exception = f", unless {row.unless.value}" if row.unless else ""
        rows.append(f"| {known}{exception} | `{row.ruling}` |")
    return "\n".join(rows)


def parts() -> dict[str, str]:
    return {
        "state-diagram": diagram(),
        "rulings": ruling_table(),
        "test-rules": rule_table(tests.RULES),
        "source-rules": rule_table(source.RULES),
        "gate-rules": rule_table(gates.RULES),
        "observed-rules": rule_table(observed.RULES),
    }


def refreshed(page: str) -> str:
    current = parts()
    return MARKED_PART.sub(lambda part: f"<!-- generated: {part[1]} -->\n\n{current[part[1]]}\n\n<!-- end -->", page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(refreshed(path.read_text()))
