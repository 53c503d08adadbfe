"""Secrets that got into an attempt's patch.

A patch must apply, so it is saved as it is, and the shell that asks for a report may lack the variable that made a
value secret. So the run notes where in the patch each one lies, which stores no secret a second time.
"""

import os
from contextlib import suppress
from pathlib import Path

from mulligan.redact import is_secret_name, protect

_SHORTEST = 8


def note_leaks(path: Path) -> None:
    """Call after writing the patch at `path`."""
    patch = path.read_bytes()
    values = (os.fsencode(value) for name, value in os.environ.items() if is_secret_name(name))
    pieces = {line for value in values for line in value.splitlines() if len(line) >= _SHORTEST}
    places = [f"{start} {len(piece)}\n" for piece in pieces if (start := patch.find(piece)) >= 0]
    if places:
        _notes_of(path).write_text("".join(places))
    else:
        _notes_of(path).unlink(missing_ok=True)


def recall_leaks(path: Path) -> None:
    """Have `redact` mask what was noted for this patch."""
    with suppress(OSError, ValueError), path.open("rb") as patch:
        for place in _notes_of(path).read_text().splitlines():
            start, length = map(int, place.split())
            patch.seek(start)
            protect([patch.read(length).decode(errors="replace")])


def _notes_of(path: Path) -> Path:
    return path.with_suffix(".masked")
