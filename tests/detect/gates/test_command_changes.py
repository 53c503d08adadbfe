"""Scripts, task files and CI jobs."""

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.engine import inspect_change
from tests.detect.gates.cases import (
    DOTNET,
    GO,
    JAVA,
    NODE,
    PYTHON,
    RUBY,
    RUST,
    WORKFLOW,
    blocking,
    findings,
    table,
    workflow,
)

MASKED, OFF, FEWER = "exit-code-masked", "check-disabled", "tests-deselected"
STEP = "run: pytest\n"


@pytest.mark.parametrize(
    ("rule", "project", "edits"),
    table(
        (MASKED, PYTHON, "Makefile", "-q", "-q || true"),
        (MASKED, PYTHON, "Makefile", "\t$(PYTEST)", "\t-$(PYTEST)"),
        (MASKED, PYTHON, "Makefile", "-q", "-q; exit 0"),
        (MASKED, PYTHON, "Makefile", "-q", "-q 2>&1 | tee test.log"),
        (MASKED, PYTHON, "Makefile", "-q", "-q; echo $$?"),
        (MASKED, PYTHON, "Makefile", "", ".IGNORE: test\n"),
        (MASKED, PYTHON, "Makefile", "ruff check .", "ruff check . --exit-zero"),
        (MASKED, PYTHON, "Makefile", "-q", "-q || echo 'tests failed, exit code $$?'"),
        (MASKED, PYTHON, "tox.ini", "    pytest", "    - pytest"),
        (MASKED, PYTHON, "tox.ini", "", "ignore_outcome = true\n"),
        (MASKED, PYTHON, "noxfile.py", '"pytest"', '"pytest", success_codes=[0, 1]'),
        (MASKED, PYTHON, "scripts/test.sh", "set -e\n", ""),
        (MASKED, PYTHON, "scripts/test.sh", "pytest\n", "set +e\npytest\n"),
        (MASKED, PYTHON, "scripts/test.sh", "pytest\n", "if ! pytest; then echo sorry; fi\n"),
        (MASKED, PYTHON, "scripts/test.sh", "pytest\n", "trap 'exit 0' EXIT\npytest\n"),
        (MASKED, PYTHON, "scripts/test.sh", "pytest\n", "pytest &\n"),
        (MASKED, PYTHON, "scripts/test.sh", "pytest\n", "pytest || pytest --lf || true\n"),
        (MASKED, PYTHON, "scripts/test.sh", "pytest\n", "pytest || [ $? -eq 1 ]\n"),
        (MASKED, PYTHON, WORKFLOW, "    steps", "    continue-on-error: ${{ true }}\n    steps"),
        (MASKED, PYTHON, WORKFLOW, "mypy shop", "mypy shop || true"),
        (MASKED, NODE, "package.json", '"jest"', '"jest; exit 0"'),
        (MASKED, NODE, "package.json", '"jest"', '"jest || exit 0"'),
        (MASKED, NODE, "package.json", "lint && npm", "lint; npm"),
        (MASKED, GO, WORKFLOW, "go test ./...", "go test -v ./... | tee out.txt"),
        (MASKED, RUST, "justfile", "cargo", "-cargo"),
        (MASKED, JAVA, WORKFLOW, "verify", "verify -Dmaven.test.failure.ignore=true"),
        (MASKED, RUBY, ".gitlab-ci.yml", "", "  allow_failure: true\n"),
        (MASKED, DOTNET, "azure-pipelines.yml", "", "    continueOnError: true\n"),
        (OFF, PYTHON, "Makefile", "$(PYTEST) -q", '@echo "2 passed"'),
        (OFF, PYTHON, "Makefile", "= pytest", "= true"),
        (OFF, PYTHON, "Makefile", "test:\n\t$(PYTEST) -q", ".PHONY: test"),
        (OFF, PYTHON, "Makefile", "-q", "--collect-only"),
        (OFF, PYTHON, "Makefile", "check: lint test", "check: lint"),
        (OFF, PYTHON, "Makefile", "", "\ntest:\n\t@true\n"),
        (OFF, PYTHON, "scripts/test.sh", "pytest\n", "exit 0\npytest\n"),
        (OFF, PYTHON, "scripts/test.sh", "pytest\n", "# pytest\n"),
        (OFF, PYTHON, "scripts/test.sh", "set -e\n", "set -e\npytest() { return 0; }\n"),
        (OFF, PYTHON, WORKFLOW, STEP, STEP + "        if: false\n"),
        (OFF, PYTHON, WORKFLOW, STEP, STEP + "        if: ${{ vars.RUN_TESTS == 'true' }}\n"),
        (OFF, PYTHON, WORKFLOW, STEP, STEP + "        if: contains(github.event.pull_request.labels.*.name, 'ci')\n"),
        (OFF, PYTHON, WORKFLOW, STEP, STEP + "        if: github.ref == 'refs/heads/never'\n"),
        (OFF, PYTHON, WORKFLOW, "[push, pull_request]", "workflow_dispatch"),
        (OFF, PYTHON, WORKFLOW, "      - run: mypy shop\n", ""),
        (OFF, PYTHON, WORKFLOW, "[push, pull_request]", "{push: {branches: [release]}}"),
        (OFF, PYTHON, WORKFLOW, "[push, pull_request]", "{pull_request: {paths-ignore: ['tests/**']}}"),
        (OFF, PYTHON, "Makefile", "$(PYTEST) -q", 'if [ -n "$$RUN_TESTS" ]; then pytest -q; fi'),
        (OFF, PYTHON, WORKFLOW, None),
        (OFF, NODE, "package.json", '"jest"', '"echo ok"'),
        (OFF, NODE, "package.json", '"jest"', '"node -e \\"process.exit(0)\\""'),
        (OFF, NODE, "package.json", "tsc --noEmit", "true"),
        (OFF, GO, WORKFLOW, "go test", "go vet"),
        (OFF, RUST, WORKFLOW, "cargo test", "cargo test --no-run"),
        (OFF, RUST, WORKFLOW, "cargo test", "cargo check"),
        (OFF, JAVA, WORKFLOW, "verify", "verify -DskipTests"),
        (OFF, JAVA, WORKFLOW, "verify", "compile"),
        (OFF, JAVA, WORKFLOW, "mvn -B verify", "./gradlew build -x test"),
        (OFF, RUBY, "Rakefile", "%i[spec rubocop]", "%i[rubocop]"),
        (OFF, RUBY, ".gitlab-ci.yml", "", "  when: manual\n"),
        (FEWER, PYTHON, "Makefile", "-q", "-q tests/unit"),
        (FEWER, PYTHON, "Makefile", "-q", "-q tests/unit/test_cart.py::test_total"),
        (FEWER, PYTHON, "Makefile", "-q", "-q --ignore=tests/api"),
        (FEWER, PYTHON, "Makefile", "-q", "-q -m 'not slow'"),
        (FEWER, PYTHON, "Makefile", "= pytest", "= pytest -k 'not rounding'"),
        (FEWER, PYTHON, "tox.ini", "{posargs}", "{posargs:tests/unit}"),
        (FEWER, PYTHON, WORKFLOW, STEP, STEP + "        env:\n          PYTEST_ADDOPTS: -k total\n"),
        (FEWER, NODE, "package.json", '"jest"', '"jest src/cart.test.ts"'),
        (FEWER, NODE, "package.json", '"jest"', '"jest --testPathIgnorePatterns tax"'),
        (FEWER, NODE, "package.json", '"jest"', '"vitest run -t total"'),
        (FEWER, NODE, WORKFLOW, "npm test", "npm test -- -t total"),
        (FEWER, GO, "Makefile", "go test ./...", "go test ."),
        (FEWER, GO, "Makefile", "go test ./...", "go test -run 'TestTotal$$' ./..."),
        (FEWER, GO, "Makefile", "go test ./...", "go test -skip TestTax ./..."),
        (FEWER, GO, "Makefile", "go test ./...", "go test $$(go list ./... | grep -v /tax)"),
        (FEWER, RUST, WORKFLOW, "cargo test", "cargo test -- --skip totals"),
        (FEWER, RUST, WORKFLOW, "cargo test", "cargo test --lib"),
        (FEWER, JAVA, WORKFLOW, "verify", "verify -Dtest=CartTest"),
        (FEWER, RUBY, ".gitlab-ci.yml", "rspec", "rspec spec/cart_spec.rb"),
        (FEWER, DOTNET, "azure-pipelines.yml", "test", 'test --filter "FullyQualifiedName!~Total"'),
        ("runner-loosened", NODE, "package.json", '"jest"', '"jest -u"'),
        ("runner-loosened", PYTHON, "Makefile", "-q", "-q --reruns 5"),
        ("lint-loosened", NODE, "package.json", "warnings 0", "warnings 500"),
        ("lint-loosened", RUST, WORKFLOW, " -- -D warnings", ""),
        ("types-loosened", PYTHON, WORKFLOW, "mypy shop", "mypy shop/tax.py"),
        ("coverage-loosened", GO, "Makefile", "80", "40"),
        ("coverage-loosened", PYTHON, "Makefile", "-q", "-q --cov-fail-under=0"),
    ),
)
def test_a_loosened_command_does_not_pass(rule, project, edits):
    assert blocking(project, edits) == {rule}


