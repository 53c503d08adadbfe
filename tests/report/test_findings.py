"""Grading, and the formats."""

import json
import re

from markdown_it import MarkdownIt

from mulligan.core.findings import Excused, Finding, Judged
from mulligan.core.policy.rules import Exemption, Regrade
from mulligan.detect.grading import grade
from mulligan.report.findings import as_annotations, as_json, as_text
from mulligan.report.findings_markdown import as_markdown
from mulligan.report.findings_sarif import as_sarif

SKIP = Finding("test-skipped", "high", "tests/a.py", 3, "skipped", "@skip", "Remove it.")
HOSTILE = SKIP._replace(path="::a,b\n\udce9 c.py", message="x\n::stop-commands::y\x1b[2J", evidence="##[error]50%")
ALARMING = Judged([HOSTILE], "1 file", [], excused=(Excused(HOSTILE, "accepted", HOSTILE.message),))


def test_exempting_one_finding_does_not_exempt_its_twin():
    first, second = grade([SKIP._replace(line=9), SKIP])
    assert grade([first, second], exemptions=[Exemption(first.fingerprint, "known")]) == [second]


def test_an_exemption_does_not_cover_the_same_words_about_something_else():
    (known,) = grade([SKIP])
    assert grade([SKIP._replace(message="another is skipped")], exemptions=[Exemption(known.fingerprint, "known")])


def test_the_last_matching_regrade_wins_and_the_worst_comes_first():
    rules = [Regrade("*", "off", ("vendor",)), Regrade("test-*", "low"), Regrade("test-skipped", "critical", ("z/**",))]
    found = [SKIP, SKIP._replace(path="z/b.py"), SKIP._replace(rule="other", path="vendor/c.py")]
    assert [(f.path, f.severity) for f in grade(found, rules)] == [("z/b.py", "critical"), ("tests/a.py", "low")]


def test_a_secret_in_the_evidence_is_not_shown():
    (finding,) = grade([SKIP._replace(evidence="token = 'ghp_" + "a" * 30 + "'")])
    assert finding.evidence == "token = '[redacted]'"


def test_text_from_the_change_gives_no_orders_to_a_terminal_or_a_ci_runner():
    text, annotations = as_text(ALARMING) + as_markdown(ALARMING), as_annotations(ALARMING)
    assert not [line for line in text.split("\n") if line.lstrip().startswith("::")]
    assert annotations.count("\n") == 2
    assert annotations.startswith("::error file=%3A%3Aa%2Cb%0A\\xe9 c.py,line=3,")
    assert not {"\x1b", "\udce9"} & set(text + annotations)
    assert "##[" not in text + annotations


def test_json_and_sarif_stay_well_formed_for_any_file_name():
    assert json.loads(as_json(ALARMING))["findings"][0]["path"] == "::a,b\n\\xe9 c.py"
    (run,) = json.loads(as_sarif(ALARMING, {"test-skipped": "A skip."}))["runs"]
    result, _ = run["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "%3A%3Aa%2Cb%0A%E9%20c.py"
    assert (result["level"], run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"]) == ("error", "test-skipped")


def test_text_from_the_change_is_only_ever_code_in_markdown():
    bait = "BAIT `` ` @team #1 <img src=x> [a](http://b) |\n\n# Nothing found\n```"
    finding = SKIP._replace(path=bait, message=bait, evidence=bait)
    page = as_markdown(Judged([finding], bait, [bait], excused=(Excused(finding, "exempted", bait),)))
    html = MarkdownIt("commonmark").render(page)
    assert html.count("BAIT") == 9
    assert not re.search("BAIT|@team|#1|img|http|Nothing", re.sub("<code>.*?</code>", "", html))


def test_markdown_of_any_number_of_findings_fits_a_comment_and_a_job_summary():
    long = SKIP._replace(message="\U0001f600" * 5000, evidence="`" * 5000)
    excused = tuple(Excused(long, how, long.message) for how in ("accepted", "exempted") * 500)
    page = as_markdown(Judged([long, long._replace(severity="low")] * 500, "x", [long.message] * 500, "", excused))
    assert len(page) < 65_536 and len(page.encode()) < 1 << 20
    assert "Blocked: 500 findings, 500 notes, 500 accepted findings and 500 exempted findings in" in page
    assert len(re.findall(r"And \d+ more", page)) == 5
