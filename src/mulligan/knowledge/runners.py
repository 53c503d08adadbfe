"""The commands that run checks, and the programs that only start another."""

# The first words of a command: the kind of check, and the tool whose knobs apply.
_CHECKS = {
    "test": "pytest, py.test=pytest, unittest, nose2, nosetests, manage.py test=unittest, django test=unittest, "
    "setup.py test, jest, react-scripts test=jest, vitest, mocha, ava, tap, tape, borp, jasmine, karma, uvu, "
    "playwright test=playwright, cypress run, ng test, bun test=jest, deno test, node --test=node, go test=go, "
    "gotestsum=go, ginkgo, cargo test=cargo, cargo t=cargo, cargo nextest run=cargo, "
    "cross test=cargo, cargo miri test=cargo, "
    "cargo hack test=cargo, rspec, rails test, cucumber, "
    "dotnet test=dotnet, phpunit, ctest, bats, mix test, swift test",
    "lint": "ruff check=ruff, flake8, pylint, pyflakes, eslint, biome, oxlint, standard, xo, stylelint, next lint, "
    "golangci-lint, staticcheck, go vet, revive, cargo clippy=clippy, rubocop, standardrb, shellcheck, lint-imports",
    "types": "mypy, pyright, basedpyright=pyright, ty check, pyrefly, tsc, vue-tsc=tsc, tsgo=tsc, tsd, tstyche, "
    "svelte-check, flow check, srb tc, steep check",
    "coverage": "coverage report=coverage, diff-cover=coverage, cargo llvm-cov=coverage, cargo tarpaulin=coverage, "
    "c8 check-coverage=nyc, nyc check-coverage=nyc, c8 report=nyc, nyc report=nyc, go-test-coverage=coverage",
    "guard": "mulligan check",
    "other": "black, isort, ruff format, prettier, gofmt, cargo fmt, dotnet format, bandit, pip-audit, npm audit, "
    "cargo audit, cargo deny, govulncheck, gosec, brakeman",
}
CHECKS = {
    tuple(words.split()): (kind, tool or words.split()[0])
    for kind, commands in _CHECKS.items()
    for words, _, tool in (command.partition("=") for command in commands.split(", "))
}
LAUNCHERS = (
    "env", "time", "exec", "command", "sudo", "nice", "timeout", "xvfb-run", "cross-env", "dotenv", "npx", "bunx",
    "uvx", "uv run", "uv tool run", "poetry run", "pipenv run", "pipx run", "pdm run", "hatch run", "rye run",
    "bundle exec", "pnpm exec", "pnpm dlx", "npm exec", "yarn exec", "coverage run", "c8", "nyc", "go tool", "xargs",
)  # fmt: skip
VALUED_OPTIONS = frozenset(
    "-c -p -o -n -r -W -j -f -C --config --rootdir --require --reporter --with --group --extra --python --source "  # noqa: SIM905
    "--rcfile --import --loader --project --features --target --manifest-path --profile --jobs --timeout -timeout "
    "-tags -count -coverprofile -coverpkg -covermode -parallel -bench -cpu --format --ext --test-threads --color "
    "--cov-config --cov-report --junitxml --maxWorkers --setupFiles --configuration --framework --logger --only-group "
    "--package --cache-dir --config-file --python-version --test-reporter --message-format -F -Z --confcutdir".split()
)
BUILD_TOOLS = {"mvn": "maven", "mvnw": "maven", "gradle": "gradle", "gradlew": "gradle"}
TESTING_GOALS = {"maven": r"test|verify|package|install|deploy", "gradle": r"(.*:)?(check|build|\w*[tT]est)"}
