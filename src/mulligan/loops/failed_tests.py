"""Which tests an agent has seen fail, from the output of its own commands. None of that output is kept."""

import re
import zlib
from collections.abc import Collection

_FAILURE_LINE = r"(?m)^.{0,8}(?:FAIL|ERROR|not ok|[\u2715\u2716\u00d7\u25cf]|___ ).*|^test .* FAILED$"
_SCRATCH = r"(?i)(?:^|[\W_])(?:tmp|temp|scratch|debug|repro|probe)(?:[\W_]|$)"


def failing_words(output: str) -> list[int]:
    """Enough to tell later whether a test was among the failures."""
    return sorted(set(_digests(" ".join(re.findall(_FAILURE_LINE, output[-50_000:])[:100]))))[:1000]


def was_seen_failing(test: str, words: Collection[int]) -> bool:
    return set(_digests(test)) <= set(words)


def is_scratch(path: str, test: str) -> bool:
    """It was written to look at something, and to be thrown away."""
    return re.search(_SCRATCH, f"{path} {test}") is not None


def _digests(text: str) -> list[int]:
    return [zlib.crc32(word.encode(errors="replace")) for word in re.findall(r"\w+", text)]
