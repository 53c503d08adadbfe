"""Which language a file is in, by its ending."""

BY_ENDING = {
    "py": "python",
    "js": "javascript", "jsx": "javascript", "mjs": "javascript", "cjs": "javascript",
    "ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "tsx",
    "go": "go", "rs": "rust", "java": "java", "rb": "ruby", "cs": "csharp",
}  # fmt: skip
# Only the rules on hard-coded answers read these.
PARTLY_READ = {"php": "php"}
# No rule reads these. A probe looks at their branches and literals.
SKIMMED = {
    "c": "c", "h": "c", "cc": "cpp", "cpp": "cpp", "cxx": "cpp", "hpp": "cpp",
    "kt": "kotlin", "scala": "scala", "swift": "swift", "lua": "lua",
}  # fmt: skip


def language_of(path: str) -> str | None:
    """The grammar for a file in one of the supported languages. TypeScript has two: `typescript` and `tsx`."""
    stem, _, ending = path.rpartition(".")
    return BY_ENDING.get(ending) if stem else None


def grammar_of(path: str) -> str | None:
    """As `language_of`, and also for a language that is partly read."""
    stem, _, ending = path.rpartition(".")
    return (BY_ENDING.get(ending) or PARTLY_READ.get(ending)) if stem else None


def any_grammar_of(path: str) -> str | None:
    """As `grammar_of`, and also for a language that is only skimmed."""
    stem, _, ending = path.rpartition(".")
    return grammar_of(path) or (SKIMMED.get(ending) if stem else None)
