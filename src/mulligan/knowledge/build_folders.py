"""The folders that tools make inside a project, by name."""

# What a build writes. People also give these names to source, so one counts only where git ignores it.
OUTPUT = frozenset(("build", "_build", "dist", "out", "obj", "target"))
COVERAGE_REPORTS = frozenset(("coverage", "htmlcov"))
# A tool makes these again whenever they are missing.
CACHES = frozenset((
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".pytype", ".pyre",
    ".import_linter_cache", ".grimp_cache", ".tox", ".nox", ".nyc_output", ".parcel-cache", ".turbo", ".vite",
    ".vite-temp", ".gradle", ".zig-cache",
))  # fmt: skip
# Generated too, but by a step of its own: the tests may not start without them.
FRAMEWORK_STATE = frozenset((".next", ".nuxt", ".svelte-kit", ".dart_tool", ".stack-work"))
# Where package managers put other people's code. A Python environment may have any name, so it is known by what it
# holds, or by the names in `INSTALLED`.
DEPENDENCIES = frozenset(("node_modules", "bower_components", "__pypackages__", ".pnpm-store", ".eggs", ".terraform"))
INSTALLED = DEPENDENCIES | {"site-packages", ".venv"}
ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")  # at the top of a Python environment
# Other people's code that a project keeps in git.
VENDORED = frozenset(("vendor", "third_party"))
VERSION_CONTROL = frozenset((".git", ".hg", ".svn"))


def is_under(path: str, names: frozenset[str]) -> bool:
    """Whether a folder above this file has one of these names."""
    return not names.isdisjoint(path.split("/")[:-1])


def is_built(path: str) -> bool:
    """Whether a file that git ignores is the product of a build or of a coverage run."""
    return is_under(path, OUTPUT | COVERAGE_REPORTS)
