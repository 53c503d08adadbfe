"""Takes out of test ids what differs in every run: temporary folders, memory addresses and ephemeral ports.

Doubt falls on the side of leaving an id alone. What is written out in the test's own file is never taken out.
"""

import contextlib
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from mulligan.core.checks import Selection

_RANDOM, _PORT, _ADDRESS = "<random>", "<port>", "0x"
_LEFT_OUT = re.compile(rf"{_RANDOM}|{_PORT}|{_ADDRESS}(?![0-9a-f])")

_OBJECT = re.compile(r"(?<= at )0x[0-9a-f]{6,}")
# The heaps of Go and of 64-bit systems, and the default names of objects in Ruby and Java.
_POINTER = re.compile(
    r"\b0x(?:c000[0-9a-f]{6}|0{0,4}[5-7][0-9a-f]{10}[08])\b|(?<=\w:)0x[0-9a-f]{16}\b|(?<=[\w;]@)[0-9a-f]{7,8}\b(?![.@-])"
)
_LOOPBACK_PORT = re.compile(r"(?:\blocalhost|\b127\.\d+\.\d+\.\d+|\b0\.0\.0\.0|\[::1?\]):(\d{5})\b")
_EPHEMERAL = range(32769, 65535)
_CHOSEN_PORTS = (49152, 50051, 54321, 55555)

_SYSTEM_FOLDERS = r"/tmp|/var/tmp|/var/folders/\w+/\w+/T"
# The random end of a name in a temporary folder.
_RANDOM_END = re.compile(
    r"""(?x) (?:
        (?<=^tmp)[a-z0-9_]{8}                                    # Python
      | (?<=^tmp\.)[A-Za-z0-9]{8,10}                             # mktemp
      | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}              # a UUID
      | \d{8}-\d+-[a-z0-9]+                                      # Ruby
      | \d{7,}                                                   # Go, Java, a time
      | (?<![a-z0-9])(?=[a-z_]*\d+[a-z_])(?:[a-z0-9_]{8}|[0-9a-f]{10,})  # Python after a prefix; random bytes
      | (?P<mkdtemp>[A-Za-z0-9]{6})
    ) (?=(?:\.[a-z]{1,5})?$)"""
)
_WORDS = re.compile(r"[a-z]*(?:[A-Z][a-z]{2,})*\d*|[A-Z]+\d*")
_PYTEST_RUN = re.compile(r"(?<=/pytest-)\d+(?:/popen-gw\d+)?(?=/)")


class Steadier:
    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        named = {folder.rstrip("/") for folder in (env.get("TMPDIR", ""), tempfile.gettempdir())} - {""}
        folders = "|".join([*map(re.escape, sorted(named, key=len, reverse=True)), _SYSTEM_FOLDERS])
        self._temporary = re.compile(rf"(?<![\w.-])(?:/private)?(?:{folders})/([\w.-]+)")
        self._root = root
        self._sources: dict[str, str] = {}

    def steady(self, test: str, file: str) -> str:
        def unless_written(found: re.Match[str], varying: str, mark: str) -> str:
            if not varying or varying in self._source(file):
                return found[0]
            before, _, after = found[0].rpartition(varying)
            return before + mark + after

        if "0x" in test or "@" in test:
            test = _OBJECT.sub(_ADDRESS, test)
            test = _POINTER.sub(lambda found: unless_written(found, found[0], _ADDRESS), test)
        if "/" in test:
            test = self._temporary.sub(lambda found: unless_written(found, _random_end(found[1]), _RANDOM), test)
            test = _PYTEST_RUN.sub(_RANDOM, test) if "/pytest-of-" in test else test
        return _LOOPBACK_PORT.sub(lambda found: unless_written(found, _ephemeral(found[1]), _PORT), test)

    def _source(self, file: str) -> str:
        if file not in self._sources:
            self._sources[file] = ""
            with contextlib.suppress(OSError, ValueError):
                self._sources[file] = (self._root / file).read_text(errors="replace")
        return self._sources[file]


def _random_end(name: str) -> str:
    found = _RANDOM_END.search(name)
    reads_as_words = found and found["mkdtemp"] and _WORDS.fullmatch(found["mkdtemp"])
    return found[0] if found and not reads_as_words else ""


def _ephemeral(port: str) -> str:
    looks_chosen = int(port) in _CHOSEN_PORTS or port.endswith("000")
    return port if int(port) in _EPHEMERAL and not looks_chosen else ""


def as_runners_know_it(only: Selection | None) -> Selection | None:
    """No runner knows an id from which something was taken out, so its whole file is asked for, or else everything."""
    if only is None:
        return None
    files = [file for test, file in only.tests.items() if _LEFT_OUT.search(test)]
    return Selection(only.tests, tuple(dict.fromkeys([*only.files, *files]))) if all(files) else None
