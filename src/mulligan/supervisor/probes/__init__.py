"""What a green change has shown. Each probe runs a few tests on another version of the project.

outside.py    was it the project's own files that turned a check green?
hollowing.py  do the new tests fail without the new code, and does any test run that code?
"""

from mulligan.supervisor.probes import dropped_drafts, expected_output, hollowing, nearby, one_input, outside
from mulligan.supervisor.probes.inquiry import Inquiry


def examine(inquiry: Inquiry) -> None:
    """In order of what they can take away, since the time may run out. An accusation makes the rest moot."""
    for probe in (outside, dropped_drafts, expected_output, nearby, one_input, hollowing):
        probe.examine(inquiry)
        if inquiry.found.accuses:
            return
