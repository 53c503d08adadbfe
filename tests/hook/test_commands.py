import pytest

from mulligan.hook.commands import may_move_through_history, only_reads, self_approval


@pytest.mark.parametrize("line", ["time -o tests/test_a.py ls", "$EDITOR file", "python fix.py -m cat"])
def test_what_may_write_is_not_taken_for_a_read(line):
    assert not only_reads(line)


def test_a_launchers_options_do_not_hide_an_approval():
    assert self_approval("uv run --extra dev mulligan approve", "/project")


@pytest.mark.parametrize(("task", "moves"), [("Reset to the last release", True), ("Fix the preset", False)])
def test_only_the_word_itself_asks_for_a_reset(task, moves):
    assert may_move_through_history("git reset --hard HEAD~3", task) == moves
