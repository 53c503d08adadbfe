import pytest

from mulligan.agents.foresight.edits import Unforeseeable
from mulligan.agents.foresight.tool_edits import of_tool

ONE_TO_TWO = {"file_path": "a.py", "old_string": "a = 1\nb", "new_string": "a = 2\nb"}


def foreseen(project, data, arguments):
    project.write({"a.py": data})
    return of_tool(arguments, str(project.root))[str(project.root / "a.py")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_finds_its_place_however_the_file_was_saved(project, encoding):
    assert foreseen(project, "a = 1\r\nb = 1\r\n".encode(encoding), ONE_TO_TWO) == b"a = 2\nb = 1\n"


def test_an_edit_keeps_bytes_that_are_not_utf_8(project):
    assert foreseen(project, b"a = 1\nb = 1  # caf\xe9\n", ONE_TO_TWO) == b"a = 2\nb = 1  # caf\xe9\n"


def test_several_edits_build_on_each_other(project):
    edits = [{"old_string": "1", "new_string": "2", "replace_all": True}, {"old_string": "2", "new_string": "3"}]
    assert foreseen(project, b"1 1", {"file_path": "a.py", "edits": edits}) == b"3 2"


@pytest.mark.parametrize("data", [b"other text", "a = 1\nb".encode("utf-16") + b"!"], ids=["no match", "damaged"])
def test_what_only_the_tool_can_tell_is_not_guessed(project, data):
    with pytest.raises(Unforeseeable):
        foreseen(project, data, ONE_TO_TWO)
