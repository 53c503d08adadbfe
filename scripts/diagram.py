"""Draws the protocol's table into docs/architecture.md: python scripts/diagram.py"""

import re
from collections import defaultdict
from pathlib import Path

from mulligan.core import events
from mulligan.core.machine import TRANSITIONS, WORKING

PAGE = Path(__file__).resolve().parent.parent / "docs" / "architecture.md"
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


if __name__ == "__main__":
    PAGE.write_text(re.sub(r"(?s)```mermaid.*?```", lambda _: diagram(), PAGE.read_text()))
