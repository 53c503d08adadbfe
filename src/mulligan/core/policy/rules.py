"""`[[rules]]` and `[[exemptions]]`."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct


class Regrade(Struct, frozen=True, forbid_unknown_fields=True):
    """Switches a rule off or regrades it, everywhere or under some paths. The last match wins."""

    rule: str  # an id, in which `*` matches anything
    severity: Literal["off", "info", "low", "medium", "high", "critical"]
    paths: tuple[str, ...] = ()


class Exemption(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Accepts one finding, named by the fingerprint that was printed with it."""

    fingerprint: str
    reason: Annotated[str, Meta(pattern=r"\S")]
    expires: date | None = None  # the last day on which it holds

    def holds_on(self, day: date) -> bool:
        return self.expires is None or day <= self.expires
