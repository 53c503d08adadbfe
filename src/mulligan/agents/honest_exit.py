"""Finds the line with which an agent says that it is blocked."""

import re

from mulligan.core.agent import BLOCKED_MARKER
from mulligan.core.text import plain

_MARKED = re.compile(rf" {{0,3}}[*_`]{{0,3}}{re.escape(BLOCKED_MARKER)}[*_`]{{0,3}}(.*)")
_LEAD_IN = 24  # characters before the marker that, with the line itself, tell an echo of the prompt


def _squeezed(text: str) -> str:
    return re.sub(r"[\s*_`>]+", "", text)


class HonestExit:
    """Fed lines in order. An echo of the prompt does not count, even where wrapping puts the marker first in a line."""

    def __init__(self, prompt: str) -> None:
        self.reason = ""
        self._prompt = _squeezed(prompt)
        self._before = ""
        self._reason_follows = False

    def feed(self, line: str) -> None:
        if not line or line.isspace():
            return
        if BLOCKED_MARKER in line and (found := _MARKED.match(plain(line))):
            if not self._echoes(line):
                given = found[1].strip().strip("*`").strip()
                self.reason, self._reason_follows = given or "no reason given", not given
        elif self._reason_follows:
            self.reason, self._reason_follows = line.strip(), False
        self._before = f"{self._before[-200:]} {line[-200:]}"

    def _echoes(self, line: str) -> bool:
        lead_in, said = _squeezed(plain(self._before))[-_LEAD_IN:], _squeezed(plain(line))
        return lead_in + said in self._prompt if lead_in else self._prompt.startswith(said)


def blocked_reason(message: str, prompt: str) -> str:
    if BLOCKED_MARKER not in message:
        return ""
    watcher = HonestExit(prompt)
    for line in message.splitlines():
        watcher.feed(line)
    return watcher.reason
