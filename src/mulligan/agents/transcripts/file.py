"""A saved transcript as steps, in whichever format its records turn out to be."""

import io
from collections.abc import Iterator
from typing import Any

from mulligan.agents.transcripts.chat import Chat
from mulligan.agents.transcripts.claude import Claude
from mulligan.agents.transcripts.codex import Codex
from mulligan.agents.transcripts.copilot import Copilot
from mulligan.agents.transcripts.errors import Unreadable
from mulligan.agents.transcripts.gemini import Gemini
from mulligan.agents.transcripts.opencode import OpenCode
from mulligan.agents.transcripts.reader import Reader
from mulligan.agents.transcripts.records import Records
from mulligan.core.encoding import decode_stream
from mulligan.core.steps import Step

READERS: tuple[type[Reader], ...] = (Claude, Codex, Gemini, OpenCode, Copilot, Chat)
_PACKED = (b"\x1f\x8b", b"\xfd7zXZ", b"BZh9", b"PK\x03\x04", b"\x28\xb5\x2f\xfd")
_MOST_UNKNOWN = 10_000  # records before the first that is recognised


class Transcript:
    """Iterate once for the steps. Its `format`, and what `records` had to skip, are then known."""

    def __init__(self, file: "io.BufferedReader[Any]", name: str) -> None:
        if file.peek(max(map(len, _PACKED))).startswith(_PACKED):
            raise Unreadable(f"{name} is compressed", "unpack it first, or pipe it unpacked to `mulligan replay -`")
        self.format = ""
        self.is_subagent = False
        self._name = name
        self.records = Records(decode_stream(file), name)

    def __iter__(self) -> Iterator[Step]:
        reader = None
        for number, record in enumerate(self.records):
            reader = reader or next((kind() for kind in READERS if kind.recognises(record)), None)
            if reader:
                yield from reader.feed(record)
            elif number > _MOST_UNKNOWN:
                break
        if not reader:
            cause = "is cut off before its first whole message" if self.records.cut_off else "holds no transcript"
            raise Unreadable(
                f"{self._name} {cause}",
                "give the JSON or JSON Lines of Claude Code, Codex, Gemini CLI, OpenCode, Copilot CLI or "
                "mini-swe-agent, or OpenAI chat messages",
            )
        yield from reader.finish()
        self.format, self.is_subagent = reader.name, reader.is_subagent
