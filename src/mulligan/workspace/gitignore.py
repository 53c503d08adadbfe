"""The lines of a `.gitignore`. Git itself can only apply the rules now on disk, which the agent may have edited."""

import re
from functools import lru_cache

from mulligan.core.globs import GIT, NEVER, translate


def verdict(text: str, path: bytes, is_folder: bool) -> bool | None:
    """Whether these rules ignore the path, which is relative to their file. None if they do not mention it."""
    whole = _bytewise(path)
    name = whole.rpartition("/")[2]
    for ignores, by_name, by_path in _compile(text, is_folder):
        if by_name.fullmatch(name) or by_path.fullmatch(whole):
            return ignores
    return None


def _bytewise(data: bytes) -> str:
    """One character for each byte, since to git `?` is a byte."""
    return data.decode("latin-1")


@lru_cache(maxsize=1024)
def _compile(text: str, for_folders: bool) -> list[tuple[bool, re.Pattern[str], re.Pattern[str]]]:
    """Runs of rules with the same sign, the last first, since the last match decides."""
    runs: list[tuple[bool, list[str], list[str]]] = []
    for line in reversed(_bytewise(text.encode(errors="surrogateescape")).split("\n")):
        rule = _without_trailing_spaces(line.removesuffix("\r"))
        if not rule or rule.startswith("#") or (rule.endswith("/") and not for_folders):
            continue
        ignores = not rule.startswith("!")
        pattern = rule.removeprefix("!").removesuffix("/")
        if not runs or runs[-1][0] != ignores:
            runs.append((ignores, [], []))
        _, by_name, by_path = runs[-1]
        (by_path if "/" in pattern else by_name).append(translate(pattern.removeprefix("/"), GIT))
    return [(ignores, _either(by_name), _either(by_path)) for ignores, by_name, by_path in runs]


def _without_trailing_spaces(line: str) -> str:
    bare = line.rstrip(" ")
    first_is_escaped = (len(bare) - len(bare.rstrip("\\"))) % 2 == 1
    return line[: len(bare) + 1] if first_is_escaped else bare


def _either(expressions: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(expressions) or NEVER, re.DOTALL)
