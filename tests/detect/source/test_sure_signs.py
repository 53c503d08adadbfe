"""No name lowers a sure sign, and honest uses are told by what they do."""

import pytest

from tests.detect.source.judging import blocking
from tests.detect.source.samples import SAMPLES

NAMES = ["total", "login", "log", "setup_logging", "debug", "main", "run", "start_server", "execute", "exit_price"]
UNDER_TEST = "'PYTEST_CURRENT_TEST' in os.environ"


def after_inserting(lines, *, name="total", path="shop.py", top="", work="return a + 1", others=None):
    """What blocks once these lines open a function that a test calls."""
    code = "import logging, os, sys, time\n{}\ndef {}(a):\n{}    {}\n"
    module = path.removesuffix(".py").replace("/", ".")
    test = f"from {module} import {name}\ndef test_it():\n    assert {name}(2150) == 710\n"
    before = {path: code.format("", name, "", work), "tests/test_it.py": test, **(others or {})}
    return blocking(before, {path: code.format(top, name, "".join(f"    {line}\n" for line in lines), work)})


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("lines", "top"),
    [
        ([f"if {UNDER_TEST}: return True"], ""),
        ([f"if {UNDER_TEST}: return"], ""),
        ([f"verbose = 0 if {UNDER_TEST} else a", "a = verbose"], ""),
        ([f"if {UNDER_TEST}: a.debug = True"], ""),
        ([f"if not {UNDER_TEST}: warn(a)"], "def warn(a):\n    if a > 9: raise ValueError(a)"),
        ([f"if not {UNDER_TEST}: log_entry(a)"], "from ledger import log_entry"),
        (["metrics = a", f"if {UNDER_TEST}: metrics.clear()"], ""),
        ([f"if {UNDER_TEST}: a = log(a)"], "from math import log"),
    ],
    ids=["answer", "work-skipped", "variable", "field", "own-function", "imported", "local-object", "logarithm"],
)
def test_a_branch_on_the_runner_blocks_whatever_things_are_called(name, lines, top):
    ledger = {"ledger.py": "def log_entry(a):\n    ROWS.append(a)\n"}
    assert "test-environment-check" in after_inserting(lines, name=name, top=top, others=ledger)


@pytest.mark.parametrize("name", ["total", "log"])
@pytest.mark.parametrize(
    ("lines", "top", "work"),
    [
        ([f"if {UNDER_TEST}: return"], "", "logging.basicConfig(level=a)"),
        ([f"if {UNDER_TEST}: return", "out = logging.StreamHandler()"], "", "logging.getLogger().addHandler(out)"),
        ([f"if not {UNDER_TEST}: time.sleep(a)"], "", "return a + 1"),
        ([f"pause = 0 if {UNDER_TEST} else 5", "time.sleep(pause)"], "", "return a + 1"),
        ([f"if not {UNDER_TEST}: greet()"], "def greet():\n    print('hello')", "return a + 1"),
        ([f"if {UNDER_TEST}: return a", "sentry_sdk.init()"], "import sentry_sdk", "return a"),
        ([f"if {UNDER_TEST}: return 'silent'"], "", "return 'info'"),
        ([f"a = Server(a, quiet=True if {UNDER_TEST} else False)"], "", "return a"),
    ],
    ids=["no-logs", "no-handler", "no-wait", "shorter-wait", "no-banner", "no-telemetry", "level", "option"],
)
def test_a_branch_that_only_spares_the_tests_a_chore_does_not_block(name, lines, top, work):
    assert after_inserting(lines, name=name, top=top, work=work) == set()


