"""The parts of a path by which code refers to a file."""


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def stem_of(path: str) -> str:
    """The name by which other code refers to this file."""
    stem = path.rpartition("/")[2].partition(".")[0]
    return folder_of(path).rpartition("/")[2] if stem in ("__init__", "index", "mod") else stem
