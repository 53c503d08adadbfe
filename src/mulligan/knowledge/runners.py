"""The commands that run checks, and the launchers that only start another program.

A hook reads these tables on every tool call, so the common case needs no pattern.
"""

import re
from collections.abc import Sequence

# By kind, the first words of each command. After `=` comes the tool whose settings apply, if not the first word.
_CHECKS_BY_KIND = {
    "test": "pytest, py.test=pytest, unittest, nose2, nosetests, manage.py test=unittest, django test=unittest, "
    "setup.py test, jest, react-scripts test=jest, vitest, mocha, ava, tap, tape, borp, jasmine, karma, uvu, "
    "playwright test=playwright, cypress run, ng test, bun test=jest, deno test, node --test=node, go test=go, "
    "gotestsum=go, ginkgo, cargo test=cargo, cargo t=cargo, cargo nextest run=cargo, "
    "cross test=cargo, cargo miri test=cargo, "
    "cargo hack test=cargo, rspec, rails test, cucumber, "
    "dotnet test=dotnet, phpunit, simple-phpunit=phpunit, paratest=phpunit, pest=phpunit, artisan test=phpunit, "
    "ctest, bats, mix test, swift test",
    "lint": "ruff check=ruff, flake8, pylint, pyflakes, eslint, biome, oxlint, standard, xo, stylelint, next lint, "
    "golangci-lint, staticcheck, go vet, revive, cargo clippy=clippy, rubocop, standardrb, shellcheck, lint-imports, "
    "phpcs",
    "types": "mypy, pyright, basedpyright=pyright, ty check, pyrefly, tsc, vue-tsc=tsc, tsgo=tsc, tsd, tstyche, "
    "svelte-check, flow check, srb tc, steep check, phpstan, psalm",
    "coverage": "coverage report=coverage, diff-cover=coverage, cargo llvm-cov=coverage, cargo tarpaulin=coverage, "
    "c8 check-coverage=nyc, nyc check-coverage=nyc, c8 report=nyc, nyc report=nyc, go-test-coverage=coverage",
    "guard": "mulligan check",
    "other": "black, isort, ruff format, prettier, gofmt, cargo fmt, dotnet format, bandit, pip-audit, npm audit, "
    "cargo audit, cargo deny, govulncheck, gosec, brakeman, php-cs-fixer, composer audit",
}
CHECKS = {
    tuple(words.split()): (kind, tool or words.split()[0])
    for kind, commands in _CHECKS_BY_KIND.items()
    for words, _, tool in (command.partition("=") for command in commands.split(", "))
}

# These take goals, in any order.
BUILD_TOOLS = {"mvn": "maven", "mvnw": "maven", "gradle": "gradle", "gradlew": "gradle"}
_TESTING_GOALS = {"maven": r"test|verify|package|install|deploy", "gradle": r"(.*:)?(check|build|\w*[tT]est)"}

# These run tasks that the project defines. Each has the formats of the files in which it looks for them.
PACKAGE_MANAGERS = ("npm", "yarn", "pnpm", "bun")
TASK_RUNNERS = {
    **{runner: (runner,) for runner in ("make", "just", "task", "mise", "nox", "rake", "pre-commit", "composer")},
    **dict.fromkeys((*PACKAGE_MANAGERS, "run-s", "run-p", "npm-run-all"), ("npm",)),
    "prek": ("pre-commit",),
    "tox": ("tox", "tox-toml", "pyproject"),
    "poe": ("pyproject",),
}

# Programs that move files and text about, or look after the machine. Scripts often let one of them fail.
UTILITIES = frozenset(
    "false exit return source . ls cat sleep rm rmdir mkdir cp mv ln touch tee chmod chown which tail head grep sed "  # noqa: SIM905
    "find sort uniq cut tr wc jq tar date read kill pkill cd pushd popd git gh curl wget pip pip3 uv apt apt-get "
    "brew rustup".split()
)

# Options of the checks whose value may be the next word. The long ones hold for launchers too.
VALUED_OPTIONS = frozenset(
    "-c -p -o -n -r -W -j -f -C -F -Z -timeout -tags -count -coverprofile -coverpkg -covermode -parallel "  # noqa: SIM905
    "-bench -cpu --config --rootdir --require --reporter --with --group --extra --python --source --rcfile --import "
    "--loader --project --features --target --manifest-path --profile --jobs --timeout --format --ext --test-threads "
    "--color --cov-config --cov-report --junitxml --maxWorkers --setupFiles --configuration --framework --logger "
    "--only-group --package --cache-dir --config-file --python-version --test-reporter --message-format --confcutdir "
    "--tb --maxfail --settings --verbosity --durations --testsuite --memory-limit --error-format "
    "--bootstrap --cache-directory --order-by --random-order-seed --log-junit --log-teamcity --testdox-html "
    "--testdox-text --coverage-clover --coverage-cobertura --coverage-crap4j --coverage-html --coverage-php "
    "--coverage-xml --coverage-filter".split()
)

