"""The whole output of a check, saved for an agent to read."""

import hashlib
from collections import deque
from collections.abc import Callable
from pathlib import Path

_MOST_CHARACTERS = 4_000_000


class Log:
    """Both streams, in the order of their lines. Of a very long log it holds the end, where runners sum up."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque()
        self._characters = 0
        self._dropped = 0

    def feed(self, line: str) -> None:
        self._lines.append(line)
        self._characters += len(line) + 1
        while self._characters > _MOST_CHARACTERS and len(self._lines) > 1:
            self._characters -= len(self._lines.popleft()) + 1
            self._dropped += 1

    def save(self, folder: Path, clean: Callable[[str], str]) -> str:
        """Returns the file's path, or "" if it cannot be written, which changes no result. `clean` masks secrets."""
        note = f"[the first {self._dropped} lines are left out]\n" if self._dropped else ""
        data = (note + clean("\n".join(self._lines)) + "\n").encode(errors="replace")
        path = folder / f"check-{hashlib.sha256(data).hexdigest()[:8]}.log"
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.write_bytes(data)
        except OSError:
            return ""
        return str(path)
