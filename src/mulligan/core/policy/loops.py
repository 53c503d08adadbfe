"""`[loops]` and `[memory]`."""

from msgspec import Struct


class Loops(Struct, frozen=True, forbid_unknown_fields=True):
    off: tuple[str, ...] = ()  # rule ids


class Memory(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
    general: bool = False  # also read and write the bucket that all projects share
