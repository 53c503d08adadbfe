"""Tells the project's own files from the standard library and installed packages."""

import os

_STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")
_ROOT = os.path.join(os.environ.get("MULLIGAN_CHECK_ROOT", os.devnull), "")


def in_project(path: str) -> bool:
    installed = "-packages" + os.sep in path or path.startswith(_STANDARD_LIBRARY)
    return not installed and os.path.realpath(path).startswith(_ROOT)
