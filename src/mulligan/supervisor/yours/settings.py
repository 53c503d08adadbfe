"""Files such as `.env`, where the lines of a template look much like the real ones that they have replaced."""

from mulligan.core.edits import lines_of


def were_replaced(theirs: bytes | None, now: bytes | None) -> bool:
    """Whether most of their lines are gone. To give one setting a new value is only to edit the file."""
    gone, names_now = lines_of(theirs) - lines_of(now), set(map(_name, lines_of(now)))
    is_one_new_value = len(gone) == 1 and _name(min(gone)) in names_now
    return 2 * len(gone) > len(lines_of(theirs)) and not is_one_new_value


def combined(theirs: bytes | None, now: bytes | None) -> bytes:
    """Their file, and then the settings that it lacks."""
    their_names = set(map(_name, lines_of(theirs)))
    new = [line for line in (now or b"").splitlines() if line.strip() and _name(line.strip()) not in their_names]
    return b"\n".join([(theirs or b"").rstrip(b"\n"), *new, b""]) if new else theirs or b""


def _name(line: bytes) -> bytes:
    return line.removeprefix(b"export ").partition(b"=")[0].strip()