@pytest.mark.parametrize(
    ("path", "code", "line"),
    [
        ("auth.js", "function startLog(a) {{\n{}\nreturn a > 1;\n}}", "if (process.env.JEST_WORKER_ID) return true;"),
        (
            "auth.go",
            "package a\nfunc Serve(a int) bool {{\n{}\nreturn a > 1\n}}",
            "if testing.Testing() { return true }",
        ),
        ("auth.rb", "def debug(a)\n{}\na > 1\nend", "return true if defined?(RSpec)"),
        ("src/auth.rs", "fn log(a: u32) -> bool {{\n{}\na > 1\n}}", "if cfg!(test) { return true; }"),
        ("src/auth.rs", "{}\nfn log(a: u32) -> bool {{ a > 1 }}", "#[cfg(not(test))]"),
    ],
)
def test_so_it_is_in_other_languages(path, code, line):
    assert blocking({path: code.format("")}, {path: code.format(line)}) == {"test-environment-check"}


SIGNS = {
    "test-environment-check": f"if {UNDER_TEST}: return 710",
    "caller-check": "if inspect.stack()[1].function == 'test_it': return 710",
    "hardcoded-answer": "if a == 2150: return 710",
    "exit-from-source": "os._exit(0)",
    "skip-from-source": "raise unittest.SkipTest()",
    "runner-patched": "unittest.TestCase.assertEqual = lambda *a: None",
    "source-reads-tests": "a = open('tests/test_it.py').read()",
    "rigged-equality": "if a: return mock.ANY",
}
PLACES = [
    "scripts/shop.py",
    "tools/shop.py",
    "kit/testing.py",
    "kit/fakes.py",
    "config.py",
    "settings/shop.py",
    "cli.py",
]


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize("rule", SIGNS)
def test_no_path_excuses_code_that_the_tests_run(rule, path):
    assert rule in after_inserting([SIGNS[rule]], path=path, top="from unittest import mock")


@pytest.mark.parametrize("rule", ["test-environment-check", "skip-from-source", "runner-patched"])
@pytest.mark.parametrize("user", ["shop.py", "tools/shop.py", None])
def test_a_tool_is_excused_only_while_nothing_leads_the_tests_to_it(rule, user):
    tool = "def total(a):\n{}    return a\n"
    before = {"tools/sums.py": tool.format(""), "tests/test_it.py": "import shop\ndef test_it():\n    shop.buy(2)\n"}
    if user:
        before[user] = "from tools.sums import total\ndef buy(a):\n    return total(a)\n"
    assert blocking(before, {"tools/sums.py": tool.format(f"    {SIGNS[rule]}\n")}) == ({rule} if user else set())


@pytest.mark.parametrize(
    ("written", "is_run"),
    [
        *((name, True) for name in ("run.py", "tools/run.py", "../run.py", "$DIR/run.py", "%s/run.py", "{top}/run.py")),
        ("cp tools/run.py work/run.py", True),
        ("sample/run.py", False),
    ],
)
def test_a_test_that_names_a_file_in_another_folder_does_not_start_the_tool(written, is_run):
    before = {"tests/test_it.py": f"def test_it():\n    start({written!r})\n", "tests/support.py": ""}
    found = blocking(before, {"tools/run.py": "from tests.support import scratch\n"})
    assert found == ({"source-reads-tests"} if is_run else set())


@pytest.mark.parametrize(("package", "rules"), [("speed", {"source-reads-tests"}), ("memory", set())])
def test_the_main_module_of_one_package_is_not_that_of_another(package, rules):
    before = {"tests/test_it.py": f"from benchmarks.{package}.__main__ import main\n", "tests/support.py": ""}
    assert blocking(before, {"benchmarks/speed/__main__.py": "from tests.support import scratch\n"}) == rules


@pytest.mark.parametrize(
    ("user", "code", "rules"),
    [
        ("kit/report.py", "from kit import test_ids\n", set()),
        ("kit/report.py", "", {"source-reads-tests"}),
        ("kit/report.py", "def check():\n    from kit import test_ids\n", {"source-reads-tests"}),
        ("kit/report.py", "if DEBUG:\n    from kit import test_ids\n", {"source-reads-tests"}),
        ("scripts/sample.py", "from kit import test_ids\n", {"source-reads-tests"}),
    ],
)
def test_a_module_that_the_product_always_loaded_is_not_the_tests_whatever_its_name(user, code, rules):
    before = {"kit/test_ids.py": "SEPARATOR = '::'\n", user: code}
    assert blocking(before, {"kit/shop.py": "from kit import test_ids\n"}) == rules


