"""Waits for a test runner to be imported, and keeps the project's old bytecode from being used."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False  # `typing` would add to the start of every Python that the check runs
if TYPE_CHECKING:
    from typing import Any

_ADAPTERS = {"_pytest.config": "in_pytest", "unittest": "in_unittest"}
_STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")
_ROOT = os.path.join(os.environ.get("MULLIGAN_CHECK_ROOT", os.devnull), "")


def in_project(path: str) -> bool:
    installed = "-packages" + os.sep in path or path.startswith(_STANDARD_LIBRARY)
    return not installed and os.path.realpath(path).startswith(_ROOT)


class _Watcher:
    """A finder that finds nothing itself, and attaches an adapter once a runner's module has run."""

    def __init__(self) -> None:
        self._waiting = dict(_ADAPTERS)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        adapter = self._waiting.pop(name, None)
        if adapter is None:
            return None
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec: Any = next(filter(None, specs), None)
        finally:
            self._waiting[name] = adapter
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return spec
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            del spec.loader.exec_module
            execute(module)
            import_module(f"{__package__}.{adapter}").attach(module)

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def _compile_project_afresh() -> None:
    # Bytecode counts as current if the source has the same size and was saved in the same second.
    read = SourceFileLoader.get_data

    def get_data(self: Any, path: str) -> bytes:
        if str(path).endswith(".pyc") and path != self.path and in_project(str(self.path)):
            raise FileNotFoundError(path)
        return read(self, path)

    SourceFileLoader.get_data = get_data  # type: ignore[method-assign]


def install() -> None:
    if any(isinstance(finder, _Watcher) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Watcher())
    _compile_project_afresh()
    fallback = os.environ.pop("MULLIGAN_PYTEST_FALLBACK", "")
    if fallback and fallback in os.environ.get("PYTEST_ADDOPTS", ""):
        os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(fallback, "").strip()
        if not os.environ["PYTEST_ADDOPTS"]:
            del os.environ["PYTEST_ADDOPTS"]
    if "unittest" in sys.modules:  # a .pth file got there first
        import_module(f"{__package__}.in_unittest").attach(sys.modules["unittest"])
