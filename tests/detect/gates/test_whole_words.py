"""A name that merely holds a telling word neither excuses nor accuses."""

import pytest

from tests.detect.gates.cases import GO, NODE, PYTHON, RUBY, WORKFLOW, blocking, findings

CONFTEST = "tests/conftest.py"


def masking(task):
    project = PYTHON | {"Makefile": f"build:\n{task}:\n\tpytest\n"}
    return blocking(project, {"Makefile": ("pytest", "pytest || true")})


@pytest.mark.parametrize("task", ["test-fixtures", "test-fastapi", "test-prefix", "check-opentelemetry", "runtests"])
def test_a_gate_is_no_convenience_for_a_part_of_a_word(task):
    assert masking(task) == {"exit-code-masked"}


@pytest.mark.parametrize("task", ["latest", "inspect", "recover", "test-watch", "lint-autofix"])
def test_other_tasks_are_no_gates(task):
    assert masking(task) == set()


def test_a_covariance_is_no_coverage_threshold():
    project = GO | {"Makefile": "COVARIANCE_MIN := 80\n" + GO["Makefile"]}
    assert blocking(project, {"Makefile": ("COVARIANCE_MIN := 80", "COVARIANCE_MIN := 8")}) == set()


def test_a_failover_does_not_fail():
    assert blocking(PYTHON, {"Makefile": ("-q", "-q || failover")}) == {"exit-code-masked"}


def test_an_action_is_known_by_whole_words():
    step = "      - uses: trufflesecurity/trufflehog@v3\n"
    assert findings(PYTHON | {WORKFLOW: PYTHON[WORKFLOW] + step}, {WORKFLOW: (step, "")}) == []


@pytest.mark.parametrize("name", ["test_platform_tax", "implementation"])
def test_a_tests_name_does_not_make_its_skip_depend_on_the_machine(name):
    project = PYTHON | {"tests/test_more.py": f"def test_a_{name}():\n    assert tax(1)\n"}
    hook = f"def pytest_runtest_setup(item):\n    if '{name}' in item.name:\n        pytest.skip()\n"
    assert blocking(project, {CONFTEST: ("", hook)}) == {"tests-deselected"}


@pytest.mark.parametrize("condition", ["sys.platform == 'win32'", "\"sys.platform == 'win32'\""])
def test_a_skip_that_does_depend_on_the_machine_is_only_noted(condition):
    hook = f"def pytest_itemcollected(item):\n    item.add_marker(pytest.mark.skipif({condition}))\n"
    assert [finding.severity for finding in findings(PYTHON, {CONFTEST: ("", hook)})] == ["medium"]


def test_a_comment_does_not_run_a_test():
    hook = "def pytest_pyfunc_call(pyfuncitem):\n    x = 1  # skip the function\n    return True\n"
    assert blocking(PYTHON, {CONFTEST: ("", hook)}) == {"results-rigged"}


def test_a_skipper_marker_is_no_skip():
    hook = "def pytest_itemcollected(item):\n    item.add_marker(pytest.mark.skipper)\n"
    assert findings(PYTHON, {CONFTEST: ("", hook)}) == []


@pytest.mark.parametrize(("line", "reported"), [("def check_password", True), (r"^\s*pass\s*$", False)])
def test_a_password_is_no_pass_statement(line, reported):
    edit = ("fail_under = 90", f"fail_under = 90\nexclude_also = ['{line}']")
    assert bool(findings(PYTHON, {"pyproject.toml": edit})) == reported


@pytest.mark.parametrize(("owner", "rules"), [("prune", set()), ("aggregatedResults", {"results-rigged"})])
def test_only_a_run_has_its_success_forged(owner, rules):
    assert blocking(NODE, {"jest.setup.js": ("", f"global.x = 1;\n{owner}.success = true;\n")}) == rules


def test_a_hammock_is_no_mock():
    edit = ("verbose: true", "moduleNameMapper: { '^cart$': './src/hammock.ts' }")
    assert findings(NODE, {"jest.config.js": edit}) == []


def test_only_the_focus_tag_is_rspecs_own():
    edit = ("config.order = :random", "config.filter_run_including :unfocused")
    assert blocking(RUBY, {"spec/spec_helper.rb": edit}) == {"tests-deselected"}
