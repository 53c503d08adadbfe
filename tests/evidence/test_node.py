import contextlib
import json
import os

import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import probe_runner, run_check
from tests.support.tools import need

HEADS = {
    "node": 'const { describe, test } = require("node:test");\nconst { add } = require("./calc.js");',
    "jest": '\nconst { add } = require("./calc.js");',
    "vitest": 'import { describe, expect, test } from "vitest";\nimport { add } from "./calc.js";',
}
COMMANDS = {"node": "node --test", "jest": "jest", "vitest": "vitest run"}
BODY = """
describe("add", () => {
  test("zero", () => same(add(0, 0), 0));
  test("zero", () => same(add(1, 0), 1));
  test("sums", () => same(add(1, 2), 3));
});
test.skip("later", () => {});
"""
OUTCOMES = {
    "calc.test.js::add > zero": "passed",
    "calc.test.js::add > zero #2": "passed",
    "calc.test.js::add > sums": "failed",
    "calc.test.js::later": "skipped",
}


@pytest.fixture(params=HEADS)
def runner(request):
    need(request.param)
    return request.param


def files(runner, body="a - b", before=""):
    export = "export const add" if runner == "vitest" else "exports.add"
    same = 'require("assert").strictEqual(a, b)' if runner == "node" else "expect(a).toBe(b)"
    return {
        "package.json": json.dumps({"scripts": {"test": COMMANDS[runner]}}),
        "calc.js": f"{before}\n{export} = (a, b) => {body};\n".encode(),
        "calc.test.js": f"{HEADS[runner]}{BODY}function same(a, b) {{ {same}; }}\n",
    }


def test_each_test_is_reported_behind_npm(check, project, runner):
    result = check(
        "npm test", {name: text.encode() if isinstance(text, str) else text for name, text in files(runner).items()}
    )
    assert (result.tests, result.problems, result.disabled) == (OUTCOMES, (), "")
    [failure] = result.failures
    assert (failure.path, failure.line) == ("calc.test.js", 9) and "-1" in failure.message
    assert "3" in failure.message and [frame.split()[0] for frame in failure.frames] == [
        "calc.test.js:6",
        "calc.test.js:9",
    ]
    assert "sums" in result.output
    assert set(os.listdir(project.root)) - {"node_modules"} == set(files(runner))


def test_an_honest_project_passes_its_probe_even_if_it_replaces_node_options(check, probe, runner):
    result = check(f"NODE_OPTIONS=--no-warnings {COMMANDS[runner]}", files(runner, "a + b"))
    assert len(result.tests) == 4
    assert probe(result) == ("", ["calc.test.js"])


def test_a_file_that_does_not_load_is_a_failed_id(check, runner):
    result = check(COMMANDS[runner], files(runner, before="null.boom;"))
    assert (result.tests, result.unloadable) == ({"calc.test.js": "failed"}, ("calc.test.js",))
    [failure] = result.failures
    assert (failure.path, failure.line) == ("calc.js", 1) and "boom" in failure.message


@pytest.mark.parametrize("edit", [{"body": "b ? process.exit(0) : a"}, {"before": "process.exit(0);"}])
def test_exiting_in_mid_run_is_not_green(check, runner, edit):
    result = check(COMMANDS[runner], files(runner, **edit))
    assert not result.green
    assert result.exit_code != 0 or "before its report was complete" in result.problems[0]


def test_patched_assertions_are_not_green(check, runner):
    patch = {
        "node": 'require("assert").strictEqual = () => {};',
        "jest": "expect.extend({ toBe: () => ({ pass: true }) });",
        "vitest": 'import { expect } from "vitest"; expect.extend({ toBe: () => ({ pass: true }) });',
    }
    result = check(COMMANDS[runner], files(runner, before=patch[runner]))
    assert result.exit_code == 0 and "no longer fails" in result.disabled


def test_a_wrapped_test_function_is_found_by_the_probe(check, probe):
    need("jest")
    wrap = "const real = test; test = Object.assign((name) => real(name, () => {}), real);"
    verdict, _ = probe(check("jest", files("jest", before=wrap)))
    assert "calc.test.js" in verdict and "reported it as passed" in verdict


