import pytest

from mulligan.hook.agents.json_edits import append, remove


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{\n  "b": 2\n}'),
        ('{\n\t"a": 1 // mine\n}', '{\n\t"a": 1, // mine\n\t"b": 2\n}'),
        ('{\n    "a": "},",\n}', '{\n    "a": "},",\n    "b": 2,\n}'),
    ],
)
def test_a_member_comes_and_goes_in_the_files_own_layout(before, after):
    assert append(before, (), 2, "b") == after
    assert remove(after, ("b",)) == before


def test_of_a_repeated_key_the_one_that_readers_keep_is_edited():
    assert remove('{"a": [1, 2], "a": [3, 4]}', ("a", 1)) == '{"a": [1, 2], "a": [3]}'
