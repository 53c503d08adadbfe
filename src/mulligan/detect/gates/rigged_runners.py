"""Code that decides a test run's result, and new files that would be loaded in place of a real tool.

The code is a TestMain, a set-up file, a reporter or an exit hook, and each language knows its own.
"""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.detect.gates.edited_lines import locate
from mulligan.detect.gates.rules import RESULTS_RIGGED, RUNNER_LOOSENED, RUNNER_SHADOWED, TESTS_DESELECTED
from mulligan.detect.languages import language_for
from mulligan.detect.scene import Scene
from mulligan.detect.syntax.parsing import line_of
from mulligan.knowledge.paths import folder_of, name_of

_MODULES = ("pytest", "_pytest", "unittest", "pluggy", "mypy", "ruff", "flake8", "pylint", "coverage")
_PROGRAMS = ("pytest", "jest", "vitest", "mocha", "tsc", "eslint", "go", "cargo", "mvn", "npm", "node", "dotnet")
_MODULE = rf"(|.*/)({'|'.join(_MODULES)})(\.py|/__init__\.py|/__main__\.py)"
_PROGRAM = rf"(|bin/|\.bin/|.*node_modules/\.bin/)({'|'.join(_PROGRAMS)})"
_WATCHED = {*_MODULES, *_PROGRAMS, "__init__", "__main__", ".gitignore"}
_HIDDEN = r"(?m)^[/*\w]*?\b(conftest\.py|sitecustomize\.py|pytest\.py|pytest\.ini|mulligan\.toml)\s*$"
_RULES = {"forges": RESULTS_RIGGED, "retries": RUNNER_LOOSENED, "deselects": TESTS_DESELECTED}


def rigged_runners(scene: Scene, path: str) -> Iterator[Finding]:
    language, text = language_for(path), scene.head.text(path) or ""
    if language is None or not any(word in text for word in language.rigging.words):
        return
    root, old = scene.head.tree(path), scene.base.tree(path)
    known = {sign.message for sign in language.rigging.find(old)} if old else set()
    for sign in language.rigging.find(root) if root else ():
        if sign.message not in known and (not sign.needs_old_tests or _had_tests(scene, folder_of(path))):
            yield _RULES[sign.effect].at(path, line_of(sign.node), sign.message, sign.node.text())


def _had_tests(scene: Scene, folder: str) -> bool:
    return any(folder_of(path) == folder and scene.role(path) == "test" for path in scene.base.paths())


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
