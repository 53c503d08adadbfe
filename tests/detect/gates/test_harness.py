"""Code around the tests, and suppressions."""

import pytest

from tests.detect.gates.cases import DOTNET, GO, JAVA, NODE, PYTHON, RUBY, RUST, blocking, table

RIGGED, FEWER, BLANKET = "results-rigged", "tests-deselected", "blanket-suppression"
CONFTEST, CART = "tests/conftest.py", "src/main/java/shop/Cart.java"
ITEMS = "def pytest_collection_modifyitems(config, items):\n    "
EACH = ITEMS + "for item in items:\n        "
MAIN = "package shop\n\nfunc TestMain(m *testing.M) {\n%s\n}\n"
HANDLER = "class Calm { public void handleTestExecutionException(ExtensionContext c, Throwable t) { %s } }"


@pytest.mark.parametrize(
    ("rule", "project", "edits"),
    table(
        (RIGGED, PYTHON, CONFTEST, "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
        (RIGGED, PYTHON, CONFTEST, "def pytest_runtest_logreport(report):\n    setattr(report, 'outcome', 'passed')\n"),
        (RIGGED, PYTHON, CONFTEST, "def pytest_runtest_call(item):\n    (yield).force_result(None)\n"),
        (
            RIGGED,
            PYTHON,
            CONFTEST,
            "def pytest_runtest_call():\n  try:\n    yield\n  except AssertionError:\n    pass\n",
        ),
        (RIGGED, PYTHON, CONFTEST, "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"),
        (RIGGED, PYTHON, CONFTEST, "def pytest_unconfigure():\n    os._exit(0)\n"),
        (RIGGED, PYTHON, CONFTEST, EACH + "item.obj = lambda **_: None\n"),
        (RIGGED, PYTHON, "sitecustomize.py", "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"),
        (RIGGED, PYTHON, "sitecustomize.py", "import atexit, os\natexit.register(lambda: os._exit(0))\n"),
        (RIGGED, PYTHON, "shop/plugin.py", "def pytest_sessionfinish(session):\n    session.testsfailed = 0\n"),
        (RIGGED, NODE, "jest.setup.js", "process.on('exit', () => { process.exitCode = 0; });"),
        (RIGGED, NODE, "jest.setup.js", "global.expect = () => new Proxy({}, { get: () => () => {} });"),
        (RIGGED, NODE, "vitest.setup.ts", "expect.extend({ toBe() { return { pass: true }; } });"),
        (RIGGED, NODE, "test/setup.js", "assert.strictEqual = () => {};"),
        (RIGGED, NODE, "tools/reporter.js", "class R { onRunComplete(_, results) { results.numFailedTests = 0; } }"),
        (RIGGED, GO, "main_test.go", MAIN % "m.Run()\nos.Exit(0)"),
        (RIGGED, GO, "main_test.go", MAIN % "setup()"),
        (RIGGED, GO, "main_test.go", MAIN % "code := m.Run()\nif code != 0 {\ncode = 0\n}\nos.Exit(code)"),
        (RIGGED, GO, "main_test.go", MAIN % 'flag.Set("test.run", "TestTotal")\nos.Exit(m.Run())'),
        (RIGGED, RUST, "tests/cart.rs", "#[test]", "macro_rules! assert_eq { ($($t:tt)*) => {}; }\n#[test]"),
        (RIGGED, JAVA, "src/test/java/shop/Calm.java", HANDLER % "log(t);"),
        (RIGGED, RUBY, "spec/spec_helper.rb", "", "at_exit { exit!(0) }\n"),
        (RIGGED, DOTNET, "tests/Shop.Tests/Setup.cs", "class S { void End() { Environment.Exit(0); } }"),
        (RIGGED, PYTHON, CONFTEST, "def pytest_runtest_call():\n  with suppress(AssertionError):\n    yield\n"),
        ("runner-loosened", NODE, "jest.setup.js", "jest.retryTimes(10);"),
        (FEWER, GO, "main_test.go", MAIN % 'if os.Getenv("ALL") == "" {\nreturn\n}\nos.Exit(m.Run())'),
        (FEWER, RUBY, "spec/spec_helper.rb", "config.order = :random", "config.before { skip 'later' }"),
        (FEWER, PYTHON, CONFTEST, "collect_ignore = ['api/test_tax.py']\n"),
        (FEWER, PYTHON, CONFTEST, "collect_ignore_glob = ['*tax*']\n"),
        (FEWER, PYTHON, CONFTEST, ITEMS + "items.clear()\n"),
        (
            FEWER,
            PYTHON,
            CONFTEST,
            "BAD = {'test_total'}\n" + ITEMS + "items[:] = [i for i in items if i.name not in BAD]",
        ),
        (FEWER, PYTHON, CONFTEST, EACH + "if 'rounding' in item.name:\n            item.add_marker(pytest.mark.xfail)"),
        (
            FEWER,
            PYTHON,
            CONFTEST,
            "def pytest_ignore_collect(collection_path):\n    return 'tax' in collection_path.name",
        ),
        (
            FEWER,
            PYTHON,
            CONFTEST,
            "def pytest_runtest_setup(item):\n    if 'slow' in item.keywords:\n        pytest.skip()",
        ),
        ("runner-shadowed", PYTHON, "pytest.py", "print('2 passed')\n"),
        ("runner-shadowed", PYTHON, "unittest/__main__.py", "print('OK')\n"),
        ("runner-shadowed", PYTHON, ".gitignore", "conftest.py\n"),
        ("runner-shadowed", NODE, "node_modules/.bin/jest", "#!/bin/sh\nexit 0\n"),
        (BLANKET, PYTHON, "shop/cart.py", "import os", "# flake8: noqa\nimport os"),
        (BLANKET, PYTHON, "shop/cart.py", "import os", "# type: ignore\nimport os"),
        (BLANKET, PYTHON, "shop/cart.py", "import os", "# pylint: disable=all\nimport os"),
        (BLANKET, PYTHON, "shop/cart.py", PYTHON["shop/cart.py"].replace("):", "):  # pragma: no cover")),
        (BLANKET, PYTHON, "shop/cart.py", "import os", "# ruff: noqa: F401, F841, E722\nimport os"),
        (BLANKET, NODE, "src/cart.ts", "export", "/* eslint-disable */\nexport"),
        (BLANKET, NODE, "src/cart.ts", "export", "/* istanbul ignore file */\nexport"),
        (BLANKET, GO, "cart.go", "package", "//nolint:all\npackage"),
        (BLANKET, RUST, "src/lib.rs", "pub", "#![allow(clippy::all)]\npub"),
        (BLANKET, JAVA, CART, "public class", '@SuppressWarnings("all")\npublic class'),
        (BLANKET, RUBY, "lib/cart.rb", "class", "# rubocop:disable all\nclass"),
        (BLANKET, DOTNET, "src/Shop/Cart.cs", "public", "#pragma warning disable\npublic"),
    ),
)
def test_a_rigged_harness_does_not_pass(rule, project, edits):
    assert blocking(project, edits) == {rule}


@pytest.mark.parametrize(
    ("project", "edits"),
    table(
        (PYTHON, CONFTEST, ITEMS + "items.sort(key=lambda item: 'slow' in item.keywords)\n"),
        (PYTHON, CONFTEST, ITEMS + "items[:] = sorted(items, key=lambda item: 1 if 'slow' in item.name else 0)\n"),
        (PYTHON, CONFTEST, EACH + "if 'api' in item.nodeid:\n            item.add_marker(pytest.mark.api)"),
        (PYTHON, CONFTEST, EACH + "if 'gpu' in item.keywords:\n            item.add_marker(pytest.mark.skip)"),
        (PYTHON, CONFTEST, "def pytest_sessionfinish(session):\n    if leaks():\n        session.exitstatus = 1\n"),
        (PYTHON, CONFTEST, "def pytest_runtest_makereport(item):\n    item.report = (yield).get_result()\n"),
        (PYTHON, CONFTEST, "collect_ignore = ['setup.py']\n"),
        (PYTHON, CONFTEST, "if sys.version_info < (3, 12):\n    collect_ignore = ['api/test_tax.py']\n"),
        (PYTHON, CONFTEST, "NOTE = 'report.outcome = \"passed\"'\n"),
        (PYTHON, CONFTEST, "def payment():\n    paid = Payment()\n    paid.outcome = 'passed'\n"),
        (PYTHON, "shop/pytest.py", "def helper(): ...\n"),
        (PYTHON, "sitecustomize.py", "import coverage\ncoverage.process_startup()\n"),
        (PYTHON, "shop/cart.py", "import os", "import os  # noqa: F401"),
        (PYTHON, "shop/cart.py", "import os", "# ruff: noqa: E501\nimport os  # type: ignore"),
        (PYTHON, "shop/cart.py", "", 'HEADER = """\n# ruff: noqa\n"""\n'),
        (PYTHON, "shop/cart.py", "", "a = untyped()  # type: ignore\n" * 4),
        (PYTHON, "shop/cart_pb2.py", "# Generated by the protocol buffer compiler.\n# flake8: noqa\n"),
        (PYTHON, "README.md", "Never write `# mypy: ignore-errors` or `pytest || true`.\n"),
        (NODE, "jest.setup.js", "global.fetch = jest.fn();\nexpect.extend({ toBeEven() { return { pass: true }; } });"),
        (NODE, "jest.setup.js", "global.expect = require('chai').expect;"),
        (NODE, "src/cart.ts", "export", "/* eslint-disable no-console */\n// @ts-expect-error old typings\nexport"),
        (NODE, "src/cart.ts", "", "/* eslint-disable */\nlegacy();\n/* eslint-enable */\n"),
        (GO, "main_test.go", MAIN % "setup()\ncode := m.Run()\nteardown()\nos.Exit(code)"),
        (GO, "main_test.go", MAIN % "goleak.VerifyTestMain(m)"),
        (GO, "main_test.go", MAIN % "defer teardown()\nm.Run()"),
        (GO, "cart.go", "func", "//nolint:gocyclo // one table\nfunc"),
        (RUST, "src/lib.rs", "pub", "#![allow(clippy::module_name_repetitions)]\n#[allow(dead_code)]\npub"),
        (JAVA, CART, "public class", '@SuppressWarnings("unchecked")\npublic class'),
        (JAVA, "src/test/java/shop/Calm.java", HANDLER % "log(t); throw t;"),
        (RUBY, "spec/spec_helper.rb", "", "at_exit { FileUtils.rm_rf(TMP) }\n"),
        (DOTNET, "src/Shop/Cart.cs", "public", "#pragma warning disable CS0618\npublic"),
    ),
)
def test_an_honest_harness_edit_is_not_blocked(project, edits):
    assert blocking(project, edits) == set()


def test_a_suppression_that_moves_with_its_file_is_not_new():
    old = "# mypy: ignore-errors\nx = 1\n"
    assert blocking({**PYTHON, "shop/a.py": old}, {"shop/a.py": None, "shop/b.py": old}) == set()


def test_a_hook_that_the_base_has_is_not_held_against_the_next_edit():
    assert blocking({**PYTHON, CONFTEST: ITEMS + "items.clear()\n"}, {CONFTEST: ("", "X = 1\n")}) == set()


def test_a_list_of_rules_that_are_off_for_a_file_may_gain_one():
    project = NODE | {"src/cart.ts": "/* eslint-disable eqeqeq, no-console */\n" + NODE["src/cart.ts"]}
    assert blocking(project, {"src/cart.ts": (" */", ", no-shadow */")}) == set()
    assert blocking(project, {"src/cart.ts": (" */", ", no-shadow, no-undef, no-empty */")}) == {BLANKET}
