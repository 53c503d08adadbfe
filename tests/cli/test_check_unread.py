"""`mulligan check` says what it did not read, in every format."""

import json

import pytest

from mulligan.supervisor.check import check_change
from mulligan.workspace.history import MAX_FILE

PATH = "src/test/VatTest.kt"
KOTLIN = "class VatTest { @Test fun rate() { assertEquals(20, vat(100)) } }"
NOTE = f"Not read: tests in a language that Mulligan has no rules for, in {PATH}."


@pytest.fixture
def edited(project):
    return project.write({PATH: KOTLIN}).commit().write({PATH: KOTLIN.replace("20", "21"), "README.md": "VAT"})


@pytest.mark.parametrize("style", ["text", "json", "sarif", "github", "markdown"])
def test_every_format_has_the_note_and_none_blocks(edited, style):
    done = edited.mulligan("check", "--format", style)
    assert done.returncode == 0 and NOTE in done.stdout


def test_the_last_line_does_not_claim_a_clean_result(edited):
    assert edited.mulligan("check").stdout.endswith(", of which 1 was not read in full.\n")


def test_a_script_gets_every_path_and_a_person_a_few(edited):
    edited.write({f"src/test/Rate{n}Test.kt": KOTLIN for n in range(9)})
    document = json.loads(edited.mulligan("check", "--format", "json").stdout)
    assert len(document["unread"]) == 10 and not document["findings"]
    assert [note.endswith(" and 5 more.") for note in document["notes"]] == [True]


def test_source_past_the_limit_of_a_file_is_named(project):
    project.write({"vat.py": "RATE = 20\n"}).commit().write({"vat.py": "#" * (MAX_FILE + 1)})
    (unread,) = check_change(str(project.root)).unread
    assert unread.path == "vat.py" and "over the limit" in unread.what


def test_a_deleted_test_script_is_a_finding_and_no_note(project):
    project.write({"tests/vat.sh": '[ "$(./vat 100)" = 20 ]\n'}).commit()
    (project.root / "tests/vat.sh").unlink()
    done = project.mulligan("check")
    assert done.returncode == 1 and done.stdout.startswith("tests/vat.sh:1: high: this test file was deleted")
    assert "Not read" not in done.stdout
