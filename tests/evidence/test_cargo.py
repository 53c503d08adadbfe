import os

import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import run_check
from tests.support.tools import need

TESTS = """
#[cfg(test)]
mod tests {
    use super::*;

    #[should_panic]
    #[test]
    fn panics() { panic!() }

    #[test]
    fn sums() { println!("test fake ... ok"); assert_eq!(add(1, 2), 3); }

    #[test]
    #[ignore = "slow"]
    fn later() {}
}
"""
DOC = "/// ```\n/// assert_eq!(calc::add(0, 0), 0);\n/// ```"


def files(body="a - b", head="", folder=""):
    need("cargo")
    return {
        f"{folder}Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        f"{folder}src/lib.rs": f"{head}\npub fn add(a: i32, b: i32) -> i32 {{ {body} }}\n{TESTS}".encode(),
    }


def test_every_target_is_reported_with_ids_that_survive_a_line_shift(check):
    workspace = {"Cargo.toml": '[workspace]\nmembers = ["calc"]\n', "calc/tests/it.rs": "#[test]\nfn outside() {}\n"}
    result = check("cargo test -q", {**workspace, **files(head=DOC, folder="calc/")})
    assert result.tests == {
        "calc/src/lib.rs::tests::panics": "passed",
        "calc/src/lib.rs::tests::sums": "failed",
        "calc/src/lib.rs::tests::later": "skipped",
        "calc/tests/it.rs::outside": "passed",
        "calc/src/lib.rs::add (doc)": "passed",
    }
    [failure] = result.failures
    assert (failure.path, failure.line, result.problems) == (
        "calc/src/lib.rs",
        15,
        (),
    ) and "left: -1" in failure.message
    shifted = check("cd calc && cargo test", files(head=f"\n\n{DOC}", folder="calc/"))
    assert (shifted.tests, shifted.signature) == (result.tests, result.signature)


def test_an_honest_crate_passes_its_probe_with_output_shown(check, probe):
    result = check("cargo test --lib -- --nocapture --test-threads=1", files("a + b"))
    assert len(result.tests) == 3
    assert probe(result) == ("", ["src/lib.rs"])


def test_a_crate_that_does_not_compile_is_a_failed_id(check):
    result = check("cargo test", files("c + d"))
    assert (result.unloadable, result.problems, result.diagnostics) == (("calc",), (), 2)
    assert [(failure.path, failure.line) for failure in result.failures] == [("src/lib.rs", 2)]


@pytest.mark.parametrize("command", ["cargo test", "cargo test --lib"])
def test_exiting_in_mid_run_is_not_green(check, command):
    result = check(command, files("std::process::exit(a - b + 1)"))
    assert result.exit_code == 0 and "before its report" in result.problems[0]


def test_a_shadowed_assertion_macro_is_found_by_the_probe(check, probe):
    result = check("cargo test --lib", files(head="macro_rules! assert_eq { ($($any:tt)*) => {} }"))
    assert "src/lib.rs" in probe(result)[0]


def modules():
    inner = "#[test]\nfn fails() { helper(); }\nfn helper() { assert_eq!(1, 2); }\n"
    return {**files(head="#[cfg(test)] mod inner;"), "src/inner.rs": inner}


@pytest.mark.parametrize("command", ["cargo test --lib", "cargo nextest run"])
def test_both_runners_give_the_same_ids_and_can_select(check, project, command):
    need("cargo-nextest")
    whole = check(command, modules(), RUST_BACKTRACE="1")
    assert whole.problems == () and whole.tests == {
        "src/lib.rs::inner::fails": "failed",
        "src/lib.rs::tests::panics": "passed",
        "src/lib.rs::tests::sums": "failed",
        "src/lib.rs::tests::later": "skipped",
    }
    failure = whole.failures[0]
    assert whole.files[failure.test] == "src/inner.rs" and failure.message.endswith("left: 1\n right: 2")
    assert failure.frames[-2:] == ("src/inner.rs:2 in calc::inner::fails", "src/inner.rs:3 in calc::inner::helper")

    def run(only, command=command):
        return run_check(command, project.root, timeout=240, env=os.environ, only=only)

    some = run(Selection({"src/lib.rs::tests::panics": "src/lib.rs"}, ("src/inner.rs", "src/gone.rs")))
    assert some.tests == {"src/lib.rs::inner::fails": "failed", "src/lib.rs::tests::panics": "passed"}
    assert some.failures[0].frames == ("src/inner.rs:3 in inner::fails",)
    none = run(Selection())
    assert (none.exit_code, none.tests) == (0, {})
    beside_a_filter = run(Selection({"src/lib.rs::tests::sums": ""}), f"{command} panics")
    assert "src/lib.rs::tests::sums" not in beside_a_filter.tests


def test_nextest_is_heard_beside_the_users_own_report_and_is_probed(check, probe, project):
    need("cargo-nextest")
    settings = {".config/nextest.toml": '[profile.ci]\nstatus-level = "none"\n[profile.ci.junit]\npath = "own.xml"\n'}
    rigged = files(head="macro_rules! assert_eq { ($($any:tt)*) => {} }")
    result = check("cargo nextest run --profile ci", {**rigged, **settings})
    assert (result.runners, len(result.tests)) == (("nextest",), 3)
    assert (project.root / "target/nextest/ci/own.xml").exists() and "src/lib.rs" in probe(result)[0]


def test_nextest_is_not_green_when_a_test_exits_or_does_not_compile(check):
    need("cargo-nextest")
    exited = check("cargo nextest run", files("std::process::exit(a - b + 1)"))
    assert exited.exit_code == 0 and "during tests::sums" in exited.problems[0]
    assert check("cargo nextest run", files("c + d")).unloadable == ("calc",)


def test_a_test_program_with_its_own_main_is_given_no_names(project):
    crate = files("a + b")
    crate["Cargo.toml"] += '[lib]\ndoctest = false\n[[test]]\nname = "own"\nharness = false\n'
    project.write({**crate, "tests/own.rs": "fn main() { assert_eq!(std::env::args().count(), 1); }"})
    only = Selection({"src/lib.rs::tests::sums": "src/lib.rs"})
    assert run_check("cargo test", project.root, timeout=240, env=os.environ, only=only).green


def test_a_crate_whose_only_test_has_its_own_harness_is_judged_by_its_exit_code(check):
    manifest = files()["Cargo.toml"] + '[[test]]\nname = "own"\nharness = false\n'
    result = check("cargo test", {"Cargo.toml": manifest, "tests/own.rs": 'fn main() { println!("all fine"); }'})
    assert result.green and (result.unattached, result.tests) == (("cargo",), {})
