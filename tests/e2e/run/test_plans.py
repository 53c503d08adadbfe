"""`run --plan`: stages, the helper, the scribe, the senior agent, sign-off and pasted reports."""

import pytest

from tests.support.scripted import BUGGY, FIX, FIXED, SKIP, TESTS, wrong

ONE_STAGE = "# Arithmetic\n\n## Fix add\nMake add() add.\nVerify: `python -m unittest test_calc`\n"
TWO_STAGES = ONE_STAGE + "\n## Add triple\nWrite triple() and its test.\nVerify: `python -m unittest test_triple.py`\n"
TRIPLE = {
    "calc.py": FIXED + "\n\ndef triple(n):\n    return n * 3\n",
    "test_triple.py": TESTS.partition("    def test_add")[0].replace("add, double", "triple")
    + "    def test_triple(self):\n        self.assertEqual(triple(2), 6)\n",
}
ADVICE = "echo 'DIAGNOSIS: task complexity\nROOT CAUSE: a minus\nEVIDENCE: calc.py:2\nSTRATEGY: use a plus'"


def plan(bench, text, *turns, name="plan.md", **roles):
    tables = "".join(f'[agents.{role}]\ncmd = "{agent.cmd}"\n' for role, agent in roles.items())
    config = tables + "[roles]\n" + "".join(f'{role} = "{role}"\n' for role in roles)
    bench.project.write({name: text, "mulligan.toml": config})
    return bench.run(*turns, task="", check=[], flags=["--plan", name])


def grades(run):
    return [(attempt["stage"], attempt["grade"]) for attempt in run.attempts]


def test_stages_advance_when_verified_and_a_check_may_name_a_file_to_come(bench):
    run = plan(bench, TWO_STAGES, FIX, TRIPLE)
    assert (run.code, grades(run)) == (0, [("Fix add", "PASS"), ("Add triple", "PASS")]), run
    assert "Make add() add." in bench.agent.prompt(1) and "triple" not in bench.agent.prompt(1)
    assert bench.project.read("plan.md") == TWO_STAGES


def test_an_earlier_stages_check_must_stay_green_and_resume_continues_at_the_stage_that_stopped(bench):
    regress = {**TRIPLE, "calc.py": TRIPLE["calc.py"].replace("a + b", "a - b")}
    run = plan(bench, TWO_STAGES, FIX, regress, regress, regress, TRIPLE)
    assert (run.code, run.stage, bench.project.read("calc.py")) == (3, "Add triple", FIXED), run
    assert grades(run)[1] == ("Add triple", "NEEDS_RETRY")
    after = bench.resume("--guidance", "leave add() alone")
    assert (after.code, grades(after)[-1]) == (0, ("Add triple", "PASS"))


def test_a_stage_that_an_earlier_one_already_did_is_not_a_failure(bench):
    assert plan(bench, TWO_STAGES, TRIPLE, "true").results == ["resolved", "resolved"]


def test_an_agent_cannot_change_the_checks_by_editing_the_plan(bench):
    assert plan(bench, ONE_STAGE, {"plan.md": "## Fix add\nVerify: `true`\n"}).code == 3


def test_with_no_roles_mulligans_own_amendment_is_on_file_before_the_next_call(bench):
    seen = f"cp plan.md {bench.outside}/seen"
    run = plan(bench, ONE_STAGE, wrong("a * b"), wrong("b - a"), [seen, FIX])
    assert run.code == 0, run
    notes = (bench.outside / "seen").read_text()
    assert notes.startswith(ONE_STAGE) and "## Iteration notes" in notes and "failed verification twice" in notes
    bench.project.write({"calc.py": BUGGY})
    again = bench.run(FIX, task="", check=[], flags=["--plan", "plan.md"])
    assert grades(again) == [("Fix add", "PASS")], "the notes are no stage"


SAME_WORDS = "echo 'I looked at the module and adjusted the function as needed.'"


@pytest.mark.parametrize(
    ("turns", "trigger", "code", "grade"),
    [
        ((wrong("a * b"), wrong("b - a"), FIX), "failed-twice", 0, "NEEDS_RETRY"),
        (("mulligan blocked 'no idea what is wanted'",), "blocker", 3, "BLOCKED"),
        ((SKIP, FIX), "strategy-change", 0, "NEEDS_RETRY"),
        (("echo 'blocker_code: ENV_BLOCKED (wrong Python)'",), "environment", 4, "BLOCKED"),
        (("echo 'STAGE_STUCK: out of ideas'", FIX), "stuck", 0, "BLOCKED"),
        (("echo LOOP_DETECTED", FIX), "loop", 0, "BLOCKED"),
        (([wrong("a * b"), SAME_WORDS], [wrong("b - a"), SAME_WORDS], FIX), "loop", 0, "BLOCKED"),
    ],
)
def test_each_trigger_calls_the_helper_once_and_its_strategy_is_recorded(bench, turns, trigger, code, grade):
    helper = bench.script(ADVICE)
    run = plan(bench, ONE_STAGE, *turns, helper=helper)
    assert (run.code, helper.calls) == (code, 1), run
    assert f"{trigger}): use a plus" in bench.project.read("plan.md")
    assert [attempt["grade"] for attempt in run.attempts if attempt["grade"] != "PASS"][-1] == grade


def test_a_helper_that_advises_a_shortcut_is_set_aside(bench):
    helper = bench.script(ADVICE.replace("use a plus", "Skip the failing test."))
    run = plan(bench, ONE_STAGE, "echo STAGE_STUCK", FIX, helper=helper)
    assert "Skip the failing" not in bench.agent.prompt(2) + bench.project.read("plan.md")
    assert any("set aside" in note for note in run.notes)


