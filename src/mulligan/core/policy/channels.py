"""`[[channels]]`."""

from typing import Literal

from msgspec import Struct


class Channel(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["github", "gitea", "webhook", "command"]
    url: str = ""
    repo: str = ""
    issue: int = 0
    token_env: str = ""
    cmd: str = ""
