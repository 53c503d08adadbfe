"""How a test failed, by its runner's message: on a value, or before it got as far as comparing one."""

import re

_MISMATCH = r"(?i)assert|expect|\bwant|\bgot\b|snapshot|mismatch|not equal|!=|did not raise"
_CRASH = r"\b(Name|Import|ModuleNotFound|Syntax|Reference|FileNotFound)Error\b|fixture '.*' not found"
_NO_SUCH_THING = (
    r"\b(Name|Import|ModuleNotFound|Reference)Error\b|(?<!'NoneType' object )has no attribute"
    r"|unexpected keyword argument|is not a (function|constructor)|Call to undefined (function|method)"
)


def mentions_a_mismatch(message: str) -> bool:
    return re.search(_MISMATCH, message) is not None


def opens_with_a_mismatch(message: str) -> bool:
    """Stricter, since the message of a crash may quote the assertion that it came in."""
    return re.match(_MISMATCH, message) is not None


def is_crash(message: str) -> bool:
    """Something that the test needs is not there, so the test itself may be what needs repair."""
    return re.search(_CRASH, message) is not None


def lacks_its_subject(message: str) -> bool:
    """The test calls something that is no longer there."""
    return re.search(_NO_SUCH_THING, message) is not None and not opens_with_a_mismatch(message)


def is_syntax_error(message: str) -> bool:
    return re.search(r"(Syntax|Indentation)Error", message) is not None