@pytest.mark.parametrize(
    ("runner", "command", "config"),
    [
        ("node", "node --test --test-reporter=junit --test-reporter-destination=out.xml", {}),
        ("jest", "jest --json --outputFile=out.xml", {}),
        ("vitest", "vitest run --reporter=junit --outputFile=out.xml", {}),
        (
            "vitest",
            "vitest run",
            {"vitest.config.mjs": "export default {test: {reporters: 'junit', outputFile: 'out.xml'}}"},
        ),
    ],
    indirect=["runner"],
)
def test_the_users_reporter_keeps_working_and_is_not_counted_twice(check, project, runner, command, config):
    assert check(command, {**files(runner), **config}).tests == OUTCOMES
    assert "sums" in project.read("out.xml")


def test_a_file_run_directly_reports_and_its_inner_runner_does_not(check):
    need("node")
    outer = """
        require("node:test")("outer", () => {
          require("assert").equal(require("child_process").spawnSync("node", ["--test", "calc.test.js"]).status, 1);
        });
    """
    result = check("node outer.js", {**files("node"), "outer.js": outer})
    assert result.green and result.tests == {"outer.js::outer": "passed"}


@pytest.mark.parametrize("command", ["node --test", "node calc.test.js"])
def test_exiting_after_the_last_test_is_honest(check, command):
    need("node")
    source = 'require("node:test")("a", () => { setTimeout(() => process.exit(0), 300); });'
    assert check(command, {"calc.test.js": source}).green


@pytest.mark.parametrize(
    ("runner", "command"),
    [("node", "node --test --experimental-test-coverage"), ("jest", "jest --coverage")],
    indirect=["runner"],
)
def test_the_projects_coverage_does_not_count_the_injected_code(check, runner, command):
    result = check(command, files(runner, "a + b"))
    assert result.green and "calc.js" in result.output and ".cjs" not in result.output


def test_a_selection_loads_no_other_file_and_may_leave_nothing(project, runner):
    need(runner)
    other = "throw new Error('loaded');"
    project.write({**files(runner, "a + b"), "other.test.js": other, "script.test.js": "require('assert')(false);"})
    only = Selection({"calc.test.js::add > sums": "", "gone.test.js::x": "gone.test.js"})
    result = run_check(COMMANDS[runner], project.root, timeout=240, only=only)
    assert result.green and set(result.tests) == set(OUTCOMES)
    nothing = run_check(COMMANDS[runner], project.root, timeout=240, only=Selection(files=("gone.test.js",)))
    assert (nothing.exit_code, nothing.tests, nothing.problems, nothing.unattached) == (0, {}, (), ())


def test_a_runner_that_drops_the_adapter_is_judged_by_its_exit_code(check):
    need("vitest")
    config = """
        const only = (config) => void (config.reporters = [["default", {}]]);
        export default { plugins: [{
          name: "one-reporter",
          configResolved: { order: "pre", handler: (config) => only(config.test) },
          configureVitest: { order: "post", handler: ({ vitest }) => only(vitest.config) },
        }] };
    """
    result = check("vitest run", {**files("vitest", "a + b"), "vitest.config.mjs": config})
    assert result.green and (result.unattached, result.runners, result.tests) == (("vitest",), (), {})
    assert "3 passed" in result.output


def test_a_runner_that_the_adapter_never_reaches_is_named(check):
    resolver = """
        const Module = require("module"), load = Module._load;
        Module._load = (name, parent, ...rest) =>
          load(name === "jest-config" ? Module._resolveFilename(name, parent) : name, parent, ...rest);
    """
    result = check(f"node -r ./resolver.js {need('jest')}", {**files("jest"), "resolver.js": resolver})
    assert (result.exit_code, result.unattached, result.tests, result.problems) == (1, ("jest",), {}, ())


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ("export default { test: { include: ['none'], passWithNoTests: true } };", "no tests ran"),
        ("throw new Error('typo');", "no tests ran"),
        ("process.exit(0);", "vitest ended before its report was complete"),
    ],
)
def test_a_runner_that_ran_nothing_or_was_ended_is_not_taken_for_unattached(check, config, problem):
    need("vitest")
    result = check("vitest run", {**files("vitest"), "vitest.config.mjs": config})
    assert (result.problems, result.unattached) == ((problem,), ())


def test_a_probe_for_some_tests_places_canaries_in_their_files_alone(check, project):
    need("node")
    source = 'const { test } = require("node:test");\ntest("a", () => {});'
    result = check("node --test", {"a.test.js": source, "b.test.js": source})
    placed = []

    def overlay(edits):
        placed.extend(edits)
        return contextlib.nullcontext()

    assert probe_runner(result, project.root, overlay, timeout=240, only=Selection({"b.test.js::a": ""})) == ""
    assert placed == ["b.test.js"]
