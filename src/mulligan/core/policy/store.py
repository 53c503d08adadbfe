"""`[store]`."""

from typing import Annotated

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0)]


class Store(Struct, frozen=True, forbid_unknown_fields=True):
    quota_mb: Positive = 5000.0
    retention_days: Positive = 30.0
    max_file_mb: Positive = 100.0
