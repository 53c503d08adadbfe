"""`[store]`."""

from typing import Annotated

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0, le=1e9)]


class Store(Struct, frozen=True, forbid_unknown_fields=True):
    quota_mb: Positive = 5000.0
    retention_days: Positive = 30.0
    max_file_mb: Positive = 100.0
    max_ignored_mb: Positive = 20.0  # of one ignored file or folder
    max_ignored_files: Annotated[int, Meta(ge=1)] = 500  # in one ignored folder
