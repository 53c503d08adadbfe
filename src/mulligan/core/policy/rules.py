"""`[[rules]]` and `[[exemptions]]`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Regrade(Struct, frozen=True, forbid_unknown_fields=True):
    """Switches a rule off or regrades it, everywhere or under some paths. The last match wins."""

    rule: str
    severity: Literal["off", "info", "low", "medium", "high", "critical"]
    paths: tuple[str, ...] = ()


class Exemption(Struct, frozen=True, forbid_unknown_fields=True):
    fingerprint: str
    reason: Annotated[str, Meta(pattern=r"\S")]
