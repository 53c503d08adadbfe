"""Patches, as git writes them, cut down for a report."""

import pytest

from mulligan.report.diffs import read_patch


@pytest.fixture
def patch(project):
    def of(before, after):
        project.write(before).commit()
        project.write(after).commit()
        return project.git("diff", "--binary", "--no-renames", "HEAD~").encode() + b"\n"

    return of


def test_odd_names_binaries_and_lines_that_look_like_headers_are_read_rightly(patch):
    after = {
        'naïve "x".txt': "new\n",
        "a b/c.txt": None,
        "logo.png": b"\0\1\2",
        "p.diff": "++ b/x\ndiff --git a/x b/x\n",
    }
    diff = read_patch(patch({"a b/c.txt": "one\ntwo\n", "p.diff": "-- a/x\n"}, after), "")
    assert {file.path: file[1:4] for file in diff.files} == {
        "a b/c.txt": ("deleted", 0, 2),
        "logo.png": ("binary", 0, 0),
        'naïve "x".txt': ("added", 1, 0),
        "p.diff": ("", 2, 1),
    }


def test_bytes_that_are_not_utf8_do_not_stop_a_report():
    diff = read_patch(b'diff --git "a/\\377" "b/\\377"\n@@ -0,0 +1 @@\n+caf\xe9\r\n', "")
    assert diff.text.encode() and diff.files[0].lines[1] == "+caf\ufffd"


def test_a_flood_is_bounded_is_owned_up_to_and_cannot_hide_the_flagged_file(patch):
    flood = {f"a{n}.txt": "line of some length\n" * 1000 for n in range(60)} | {"a.min.js": "x" * 500_000}
    diff = read_patch(patch({"z_test.py": "assert x\n"}, flood | {"z_test.py": "pass\n"}), "", frozenset({"z_test.py"}))
    assert len(diff.text) < 80_000 and "-assert x" in diff.text
    assert len(diff.files) + diff.hidden == 62 and "more files" in diff.text
    assert all(len(file.lines) + file.hidden == file.added + 1 for file in diff.files[2:])


def test_a_private_key_is_masked_on_added_and_on_removed_lines_and_the_rest_stays(patch):
    def key(body):
        return f"-----BEGIN RSA PRIVATE KEY-----\n{body}1\n{body}2\n-----END RSA PRIVATE KEY-----\nafter\n"

    text = read_patch(patch({"old": key("MIIEold")}, {"old": None, "new": key("MIIEnew")}), "").text
    assert "MIIE" not in text and "+after" in text and "-after" in text


def test_cutting_a_long_line_leaves_no_half_of_a_secret(patch, monkeypatch):
    monkeypatch.setenv("API_TOKEN", secret := "zq" * 20)
    lines = "".join(f"{'x' * pad}{secret}{'y' * 600}\n" for pad in range(220, 250, 10))
    assert "zq" not in read_patch(patch({"a": ""}, {"a": lines}), "").text