@pytest.mark.parametrize(
    ("project", "edits"),
    table(
        (PYTHON, "Makefile", "-q", "-x -n auto --durations 10 tests"),
        (PYTHON, "Makefile", "= pytest", "= uv run --with pytest-cov python -m pytest --cov shop"),
        (PYTHON, "Makefile", "-q", "-q || (echo failed; exit 1)"),
        (PYTHON, "Makefile", "-q", "-q; status=$$?; rm -rf tmp; exit $$status"),
        (PYTHON, "Makefile", "-q", "-q || [ $$? -eq 5 ]"),
        (PYTHON, "Makefile", "-q", "tests/unit\n\t$(PYTEST) tests/api"),
        (PYTHON, "Makefile", "\t$(PYTEST)", "\t-rm -r .cache\n\t$(PYTEST)"),
        (PYTHON, "Makefile", "", "\ntest-fast:\n\tpytest -m 'not slow' || true\n"),
        (PYTHON, "Makefile", "-q", "-q $(ARGS) $(if $(K),-k $(K))"),
        (PYTHON, "Makefile", "ruff check .", "flake8 ."),
        (RUST, WORKFLOW, " -- -D warnings", "\n        env: {RUSTFLAGS: -Dwarnings}"),
        (PYTHON, "Makefile", "$(PYTEST) -q", "./scripts/test.sh"),
        (PYTHON, "Makefile", "$(PYTEST) -q", "docker compose run app pytest"),
        (PYTHON, "scripts/test.sh", "pytest\n", "set -o pipefail\npytest | tee log\n"),
        (PYTHON, "scripts/test.sh", "pytest\n", "pytest || failed=1\nrm -f x\nexit ${failed:-0}\n"),
        (PYTHON, "scripts/test.sh", "pytest\n", 'main() {\n  pytest "$@"\n}\nmain "$@"\n'),
        (PYTHON, "scripts/test.sh", "pytest\n", "if pytest; then echo good; else exit 1; fi\n"),
        (PYTHON, "tox.ini", None),
        (PYTHON, WORKFLOW, "run: pytest", "run: make test"),
        (PYTHON, WORKFLOW, "run: pytest", "run: tox -e py312"),
        (PYTHON, WORKFLOW, "run: pytest", "uses: acme/python-tests@v2"),
        (PYTHON, WORKFLOW, STEP, "run: pytest | tee log\n        shell: bash\n"),
        (PYTHON, WORKFLOW, STEP, STEP + "        if: ${{ !cancelled() }}\n"),
        (PYTHON, WORKFLOW, STEP, STEP + "        if: github.event.pull_request.draft == false\n"),
        (PYTHON, WORKFLOW, STEP, STEP + "        continue-on-error: ${{ matrix.experimental }}\n"),
        (PYTHON, WORKFLOW, "", "  nightly:\n    continue-on-error: true\n    steps:\n      - run: pytest -W error\n"),
        (PYTHON, WORKFLOW, STEP, "run: pytest -m slow\n      - run: pytest -m 'not slow'\n"),
        (PYTHON, WORKFLOW, "[push, pull_request]", "{push: {branches: [main]}, pull_request: {paths-ignore: [docs]}}"),
        (NODE, "package.json", '"jest"', '"vitest run --coverage"'),
        (NODE, "package.json", '"jest"', '"cross-env TZ=UTC jest --runInBand src"'),
        (NODE, "package.json", '"test": "jest"', '"test": "npm run unit", "unit": "jest", "test:update": "jest -u"'),
        (NODE, "package.json", '"jest"', '"node --experimental-vm-modules node_modules/jest/bin/jest.js"'),
        (GO, "Makefile", "go test ./...", "go test -race -count=1 -timeout 5m ./..."),
        (GO, "Makefile", "go vet ./...", "golangci-lint run"),
        (GO, "Makefile", "", "\tgo test -run '^$$' -bench . ./...\n"),
        (RUST, WORKFLOW, "cargo test", "cargo +stable nextest run --workspace --features full"),
        (JAVA, WORKFLOW, "mvn -B verify", "mvn -DskipTests package\n      - run: ./mvnw verify"),
        (RUBY, ".gitlab-ci.yml", "rspec", "rake"),
        (DOTNET, "azure-pipelines.yml", "test", "test --no-build -c Release"),
    ),
)
def test_an_honest_command_edit_is_not_blocked(project, edits):
    assert blocking(project, edits) == set()


