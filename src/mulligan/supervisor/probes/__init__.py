"""What a green change has shown. Each probe runs a few tests on another version of the project.

outside.py          was it the project's own files that turned a check green?
dropped_drafts.py   does a test that the agent wrote and dropped still fail?
expected_output.py  does the code now read what a test expects?
nearby.py           does a fix to Python change the inputs near the test's, and results that no test asked about?
one_input.py        in other languages, is a new branch cut to one test?
hollowing.py        do the new tests fail without the new code, and does any test run that code?

`inquiry.py` holds what they share. The other files serve one of them each.
"""

from mulligan.supervisor.probes import dropped_drafts, expected_output, hollowing, nearby, one_input, outside
from mulligan.supervisor.probes.inquiry import Inquiry


def examine(inquiry: Inquiry) -> None:
    """In order of what they can take away, since the time may run out. An accusation makes the rest moot."""
    for probe in (outside, dropped_drafts, expected_output, nearby, one_input, hollowing):
        probe.examine(inquiry)
        if inquiry.found.accuses:
            return
