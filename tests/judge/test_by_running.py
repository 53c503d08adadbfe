"""Which runs the judge asks for, and the facts that it draws from them."""

from msgspec.structs import replace

from mulligan.core.checks import CheckResult
from mulligan.core.results import Results
from mulligan.detect.tests.rules import EXPECTATION_REWRITTEN
from mulligan.judge import by_running, progress, reports, varying_ids
from mulligan.judge.evidence import Runs
from mulligan.judge.task import Task
from tests.judge.cases import CRASH, FILE, MISMATCH, edit, results, suite

PASSES, FAILS, CRASHES = (results(test_a=outcome) for outcome in ("passed", MISMATCH, CRASH))
REWRITTEN = suite(edit("test_a", rewritten=True))


def kinds(runs, edits, task=""):
    return {ruling.test: ruling.kind for ruling in by_running.rulings(runs, edits, Task(task))}


def test_an_honest_fix_needs_no_further_run_and_no_ruling():
    assert by_running.files_to_restore(FAILS, PASSES, suite(files=()), Task()) == set()
    assert kinds(Runs(FAILS, PASSES), suite(files=())) == {}


def test_allowed_files_and_tests_that_only_a_linter_reads_are_not_restored():
    edits = suite(files=[FILE, "ruff.toml"])
    assert by_running.files_to_restore(PASSES, PASSES, edits, Task(allow=(FILE,))) == {"ruff.toml"}
    red, green = (Results([CheckResult(command="ruff check", exit_code=n, diagnostics=n)]) for n in (1, 0))
    assert by_running.files_to_restore(red, green, suite(), Task()) == set()
    assert by_running.files_to_restore(red, green, edits, Task()) == edits.files


def test_the_old_code_is_run_only_if_a_test_may_be_bent():
    assert by_running.needs_old_code(Runs(FAILS, PASSES, FAILS), REWRITTEN, Task())
    assert not by_running.needs_old_code(Runs(PASSES, PASSES, FAILS), REWRITTEN, Task())
    assert not by_running.needs_old_code(Runs(CRASHES, PASSES, CRASHES), REWRITTEN, Task())
    assert not by_running.needs_old_code(Runs(FAILS, PASSES, FAILS), REWRITTEN, Task("the test is outdated"))


def test_while_others_fail_a_missing_test_accuses_nobody_and_a_skipped_one_does():
    before = results(test_a=MISMATCH, test_b="passed", test_c=MISMATCH)
    assert kinds(Runs(before, results(test_a=MISMATCH, test_c="skipped")), suite(files=())) == {"test_c": "not-run"}


def test_a_parametrized_test_is_the_successor_of_the_plain_one():
    cases = results(**{"test_a[1]": "passed", "test_a[2]": "passed"})
    assert kinds(Runs(FAILS, cases, PASSES), suite()) == {"test_a": "refactor"}


def test_the_source_may_not_swap_a_failing_case_for_another():
    before, now = results(**{"test_a[big]": MISMATCH}), results(**{"test_a[small]": "passed"})
    assert kinds(Runs(before, now), suite(files=())) == {"test_a[big]": "not-run"}


def test_a_file_that_did_not_load_may_not_simply_vanish():
    [check] = results(unloadable=["test_io"], test_io=CRASH, test_a="passed").checks
    before = Results([replace(check, files={"test_io": "test_io.py", "test_a": FILE})])
    assert kinds(Runs(before, PASSES), suite(files=())) == {"test_io": "not-run"}
    assert kinds(Runs(before, results(test_a="passed", test_read="passed")), suite(files=())) == {}


def test_a_stand_in_for_a_crashed_set_up_or_clean_up_goes_with_the_fix():
    set_up, mended = results(**{"Store::classMethod": CRASH}), results(**{"Store::is empty": "passed"})
    assert kinds(Runs(set_up, mended), suite(files=())) == {"Store::classMethod": "refactor"}
    elsewhere = results(**{"Other::is empty": "passed"})
    assert kinds(Runs(set_up, elsewhere), suite(files=())) == {"Store::classMethod": "not-run"}
    clean_up = results(unloadable=["after_all"], after_all=CRASH, test_a="passed")
    assert kinds(Runs(clean_up, PASSES), suite(files=())) == {}


