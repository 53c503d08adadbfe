"""`[hooks]`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Hooks(Struct, frozen=True, forbid_unknown_fields=True):
    mode: Literal["enforce", "observe"] = "enforce"
    verify: tuple[str, ...] = ()  # a quicker check for the stop hook
    timeout: Annotated[float, Meta(gt=0)] = 60.0
    enforce_degraded: bool = False
    quiet: bool = False  # say nothing of a turn that is verified
