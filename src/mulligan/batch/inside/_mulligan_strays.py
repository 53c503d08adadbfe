"""Runs inside a check's Python, from 3.8 on. At its exit, notes a module that came from another copy of the project."""

import atexit
import os
import sys

_REPORT, _OWN = os.environ["MULLIGAN_CHECK_STRAYS"], os.environ["MULLIGAN_CHECK_TREE"]
_CHECKOUT, _TREES = os.path.join(os.environ["MULLIGAN_CHECK_CHECKOUT"], ""), os.path.join(os.path.dirname(_OWN), "")


def _twin(path: str) -> str:
    """The same file in this task's worktree."""
    if path.startswith(_TREES):
        return os.path.join(_OWN, path[len(_TREES) :].partition(os.sep)[2])
    return os.path.join(_OWN, path[len(_CHECKOUT) :]) if path.startswith(_CHECKOUT) else ""


def _look() -> None:
    real: dict[str, str] = {}
    for name, module in list(sys.modules.items()):
        if not issubclass(type(module), type(sys)) or name.startswith(("__main__", "sitecustomize", "_mulligan")):
            continue
        path = object.__getattribute__(module, "__dict__").get("__file__")  # which leaves a lazy module unloaded
        if not isinstance(path, str) or f"-packages{os.sep}" in path:
            continue
        folder, file = os.path.split(path)
        if folder not in real:
            real[folder] = os.path.realpath(folder)
        path = os.path.join(real[folder], file)
        if os.path.exists(_twin(path)) and not os.path.samefile(_twin(path), path):
            with open(_REPORT, "ab") as report:
                report.write(os.fsencode(f"{path}\n"))
            return


@atexit.register
def _look_quietly() -> None:
    try:
        _look()
    except Exception:  # a check's output and exit code must stay its own
        return
