"""Reads and rewrites the arguments of `go test`."""

from __future__ import annotations

import re
import subprocess

_NOT_A_RUN_OF_TESTS = {"c", "n", "h", "help", "list", "bench", "fuzz"}
_SWITCH = re.compile(
    "a|artifacts|asan|benchmem|buildvcs|cover|failfast|fullpath|json|linkshared|modcacherw|msan|race|short|trimpath|v|"
    "work|x"
)
_TAKES_A_VALUE = re.compile(
    r"C|(?:asm|gc|gccgo|ld)flags|benchtime|buildmode|compiler|count|cover(?:mode|pkg)|cpu|exec|installsuffix|mod|"
    r"modfile|o|outputdir|overlay|p|parallel|pgo|pkgdir|\w+profile(?:rate|fraction)?|run|shuffle|skip|tags|timeout|"
    "toolexec|trace|vet"
)
_DECIDE_WHAT_IS_A_PACKAGE = ("tags", "mod", "modfile", "overlay", "race", "msan", "asan")


class GoTest:
    """The arguments of `go [-C FOLDER] test [FLAGS AND PACKAGES] [-args ARGUMENTS OF THE TEST BINARY]`."""

    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self._verb_at = 2 if arguments[0] == "-C" else 0
        self._for_go = arguments[: arguments.index("-args")] if "-args" in arguments else arguments
        self._flags = {_flag(word) for word in self._for_go if word.startswith("-")}

    @property
    def runs_tests(self) -> bool:
        return self._word(self._verb_at) == "test" and not self._flags & _NOT_A_RUN_OF_TESTS

    @property
    def folder(self) -> str:
        return self.value("C") or "."

    @property
    def style(self) -> str:
        """What the user asked to see."""
        if "json" in self._flags:
            return "json"
        return "verbose" if "v" in self._flags else "short"

    @property
    def tells_the_binary_what_to_run(self) -> bool:
        """The test binary's own flag outranks `-run`."""
        return any("test.run" in word for word in self._arguments)

    def value(self, flag: str) -> str:
        """Of the last such flag, which is the one that counts."""
        for at, word in reversed(list(enumerate(self._for_go))):
            if word.startswith("-") and _flag(word) == flag:
                if "=" in word:
                    return word.partition("=")[2]
                return "true" if _SWITCH.fullmatch(flag) else self._word(at + 1)
        return ""

    def packages(self) -> dict[str, str]:
        """The folder of each package that the command tests. Empty if that cannot be told."""
        span = self._package_span()
        if span is None:
            return {}
        flags = [f"-{flag}={self.value(flag)}" for flag in _DECIDE_WHAT_IS_A_PACKAGE if flag in self._flags]
        return folders_of([*flags, *self._arguments[span]], self.folder)

    def for_packages(self, packages: list[str]) -> GoTest:
        arguments = list(self._arguments)
        if span := self._package_span():
            arguments[span] = packages
        return GoTest(arguments)

    def overridden(self, flags: list[str]) -> GoTest:
        at = self._last_place()  # of two equal flags, the last wins
        return GoTest([*self._arguments[:at], *flags, *self._arguments[at:]])

    def with_events(self) -> list[str]:
        """The command that prints events as JSON."""
        added = ["-json"]
        if "count" not in self._flags:
            added.append("-count=1")  # any count turns the result cache off
        at = self._first_place()
        return ["go", *self._arguments[:at], *added, *self._arguments[at:]]

    def _package_span(self) -> slice | None:
        """Packages stand together, before, after or between the flags. None behind a flag that may take a value."""
        start = self._verb_at + 1
        while start < len(self._for_go) and (word := self._for_go[start]).startswith("-"):
            takes_a_value = _TAKES_A_VALUE.fullmatch(_flag(word))
            if not takes_a_value and not _SWITCH.fullmatch(_flag(word)):
                return None
            start += 2 if takes_a_value and "=" not in word else 1
        end = start
        while end < len(self._for_go) and not self._for_go[end].startswith("-"):
            end += 1
        return slice(start, end)

    def _first_place(self) -> int:
        """Right after the verb, unless `-C FOLDER` is there, which must come first."""
        after_verb = self._verb_at + 1
        return after_verb + 2 if self._word(after_verb) == "-C" else after_verb

    def _last_place(self) -> int:
        """Before the first word that is meant for the test binary."""
        for at, word in enumerate(self._for_go):
            if re.match(r"--$|--?test\.", word):
                return at
        return len(self._for_go)

    def _word(self, at: int) -> str:
        return self._arguments[at] if at < len(self._arguments) else ""


def _flag(word: str) -> str:
    return word.lstrip("-").partition("=")[0]


def folders_of(arguments: list[str], cwd: str) -> dict[str, str]:
    """By import path, for the packages that these arguments of `go list` name."""
    command = ["go", "list", "-e", "-find", "-f", "{{.ImportPath}}\t{{.Dir}}", *arguments]
    try:
        listed = subprocess.run(command, cwd=cwd, capture_output=True, errors="surrogateescape").stdout
    except OSError:  # no such folder, which `go test` will say
        return {}
    return dict(line.split("\t", 1) for line in listed.splitlines() if "\t" in line)
