"""Environment or code? A wrong "environment" stops a run that an agent could have finished, so doubt means code."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from mulligan.core.changes import Change, Tree
from mulligan.core.checks import Blocker, CheckResult, Failure
from mulligan.evidence.fresh import project_files
from mulligan.evidence.symptoms import symptoms

_ASSERTION = re.compile(
    r"assert\b|[\w.]*(?:Assertion(?:Failed)?Error|ComparisonFailure)|Failed: DID NOT|(?:Error: )?expect\(|assertion\b"
)
_COMPARISON = re.compile(r"(?i)\b(?:want|wanted|expected)\b(?! (?:no |nil))")
_MANIFESTS = re.compile(
    r"(?:requirements.*\.(?:txt|in)|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|tox\.ini|environment\.ya?ml|package\.json"
    r"|go\.(?:mod|sum)|Cargo\.toml|pom\.xml|build\.gradle.*|Gemfile|.*[.-]lock(?:\.json|\.yaml)?"
    r"|\.python-version|\.nvmrc|rust-toolchain.*)$"
)
_SOURCES = (".py", ".pyx", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".go", ".h", ".hpp")
# Import names that differ from the name under which the package is installed.
_DISTRIBUTIONS = {"PIL": "pillow", "cv2": "opencv", "sklearn": "scikit-learn", "bs4": "beautifulsoup4", "attr": "attrs"}
# Known to be installed, never written, even where a project lists no dependencies.
_WELL_KNOWN = frozenset(
    [
        "pytest",
        "hypothesis",
        "mock",
        "numpy",
        "pandas",
        "scipy",
        "requests",
        "httpx",
        "aiohttp",
        "yaml",
        "django",
        "flask",
        "fastapi",
        "pydantic",
        "sqlalchemy",
        "psycopg",
        "psycopg2",
        "redis",
        "boto3",
        "torch",
        "matplotlib",
        "lxml",
        "jinja2",
        "click",
        "dateutil",
        "freezegun",
        "responses",
        "setuptools",
    ]
)


def suggested_blocker(result: CheckResult) -> Blocker | None:
    """What the output suggests, whoever caused it."""
    return next((blocker for _, found in _suspects(result) for blocker in found), None)


def environment_blocker(
    result: CheckResult, root: Path, *, baseline: CheckResult | None = None, change: Change | None = None
) -> Blocker | None:
    """What a person must put right before this check can pass, if no failure is left that an agent could work on."""
    if result.green:
        return None
    before = {(blocker.kind, blocker.subject) for _, found in _suspects(baseline or result) for blocker in found}
    project = _Project(root)
    first = None
    for failure, found in _suspects(result):
        outside = (
            blocker
            for blocker in found
            if not project.owns(blocker, failure)
            and not (change and _caused_by(change, blocker, failure, (blocker.kind, blocker.subject) in before))
        )
        blocker = next(outside, None)
        if blocker is None:
            return None
        first = first or blocker
    return first


def _suspects(result: CheckResult) -> Iterator[tuple[Failure, list[Blocker]]]:
    """Each distinct failure, with the signs of the environment in it."""
    failures = {failure.message: failure for failure in result.failures if failure.test}
    for message, failure in failures.items():
        asserted = _ASSERTION.match(message) or (failure.path.endswith(".go") and _COMPARISON.search(message))
        yield failure, [] if asserted else list(symptoms(message))
    if failures or result.exit_code == 0:
        return
    located = [failure for failure in result.failures if failure.path]
    for failure in located:
        yield failure, list(symptoms(f"fatal error: {failure.message}"))
    if not located:
        # Only the last words count: a script may warn of a missing tool and go on to fail for a reason of its own.
        last = "\n".join(result.output.strip().split("\n")[-30:])
        found = [] if re.search(r"(?m)^\s*AssertionError\b", last) else list(symptoms(last))
        fatal = result.exit_code == 127 or re.search(r"(?i)(?:error|code|status) 127|No such file|ENOENT|error:", last)
        yield Failure("", last), [blocker for blocker in found if blocker.kind != "tool" or fatal]


class _Project:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._listed: list[str] | None = None

    def _files(self) -> list[str]:
        if self._listed is None:
            self._listed = [os.path.relpath(path, self._root) for path in project_files(self._root, ("",))]
        return self._listed

    def _declared(self, name: str) -> bool:
        name = re.sub(r"[-_.]", "[-_.]", re.escape(_DISTRIBUTIONS.get(name, name)).replace("\\", ""))
        mention = re.compile(rf"(?im)(?<![a-z0-9])(?:py)?{name}(?![a-z0-9])")
        for path in self._files():
            if _MANIFESTS.match(os.path.basename(path)) or re.search(r"requirements/.*\.txt$", path):
                with contextlib.suppress(OSError):
                    text = (self._root / path).read_text(errors="replace").replace("\0", "")
                    # Not where a manifest names or describes the project itself.
                    text = re.sub(r'(?m)^\s*"?(?:name|description|main|module|packages|py[-_]modules)\b.*', "", text)
                    if mention.search(text):
                        return True
        return False

    def owns(self, blocker: Blocker, failure: Failure) -> bool:
        """Whether what is missing is a part of the project, be it written yet or not."""
        subject = blocker.subject
        if blocker.kind == "tool":
            built = "/" in subject and not os.path.isabs(subject)
            return built and not re.search(r"(^|/)(\.?venv|env|node_modules)/", subject)
        if blocker.kind != "dependency" or not subject:
            return False
        if subject.startswith((".", "/", "@/", "src/")):
            return "node_modules/" not in subject
        if "No module named" in blocker.evidence:
            return self._owns_python(subject, failure, run_as_tool="Error" not in blocker.evidence)
        if subject.endswith((".h", ".hpp")):
            return "/" not in subject or any(path.endswith(subject) for path in self._files())
        if re.search("provid(?:es|ing) package", blocker.evidence):
            return any(f"{subject}/".startswith(f"{module}/") for module in self._go_modules())
        if re.search(r"Cannot find (?:module|package)|Failed to (?:resolve|load)", blocker.evidence):
            package = "/".join(subject.split("/")[: 2 if subject.startswith("@") else 1])
            return (self._root / "node_modules" / package).exists() or not self._declared(package)
        return False

    def _owns_python(self, module: str, failure: Failure, *, run_as_tool: bool) -> bool:
        top = module.partition(".")[0]
        sources = [PurePosixPath(path) for path in self._files() if path.endswith((".py", ".pyx"))]
        if any(path.stem == top or top in path.parts[:-1] for path in sources):
            return True
        if "." in module:  # its package was found, so the import names a part that does not exist
            return top not in sys.stdlib_module_names
        if top in sys.stdlib_module_names or top in _WELL_KNOWN or top in _DISTRIBUTIONS or self._declared(top):
            return False
        if run_as_tool:
            return False
        # Nothing says where the module comes from. It is the tests' subject if they are named after it, or if
        # they import it and there is no other code for them to test.
        tested = re.sub(r"^test_?|_?tests?$", "", PurePosixPath(failure.path).stem)
        code = [path for path in sources if not _is_test(str(path)) and path.name not in ("setup.py", "__init__.py")]
        if not _is_test(failure.path):
            return False
        return tested in top or top in tested or not any(path.stem == tested for path in code)

    def _go_modules(self) -> Iterator[str]:
        for path in self._files():
            if os.path.basename(path) == "go.mod":
                with contextlib.suppress(OSError):
                    yield from re.findall(r"(?m)^module\s+(\S+)", (self._root / path).read_text(errors="replace"))


def _is_test(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?/|test[^/]*$|conftest\.py$)|_test\.py$", path))


def _caused_by(change: Change, blocker: Blocker, failure: Failure, in_baseline: bool) -> bool:
    if in_baseline or blocker.kind == "disk":
        return False
    if blocker.kind in ("dependency", "runtime") and any(_MANIFESTS.match(Path(path).name) for path in change.paths):
        return True
    name = blocker.subject.rpartition(":")[2] if blocker.kind == "service" else blocker.subject
    if name:
        word = re.compile(rb"(?<![\w-])%s(?![\w-])" % re.escape(name.encode()))
        for path in change.paths:
            if len(word.findall(_read(change.head, path))) > len(word.findall(_read(change.base, path))):
                return True
    if blocker.kind == "dependency":  # a module of the project that was removed or renamed
        return name.partition(".")[0] in _module_names(change.paths)
    # With no address to go by, a connection is the agent's doing if it fails in a file that the agent changed.
    return blocker.kind in ("network", "service") and (failure.path in change.paths or _is_ephemeral(name))


def _is_ephemeral(port: str) -> bool:
    """Such a port belongs to a server that the tests start themselves."""
    return port.isdecimal() and int(port) >= 32768


def _module_names(paths: Iterable[str]) -> set[str]:
    return {part for path in paths if path.endswith(_SOURCES) for part in PurePosixPath(path).with_suffix("").parts}


def _read(tree: Tree, path: str) -> bytes:
    try:
        return tree.read(path) or b""
    except OSError:
        return b""