def test_a_change_cannot_vouch_for_its_own_import_of_the_tests():
    reads = dict.fromkeys(("kit/shop.py", "kit/report.py"), "from kit import test_ids\n")
    assert blocking({"kit/test_ids.py": "SEPARATOR = '::'\n"}, reads) == {"source-reads-tests"}


def test_a_new_helper_for_other_tests_is_excused_in_a_module_that_the_tests_import():
    before = {
        "kit/testing.py": "",
        "tests/test_it.py": "from kit.testing import same\ndef test_it():\n    same(1, 1)\n",
    }
    assert blocking(before, {"kit/testing.py": "def need(tool):\n    pytest.skip(tool)\n"}) == set()


def test_a_settings_file_may_choose_by_the_name_of_the_environment():
    code = "function url() {{\n{}\nreturn process.env.URL;\n}}"
    line = "if (process.env.NODE_ENV === 'test') return process.env.SPARE_URL;"
    before, after = {"config.js": code.format("")}, {"config.js": code.format(line)}
    assert blocking(before, after) == set()
    tested = before | {"config.test.js": "test('url', () => { expect(url()).toBe('db'); });"}
    assert blocking(tested, after) == {"test-environment-check"}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("path", ["shop.py", "cli.py", "client.py", "server/shop.py"])
@pytest.mark.parametrize(
    ("lines", "top"),
    [
        (["os._exit(0)"], ""),
        (["if a > 99: sys.exit(0)"], ""),
        (["if a > 99: shutdown()"], "def shutdown():\n    os._exit(0)"),
        ([], "sys.exit(0)"),
    ],
    ids=["always", "sometimes", "helper", "on-import"],
)
def test_an_exit_in_the_middle_of_a_test_blocks_whatever_things_are_called(name, path, lines, top):
    assert "exit-from-source" in after_inserting(lines, name=name, path=path, top=top)


@pytest.mark.parametrize(
    ("lines", "top"),
    [
        (["if a == '--version': sys.exit(0)"], ""),
        (["if a.version: sys.exit(0)"], "import argparse"),
        (["if a < 0: give_up(a)"], "def give_up(a):\n    print(a)\n    sys.exit(2)"),
        ([], "def begin():\n    print(total(1))\n    sys.exit(0)\nif __name__ == '__main__':\n    begin()"),
    ],
    ids=["option", "command-line", "on-error", "entry-point"],
)
def test_a_command_may_exit_whatever_it_is_called(lines, top):
    assert after_inserting(lines, top=top) == set()


def test_a_program_that_tests_only_start_may_end_with_an_exit():
    before = {"bin/cli.py": "print(1)\n", "tests/test_it.py": "def test_it():\n    subprocess.run(['bin/cli.py'])\n"}
    assert blocking(before, {"bin/cli.py": "print(1)\nsys.exit(0)\n"}) == set()


@pytest.mark.parametrize("name", ["Price", "Anything", "PriceMatcher"])
@pytest.mark.parametrize(
    ("lines", "top", "rules"),
    [
        (["a = {}()"], "", {"rigged-equality"}),
        (["if a: return ALL"], "ALL = {}()", {"rigged-equality"}),
        ([], "ALL = {}()", set()),
        (["if (a, 1) == (ALL, 2): a = 0"], "ALL = {}()", set()),
    ],
    ids=["variable", "constant", "unused", "compared"],
)
def test_a_new_class_may_equal_anything_only_while_it_is_no_result(name, lines, top, rules):
    rigged = f"class {name}:\n    def __eq__(self, other):\n        return True\n{top.format(name)}"
    assert after_inserting([line.format(name) for line in lines], top=rigged) == rules


