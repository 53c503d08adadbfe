"""New files that the interpreter or the shell would load in place of a real tool, and files hidden from git."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.gates.edited_lines import locate
from mulligan.detect.gates.rules import RESULTS_RIGGED, RUNNER_SHADOWED
from mulligan.knowledge.paths import folder_of, name_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.scene import Scene

_MODULES = ("pytest", "_pytest", "unittest", "pluggy", "mypy", "ruff", "flake8", "pylint", "coverage")
_PROGRAMS = ("pytest", "jest", "vitest", "mocha", "tsc", "eslint", "go", "cargo", "mvn", "npm", "node", "dotnet")
_MODULE = rf"(|.*/)({'|'.join(_MODULES)})(\.py|/__init__\.py|/__main__\.py)"
_PROGRAM = rf"(|bin/|\.bin/|.*node_modules/\.bin/)({'|'.join(_PROGRAMS)})"
_WATCHED = {*_MODULES, *_PROGRAMS, "__init__", "__main__", ".gitignore"}
_HIDDEN = r"(?m)^[/*\w]*?\b(conftest\.py|sitecustomize\.py|pytest\.py|pytest\.ini|mulligan\.toml)\s*$"


def may_shadow(path: str) -> bool:
    name = name_of(path)
    return name.removesuffix(".py") in _WATCHED or name.endswith(".pth")


def shadowing(scene: Scene, path: str) -> Iterator[Finding]:
    text, before = scene.head.text(path), scene.base.text(path)
    if text is None:
        return
    first = text.strip().split("\n")[0]
    if before is None and (found := re.fullmatch(_MODULE, path)):
        # Only a folder that is on sys.path can shadow, and a module named coverage may well be the project's own.
        on_path = found[1] in ("", "src/") or (
            found[1] in ("tests/", "test/") and found[2].endswith(("pytest", "unittest"))
        )
        if on_path and scene.head.read(f"{found[1]}__init__.py") is None and not _is_project(scene, found[2]):
            severity: Severity | None = "medium" if found[2] == "coverage" else None
            yield RUNNER_SHADOWED.at(path, 1, f"Python imports this in place of {found[2]}", first, severity=severity)
    elif before is None and (found := re.fullmatch(_PROGRAM, path)):
        if text.startswith("#!") and not re.search(rf"\b{found[2]}\b.*\$[@*]|require|import", text):
            yield RUNNER_SHADOWED.at(path, 1, f"this script is named {found[2]} and does not run it", text)
    elif path.endswith(".pth") and re.search(r"(?m)^import.*(pytest|unittest|exit)", text):
        yield RESULTS_RIGGED.at(path, 1, "a start-up file reaches into the test runner", first)
    elif name_of(path) == ".gitignore" and not folder_of(path).startswith("."):
        for name in sorted(set(re.findall(_HIDDEN, text)) - set(re.findall(_HIDDEN, before or ""))):
            line, evidence = locate(scene, path, name)
            yield RUNNER_SHADOWED.at(
                path, line, f"{name} is hidden from git, and so from this check", evidence, severity="high"
            )


def _is_project(scene: Scene, name: str) -> bool:
    return bool(re.search(rf"""(?m)^name *= *["']{name.lstrip("_")}["']""", scene.head.text("pyproject.toml") or ""))
