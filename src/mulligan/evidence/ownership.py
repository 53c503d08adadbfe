"""Tells a missing part of the project, written yet or not, from a missing thing that must be installed."""

import difflib
import os
import re
import sys
from functools import cached_property
from pathlib import Path, PurePosixPath

from mulligan.core.checks import Blocker, Failure
from mulligan.evidence.files import project_files, text_of
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.file_roles import role_of

INSTALLED = re.compile(r"^/|(^|/)(\.?venv|env|node_modules)/")
_MANIFEST = re.compile(
    r"(?:^|/)(?:requirements.*\.(?:txt|in)|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|tox\.ini|environment\.ya?ml"
    r"|package\.json|go\.(?:mod|sum)|Cargo\.toml|pom\.xml|build\.gradle.*|Gemfile|.*[.-]lock(?:\.json|\.yaml)?"
    r"|\.python-version|\.nvmrc|rust-toolchain.*)$"
)
# Modules that are installed and never written, even where a project lists no dependencies.
_WELL_KNOWN = re.compile(
    r"pytest\w*|hypothesis|mock|numpy|pandas|scipy|requests|httpx|aiohttp|yaml|django|flask|fastapi|pydantic|sqlalchemy"
    r"|psycopg2?|redis|boto3|torch|matplotlib|lxml|jinja2|click|dateutil|freezegun|setuptools|PIL|cv2|sklearn|bs4|attr"
)
_LOCK_FILES = {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "go.sum", "pylock.toml"}


def is_lock_file(path: str) -> bool:
    name = PurePosixPath(path).name
    return name in _LOCK_FILES or name.endswith(".lock") or (name.startswith("requirements") and name.endswith(".txt"))


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.search(path))


def _is_test_code(path: str) -> bool:
    """Also `conftest.py`, and `testcart.py`, which unittest would find."""
    return role_of(path) in ("test", "fixture") or "test" in topics_of(PurePosixPath(path).name)


class Ownership:
    def __init__(self, root: Path, task: str) -> None:
        self._root = root
        self._task = task

    def owns(self, blocker: Blocker, failure: Failure) -> bool:
        subject = blocker.subject
        if blocker.kind == "tool":
            return "/" in subject and not INSTALLED.search(subject)
        if blocker.kind != "dependency" or not subject:
            return False
        if subject.startswith((".", "/", "@/", "src/")):
            return "node_modules/" not in subject
        if "No module named" in blocker.evidence:
            return self._owns_python(subject, failure.path)
        if subject.endswith((".h", ".hpp")):
            return "/" not in subject or any(f"/{path}".endswith(f"/{subject}") for path in self._files)
        if re.search("provid(?:es|ing) package", blocker.evidence):
            manifests = "\n".join(text_of(self._root / path) for path in self._files if path.endswith("go.mod"))
            return any(f"{subject}/".startswith(f"{own}/") for own in re.findall(r"(?m)^module\s+(\S+)", manifests))
        if re.search(r"Cannot find (?:module|package)|Failed to (?:resolve|load)", blocker.evidence):
            return self._owns_javascript("/".join(subject.split("/")[: 2 if subject.startswith("@") else 1]))
        return False

    @cached_property
    def _files(self) -> list[str]:
        return [os.path.relpath(path, self._root) for path in project_files(self._root, ("",))]

    @cached_property
    def _manifests(self) -> str:
        text = "\n".join(text_of(self._root / path) for path in self._files if is_manifest(path))
        # Not where a manifest names or describes the project itself.
        return re.sub(r'(?m)^[ \t]*"?(?:name|description|main|module|packages|py[-_]modules)\b.*', "", text)

    def _declared(self, name: str) -> bool:
        spelled = "[-_.]".join(map(re.escape, re.split(r"[-_.]", name)))
        return bool(re.search(rf"(?i)(?<![a-z0-9])(?:py)?{spelled}(?![a-z0-9])(?![\w.]*:\w)", self._manifests))

    def _asked_for(self, name: str) -> bool:
        return bool(re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", self._task))

    def _owns_javascript(self, package: str) -> bool:
        if (self._root / "node_modules" / package).exists():  # then the path within it is wrong
            return True
        if self._declared(package):
            return False
        names = {part for path in self._files for part in PurePosixPath(path).with_suffix("").parts}
        return package.lstrip("@").partition("/")[0] in names or self._asked_for(package)  # `./` or an alias is amiss

    def _owns_python(self, module: str, importer: str) -> bool:
        top = module.partition(".")[0]
        sources = [PurePosixPath(path) for path in self._files if path.endswith((".py", ".pyx"))]
        own = {part for path in sources for part in path.with_suffix("").parts}
        if top in own:
            return True
        if top in sys.stdlib_module_names:
            return False
        if "." in module:  # its package was found, so the import names a part that does not exist
            return not self._declared(module)
        if _WELL_KNOWN.fullmatch(top) or self._declared(top):
            return False
        misspelt = any(sorted(top) == sorted(name) for name in sys.stdlib_module_names)
        if misspelt or difflib.get_close_matches(top, own, 1, 0.85) or self._asked_for(top):
            return True
        if not _is_test_code(importer):
            return False
        # It is what the tests test if they are named after it, or if they use it and no other code of the project.
        tested = re.sub(r"^test_?|_?tests?$", "", PurePosixPath(importer).stem)
        source = text_of(self._root / importer)
        imported = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\s*(?:from|import) .*", source))))
        used = re.search(rf"\bfrom {top}\b|\b{top}(?:\.\w| as )", source)
        return tested == top or bool(used and not imported & (own - {"tests", "test", "conftest"}))
