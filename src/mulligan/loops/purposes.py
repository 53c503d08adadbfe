"""Which checks a command is meant to run, as far as its words say."""

from typing import NamedTuple

from mulligan.knowledge import runners
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.shell_words import Command, names
from mulligan.loops import suites
from mulligan.loops.programs import runs_program, shows_records

KINDS = ("test", "build", "types", "lint")
_BUILD_WORDS = names("build builds built compile compiled compiling compileall bundle assemble")
_COMPILERS = names("cc gcc g++ clang clang++ rustc javac kotlinc swiftc webpack esbuild")
_BUILD_SYSTEMS = {*runners.BUILD_TOOLS, *names("cmake ninja xcodebuild msbuild")}  # whose targets may run tests
_GENERAL_TOPICS = names("check verify ci all hook")
_FURTHEST_NAME = 5  # words after the program


class Purpose(NamedTuple):
    kinds: frozenset[str] = frozenset()  # of `KINDS`
    chosen: tuple[str, ...] = ()  # the arguments that narrow a run to some of the tests
    is_open: bool = False  # a task or a script, which may do more than its name says
    is_general: bool = False  # its name stands for any checks, as `ci` does


def purpose_of(command: Command) -> Purpose:
    _, words = runners.unwrap(command.words)
    if not words or shows_records(command) or suites.only_asks(words):
        return Purpose()
    if not runs_program(command):
        lints_and_mends = "--fix" in words and "lint" in _of_program(command, words).kinds
        return Purpose(frozenset(["lint"])) if lints_and_mends else Purpose()
    return _of_program(command, words)


def _of_program(command: Command, words: list[str]) -> Purpose:
    if suites.builds_without_tests(words):
        return Purpose(frozenset(["build"]))
    program, named = words[0], runners.check_named(words)
    arguments = suites.arguments_of_tests(command)
    is_a_runner = bool(named) or program in runners.BUILD_TOOLS or program in suites.TOOLCHAINS
    if arguments is not None and is_a_runner:
        kinds = ["test", "build"] if program in runners.BUILD_TOOLS else ["test"]
        return Purpose(frozenset(kinds), tuple(suites.chosen_tests(arguments)))
    if named:
        return Purpose(frozenset(KINDS) & {runners.CHECKS[named][0]})
    if program in _BUILD_SYSTEMS:
        return Purpose(frozenset(["build"]), is_open=True)
    if program in _COMPILERS or words[:2] == ["cargo", "check"]:
        return Purpose(frozenset(["build"]))
    return _of_task(program, words[1:], arguments)


def kinds_named(text: str) -> set[str]:
    return topics_of(text) & set(KINDS) | ({"build"} if has_word(text, _BUILD_WORDS) else set())


def _of_task(program: str, words: list[str], arguments_of_tests: list[str] | None) -> Purpose:
    """Any program may be a task runner, so the names that it is given decide, and not its own."""
    if arguments_of_tests is None and suites.manages_packages(program, words):
        return Purpose()
    operands = [word for word in words[:_FURTHEST_NAME] if not word.startswith("-")]
    script = operands[:1] if program in runners.INTERPRETERS else []
    tasks = [word for word in (program, *operands) if not _is_a_path(word) and " " not in word]
    named = " ".join(runners.program_name(word) for word in (*tasks, *script, program))
    kinds = kinds_named(named) | {runners.CHECKS[(task,)][0] for task in tasks if (task,) in runners.CHECKS}
    is_general = bool(topics_of(named) & _GENERAL_TOPICS) and not kinds
    if program == "make" and not operands:
        kinds.add("build")
    if arguments_of_tests is None:
        chosen = _chosen_of_unknown(words[words.index(script[0]) + 1 :] if script else words)
    else:
        kinds.add("test")
        chosen = [word for word in suites.chosen_tests(arguments_of_tests) if not _names_a_check(word)]
    return Purpose(frozenset(KINDS) & kinds, tuple(chosen), is_open=True, is_general=is_general)


def _chosen_of_unknown(words: list[str]) -> list[str]:
    """An unknown program has options and verbs of its own. Only a test's path, or what it passes on, is a choice."""
    if "--" in words:
        passed_on = words[words.index("--") + 1 :]
        return [word for word in suites.chosen_tests(passed_on) if not _names_a_check(word)]
    return [word for word in suites.chosen_tests(words) if _is_a_path(word) and "test" in topics_of(word)]


def _names_a_check(word: str) -> bool:
    """As `lint` does in `make lint test`, where it chooses no tests."""
    is_a_runner = (word,) in runners.CHECKS
    return is_a_runner or word in ("fmt", "format") or (not _is_a_path(word) and bool(kinds_named(word) - {"test"}))


def _is_a_path(word: str) -> bool:
    return "/" in word or "." in word
