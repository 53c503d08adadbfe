"""Foreign text for a place where even code can call someone."""

import re

_UNSEEN = "\u200b"  # a space of no width
_ANGLE_LOOK_ALIKES = str.maketrans("<>", "\u2039\u203a")


def unaddressed(text: str) -> str:
    """Bots read a message's source, code and all, for their own name."""
    return re.sub(r"@(?=\w)", f"@{_UNSEEN}", text)


def disarmed(text: str) -> str:
    """For a service that has no escape. Its mentions and links are `@name`, `<anything>` or `[label](address)`."""
    return unaddressed(text).translate(_ANGLE_LOOK_ALIKES).replace("](", f"]{_UNSEEN}(")
