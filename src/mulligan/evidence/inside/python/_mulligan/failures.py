"""Turns an exception into the message, path and line of a failure."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from traceback import walk_tb
from typing import Any

from .project import in_project
from .record import ROOT, relative


def project_frames(error: BaseException) -> list[tuple[str, int]]:
    """The places in the project that an exception passed through, outermost first."""
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 0))
    return [(relative(path), line or 0) for path, line in places if not path.startswith("<") and in_project(path)]


def describe(error: BaseException) -> dict[str, Any]:
    places = project_frames(error)
    path, line = places[-1] if places else ("", 0)
    try:
        message = "\n".join([f"{type(error).__name__}: {error}", *_remarks(error, [file for file, _ in places])])
    except Exception:  # its `__str__` is the project's code
        message = type(error).__name__
    return {"message": message, "path": path, "line": line}


def _remarks(error: BaseException, files: list[str]) -> list[str]:
    """What the traceback knows, and the message does not, about whether the environment is to blame."""
    remarks = []
    cause = error.__cause__
    if isinstance(cause, (OSError, ImportError)) and str(cause) not in str(error):
        remarks.append(f"caused by {type(cause).__name__}: {cause}")
    codes = [frame.f_code for frame, _ in walk_tb(error.__traceback__)]
    if codes and isinstance(error, OSError):
        if isinstance(error, FileNotFoundError) and codes[-1].co_name == "_execute_child":
            remarks.append(f"FileNotFoundError: no program named {error.filename!r}")
        called_back = len(set(files)) > 1 and files[0] == relative(codes[-1].co_filename)
        if called_back or codes[-1].co_name == "_execute_mock_call":
            remarks.append("(raised by a test double)")
    return remarks


def on_loading(failure: dict[str, Any]) -> dict[str, Any]:
    """The failure of a file that did not import, with the likely reason if this Python is too old for the project."""
    with contextlib.suppress(OSError, ValueError), open(os.path.join(ROOT, "pyproject.toml"), "rb") as file:
        floor = re.search(rb"""(?m)^requires-python *= *["'](?:>=|~=) *3\.(\d+)""", file.read())
        if floor and int(floor[1]) > sys.version_info[1]:
            reason = f"the project requires Python >=3.{int(floor[1])}, and this is 3.{sys.version_info[1]}"
            failure = {**failure, "message": f"{failure['message']}\n{reason}"}
    return {**failure, "unloadable": True}
