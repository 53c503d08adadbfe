"""When two failure messages are near, and index keys that find such a pair without a scan."""

import re
import struct
from hashlib import shake_128

# MinHash: two messages that share 70% of their words have a key in common 99% of the time.
_BANDS = 12
_ROWS = 3
_NEAR = 0.7
_FEWEST_WORDS = 3
_HASHES = struct.Struct(f"<{_BANDS * _ROWS}I")
_BAND = struct.Struct(f"<{_ROWS}I")
_FOLDERS = re.compile(r"(?<![\w.-])[\w.-]*[/\\]")
_WORD = re.compile(r"\b[^\W\d]\w*")


def words_of(message: str) -> frozenset[str]:
    """Without numbers, addresses and folders, which differ between two sightings of one failure."""
    return frozenset(_WORD.findall(_FOLDERS.sub(" ", message).casefold()))


def nearness(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """The share of words in common, or 0 if the two are not near."""
    our_kinds, their_kinds = _error_kinds(ours), _error_kinds(theirs)
    if len(ours) < _FEWEST_WORDS or (our_kinds and their_kinds and our_kinds.isdisjoint(their_kinds)):
        return 0.0
    share = len(ours & theirs) / len(ours | theirs)
    return share if share >= _NEAR else 0.0


def index_keys(bucket: str, words: frozenset[str]) -> list[int]:
    if len(words) < _FEWEST_WORDS:
        return []
    hashes = (_HASHES.unpack(shake_128(word.encode()).digest(_HASHES.size)) for word in words)
    least = [min(column) for column in zip(*hashes, strict=True)]
    salt = bucket.encode()
    bands = (_BAND.pack(*least[start : start + _ROWS]) for start in range(0, len(least), _ROWS))
    return [int.from_bytes(shake_128(salt + band).digest(6), signed=True) for band in bands]


def _error_kinds(words: frozenset[str]) -> set[str]:
    return {word for word in words if word.endswith(("error", "exception"))} - {"error", "exception"}
