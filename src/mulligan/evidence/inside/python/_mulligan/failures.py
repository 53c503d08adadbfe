"""Turns an exception into the message, place and frames of a failure."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from traceback import walk_tb
from typing import Any

from .frames import listed
from .project import in_project
from .record import ROOT, relative


def project_frames(error: BaseException) -> list[tuple[str, int, str]]:
    """The path, line and function of each place in the project that an exception passed through, outermost first."""
    places = [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 0, "<module>"))
    return own_frames(places)


def own_frames(places: list[tuple[str, int, str]]) -> list[tuple[str, int, str]]:
    own = {path: relative(path) for path in {place[0] for place in places} if path[:1] != "<" and in_project(path)}
    return [(own[path], line or 0, name) for path, line, name in places if path in own]


def located(places: list[tuple[str, int, str]]) -> dict[str, Any]:
    path, line, _ = places[-1] if places else ("", 0, "")
    return {"path": path, "line": line, "frames": listed(places)}


def describe(error: BaseException) -> dict[str, Any]:
    places = project_frames(error)
    try:
        message = "\n".join([f"{type(error).__name__}: {error}", *_remarks(error, [place[0] for place in places])])
    except Exception:  # its `__str__` is the project's code
        message = type(error).__name__
    return {"message": message, **located(places)}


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
