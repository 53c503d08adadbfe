"""Which commands run tests, and whether they run all of them."""

import re

from mulligan.knowledge import runners
from mulligan.knowledge.shell_words import Command, names

_RUN_TESTS_BY_DEFAULT = ("tox", "nox")
_MEASURED_TESTS = (("cargo", "llvm-cov"), ("cargo", "tarpaulin"))
TOOLCHAINS = names("go cargo deno dotnet mix swift")
# Options may stand between one of these and the word that says what it is to do.
_TAKE_A_VERB = {*runners.TASK_RUNNERS, *(start[0] for start in runners.CHECKS if start[1:] == ("test",))}
_TEST_VERBS = names("test tests spec specs nextest")
_OWN_TEST_VERBS = {"make": "check", **dict.fromkeys(runners.PACKAGE_MANAGERS, "t")}
_PACKAGE_VERBS = names("install i add remove rm uninstall update upgrade list ls why view info get")
_FURTHEST_VERB = 5  # words after the program
_SUITE_SCRIPT = r"(?:run_?-?)?tests?(?:\.\w+)?$"
_TEST_FILE = r"test_\w+\.\w+$|[\w-]+[._](?:test|spec)\.\w+$"
_ASKING = names("--collect-only --co --help -h --version --list --listTests -list")
_SKIPPING_TESTS = names("--no-run -DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true")
_EXCLUDED_TEST_TASK = r" (?:-x|--exclude-task)[ =](?:\S*:)?test\b"
_FILTERS = names(
    "-k -m -t -g -run -Dtest --lf --last-failed --deselect --ignore --grep --filter --tests --testNamePattern "
    "--testPathPattern --onlyChanged --changed --lib --doc --test --skip --package"
)
# The last three are switches to some runners. A path mistaken for a value only lets a claim pass.
_TAKES_VALUE = (runners.VALUED_OPTIONS - _FILTERS) | {"-e", "--cov", "--parallel"}
_WHOLE = names(". ./... ... test tests spec src run start discover __tests__ verify check clean exec")
_BUILDERS = {
    *TOOLCHAINS,
    *runners.BUILD_TOOLS,
    *runners.TASK_RUNNERS,
    *(start[0] for start, (kind, _) in runners.CHECKS.items() if kind in ("lint", "types")),
    *names("cmake ninja bazel vite webpack esbuild prettier pip pip3 uv poetry"),
}.difference(_RUN_TESTS_BY_DEFAULT)


def only_builds(command: Command) -> bool:
    """Whether it compiles, lints or installs, and so has nothing more to say once it works."""
    launches = command.program in TOOLCHAINS and command.operands[:1] == ["run"]
    return command.program in _BUILDERS and not launches


def only_asks(words: list[str]) -> bool:
    """For help or a list."""
    return not _ASKING.isdisjoint(words)


def builds_without_tests(words: list[str]) -> bool:
    excludes_them = words[0] in runners.BUILD_TOOLS and re.search(_EXCLUDED_TEST_TASK, " ".join(words))
    return bool(excludes_them) or not _SKIPPING_TESTS.isdisjoint(words)


def manages_packages(program: str, arguments: list[str]) -> bool:
    is_a_manager = program in (*runners.PACKAGE_MANAGERS, *TOOLCHAINS, "pip", "pip3", "uv", "poetry")
    return is_a_manager and not _PACKAGE_VERBS.isdisjoint(arguments[:2])


def arguments_of_tests(command: Command) -> list[str] | None:
    """What follows the runner, or None if this command runs no tests."""
    _, words = runners.unwrap(command.words)
    is_the_shells_own = command.program == "test"
    if not words or is_the_shells_own or only_asks(words) or builds_without_tests(words):
        return None
    if (arguments := _after_runner(words)) is not None:
        return arguments
    program, *arguments = words
    if program in runners.BUILD_TOOLS:
        return _besides_goals(runners.BUILD_TOOLS[program], arguments)
    if program in _TAKE_A_VERB:
        return _besides_verb(program, arguments)
    if program in runners.INTERPRETERS:
        at = next((at for at, word in enumerate(arguments) if not word.startswith("-")), None)
        if at is None or "-c" in arguments[:at]:
            return None
        program, arguments = runners.program_name(arguments[at]), arguments[at + 1 :]
        if (rest := _after_runner([program, *arguments])) is not None:
            return rest
    return _of_script(program, arguments)


def _after_runner(words: list[str]) -> list[str] | None:
    if words[0] in _RUN_TESTS_BY_DEFAULT:
        return words[1:]
    start = runners.check_named(words)
    runs_tests = start and (runners.CHECKS[start][0] == "test" or start in _MEASURED_TESTS)
    return words[len(start) :] if runs_tests else None


def _besides_goals(tool: str, arguments: list[str]) -> list[str] | None:
    """`mvn clean install` runs the tests on its way."""
    rest = [word for word in arguments if word.startswith("-") or not runners.is_testing_goal(tool, word)]
    return rest if rest != arguments else None


def _besides_verb(program: str, arguments: list[str]) -> list[str] | None:
    """`npm run test:unit`, `cargo --locked test`, or a runner that a package manager starts: `yarn jest`."""
    for at, word in enumerate(arguments[:_FURTHEST_VERB]):
        before, after = arguments[:at], arguments[at + 1 :]
        if manages_packages(program, [word]):
            return None  # `npm install jest` only names the runner
        if word in _TEST_VERBS or word == _OWN_TEST_VERBS.get(program) or word.startswith(("test:", "test-")):
            return before + after
        launched = runners.unwrap(arguments[at:])[1]
        if launched and (rest := _after_runner(launched)) is not None:
            return before + rest
    return None


def _of_script(name: str, arguments: list[str]) -> list[str] | None:
    """A file of tests that is run by itself is its own choice of tests."""
    if re.match(_SUITE_SCRIPT, name):
        return arguments
    return [name, *arguments] if re.match(_TEST_FILE, name) else None


def chosen_tests(arguments: list[str]) -> list[str]:
    """The arguments that narrow a run to some of the tests."""
    chosen = []
    for previous, word in zip(["", *arguments], arguments, strict=False):
        is_operand = not (previous in _TAKES_VALUE or word.startswith("-") or "=" in word or word.isdigit())
        if word.partition("=")[0] in _FILTERS or (is_operand and not _is_everything(word)):
            chosen.append(word)
    return chosen


def _is_everything(operand: str) -> bool:
    folder = operand.rstrip("/").removeprefix("./")
    is_a_tree = folder.endswith("/...")  # of Go packages, which often holds them all
    return folder in _WHOLE or is_a_tree or (operand.startswith("/") and folder.rpartition("/")[2] in _WHOLE)
