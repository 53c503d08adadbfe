"""`[loops]` and `[memory]`."""

from typing import Annotated

from msgspec import Meta, Struct

from mulligan.core.steps import CLAIM_RULES, LOOP_RULES, LoopLimits

_DEFAULT = LoopLimits()
Count = Annotated[int, Meta(ge=3, le=100_000)]  # with fewer, there is no room for a nudge before the stop


class Loops(Struct, frozen=True, forbid_unknown_fields=True):
    """The typed twin of `LoopLimits`, which a hook can load without msgspec."""

    off: tuple[str, ...] = ()  # rule ids
    repeats: Count = _DEFAULT.repeats
    tries: Count = _DEFAULT.tries
    rewrites: Count = _DEFAULT.rewrites
    polls: Count = _DEFAULT.polls
    poll_time: Annotated[float, Meta(gt=0, le=1e9)] = _DEFAULT.poll_time

    def __post_init__(self) -> None:
        for rule in self.off:
            if rule not in LOOP_RULES + CLAIM_RULES:
                raise ValueError(f"`off` names {rule!r}, which is not one of {', '.join(LOOP_RULES + CLAIM_RULES)}")


class Memory(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
    general: bool = False  # also read and write the bucket that all projects share