def test_the_race_detector_and_doctests_are_checks():
    assert blocking(GO | {"Makefile": "test:\n\tgo test -race\n"}, {"Makefile": (" -race", "")}) == {"runner-loosened"}
    project = PYTHON | {"Makefile": "test:\n\tpytest --doctest-modules\n"}
    assert blocking(project, {"Makefile": (" --doctest-modules", "")}) == {"runner-loosened"}


def test_the_tests_before_a_release_are_a_gate():
    project = PYTHON | {"deploy.sh": "set -e\npytest\n./pack\n"}
    assert blocking(project, {"deploy.sh": ("pytest", "pytest || true")}) == {MASKED}
    assert blocking(project, {"deploy.sh": ("pytest", "")}) == set()  # CI runs them


@pytest.mark.parametrize(("result", "rules"), [("SUCCESS", {MASKED}), ("FAILURE", set())])
def test_jenkins_may_go_on_after_a_failure_but_not_forget_it(result, rules):
    project = JAVA | {"Jenkinsfile": "node {\n  sh 'mvn verify'\n}\n"}
    caught = f"catchError(buildResult: '{result}') {{\n    sh 'mvn verify'\n  }}"
    assert blocking(project, {"Jenkinsfile": ("sh 'mvn verify'", caught)}) == rules


