"""`[store]`, without the import of the config's parser, which costs a hook more than a snapshot does."""

from typing import NamedTuple


class Limits(NamedTuple):
    quota_mb: float = 5000.0
    retention_days: float = 30.0
    max_file_mb: float = 100.0
    max_ignored_mb: float = 20.0
    max_ignored_files: int = 500
