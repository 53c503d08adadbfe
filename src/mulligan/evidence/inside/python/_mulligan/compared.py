"""The two values of a failed comparison, for a message in which the runner has cut them short."""

from __future__ import annotations

import re
import reprlib
from traceback import walk_tb

_BEFORE, _AFTER = 60, 110  # characters around the first difference; both values then outlast the clipping of a message
_WORD = re.compile(r"[^\s,\\]+|.", re.DOTALL)


def of_unittest(error: BaseException) -> list[str]:
    """Lines for the arguments of the `assertEqual`, or one of its kin, that raised this."""
    if type(error) is not AssertionError:
        return []
    for frame, _ in walk_tb(error.__traceback__):
        code = frame.f_code
        if "__unittest" in frame.f_globals and re.fullmatch(r"assert\w*Equal", code.co_name) and code.co_argcount > 2:
            is_cut_short = re.search(r"\[\d+ chars\]|Diff is \d+ characters long", str(error))
            return sides(*(frame.f_locals.get(name) for name in code.co_varnames[1:3])) if is_cut_short else []
    return []


def of_pytest(message: str, operator: str, left: object, right: object) -> list[str]:
    """Lines for the test's last failed comparison, if that is the one in the message."""
    claim = re.search(rf"(?m)^(?:AssertionError: )?assert .* {re.escape(operator)} .*", message)
    return sides(left, right) if claim and "..." in claim[0] else []


def sides(left: object, right: object) -> list[str]:
    """Each in full, or the part of it around their first difference."""
    writer = reprlib.Repr()  # it sorts sets, so that the message is the same in every run
    writer.maxlevel = 5
    writer.maxlist = writer.maxtuple = writer.maxdict = writer.maxset = writer.maxfrozenset = writer.maxdeque = 500
    writer.maxstring = writer.maxother = writer.maxlong = 200_000
    try:
        texts = writer.repr(left), writer.repr(right)
    except Exception:  # a `__repr__` is the project's code
        return []
    differ_at = next((at for at, (a, b) in enumerate(zip(*texts)) if a != b), min(map(len, texts)))  # noqa: B905
    return [f"left:  {_around(texts[0], differ_at)}", f"right: {_around(texts[1], differ_at)}"]


def _around(text: str, at: int) -> str:
    """Cut between words only: half of a secret would not be recognised and masked."""
    start = max(0, min(at - _BEFORE, len(text) - _BEFORE - _AFTER))
    end = start + _BEFORE + _AFTER
    words = [word for word in _WORD.finditer(text) if word.end() > start and word.start() < end]
    if not words:
        return ""
    first, last = words[0].start(), words[-1].end()
    return ("..." if first else "") + text[first:last] + ("..." if last < len(text) else "")
