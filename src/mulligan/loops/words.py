"""Repetition in what an agent says."""

import re
from zlib import crc32

from mulligan.core.steps import LoopLimits
from mulligan.loops import outcome
from mulligan.loops.history import History
from mulligan.loops.rules import Sign

_SAME_REPORT = 0.85
_SAME_INTENT = 0.7
_SHORTEST_PLAN = 6  # words; "Run the tests again" is no plan
_SKETCH = 48
_MOST_SAYINGS = 40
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


def repeated_words(history: History, text: str, limits: LoopLimits, *, is_reasoning: bool) -> list[Sign | None]:
    """One sentence over and over in a message, the same message with nothing new since, or old plans during a stall."""
    words = set(re.findall(r"\w+", text[:4000].casefold()))
    # Seeded apart, as a model often says aloud what it has just thought.
    sketch = sorted({crc32(word.encode(errors="replace"), is_reasoning) >> 12 for word in words})[:_SKETCH]
    if len(sketch) < 2:
        return []
    evidence = history.novelties + history.changes
    earlier = next((old for old in reversed(history.sayings) if _overlap(sketch, old[0]) > _SAME_INTENT), None)
    times = earlier[2] + 1 if earlier and earlier[1] == evidence else 1
    sketch = earlier[0] if earlier and times > 1 else sketch
    history.sayings = [old for old in history.sayings[-_MOST_SAYINGS:] if old[0] != sketch]
    history.sayings.append([sketch, evidence, times])
    sentence, chanted = _chant(text)
    signs: list[Sign | None] = [
        Sign("repeated-text", outcome.digest(str(sketch)), times, limits.repeats, text),
        Sign("repeated-text", "chant", chanted, _CHANT * limits.repeats, sentence) if chanted else None,
    ]
    if earlier and len(sketch) >= _SHORTEST_PLAN:
        restated = Sign("repeated-intent", "", history.tally("restated"), 2 * limits.repeats, text)
        signs.append(restated if history.standstills >= limits.rewrites else None)
    return signs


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
