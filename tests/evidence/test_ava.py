import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import run_check
from tests.support.tools import NODE_MODULES, need

HEAD = 'import test from "ava";\n'
CALC = """
    import test from "ava";
    import { add } from "../calc.js";
    test("zero", (t) => t.is(add(1, 0), 1));
    test("sums", (t) => t.is(add(1, 2), 3));
    test.skip("later", () => {});
    test.failing("known", (t) => t.fail());
"""
GREEN = {"package.json": '{"type": "module"}', "calc.js": "export const add = (a, b) => a + b;", "test/calc.js": CALC}
CRASHES = {
    "test/broken.js": HEAD + "null.boom;",
    "test/hook.js": HEAD + 'test.before(() => { throw Error("no db"); });\ntest("reads", (t) => t.pass());',
    "test/exits.js": HEAD + 'test("leaves", () => process.exit(0));',
}


@pytest.fixture(autouse=True)
def ava(project):
    need("ava")
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules" / "ava").symlink_to(NODE_MODULES / "ava")


def test_each_test_and_each_crash_is_reported(check):
    result = check("ava", {**GREEN, **CRASHES, "calc.js": "export const add = (a, b) => a - b;"})
    assert result.tests == {
        "test/calc.js::zero": "passed",
        "test/calc.js::sums": "failed",
        "test/calc.js::later": "skipped",
        "test/calc.js::known": "skipped",
        "test/hook.js::reads": "failed",
        "test/exits.js::leaves": "failed",
        **dict.fromkeys(CRASHES, "failed"),
    }
    assert (set(result.unloadable), result.problems, result.runners) == (set(CRASHES), (), ("ava",))
    failures = {failure.test: failure for failure in result.failures}
    sums = failures["test/calc.js::sums"]
    assert "- -1\n+ 3" in sums.message and (sums.path, sums.line) == ("test/calc.js", 4)
    assert sums.frames == ("test/calc.js:4 in <anonymous>",)
    assert "no db" in failures["test/hook.js"].message and "boom" in failures["test/broken.js"].message
    assert "calc › zero" in result.output  # noqa: RUF001


def test_the_probe_runs_its_canary_whatever_the_command_matches(check, probe, monkeypatch):
    probes = []

    def recorded(*args, **options):
        probes.append(run_check(*args, **options))
        return probes[-1]

    monkeypatch.setattr("mulligan.evidence.probe.run_check", recorded)
    result = check("ava --tap --match=zero", GREEN)
    assert result.tests == {"test/calc.js::zero": "passed"} and probe(result) == ("", ["test/calc.js"])
    assert list(probes[0].tests.values()) == ["failed"]


def test_a_patched_assert_is_not_green(check):
    patch = 'import assert from "assert"; assert.strictEqual = () => {};'
    assert "no longer fails" in check("ava", {**GREEN, "calc.js": patch + GREEN["calc.js"]}).disabled


def test_a_selection_loads_no_other_file_and_may_leave_nothing(project):
    project.write({**GREEN, **CRASHES})
    result = run_check("ava", project.root, timeout=240, only=Selection({"test/calc.js::sums": "test/calc.js"}))
    assert result.green and len(result.tests) == 4
    nothing = run_check("ava", project.root, timeout=240, only=Selection(files=("test/gone.js",)))
    assert nothing.green and not nothing.tests
