"""Foreign text in Markdown. It only ever appears as code, where no forge reads markup, links or mentions."""

import re

from mulligan.core.text import clip
from mulligan.report.safe import safe


def span(text: str, limit: int = 400) -> str:
    line = clip(" ".join(safe(text).split()), limit)
    if not line:
        return ""
    ticks = "`" * (_longest_run(line) + 1)
    gap = " " if "`" in line else ""
    return f"{ticks}{gap}{line}{gap}{ticks}"


def block(text: str, language: str = "text") -> str:
    body = safe(text).strip("\n")
    fence = "`" * max(3, _longest_run(body) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
