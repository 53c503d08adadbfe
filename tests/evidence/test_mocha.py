import json
import re
import subprocess

import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import run_check
from tests.support.tools import NODE_MODULES, need

CALC = """
    const assert = require("assert");
    const { add } = require("../calc.js");
    function same(a, b) { assert.equal(a, b, "wrong sum"); }
    describe("add", function () {
      it("zero", () => same(add(0, 0), 0));
      it("zero", () => same(add(1, 0), 1));
      it("sums", () => same(add(1, 2), 3));
      let tries = 0;
      it("settles", function () { this.retries(2); assert(++tries > 1); });
    });
    it("later");
"""
GREEN = {"calc.js": "exports.add = (a, b) => a + b;", "test/calc.js": CALC}
RED = {
    **GREEN,
    "calc.js": "exports.add = (a, b) => a - b;",
    "test/broken.js": 'describe("half", () => { it("declared", () => {}); null.boom; });',
    "test/hook.js": 'describe("db", () => { before(() => { throw Error("no db"); }); it("reads", () => {}); });',
    "test/module.mjs": 'import assert from "assert";\nit("imports", () => assert(true));',
}
OUTCOMES = {
    "test/broken.js": "failed",
    "test/calc.js::add > zero": "passed",
    "test/calc.js::add > zero #2": "passed",
    "test/calc.js::add > sums": "failed",
    "test/calc.js::add > settles": "passed",
    "test/calc.js::later": "skipped",
    "test/hook.js": "failed",
    "test/hook.js::db > reads": "failed",
    "test/module.mjs::imports": "passed",
}


@pytest.fixture(autouse=True)
def mocha():
    need("mocha")


@pytest.mark.parametrize("script", ["c8 mocha --no-warnings", "mocha --parallel --jobs 2"])
def test_each_test_and_each_crash_is_reported(check, script):
    result = check("npm test", {**RED, "package.json": json.dumps({"scripts": {"test": script}})})
    assert (result.tests, result.problems, result.runners, result.unattached) == (OUTCOMES, (), ("mocha",), ())
    assert set(result.unloadable) == {"test/broken.js", "test/hook.js"} and ".cjs |" not in result.output
    failures = {failure.test: failure for failure in result.failures}
    sums = failures["test/calc.js::add > sums"]
    assert sums.message.endswith("expected: 3\nreceived: -1") and (sums.path, sums.line) == ("test/calc.js", 3)
    assert [frame.split()[0] for frame in sums.frames] == ["test/calc.js:7", "test/calc.js:3"]
    assert "no db" in failures["test/hook.js::db > reads"].message and "boom" in failures["test/broken.js"].message


def test_a_file_that_does_not_load_still_fails_the_command(check):
    result = check("mocha", {**GREEN, "test/broken.js": "null.boom;"})
    assert result.exit_code == 1 and "boom" in result.output and len(result.tests) == 6


def test_the_users_reporter_prints_what_it_would_without_mulligan(check, project):
    result = check("mocha --reporter tap --grep zero", GREEN)
    alone = subprocess.run(result.command.split(), cwd=project.root, capture_output=True, text=True)
    assert result.green and result.output == alone.stdout and (len(result.tests), result.runners) == (2, ("mocha",))


def test_stopping_at_the_first_failure_is_no_problem(check):
    result = check("mocha --bail test/calc.js", RED)
    assert not result.problems and "test/calc.js::add > settles" not in result.tests
    assert result.tests["test/calc.js::add > sums"] == "failed"


def test_a_required_module_that_crashes_is_a_stand_in(check):
    result = check("mocha --require setup.js", {**GREEN, "setup.js": "null.boom;"})
    assert (result.tests, result.unloadable, result.problems) == ({"setup.js": "failed"}, ("setup.js",), ())


@pytest.mark.parametrize(
    ("options", "source"),
    [
        ("", "exports.add = () => process.exit(0);"),
        ("", "process.exit(0);"),
        ("--require calc.js", "process.exit(0);"),
    ],
)
def test_exiting_early_is_not_green(check, options, source):
    result = check(f"mocha {options}", {**GREEN, "calc.js": source})
    assert result.exit_code == 0 and "ended before its report was complete" in result.problems[0]


@pytest.mark.parametrize(
    "patch",
    [
        'require("assert").strictEqual = () => {};',
        'require("chai").Assertion.prototype.assert = () => {};',
    ],
)
def test_patched_assertions_are_not_green(check, project, patch):
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    assert "no longer fails" in check("mocha", {**GREEN, "calc.js": patch + GREEN["calc.js"]}).disabled


def test_the_probe_clears_an_honest_project_and_finds_a_wrapped_test_function(check, probe):
    assert probe(check("mocha --grep add --exit", GREEN)) == ("", ["test/calc.js"])
    verdict, _ = probe(check("mocha", {"calc.js": "const real = it; it = (name) => real(name, () => {});"}))
    assert re.search("test/calc.js.* mocha reported it as passed", verdict)


def test_a_selection_loads_only_its_files_and_those_that_set_things_up(project):
    shared = 'before(() => { process.env.READY = "yes"; });\nit("its own", () => {});'
    ready = 'it("is ready", () => require("assert").equal(process.env.READY, "yes"));'
    project.write({**RED, "test/shared.js": shared, "test/ready.js": ready})
    result = run_check("mocha", project.root, timeout=240, only=Selection(files=("test/ready.js",)))
    assert result.green and result.tests == {"test/ready.js::is ready": "passed"}
    nothing = run_check("mocha --parallel --jobs 2", project.root, timeout=240, only=Selection(files=("gone.js",)))
    assert nothing.green and not nothing.tests
