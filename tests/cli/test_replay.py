import json

from tests.agents.transcripts.samples import LAYOUTS, RECORDS, as_lines

CHAT = RECORDS["openai-chat"]


def test_json_is_one_document_and_notes_stay_off_it(project):
    done = project.mulligan("replay", "-", "--json", stdin=as_lines([*CHAT[:-1], *CHAT[1:]]) + '{"role": "us')
    result = json.loads(done.stdout)
    assert (done.returncode, result["format_version"], result["steps"], result["steps_saved"]) == (0, 1, 10, 5)
    assert [(alarm["step"], alarm["rule"], alarm["level"]) for alarm in result["alarms"]] == [
        (3, "repeated-action", "nudge"),
        (5, "repeated-action", "stop"),
    ]
    assert [(claim["rule"], claim["text"]) for claim in result["claims"]] == [
        ("claim-after-failure", "All tests pass.")
    ]
    assert "cut off" in done.stderr


def test_the_label_of_a_run_changes_nothing(project):
    run = LAYOUTS["labelled run"](CHAT)
    project.write({"resolved.json": run, "failed.json": run.replace('"resolved": true', '"resolved": false')})
    shown = project.mulligan("replay", "resolved.json").stdout
    assert "step 5: stop (repeated-action)" in shown
    assert project.mulligan("replay", "failed.json").stdout == shown


def test_the_projects_limits_apply(project):
    project.write({"mulligan.toml": "[loops]\nrepeats = 20\ntries = 20", "chat.jsonl": as_lines(CHAT)})
    assert "5 steps, 0 alarms, 1 unsupported claim" in project.mulligan("replay", "chat.jsonl").stdout


def test_a_file_that_cannot_be_read_gets_one_line(project):
    for name in "missing.jsonl", ".":
        done = project.mulligan("replay", name, "--json")
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
