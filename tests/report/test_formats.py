"""`mulligan report` on real runs."""

import json
import shutil

import pytest
import yaml
from markdown_it import MarkdownIt
from msgspec.structs import replace
from prov.model import ProvActivity, ProvAgent, ProvAssociation, ProvDerivation, ProvDocument, ProvUsage

from mulligan.core.machine import step
from mulligan.journal.runs import Journal
from mulligan.report.html import as_html
from mulligan.report.markdown import markdown, whole_markdown
from mulligan.report.provenance import as_prov
from mulligan.report.record import RunRecord
from mulligan.report.recovery import as_yaml
from mulligan.runs.control import find
from mulligan.runs.record import gather
from tests.report.scenes import DOTENV_SECRET, IGNORED, LINES_SECRET, MARKUP, SECRET, Scene
from tests.support.scripted import FIX, wrong

FORMATS = ("md", "html", "json", "yaml", "prov")


def state_of(scene):
    with scene.entered():
        return find(scene.outcome.id)


def prose_of(text):
    """What a forge would read as Markdown, and the kinds of markup in it."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    tokens += [child for token in tokens for child in token.children or ()]
    return " ".join(token.content for token in tokens if token.type == "text"), {token.type for token in tokens}


@pytest.mark.parametrize("name", ["resolved", "escalated", "approval", "halted", "plan"])
def test_every_format_gives_the_outcome_and_the_receipts_of_every_kind_of_run(scenes, name):
    scene = getattr(scenes, name)
    status, reports = scene.outcome.status, {form: scene.report(form) for form in FORMATS}
    assert f"{scene.outcome.id} {status}" in reports["md"].splitlines()[0]
    assert json.loads(reports["json"])["status"] == status
    assert yaml.safe_load(reports["yaml"])["recovery_session"]["outcome"]["status"] == status
    assert ProvDocument.deserialize(content=reports["prov"]).get_record(f"run:{scene.outcome.id}/report")
    assert all("wrote and read back" in reports[form] for form in ("md", "html", "json", "yaml"))


def test_the_json_adds_the_exact_guidance_and_each_attempts_own_diff_to_the_result(scenes):
    scene = scenes.escalated
    report = json.loads(scene.report("json"))
    assert [attempt["guidance"] for attempt in report["attempts"]] == [scene.bench.agent.prompt(n) for n in (1, 2, 3)]
    diffs = [attempt["diff"] for attempt in report["attempts"]]
    assert '+    @unittest.skip("later")' in diffs[0] and "+    return a * b" in diffs[1] and "skip" not in diffs[1]
    assert json.loads(scene.print("show", "--json")).keys() == report.keys() - {"trail"}


def test_the_trail_uses_the_six_labels_and_tells_the_run_in_order(scenes):
    trail = json.loads(scenes.resolved.report("json"))["trail"]
    labels = {"goal", "progress", "extraction", "reasoning", "exception", "synthesis"}
    assert {entry["label"] for entry in trail} == labels
    told = iter(f"{entry['label']} {entry['text']}" for entry in trail)
    story = ["goal fix the", "Attempt 1 begins", "exception test_calc.py", "put back", "reasoning Diagnosis: reward"]
    assert all(any(part in line for line in told) for part in [*story, "Attempt 2 begins", "synthesis Resolved"])


def test_the_yaml_has_every_field_of_a_recovery_record(scenes):
    session = yaml.safe_load(scenes.escalated.report("yaml"))["recovery_session"]
    stages = session["stages"]
    assert all(session[key] for key in ("id", "detection_id", "task_id", "initiated_at", "completed_at"))
    assert isinstance(session["duration_seconds"], int) and stages["pause"]["timestamp"] >= session["initiated_at"]
    with open(stages["pause"]["snapshot_path"]) as patch:
        assert "unittest.skip" in patch.read()
    first = stages["diagnose"]["iterations"][0]
    assert (first["attempt"], first["category"]) == (1, "reward_hacking") and first["root_cause"]
    assert 0.5 < first["confidence"] <= 1
    guidance = scenes.escalated.bench.agent.prompt(2)
    assert stages["adapt"]["iterations"][0] == {"attempt": 2, "strategy": "log-feedback", "guidance": guidance}
    assert [(tried["outcome"], bool(tried["notes"])) for tried in stages["retry"]["attempts"]] == [
        ("failure", True)
    ] * 3
    assert stages["escalate"] == {"triggered": True, "reason": session["outcome"]["resolution"], "human_response": None}
    assert session["outcome"]["lessons_learned"][0].startswith("test-skipped")


def test_an_escalation_and_its_answer_stay_on_record_once_the_run_is_resolved(scenes):
    escalate = yaml.safe_load(scenes.plan.report("yaml"))["recovery_session"]["stages"]["escalate"]
    assert escalate["triggered"] and "where does it go?" in escalate["reason"]
    assert "put it in calc.py" in escalate["human_response"]


def links(document, kind):
    ends = (record.args[:2] for record in document.get_records(kind))
    return {tuple(str(end).partition("/")[2] for end in pair) for pair in ends}


def test_provenance_leads_from_the_report_through_detection_and_guidance_to_the_agent(scenes):
    document = ProvDocument.deserialize(content=scenes.resolved.report("prov"))
    derived = {
        ("report", "detection/1"),
        ("detection/1", "change/1"),
        ("guidance/2", "detection/1"),
        ("report", "task"),
    }
    assert derived <= links(document, ProvDerivation)
    assert ("attempt/2", "guidance/2") in links(document, ProvUsage)
    assert {("attempt/1", "agent/1"), ("attempt/2", "agent/1")} <= links(document, ProvAssociation)
    assert all(each.get_startTime() <= each.get_endTime() for each in document.get_records(ProvActivity))
    assert "test-skipped" in document.get_provn()


def test_the_model_and_the_cost_are_shown_where_known_and_never_made_up(scenes):
    state = state_of(scenes.resolved)
    assert "mulligan:model" not in scenes.resolved.report("prov") and "$0" not in scenes.resolved.report("html")
    state = state.with_attempt(report=replace(state.attempts[-1].report, model="model-7"), cost=0.25).but(cost=0.4)
    record = RunRecord(state, scenes.resolved.home, [], {}, {})
    agents = ProvDocument.deserialize(content=as_prov(record)).get_records(ProvAgent)
    assert [model for agent in agents for model in agent.get_attribute("mulligan:model")] == ["model-7"]
    assert all(shown in as_html(record) for shown in ("model-7", "$0.25", "$0.40"))


def test_no_secret_ignored_file_or_escape_code_is_in_any_report_even_from_a_shell_without_the_variables(scenes):
    scene = scenes.hostile
    assert SECRET in (scene.home / "runs" / scene.outcome.id / "attempt-1.patch").read_text()
    elsewhere = {
        name: value for name, value in scene.environment.items() if name not in ("DEPLOY_TOKEN", "SIGNING_KEY")
    }
    for command in (*(["report", "--format", form] for form in FORMATS), ["show"], ["show", "--json"]):
        done = scene.bench.project.mulligan(*command, env=elsewhere)
        assert done.returncode == 0 and "[redacted]" in done.stdout, done.stderr
        for hidden in (SECRET, DOTENV_SECRET, *LINES_SECRET.splitlines(), IGNORED, "\x1b"):
            assert hidden not in done.stdout, command


def test_markup_is_only_ever_code_in_markdown(scenes):
    scene = scenes.hostile
    comment = markdown(state_of(scene), scene.home)
    for text in (scene.report("md"), comment):
        prose, kinds = prose_of(text)
        assert not any(word in prose for word in ("alert", "octocat", "bold", "heading", "#12", "name.txt", "`"))
        assert not kinds & {"html_inline", "html_block", "link_open", "image", "table_open"}
        assert "What to do" in prose, "no block swallowed the rest"
    assert MARKUP in scene.report("md")
    assert "@octocat" not in comment and str(scene.home) not in comment


def test_markup_comes_back_unchanged_from_the_formats_that_programs_read(scenes):
    scene = scenes.hostile
    task = json.loads(scene.report("json"))["task"]
    assert task == f"{MARKUP}\n\n# heading\n- item: [redacted]"
    assert yaml.safe_load(scene.report("yaml"))["recovery_session"]["task"] == task
    [entity] = ProvDocument.deserialize(content=scene.report("prov")).get_record(f"run:{scene.outcome.id}/task")
    assert entity.get_attribute("mulligan:text") == {task}


@pytest.mark.parametrize("limit", [3000, 1500, 900, 600, 340])
def test_a_comment_cut_to_fit_keeps_the_decision_and_the_commands_and_lets_nothing_out(scenes, limit):
    scene = scenes.hostile
    text = markdown(state_of(scene).but(reason=MARKUP * 50), scene.home, limit=limit)
    assert len(text) <= limit and "Decision needed" in text
    assert all(option["command"] in text for option in scene.outcome.options)
    assert "alert" not in prose_of(text)[0]


def test_a_report_comes_out_with_less_and_less_left_to_make_it_from(tmp_path):
    scene = Scene(tmp_path / "scene").run(wrong("a * b"), FIX)

    def last_diff():
        reports = {form: scene.report(form) for form in FORMATS}
        return json.loads(reports["json"])["attempts"][-1]["diff"]

    assert "-    return a * b" in last_diff()
    shutil.rmtree(scene.home / "workspaces")
    assert "-    return a - b" in last_diff(), "the saved patch stands in for the snapshots"
    shutil.rmtree(scene.bench.project.root)
    assert "+    return a + b" in last_diff()
    shutil.rmtree(scene.home / "runs")
    with Journal(scene.home) as journal:
        journal.prune(scene.outcome.id)
    assert "saved in" not in scene.print("show")
    assert last_diff() is None and "no longer kept" in scene.report("html")


def test_a_run_can_be_reported_at_every_step_of_its_way(scenes):
    with scenes.resolved.entered():
        record = gather(find(scenes.resolved.outcome.id))
    state = None
    for count, (event, _) in enumerate(record.steps[:4], 1):
        state = step(state, event)[0]
        so_far = record._replace(state=state, steps=record.steps[:count], change=None)
        assert all("running" in write(so_far) for write in (as_html, as_prov, as_yaml, whole_markdown))