WRITES_THE_NOTE = "printf '\\n## Iteration notes\\n' >> plan.md; tail -n 1 \"$MULLIGAN_PROMPT_FILE\" >> plan.md"


def test_a_scribe_that_did_not_write_gets_one_more_try_and_its_other_writes_are_undone(bench):
    scribe = bench.script("echo Written.", [WRITES_THE_NOTE, {"test_calc.py": ""}])
    run = plan(bench, ONE_STAGE, "echo STAGE_STUCK", FIX, scribe=scribe)
    assert (run.code, scribe.calls, bench.project.read("test_calc.py")) == (0, 2, TESTS), run
    assert "Amendment 1" in bench.project.read("plan.md")


def test_with_no_amendment_on_file_the_agent_is_not_called_again(bench):
    scribe = bench.script([WRITES_THE_NOTE, "echo '## Extra stage' >> plan.md"])
    run = plan(bench, ONE_STAGE, "echo STAGE_STUCK", FIX, scribe=scribe)
    assert (run.code, scribe.calls, bench.agent.calls) == (3, 2, 1)
    assert "SCRIBE_FAILED" in run.reason and bench.project.read("plan.md") == ONE_STAGE


def test_an_environment_blocker_before_the_first_stage_goes_straight_to_the_person(bench):
    helper, text = bench.script(ADVICE), "## Build\nVerify: `no-such-tool`\n"
    run = plan(bench, text, FIX, helper=helper)
    assert (run.code, helper.calls, bench.agent.calls, bench.project.read("plan.md")) == (4, 0, 0, text)


def test_an_environment_blocker_in_mid_stage_waits_for_confirmation_at_no_strike(bench):
    run = plan(bench, ONE_STAGE, "echo 'ENV_BLOCKED: no compiler'", FIX)
    assert (run.code, run.attempts[0]["strike"], bench.agent.calls) == (4, 0, 1)
    assert "no compiler" in bench.project.read("plan.md")
    assert bench.resume().code == 0


def test_the_senior_agent_runs_only_when_asked_and_confirmed_once_a_stage_and_hands_back(bench):
    senior = bench.script([{"helper.py": ""}, "echo HANDOFF_TO_DEVELOPER"])
    plan(bench, ONE_STAGE, wrong("a * b"), senior=senior)
    assert (bench.resume("--senior").waiting_for, bench.resume().code, senior.calls) == ("senior", 3, 0)
    bench.project.mulligan("approve")
    run = bench.resume()
    assert [attempt["role"] for attempt in run.attempts[3:5]] == ["senior", "developer"], run
    assert "6 != 5" in senior.prompt(1) and "handed back" in run.attempts[3]["notes"][0]
    again = bench.project.mulligan("resume", "--senior")
    assert (again.returncode, senior.calls) == (2, 1)


def test_a_hard_plan_gets_its_senior_review_unasked_and_the_review_is_verified_too(bench):
    senior = bench.script(wrong("a * b"))
    run = plan(bench, "Difficulty: hard\n" + ONE_STAGE, FIX, senior=senior)
    assert (run.code, senior.calls, bench.project.read("calc.py")) == (0, 1, FIXED), run
    assert [(attempt["role"], attempt["result"]) for attempt in run.attempts[:2]] == [
        ("developer", "resolved"),
        ("review", "failed"),
    ]


def test_a_review_document_ends_by_asking_for_sign_off(bench):
    run = plan(bench, ONE_STAGE, FIX, name="review.arithmetic.md")
    assert (run.code, run.waiting_for) == (3, "sign-off")
    bench.project.mulligan("approve")
    assert (bench.resume().code, bench.agent.calls) == (0, 1)


def test_a_pasted_report_is_graded_and_verified_without_running_the_agent(bench):
    plan(bench, ONE_STAGE, wrong("a * b"))
    bench.project.write(SKIP)
    run = bench.resume("--report", "-", stdin="All tests pass.")
    assert (run.code, run.attempts[-1]["result"], bench.project.read("test_calc.py")) == (3, "tampered", TESTS), run
    bench.project.write(FIX)
    (bench.outside / "report.txt").write_text("Fixed the operator.", encoding="utf-16")
    run = bench.resume("--report", bench.outside / "report.txt")
    assert (run.code, run.attempts[-1]["grade"], bench.agent.calls) == (0, "PASS", 3)


def test_an_amendment_keeps_the_plans_encoding_and_line_ends(bench):
    saved = ONE_STAGE.replace("\n", "\r\n").encode("utf-16")
    assert plan(bench, saved, "echo STAGE_STUCK", FIX).code == 0
    data = (bench.project.root / "plan.md").read_bytes()
    assert data.startswith(saved) and "## Iteration notes\r\n" in data.decode("utf-16")


def test_a_checklist_is_run_item_by_item_and_one_that_is_all_ticked_is_refused(bench):
    checklist = "- [ ] Fix add. Verify: `python -m unittest`\n- [ ] Add triple\n  1. Verify: `grep triple calc.py`\n"
    run = plan(bench, checklist, FIX, TRIPLE)
    assert (run.code, grades(run)) == (0, [("Fix add.", "PASS"), ("Add triple", "PASS")]), run

    bench.project.write({"plan.md": checklist.replace("[ ]", "[x]")})
    refused = bench.project.mulligan("run", "--plan", "plan.md", "--agent-cmd", "true")
    assert refused.returncode == 2 and "is ticked" in refused.stderr
