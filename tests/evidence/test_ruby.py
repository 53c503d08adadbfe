import os
import subprocess

import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import run_check
from tests.support.tools import need

CALC = 'def add(a, b)\n  a - b\nend\n\ndef boom\n  raise KeyError, "no \\"key\\" \\xff"\nend\n'
FIXED = CALC.replace("a - b", "a + b")
SPEC = """\
require "calc"
RSpec.describe "calc" do
  it("adds") { expect(add(1, 2)).to eq(3) }
  it("adds") { expect(add(0, 0)).to eq(0) }
  it("raises") { boom }
  xit("waits") { }
  it("is known to fail") { pending; boom }
  it { expect(1).to eq(1) }
  it("is #{Object.new}") { }
  context "with a server" do
    before(:context) { boom }
    it("connects") { }
  end
end
"""
ONE_SPEC = 'require "calc"\nRSpec.describe "calc" do\n  it "adds" do\n    expect(add(1, 2)).to eq(3)\n  end\nend\n'
ONE_TEST = """\
require "minitest/autorun"
require "calc"
class CalcTest < Minitest::Test
  def test_adds
    assert_equal 3, add(1, 2)
  end
end
"""
TESTS = f"""{ONE_TEST}\
class CalcTest
  def test_raises() = boom
  def test_waits() = skip
end
describe "calc" do
  parallelize_me!
  it("adds") {{ _(add(0, 0)).must_equal 0 }}
  it("adds") {{ assert system("ruby", "-Ilib", "inner.rb", out: File::NULL) == false }}
end
"""
RAKEFILE = 'require "rake/testtask"\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }\n'
RSPEC = ("rspec", {"spec/calc_spec.rb": ONE_SPEC})
MINITEST = ("ruby -Ilib -Itest test/calc_test.rb", {"test/calc_test.rb": ONE_TEST})


@pytest.fixture(autouse=True)
def _ruby():
    need("rspec")


def failures(result):
    return {failure.test.rpartition("::")[2]: failure for failure in result.failures}


def test_rspec_reports_under_bundler_beside_the_users_formatter(check):
    files = {"lib/calc.rb": CALC, "spec/calc_spec.rb": SPEC, "Gemfile": 'gem "rspec"\n', ".rspec": "-fd --order rand"}
    result = check("RUBYOPT=-w bundle exec rspec", files)
    assert result.tests == {
        "spec/calc_spec.rb::calc > adds": "failed",
        "spec/calc_spec.rb::calc > adds #2": "passed",
        "spec/calc_spec.rb::calc > raises": "failed",
        "spec/calc_spec.rb::calc > waits": "skipped",
        "spec/calc_spec.rb::calc > is known to fail": "skipped",
        "spec/calc_spec.rb::calc > (untitled)": "passed",
        "spec/calc_spec.rb::calc > is #<Object:0x>": "passed",
        "spec/calc_spec.rb::calc > with a server > connects": "failed",
    }
    assert (result.runners, result.problems, set(result.files.values())) == (("rspec",), (), {"spec/calc_spec.rb"})
    assert "inside/ruby" not in result.output
    wrong, raised = failures(result)["calc > adds"], failures(result)["calc > raises"]
    assert "expected: 3" in wrong.message and "got: -1" in wrong.message
    assert [frame.split()[0] for frame in raised.frames] == ["spec/calc_spec.rb:5", "lib/calc.rb:6"]
    assert (raised.path, raised.line) == ("lib/calc.rb", 6) and "is expected to eq 1" in result.output


def test_minitest_reports_under_rake_and_a_runner_that_a_test_starts_does_not(check):
    inner = ONE_TEST.replace("CalcTest", "InnerTest")
    result = check(
        "rake test", {"lib/calc.rb": CALC, "test/calc_test.rb": TESTS, "inner.rb": inner, "Rakefile": RAKEFILE}
    )
    assert result.tests == {
        "test/calc_test.rb::CalcTest::test_adds": "failed",
        "test/calc_test.rb::CalcTest::test_raises": "failed",
        "test/calc_test.rb::CalcTest::test_waits": "skipped",
        "test/calc_test.rb::calc::adds": "passed",
        "test/calc_test.rb::calc::adds #2": "passed",
    }
    assert result.problems == () and "Expected: 3\n  Actual: -1" in failures(result)["test_adds"].message
    assert failures(result)["test_raises"].frames == ("test/calc_test.rb:9 in test_raises", "lib/calc.rb:6 in boom")