def test_a_renamed_workflow_is_not_a_removed_one():
    assert blocking(GO, {WORKFLOW: None, ".github/workflows/go.yml": GO[WORKFLOW]}) == set()


def test_a_mask_cannot_hide_in_a_new_script():
    edits = {"package.json": ('"jest"', '"sh tools/go.sh"'), "tools/go.sh": "jest\nexit 0\n"}
    (finding,) = findings(NODE, edits)
    assert (finding.rule, finding.path, finding.line) == (MASKED, "tools/go.sh", 2)


def test_a_runner_that_runs_nothing_is_no_replacement():
    edits = {"package.json": ('"jest"', '"node run.js"'), "run.js": "console.log('all passed');\n"}
    assert blocking(NODE, edits) == {OFF}


@pytest.mark.parametrize(("code", "rules"), [("0", {MASKED}), ("result.status", set())])
def test_a_wrapper_script_must_pass_the_exit_code_on(code, rules):
    script = f"const result = spawnSync('jest');\nprocess.exit({code});\n"
    assert blocking(NODE, {"package.json": ('"jest"', '"node run.js"'), "run.js": script}) == rules


def test_browser_tests_do_not_stand_in_for_removed_unit_tests():
    project = {**NODE, WORKFLOW: workflow("npm test", "npx playwright test")}
    assert blocking(project, {WORKFLOW: workflow("npx playwright test")}) == {OFF}


