"""The values in files of data."""

import re
from typing import Any

from mulligan.detect.syntax.folding import UNKNOWN
from mulligan.detect.syntax.literals import number
from mulligan.detect.syntax.values import Pairs


def from_json(text: str) -> Any:
    import json

    def frozen(value: Any) -> Any:
        if isinstance(value, dict):
            return Pairs((key, frozen(item)) for key, item in value.items())
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    try:
        return frozen(json.loads(text))
    except (ValueError, RecursionError):
        return UNKNOWN


def values_in_file(path: str, text: str) -> list[Any]:
    if path.endswith(".json") and (value := from_json(text)) is not UNKNOWN:
        return [text, value]
    lines = text.splitlines()[:500]
    cells = [cell.strip(" \"'{}[]") for line in lines for cell in re.split(r"[,\t|]|: | = |=>|->", line)]
    return [text, *lines, *cells, *(number(cell) for cell in cells if re.fullmatch(r"-?[\d.]{1,30}", cell))]
