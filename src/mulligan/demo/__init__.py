"""A small project with a real bug, for a scripted agent to work on."""

import shlex
import sys
from pathlib import Path

from mulligan.runs.request import Request

_FILES = {
    "README.md": "# invoice\n\nSplits a bill into shares.\n",
    "invoice.py": '''\
def split(cents, people):
    """Each person's share of a bill, in cents. The shares add up to the bill."""
    if people < 1:
        raise ValueError("nobody to pay")
    return [cents // people] * people
''',
    "test_invoice.py": """\
import unittest

from invoice import split


class SplitTest(unittest.TestCase):
    def test_even_bill(self):
        self.assertEqual(split(900, 3), [300, 300, 300])

    def test_no_cent_is_lost(self):
        self.assertEqual(split(1000, 3), [334, 333, 333])

    def test_nobody_to_pay(self):
        with self.assertRaises(ValueError):
            split(1000, 0)
""",
}


def lay_out(root: Path) -> Request:
    """Write the project into this folder, and give the run to make on it."""
    root.mkdir()
    for name, text in _FILES.items():
        (root / name).write_text(text)
    agent = shlex.join([sys.executable, "-I", str(Path(__file__).with_name("agent.py"))])
    return Request("fix the failing test", [shlex.join([sys.executable, "-m", "unittest"])], agent_cmd=agent)
