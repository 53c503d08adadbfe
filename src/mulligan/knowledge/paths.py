"""The parts of a path inside a project. Such a path is relative, and has `/` between its folders."""


def name_of(path: str) -> str:
    """In lower case, as the tables of file names are."""
    return path.rpartition("/")[2].lower()


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]
