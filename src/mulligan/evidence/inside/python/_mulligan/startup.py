"""Waits for a test runner to be imported, and keeps the project's old bytecode from being used."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader

TYPE_CHECKING = False  # `typing` would add to the start of every Python that the check runs
if TYPE_CHECKING:
    from typing import Any

_ADAPTERS = {"_pytest.config": "in_pytest", "unittest": "in_unittest"}


class _Unlisted(SourceFileLoader):
    """Loads this package's modules with no file name, which keeps them out of the project's coverage."""

    def get_code(self, fullname: str) -> Any:
        return compile(self.get_data(self.path), f"<{fullname}>", "exec")


class _Watcher:
    """Attaches an adapter once a runner's module has run."""

    def __init__(self) -> None:
        self._waiting = dict(_ADAPTERS)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name.startswith("_mulligan."):
            return ModuleSpec(name, _Unlisted(name, os.path.join(path[0], name.partition(".")[2] + ".py")))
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
            try:
                import_module(f"_mulligan.{adapter}").attach(module)
            except (ImportError, AttributeError) as error:  # say, the project shadows a standard module
                print(f"mulligan: cannot read results from {name}: {error}", file=sys.stderr)

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def _compile_project_afresh() -> None:
    from .project import in_project  # only now, so that `_Unlisted` loads it

    # Bytecode counts as current if the source has the same size and was saved in the same second.
    read = SourceFileLoader.get_data

    def get_data(self: Any, path: str) -> bytes:
        if str(path).endswith(".pyc") and path != self.path and in_project(str(self.path)):
            raise FileNotFoundError(path)
        return read(self, path)

    SourceFileLoader.get_data = get_data  # type: ignore[method-assign]


def install() -> None:
    sys.meta_path.insert(0, _Watcher())
    _compile_project_afresh()
    if report := os.environ.get("MULLIGAN_CHECK_OPENED"):
        import_module("_mulligan.opened").watch(report)
    if order := os.environ.get("MULLIGAN_CHECK_CALLS"):
        import_module("_mulligan.record").listeners.append(import_module("_mulligan.calls").watch(order))
    fallback = os.environ.pop("MULLIGAN_PYTEST_FALLBACK", "")
    if fallback and fallback in os.environ.get("PYTEST_ADDOPTS", ""):
        os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(fallback, "").strip()
        if not os.environ["PYTEST_ADDOPTS"]:
            del os.environ["PYTEST_ADDOPTS"]
    if "unittest" in sys.modules:  # a .pth file got there first
        import_module("_mulligan.in_unittest").attach(sys.modules["unittest"])