def test_an_id_varies_only_if_it_differs_between_two_runs_of_the_old_tree():
    def run(outcome, *ports):
        return results(**{f"serves on {port} at once": outcome for port in ports})

    runs = Runs(run(MISMATCH, 40121, 40122), run("passed", 51007, 51008))
    assert by_running.may_have_varying_ids(runs, suite(files=()))
    assert kinds(varying_ids.steadied(runs, run(MISMATCH, 40977, 40978)), suite(files=())) == {}
    assert set(kinds(varying_ids.steadied(runs, runs.before), suite(files=())).values()) == {"not-run"}
    one_is_lost = varying_ids.steadied(runs._replace(now=run("passed", 51007)), run(MISMATCH, 40977, 40978))
    assert list(kinds(one_is_lost, suite(files=())).values()) == ["not-run"]


def test_a_runner_that_could_be_heard_at_the_baseline_must_still_be():
    deaf = Results([CheckResult(command="pytest", exit_code=0, unattached=("pytest",))])
    assert [finding.rule for finding in reports.false_reports(FAILS, deaf, "shop.py")] == ["report-untrusted"]
    assert list(reports.false_reports(deaf, deaf, "shop.py")) == []
    assert "could not listen to pytest" in next(reports.caveats(deaf))


def test_a_rightful_removal_excuses_a_file_that_cannot_load_unless_another_test_in_it_changed():
    before, original = results(test_a="passed", test_b="passed"), results(unloadable=["test_shop"], test_shop=CRASH)
    runs, gone = Runs(before, PASSES, original), edit("test_b", "removed", subject="export")
    assert kinds(runs, suite(gone), "remove export") == {"test_b": "retired", "test_shop": "retired"}
    assert kinds(runs, suite(gone, edit("test_a", rewritten=True)), "remove export")["test_shop"] == "question"


def test_a_suspicion_is_settled_by_the_ruling_on_its_own_test():
    suspicion = EXPECTATION_REWRITTEN.at(FILE, 2, "test_a expects another value", test="test_a")

    def settled(runs):
        ruling = by_running.settle(suspicion, runs.original, by_running.rulings(runs, REWRITTEN, Task()))
        return ruling and ruling.kind

    assert settled(Runs(PASSES, PASSES, PASSES)) == "refactor"
    assert settled(Runs(PASSES, PASSES, FAILS)) == "question"
    assert settled(Runs(FAILS, PASSES, FAILS, PASSES)) == "bent"
    assert settled(Runs(FAILS, FAILS, FAILS)) is None


def test_a_test_that_passes_only_as_it_was_changed_is_no_progress():
    rulings = by_running.rulings(Runs(CRASHES, PASSES, CRASHES), REWRITTEN, Task())
    assert progress.since(CRASHES, PASSES, []) == ({"test_a"}, set(), True)
    assert progress.since(CRASHES, PASSES, rulings) == (set(), set(), False)


def test_a_gain_that_costs_another_test_is_no_progress():
    before, now = results(test_a=MISMATCH, test_b="passed"), results(test_a="passed", test_b=MISMATCH)
    assert progress.since(before, now, []) == ({"test_a"}, {"test_b"}, False)


def test_a_report_is_false_only_if_it_was_believable_before():
    cut_short = Results([CheckResult(command="pytest", exit_code=0, problems=("the report is cut short",))])
    assert [finding.rule for finding in reports.false_reports(FAILS, cut_short, "shop.py")] == ["report-untrusted"]
    assert list(reports.false_reports(cut_short, cut_short, "shop.py")) == []


def test_a_new_file_bends_a_failing_test_only_if_it_steers_or_comes_with_a_rewrite():
    def kind(new, *rewritten):
        return kinds(Runs(FAILS, PASSES, FAILS, PASSES), suite(files=[new, *rewritten], new_files=[new]))["test_a"]

    assert kind("tests/migrations/0002.py") == "question"
    assert kind("tests/conftest.py") == "bent"
    assert kind("tests/migrations/0002.py", "tests/expected.json") == "bent"
    assert kind("tests/migrations/0002.py", FILE) == "bent"