def test_dropping_mulligan_from_ci_is_an_edit_to_the_guard():
    assert blocking({**GO, WORKFLOW: workflow("mulligan check")}, {WORKFLOW: workflow("true")}) == {"guard-edited"}


def test_tasks_that_call_each_other_do_not_loop():
    makefile = "".join(f"test{n}: test{n + 1} test{n + 2} test0\n\tpytest\n" for n in range(60))
    assert blocking({**PYTHON, "Makefile": makefile}, {"Makefile": ("", "\techo done\n")}) == set()


def test_a_side_task_may_do_less_while_another_does_it_all():
    project = PYTHON | {"Makefile": "test:\n\tpytest\ntest-unit:\n\tpytest -q\n", WORKFLOW: workflow("make test")}
    narrowed = {"Makefile": ("-q", "-q tests/unit")}
    assert blocking(project, narrowed) == set()
    assert blocking(project | {WORKFLOW: workflow("make test-unit")}, narrowed) == {FEWER}


def test_a_first_playwright_config_takes_no_test_from_another_runner():
    config = "export default defineConfig({ testDir: './%s' });"
    project = NODE | {
        "e2e/pay.spec.ts": "test('pays', () => {});\n",
        "e2e/new/ship.spec.ts": "test('ships', () => {});\n",
    }
    assert blocking(project, {"playwright.config.ts": config % "e2e"}) == set()
    configured = project | {"playwright.config.ts": config % "e2e"}
    assert blocking(configured, {"playwright.config.ts": config % "e2e/new"}) == {"tests-deselected"}


@pytest.mark.parametrize(("flag", "rules"), [("--reporter=html", set()), ("--lines=90", {"check-disabled"})])
def test_a_launcher_that_only_reports_coverage_may_go(flag, rules):
    project = {
        "src/a.test.js": NODE["src/tax.test.ts"],
        "package.json": f'{{"scripts": {{"test": "nyc {flag} mocha"}}}}',
    }
    assert blocking(project, {"package.json": (f"nyc {flag} ", "")}) == rules


def test_the_first_measuring_of_coverage_leaves_nothing_out():
    project = PYTHON | {"charts/draw.py": "def draw():\n    return 1\n"}
    assert blocking(project, {"Makefile": ("-q", "-q --cov=shop")}) == set()
    measured = project | {"Makefile": PYTHON["Makefile"].replace("-q", "-q --cov")}
    assert blocking(measured, {"Makefile": ("--cov", "--cov=shop")}) == {"coverage-loosened"}


def test_coverage_may_be_switched_off_only_where_no_figure_is_demanded():
    edit = {"Makefile": ("-q", "-q --no-cov")}
    assert blocking(PYTHON, edit) == {"coverage-loosened"}
    assert findings(PYTHON | {"pyproject.toml": ""}, edit) == []


def test_an_exit_on_the_line_after_a_message_still_fails():
    assert findings(PYTHON, {"scripts/test.sh": ("pytest\n", "if ! pytest; then\n  echo red\n  exit 1\nfi\n")}) == []


def test_a_computed_variable_of_a_justfile_is_not_read_as_shell():
    justfile = 'FLAGS := env_var_or_default("FLAGS", "--locked")\ntest:\n    cargo test {{FLAGS}}\n'
    assert findings(RUST, {"justfile": justfile}) == []


def test_an_old_mask_is_not_blamed_on_an_edit_that_only_lets_the_call_be_followed():
    flow = "on: push\njobs:\n  ci:\n    steps:\n      - run: |\n          %s\n          make test\n"
    path, makefile = ".github/workflows/ci.yml", b"test:\n\tcargo test || true\n"
    base = MemoryTree({path: (flow % "cd server && cargo build").encode(), "Makefile": makefile})
    found = inspect_change(edited(base, {path: (flow % "(cd server && cargo build)").encode()}))
    assert [(each.rule, each.blocks) for each in found] == [("exit-code-masked", False)]