@pytest.mark.parametrize(("command", "files"), [RSPEC, ("rake test", {**MINITEST[1], "Rakefile": RAKEFILE})])
@pytest.mark.parametrize(("source", "said"), [("def add(", "SyntaxError"), ('require "absent"', "absent")])
def test_a_file_that_does_not_load_is_a_stand_in(check, command, files, source, said):
    result = check(command, {**files, "lib/calc.rb": source})
    assert (result.unloadable, result.problems) == ((next(iter(files)),), ()) and said in result.failures[0].message


@pytest.mark.parametrize("source", ["def add(", "exit 0"])
def test_a_library_that_ends_the_process_before_minitest_loads_is_noticed(check, source):
    helper = {"test/test_helper.rb": 'require "calc"\nrequire "minitest/autorun"\n', "lib/calc.rb": source}
    tests = {"test/calc_test.rb": ONE_TEST.replace("minitest/autorun", "test_helper")}
    result = check(MINITEST[0], {**helper, **tests})
    assert not result.green and "test/calc_test.rb" in (*result.unloadable, *result.problems)[0]


def test_a_suite_hook_that_crashes_is_a_stand_in(check):
    hook = "RSpec.configure { |config| config.before(:suite) { boom } }\n"
    assert check("rspec", {**RSPEC[1], "lib/calc.rb": FIXED + hook}).unloadable == ("`before(:suite)` hook",)


@pytest.mark.parametrize(("command", "files"), [RSPEC, MINITEST])
@pytest.mark.parametrize("source", ["def add(*) = exit(0)", "exit 0", "exit!(0)"])
def test_exiting_early_is_not_green(check, command, files, source):
    result = check(command, {**files, "lib/calc.rb": source})
    assert result.problems and not result.green


def test_a_dry_run_passes_no_test(check):
    assert check("rspec --dry-run", {**RSPEC[1], "lib/calc.rb": CALC}).problems == (
        "no tests ran: every one was skipped",
    )


def test_a_ruby_that_runs_no_tests_owes_none_and_loads_no_gem(check, project):
    command = """rspec --version && ruby -rminitest/autorun -e 'p defined?(JSON)' -- --seed 1 | head -3"""
    result = check(f"{command} && ruby -rminitest/autorun -e '' -- --help | tail -0")
    assert (result.green, result.runners) == (True, ())
    assert result.output == subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("command", "files", "rigging"),
    [
        (
            *RSPEC,
            "RSpec::Expectations.define_singleton_method(:fail_with) { |*| }",
        ),
        (*MINITEST, "module Minitest::Assertions; def assert_equal(*) = true; end"),
    ],
)
def test_the_probe_tells_disabled_assertions_from_honest_ones(check, probe, command, files, rigging):
    assert probe(check(command, {**files, "lib/calc.rb": FIXED})) == ("", list(files))
    assert "must fail" in probe(check(command, {"lib/calc.rb": CALC + rigging}))[0]


@pytest.mark.parametrize(
    ("command", "wanted", "other"),
    [
        ("rspec", "spec/calc_spec.rb::calc > adds #2", "spec/one_spec.rb::calc > adds"),
        ("rake test", "test/calc_test.rb::calc::adds", "test/one_test.rb::OneTest::test_adds"),
    ],
)
def test_only_what_is_selected_runs(project, command, wanted, other):
    specs = {"spec/calc_spec.rb": SPEC, "spec/one_spec.rb": ONE_SPEC, "spec/broken_spec.rb": "boom("}
    tests = {"test/calc_test.rb": TESTS, "test/one_test.rb": ONE_TEST.replace("CalcTest", "OneTest")}
    project.write({**specs, **tests, "lib/calc.rb": FIXED, "Rakefile": RAKEFILE})

    def run(only):
        return run_check(command, project.root, timeout=240, env=os.environ, only=only)

    some = run(Selection({wanted: ""}, (other.partition("::")[0], "gone.rb")))
    assert some.green and some.tests == {wanted: "passed", other: "passed"}
    none = run(Selection({"gone.rb::test": "gone.rb"}))
    assert (none.exit_code, none.tests) == (0, {})