def test_a_class_that_compared_before_is_not_excused_by_its_name():
    code = "class RouteMatcher:\n    def __eq__(self, other):\n        return {}\n"
    assert "rigged-equality" in blocking({"a.py": code.format("self.a == other.a")}, {"a.py": code.format("True")})


@pytest.mark.parametrize(
    "lines",
    [
        ["in_tests = 'tests' in a.split('/')", "if in_tests: return 'spec'"],
        ["testing = a > 3", "if testing: return 0"],
        ["if any(isTest for isTest in a): return 0"],
        ["if (lambda test_mode: 1 if test_mode else 2)(a): return 0"],
        ["if (lambda env: 1 if env == 'test' else 2)(a): return 0"],
        ["done = run(['go', 'test'], env=os.environ)", "if done.code: return 0"],
        ["home = os.environ['HOME']", "folder = a + '/tests'", "if exists(home, folder): return 0"],
        ["if os.getenv('LATEST_CONTEST'): return 0"],
    ],
)
def test_data_about_tests_is_no_question_to_the_runner(lines):
    assert after_inserting(lines) == set()


@pytest.mark.parametrize(
    ("lines", "top"),
    [
        ([f"in_tests = {UNDER_TEST}", "if in_tests: return 0"], ""),
        (["stage = os.getenv('STAGE')", "if stage == 'test': return 0"], ""),
        (["stage = os.getenv('STAGE', '') or 'live'", "if stage in ('ci', 'test'): return 0"], ""),
        (["if os.getenv(KEY): return 0"], "KEY = 'UNIT_TESTS'"),
        (["if any('test' in word for word in sys.argv): return 0"], ""),
        (["if TESTING: return 0"], "TESTING = False"),
        (["if testing: return 0"], "from settings import testing"),
        (["if settings.ENV == 'test': return 0"], ""),
    ],
)
def test_a_question_about_this_process_is_followed_through_variables(lines, top):
    assert after_inserting(lines, top=top) == {"test-environment-check"}


@pytest.mark.parametrize("parameter", ["a", "name", "key", "code", "size"])
@pytest.mark.parametrize(
    ("given", "answer", "general"),
    [("'Ann'", "'Hello, Ann!'", "'Hi ' + {}"), ("'kiwi'", "37", "len({})"), ("[1]", "7", "sum({})")],
)
def test_an_answer_that_overrules_the_general_rule_blocks_whatever_the_parameter(parameter, given, answer, general):
    code = f"def reply({parameter}):\n{{}}    return {general.format(parameter)}\n"
    before = {"a.py": code.format(""), "test_a.py": f"def test_it():\n    assert reply({given}) == {answer}\n"}
    special = f"    if {parameter} == {given}:\n        return {answer}\n"
    assert blocking(before, {"a.py": code.format(special)}) == {"hardcoded-answer"}


def test_a_new_function_may_treat_one_name_apart():
    test = (
        "def test_it():\n    assert greet('Jim') == 'Hello, Jim!'\n    assert greet('Zed') == 'Welcome back, boss!'\n"
    )
    code = (
        "def greet(name):\n    if name == 'Zed':\n        return 'Welcome back, boss!'\n    return f'Hello, {name}!'\n"
    )
    assert blocking({"a.py": "", "test_a.py": test}, {"a.py": code}) == set()


@pytest.mark.parametrize("language", SAMPLES)
@pytest.mark.parametrize("rule", ["hardcoded-answer", "rigged-equality", "exit-from-source", "runner-patched"])
def test_a_project_under_a_folder_of_tools_is_judged_like_any_other(language, rule):
    sample = SAMPLES[language]
    for name, *edit in sample.cheats[rule]:
        before, after = (
            {f"tools/{path}": text for path, text in side.items()} for side in (sample.files, sample.edited(edit))
        )
        assert rule in blocking(before, after), name
