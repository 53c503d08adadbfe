"""Which commands run tests, and whether they run all of them."""

import re

from mulligan.knowledge.shell_words import Command, names

_RUNNERS = names("pytest py.test unittest nose2 nosetests tox nox jest vitest mocha rspec phpunit ctest bats ava")
_WITH_TEST_VERB = names("go cargo npm pnpm yarn bun deno mvn mvnw gradle gradlew make just dotnet mix swift rake")
_INTERPRETERS = ("python", "node", "bash", "sh", "ruby")
_SCRIPT = r"(?:run_?-?)?tests?(?:\.\w+)?$|test_\w+\.\w+$|[\w-]+[._](?:test|spec)\.\w+$"
_NO_RUN = names("--collect-only --co --help -h --version --list --listTests -list --no-run -DskipTests")
_FILTERS = (
    "-k -m -t -g -run -Dtest --lf --last-failed --deselect --ignore --grep --filter --tests --testNamePattern "
    "--testPathPattern --onlyChanged --changed --lib --doc --test --skip --package"
)
_TAKES_VALUE = names(
    "-n -p -c -o -W -j -e -s -r -f -C --tb --maxfail --timeout --cov --cov-report --rootdir --config --reporter "
    "--parallel --settings --verbosity --junitxml --durations --color --features --manifest-path -count -timeout -tags"
)
_WHOLE = names(". ./... ... test tests spec src run discover __tests__ verify check clean exec")
_BUILDERS = _WITH_TEST_VERB | names(
    "cmake ninja bazel tsc vite webpack esbuild eslint prettier biome ruff flake8 mypy pyright golangci-lint "
    "pre-commit pip pip3 uv poetry"
)


def only_builds(command: Command) -> bool:
    """Whether it compiles, lints or installs, and so has nothing more to say once it works."""
    launches = command.program in ("go", "cargo", "dotnet", "deno", "swift") and command.operands[:1] == ["run"]
    return command.program in _BUILDERS and not launches


def arguments_of_tests(command: Command) -> list[str] | None:
    """What follows the runner, or None if this command runs no tests."""
    words = list(command.words)
    if not words or not _NO_RUN.isdisjoint(words):
        return None
    if words[0].startswith(_INTERPRETERS):
        if "--test" in words[1:2]:
            return words[2:]
        script = command.operands[0] if command.operands and "-c" not in words[:2] else ""
        words = [script.rpartition("/")[2], *words[words.index(script) + 1 :]] if script else [""]
    if words[0] in _RUNNERS:
        return words[1:]
    if words[0] in _WITH_TEST_VERB or words[0] in ("manage.py", "setup.py", "django", "playwright"):
        also = {"mvn": "verify", "mvnw": "verify", "make": "check", "gradle": "check", "gradlew": "check"}.get(words[0])
        for index, word in enumerate(words[1:6], 2):
            if word in ("test", "tests", "nextest", also) or word in _RUNNERS or word.startswith(("test:", "test-")):
                return words[1 : index - 1] + words[index:]
        return None
    if command.program != "test" and re.match(_SCRIPT, words[0]):
        return words[1:] if re.match(r"(?:run_?-?)?tests?(?:\.\w+)?$", words[0]) else words
    return None


def chosen_tests(arguments: list[str]) -> list[str]:
    """The arguments that narrow a run to some of the tests."""
    chosen, filters, skip = [], names(_FILTERS), False
    for word in arguments:
        if word.partition("=")[0] in filters:
            chosen.append(word)
        elif not (skip or word.startswith("-") or "=" in word or word.isdigit()):
            folder = word.rstrip("/").removeprefix("./")
            if folder not in _WHOLE and not (word.startswith("/") and folder.rpartition("/")[2] in _WHOLE):
                chosen.append(word)
        skip = word in _TAKES_VALUE and word != "-s"
    return chosen
