"""Which language a file is in, by its ending, and how each language names its test files."""

from typing import NamedTuple


class Naming(NamedTuple):
    """The patterns are for a file's name without its ending, and may begin or end with `*`."""

    endings: str
    tests: str  # wherever the file lies
    among_tests: str = ""  # in a folder of tests, less is enough
    unless_a_helper: str = ""  # and there these too, but for names and folders such as `utils`
    has_spec_folders: bool = False  # elsewhere, `spec` is where people keep specifications
    ships_src_main: bool = False  # whatever the files in there are called


SCRIPT_TESTS = "*.test *.spec *_test *-test *_spec *.test-d *.tst *.cy *-spec test"
_COMPILED = Naming("", "*Test *Tests", "", "Test* *IT *TestCase *Spec *Specs", ships_src_main=True)
_SCRIPT = Naming("", SCRIPT_TESTS, "", "*", has_spec_folders=True)

# By the name of the ast-grep grammar, which is also that of the module in `detect/languages`.
LANGUAGES = {
    "python": Naming("py", "test_* *_test test tests", "*_tests", "test*"),
    "javascript": _SCRIPT._replace(endings="js jsx mjs cjs"),
    "typescript": _SCRIPT._replace(endings="ts mts cts"),
    "tsx": _SCRIPT._replace(endings="tsx"),
    "go": Naming("go", "*_test"),
    "rust": Naming("rs", "*_test *_tests test tests", "", "*"),
    "java": _COMPILED._replace(endings="java"),
    "csharp": _COMPILED._replace(endings="cs"),
    "ruby": Naming("rb", "*_spec *_test", "test_* spec_*", has_spec_folders=True),
    "php": Naming("php", "*Test"),
}
# No rule reads these. A probe looks at their branches and literals.
SKIMMED = {
    "c": "c", "h": "c", "cc": "cpp", "cpp": "cpp", "cxx": "cpp", "hpp": "cpp",
    "kt": "kotlin", "scala": "scala", "swift": "swift", "lua": "lua",
}  # fmt: skip
_BY_ENDING = {ending: grammar for grammar, naming in LANGUAGES.items() for ending in naming.endings.split()}


def language_of(path: str) -> str | None:
    """The grammar for a file in one of the supported languages. TypeScript has two: `typescript` and `tsx`."""
    stem, _, ending = path.rpartition(".")
    return _BY_ENDING.get(ending) if stem else None


def any_grammar_of(path: str) -> str | None:
    """As `language_of`, and also for a language that is only skimmed."""
    stem, _, ending = path.rpartition(".")
    return language_of(path) or (SKIMMED.get(ending) if stem else None)


def fits(stem: str, patterns: str) -> bool:
    for pattern in patterns.split():
        start, star, end = pattern.partition("*")
        if (stem.startswith(start) and stem.endswith(end)) if star else stem == pattern:
            return True
    return False
