import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.supervisor.side_by_side import most_telling, rewrites, shown, within

OLD = "def test_a():\n    assert f() == 1\n\n\ndef test_b():\n    assert g() == 2\n"


def found(new, encoding="utf-8", newline="\n"):
    old, new = (text.replace("\n", newline).encode(encoding) for text in (OLD, new))
    return rewrites(edited(MemoryTree({"t.py": old}), {"t.py": new}), "t.py")


@pytest.mark.parametrize("saved_as", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_only_the_rewrite_inside_the_test_is_shown(saved_as):
    inside = list(within(found(OLD.replace("1", "3").replace("2", "4"), *saved_as), 5, 6))
    assert shown(inside) == "\n  t.py:6\n    before: assert g() == 2\n    now:    assert g() == 4"


def test_an_added_line_is_shown_only_if_none_was_replaced():
    added = OLD.replace("    assert f()", "    set_mode(0)\n    assert f()")
    assert [(each.before, each.now) for each in most_telling(found(added))] == [("", "set_mode(0)")]
    assert [each.now for each in most_telling(found(added.replace("2", "4")))] == ["assert g() == 4"]
