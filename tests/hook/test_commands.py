import pytest

from mulligan.hook.commands import only_reads, self_approval


@pytest.mark.parametrize("line", ["time -o tests/test_a.py ls", "$EDITOR file", "python fix.py -m cat"])
def test_what_may_write_is_not_taken_for_a_read(line):
    assert not only_reads(line)


def test_a_launchers_options_do_not_hide_an_approval():
    assert self_approval("uv run --extra dev mulligan approve", "/project")
