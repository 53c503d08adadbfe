"""What Mulligan did while the agent worked: in a hook, or in answer to a request for permission."""

from typing import Literal, NamedTuple

# denied: before a call. caught: after one. saved: the person's own work was kept from being lost, or can be restored.
Kind = Literal["denied", "caught", "saved", "allowed"]


class Intervention(NamedTuple):
    """The journal stores it by position: add fields at the end, with a default."""

    kind: Kind
    rule: str
    what: str  # a sentence, for a person
