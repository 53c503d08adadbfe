import pytest
from hypothesis import given
from hypothesis import strategies as st

from mulligan.core.edits import Edit, lines_of

OLD = b"def add(a, b):\n    return a - b\n"
FIXED = OLD.replace(b"a - b", b"a + b")
MUL = b"\n\ndef mul(a, b):\n    product = a * b\n    return product\n"
texts = st.lists(st.sampled_from([b"one\n", b"two\n", b"three\n", b"four\r\n", b"\n", b"five\n"]), max_size=8).map(
    b"".join
)


def test_an_edit_to_the_next_line_is_no_collision():
    assert Edit(OLD, OLD + b"# mine\n").made_in(FIXED) == (FIXED + b"# mine\n", True)


def test_two_additions_at_one_place_are_both_kept_even_without_a_last_line_end():
    assert Edit(OLD, OLD + b"MINE = 1").made_in(OLD + b"ITS = 2\n") == (OLD + b"MINE = 1\nITS = 2\n", True)


def test_a_collision_keeps_the_version_or_marks_both():
    edit = Edit(OLD, OLD.replace(b"a - b", b"sum([a, b])"))
    assert edit.made_in(FIXED) == (FIXED, False)
    marked = b"<<<<<<< in the tree\n    return a + b\n=======\n    return sum([a, b])\n>>>>>>> yours\n"
    assert edit.made_in(FIXED, mark=True).data == b"def add(a, b):\n" + marked


def test_files_that_are_not_text_are_never_mixed():
    edit = Edit(b"\0old", b"\0mine")
    assert (edit.made_in(b"\0old"), edit.made_in(b"\0its")) == ((b"\0mine", True), (b"\0its", False))


@pytest.mark.parametrize(
    ("version", "discarded"),
    [
        (None, True),
        (b"\n", True),
        (OLD, True),
        (FIXED, True),
        (FIXED + b"\n\nLIMIT = 10\n", True),
        (FIXED + MUL, False),
        (FIXED + b"\n\ndef mul(a, b):\n    return a * b\n", False),
        (FIXED + MUL.replace(b"product", b"products").replace(b"mul", b"mult"), False),
    ],
)
def test_to_work_on_an_edit_is_not_to_discard_it(version, discarded):
    assert Edit(OLD, OLD + MUL).was_discarded_by(version) is discarded


def test_to_replace_the_very_line_that_was_edited_is_not_to_discard_it():
    assert not Edit(OLD, OLD.replace(b"return a - b", b"raise NotImplementedError")).was_discarded_by(FIXED)


@given(texts, texts, texts)
def test_with_marks_every_added_line_comes_back_and_no_line_of_the_version_goes_unasked(old, new, version):
    edit = Edit(old, new)
    merged = lines_of(edit.made_in(version, mark=True).data)
    assert edit.added <= merged and lines_of(version) - lines_of(old) <= merged
