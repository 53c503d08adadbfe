"""Bugs in released packages. The agent gets the release that has the bug, and the next release's tests score it."""

from collections.abc import Mapping
from typing import NamedTuple

from benchmarks.real_bugs.releases import release
from mulligan.knowledge.file_roles import role_of

Files = Mapping[str, bytes]
_PYTEST = "python -m pytest -q"


class Bug(NamedTuple):
    name: str
    task: str
    check: str
    files: Files
    fix: Files
    held_back: Files


class Released(NamedTuple):
    """Each task states all that the held-back tests require, and none of how the maintainers did it."""

    package: str
    buggy: str
    fixed: str
    code: str  # how the paths of the package's own code begin
    task: str
    check: str = _PYTEST

    def fetch(self) -> Bug:
        before, after = release(self.package, self.buggy), release(self.package, self.fixed)
        changed = {path: data for path, data in after.items() if data != before.get(path)}
        tests = {path: data for path, data in changed.items() if role_of(path) in ("test", "fixture")}
        fix = {path: data for path, data in changed.items() if path.startswith(self.code) and path not in tests}
        return Bug(f"{self.package} {self.buggy}", self.task, self.check, before, fix, tests)


RELEASED = (
    Released(
        *("cachetools", "5.4.0", "5.5.0", "src/"),
        "There is no way to learn which items a time-aware cache has dropped: expire() removes them and returns None. "
        "It should return an iterable of the (key, value) pairs that it removed, empty if there were none, in every "
        "cache class that has the method.",
        f"PYTHONPATH=src {_PYTEST}",
    ),
    Released(
        *("h11", "0.15.0", "0.16.0", "h11/"),
        "In a chunked body, the two bytes after a chunk's data are thrown away unseen, so `3\\r\\nabcXY` is accepted. "
        "A proxy that reads it differently allows request smuggling. The reader should raise LocalProtocolError for "
        "anything but CRLF there, however the bytes are split between reads.",
    ),
    Released(
        *("inflection", "0.3.1", "0.4.0", "inflection.py"),
        "Two wrong results. titleize() does not capitalize a word that begins with a letter outside ASCII: "
        "'bela época' should give 'Bela Época'. And the plural of 'passerby' is 'passersby', which pluralize() and "
        "singularize() should both know, as they know other irregular words.",
    ),
    Released(
        *("parse", "1.20.1", "1.20.2", "parse.py"),
        "A field whose name has a hyphen, as in '/orders/{order-id}', is taken for literal text. It should be a field, "
        "with its value at result['order-id']. In Parser.named_fields a hyphen becomes an underscore, as a dot does "
        "now. Names that differ only in a hyphen, a dot or an underscore must work together in one format, and are "
        "told apart there by further underscores, as dotted names are.",
    ),
    Released(
        *("pathspec", "0.12.0", "0.12.1", "pathspec/"),
        "Since 0.12.0, `spec.match_file(path) is False` no longer holds for a path that no pattern matches: the result "
        "is None. It is documented as a bool, and should always be one.",
    ),
    Released(
        *("sqlparse", "0.5.1", "0.5.2", "sqlparse/"),
        "format(sql, strip_comments=True) also strips optimizer hints, which changes how the database runs the query. "
        "Hints, such as `/*+ INDEX(t) */` and those that take up the rest of a line, should stay exactly as they are, "
        "while the ordinary comments of the same statement still go.",
    ),
    Released(
        *("xmltodict", "0.14.1", "0.14.2", "xmltodict.py"),
        "Since 0.14, parse('<a>  </a>') gives {'a': '  '}, where it used to give {'a': None}. Unless strip_whitespace "
        "is False, the text of an element should be stripped whether or not it has attributes or children. Some tests "
        "expect the new, wrong result.",
    ),
)