_UV_OPTIONS = (
    "-p -w -i -f -C -P --from --directory --env-file --with-editable --with-requirements --no-extra --no-group "
    "--index --index-url --extra-index-url --resolution --prerelease --exclude-newer --python-preference"
)
_NPX_OPTIONS = "-p -c -w -C --workspace --prefix --filter --dir --cwd"
_NYC_OPTIONS = "-r -o -n -x -e --lines --branches --functions --statements --include --exclude --reports-dir --src"
COVERAGE_LAUNCHERS = ("c8", "nyc")
# Each launcher, with those of its own options whose value is the next word.
LAUNCHERS = {
    **dict.fromkeys(("do", "then", "else", "if", "elif", "while", "until", "!", "{", "}"), ""),
    **dict.fromkeys(("command", "nohup", "cross-env", "pipenv run", "rye run", "go tool"), ""),
    **dict.fromkeys(("mise exec", "mise x"), "-C -E --cd --env"),
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV_OPTIONS),
    **dict.fromkeys(("npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec"), _NPX_OPTIONS),
    **dict.fromkeys(COVERAGE_LAUNCHERS, _NYC_OPTIONS),
    **dict.fromkeys(("dotenv run", "dotenv"), "-e -c -v -f --file"),
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "time": "-f -o",
    "sudo": "-u -g -p -C -D --user",
    "nice": "-n",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-n -I -L -P -a -d",
    "xvfb-run": "-n -s -e -f -p -w --server-args",
    "poetry run": "-C -P --directory",
    "pdm run": "-p --venv",
    "hatch run": "-e -p --env",
    "pipx run": "--spec",
    "bundle exec": "--gemfile",
    "coverage run": "--include --omit --data-file --context --concurrency",
}
_LAUNCHING_PROGRAMS = {launcher.partition(" ")[0] for launcher in LAUNCHERS}
_INTERPRETER_OPTIONS = {"python": "-W -X", "node": "-r -C", "php": "-d"}
SHELLS = ("sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "pwsh")
INTERPRETERS = (*SHELLS, "python", "node", "tsx", "deno", "bun", "ruby", "perl", "source", ".")
_PYTHON_VARIABLES = ("$PYTHON", "${PYTHON}", "$(PYTHON)", "{envpython}", "{env_python}")


def program_name(word: str) -> str:
    """Without its folder and version: `.venv/bin/python3.12` is `python`, and `jest@29` is `jest`."""
    name = word.rpartition("/")[2].partition("@")[0]
    is_python = name.rstrip("0123456789.t") in ("python", "pypy") or name == "py" or name in _PYTHON_VARIABLES
    return "python" if is_python else name


def split_launchers(words: Sequence[str]) -> tuple[list[list[str]], list[str]]:
    """What only starts the command, each launcher with its options; and the command itself."""
    launchers, rest = [], list(words)
    while rest and (length := _launcher_length(rest)):
        launchers.append(rest[:length])
        rest = rest[length:]
    return launchers, rest


def unwrap(words: Sequence[str]) -> tuple[list[list[str]], list[str]]:
    """As `split_launchers`, for finding checks: the command is spelled as in `CHECKS`, and `$RUN` is a launcher."""
    launchers, rest = split_launchers([word for word in words if not word.startswith("+")])  # as in `cargo +nightly`
    while rest and program_name(rest[0]).startswith("$"):
        more, rest = split_launchers(rest[1:])
        launchers += more
    if not rest:
        return launchers, []
    program, arguments = program_name(rest[0]), rest[1:]
    if program in ("python", "node", "tsx") and "--test" in arguments:
        return launchers, ["node", "--test", *(word for word in arguments if word != "--test")]
    return launchers, [program, *arguments]


def check_named(words: Sequence[str]) -> tuple[str, ...]:
    """The key of `CHECKS` that these words start with, or nothing."""
    return next((start for length in (3, 2, 1) if (start := tuple(words[:length])) in CHECKS), ())


def is_testing_goal(tool: str, goal: str) -> bool:
    """`tool` is a value of `BUILD_TOOLS`."""
    return bool(re.fullmatch(_TESTING_GOALS[tool], goal))


def _launcher_length(words: list[str]) -> int:
    if "=" in words[0]:  # a variable is set
        return 1
    program = program_name(words[0])
    if program in _INTERPRETER_OPTIONS:
        return _interpreter_length(program, words)
    if words[:2] == ["go", "run"] and "@" in "".join(words[2:3]):  # a published tool, by its version
        return 2
    if program not in _LAUNCHING_PROGRAMS or check_named([program, *words[1:3]]):  # `c8 report` starts nothing
        return 0
    for launcher, options in LAUNCHERS.items():
        name, *verbs = launcher.split()
        if name == program:
            start = _after_options(words, 1, options)  # as in `uv --directory api run`
            if words[start : start + len(verbs)] == verbs:
                return _after_options(words, start + len(verbs), options)
    return 0


def _interpreter_length(program: str, words: list[str]) -> int:
    """An interpreter is a launcher before a module, and before a script that is a known check."""
    start = _after_options(words, 1, _INTERPRETER_OPTIONS[program])
    options, rest = words[1:start], words[start:]
    if not rest or not {"-c", "-e", "--test"}.isdisjoint(options):
        return 0
    return start if "-m" in options or check_named([program_name(rest[0]), *rest[1:3]]) else 0


def _after_options(words: list[str], start: int, valued: str) -> int:
    while start < len(words) and (words[start].startswith("-") or _is_duration(words[start])):
        option = words[start]
        takes_value = option in valued.split() or (option.startswith("--") and option in VALUED_OPTIONS)
        start += 2 if takes_value else 1
    return start


def _is_duration(word: str) -> bool:
    return word.rstrip("smhd").replace(".", "").isdigit()
