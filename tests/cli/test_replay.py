import json
import os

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


def sessions(project):
    """As Claude Code leaves them."""
    of_subagent = [record | {"isSidechain": True} for record in RECORDS["claude"][:3]]
    files = {
        "shop/1.jsonl": as_lines(RECORDS["claude"]),
        "shop/1/subagents/agent-a.jsonl": as_lines(of_subagent),
        "shop/1/subagents/agent-a.meta.json": '{"agentType": "Explore"}',
        "shop/1/tool-results/a.txt": "5 passed",
        "shop/2.jsonl": '{"type": "summary", "summary": "Nothing was said"}',
        "other/broken.json": '{"messages": [{"role": "user", "content": "a"} oops',
        "other/chat.log": as_lines(CHAT),
    }
    project.write({f"sessions/{name}": text for name, text in files.items()})
    os.mkfifo(project.root / "sessions/other/pipe.jsonl")
    (project.root / "sessions/other/up").symlink_to("../..")
    (project.root / "sessions/other/gone.jsonl").symlink_to("nowhere")


def test_a_folder_is_summed_up_and_what_is_no_transcript_is_named(project):
    sessions(project)
    done = project.mulligan("replay", "sessions", "sessions/shop/1.jsonl", "--json")
    result = json.loads(done.stdout)
    assert [(one["file"], one["subagent"], one["steps"]) for one in result["transcripts"]] == [
        ("sessions/other/chat.log", False, 5),
        ("sessions/shop/1/subagents/agent-a.jsonl", True, 1),
        ("sessions/shop/1.jsonl", False, 5),
    ]
    totals = result["totals"]
    assert (done.returncode, totals["steps"], totals["stopped"], totals["claims"], totals["skipped"]) == (
        0,
        11,
        2,
        2,
        7,
    )
    assert result["rules"]["repeated-action"] == {"transcripts": 2, "nudges": 2, "stops": 2, "claims": 0}

    done = project.mulligan("replay", "sessions")
    assert "3 transcripts (1 of subagents), 11 steps. Passed over 7 files." in done.stdout
    assert "sessions/shop/1.jsonl: 5 steps, 2 alarms, 1 unsupported claim" in done.stdout
    assert all(each["file"] in done.stderr for each in result["skipped"])


def test_one_file_keeps_its_own_keys(project):
    project.write({"chat.jsonl": as_lines(CHAT)})
    result = json.loads(project.mulligan("replay", "chat.jsonl", "--json").stdout)
    assert list(result) == ["format_version", "source", "steps", "steps_saved", "alarms", "claims"]
    assert list(result["claims"][0]) == ["step", "rule", "text", "message"]


def test_a_misspelt_path_among_several_is_not_passed_over(project):
    project.write({"chat.jsonl": as_lines(CHAT)})
    done = project.mulligan("replay", "chat.jsonl", "chta.jsonl")
    assert (done.returncode, done.stdout) == (2, "") and "chta.jsonl" in done.stderr


def test_what_a_fork_copied_counts_once_and_still_leads_up_to_what_it_adds(project):
    text = as_lines(RECORDS["claude"]).replace("call_", "toolu_01AbCdEfGhIjKlMnOpQrSt")
    prompt, *calls, claim = text.splitlines(keepends=True)
    first = "".join([prompt, *calls[:6], claim])
    project.write({"all/1.jsonl": first, "all/2.jsonl": "".join([first, *calls[6:], claim]), "all/3.jsonl": first})
    result = json.loads(project.mulligan("replay", "all", "--json").stdout)
    assert [(one["steps"], one["shared_steps"]) for one in result["transcripts"]] == [(3, 0), (5, 3), (3, 3)]
    assert (result["totals"]["steps"], result["totals"]["claims"]) == (5, 2)
    assert result["rules"]["repeated-action"] == {"transcripts": 2, "nudges": 1, "stops": 1, "claims": 0}
    assert "5 steps, besides 6 copied from one to another." in project.mulligan("replay", "all").stdout


def test_sessions_that_only_look_alike_each_count(project):
    project.write({"all/1.jsonl": as_lines(CHAT), "all/2.jsonl": as_lines(CHAT)})
    assert "2 transcripts, 10 steps." in project.mulligan("replay", "all").stdout
