"""Generated rules are compared with git itself in test_hiding.py."""

import pytest

from mulligan.workspace.gitignore import verdict


@pytest.mark.parametrize(
    ("rules", "path", "is_folder", "expected"),
    [
        ("*.log\n!keep.log\n", b"a/x.log", False, True),
        ("*.log\n!keep.log\n", b"a/keep.log", False, False),
        ("*.log\n# a.py\n", b"# a.py", False, None),
        ("out/\r\n", b"out", True, True),
        ("out/\r\n", b"out", False, None),
        ("/a\n", b"b/a", False, None),
        ("a  \n", b"a", False, True),
        ("a\\  \n", b"a ", False, True),
        ("caf??\n", b"caf\xc3\xa9", False, True),
        ("caf\udce9\n", b"caf\xe9", False, True),
    ],
)
def test_the_last_rule_that_mentions_a_path_decides(rules, path, is_folder, expected):
    assert verdict(rules, path, is_folder) is expected
