"""Repetition in what an agent says."""

import re
from zlib import crc32

from mulligan.core.steps import LoopLimits
from mulligan.detect.loops import outcome
from mulligan.detect.loops.history import History
from mulligan.detect.loops.rules import Sign

_SAME_REPORT = 0.85
_SAME_INTENT = 0.75
_SKETCH = 48
_MOST_SAYINGS = 8
_CHANT = 4  # one message may hold this many times the repeats that separate messages may
_GO_ON = (
    r"(?i)\W*(?:(?:ok|okay|yes|please)\W+)*(?:continue|go on|go ahead|keep going|carry on|proceed|stop hook|mulligan:)"
)


def near_identical(a: str, b: str) -> bool:
    """Whether two reports say the same but for a few words, timings and spacing. Other test counts are news."""
    ours, theirs = (outcome.steady(outcome.ends_of(text)).casefold() for text in (a, b))
    if not ours or not theirs or _counts(ours) != _counts(theirs):
        return False
    from difflib import SequenceMatcher

    ours_words, their_words = (re.findall(r"\w+", text)[:1000] or [text] for text in (ours, theirs))
    return SequenceMatcher(None, ours_words, their_words, autojunk=len(their_words) > 300).ratio() >= _SAME_REPORT


def only_says_go_on(prompt: str) -> bool:
    """Such a prompt sets no new task, so it excuses no repetition."""
    found = re.match(_GO_ON, prompt[:200])
    return bool(found and (len(prompt) - found.end() < 20 or found[0].lower().endswith(("hook", ":"))))


def repeated_text(history: History, text: str, limits: LoopLimits) -> Sign | None:
    """The same words with nothing new seen or changed since they were last said, or one sentence over and over."""
    sketch = sorted({crc32(word.encode(errors="replace")) >> 12 for word in re.findall(r"\w+", text[:4000].casefold())})
    sketch = sketch[:_SKETCH]
    if len(sketch) < 3:
        return None
    evidence = history.novelties + history.changes
    history.sayings[:] = [saying for saying in history.sayings if saying[2] == evidence][-_MOST_SAYINGS:]
    saying = next((saying for saying in history.sayings if _overlap(sketch, saying[0]) >= _SAME_INTENT), None)
    if saying is None:
        history.sayings.append(saying := [sketch, 0, evidence])
    saying[1] += 1
    sentence, times = _chant(text)
    if times >= _CHANT * limits.repeats / 2:
        return Sign("repeated-text", "chant", times, _CHANT * limits.repeats, sentence)
    return Sign("repeated-text", outcome.digest(str(saying[0])), saying[1], limits.repeats, text)


def _counts(text: str) -> set[str]:
    return set(re.findall(r"\b\d{1,7} (?:\w{1,20} )?(?:pass|fail|error)", text))


def _overlap(ours: list[int], theirs: list[int]) -> float:
    return len(set(ours).intersection(theirs)) / len({*ours, *theirs})


def _chant(text: str) -> tuple[str, int]:
    """The commonest sentence, if most of the prose is repeats. Code and tables repeat for good reasons."""
    if len(text) < 150:
        return "", 0
    from collections import Counter

    prose = "\n".join(text[-50_000:].split("```")[::2])
    sentences = Counter(s for part in re.split(r"[.!?]\s|\n", prose) if " " in (s := part.strip()) and s[0].isalpha())
    return sentences.most_common(1)[0] if sentences.total() > 2 * len(sentences) else ("", 0)
