"""What a call's output says, in a form that is the same when only the clock or an address differs."""

import re
from typing import NamedTuple
from zlib import adler32, crc32

_HALF = 8_000
_LONGEST_CLEANED = 60_000  # most agent CLIs cut a result before this length
_NOISE = (
    r"\x1b\[[0-9;]*m|0x[0-9a-fA-F]{6,}|/tmp/[\w.-]*(?:tmp|pytest-|go-build)[\w/-]*|/tmp/tmp\w+"
    r"|\b\d{1,6}(?:\.\d{1,9})? ?(?:[mµn]?s|sec|seconds)\b|\b(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?"
    r"|(?<=[Ss]eed)[:= ]{1,20}\d+|(?<=\bid)[:= ]{1,3}\d{10,}|/tmp/[\w.-]{1,40}[-.]\w{8}\b"
)
_LINE_NUMBERS = r"(?<=line )\d+|(?<=\w):\d+(?::\d+)?\b|(?<=\w)\(\d+,\d+\)"
_FAILING_TEST = r"(?m)^\s{0,8}(?:FAILED \S*::|(?:FAIL|ERROR): (?=test)|--- FAIL: |● |not ok \d+ - |_{3,} (?=\w))(\S+)"
_ERROR = (
    r"(?m)^(?:E +|\s{0,8})([\w.]{0,80}(?:Error|Exception)\b(?::.*|$)|assert .*|(?:fatal|panic|[Ee]rror(?:\[\w+\])?): .*"
    r"|.{0,200}(?:: (?:fatal )?error\b|command not found|No such file or directory|Permission denied).*)"
)
_FAILED = (
    r"(?m)(?<![\w.])([1-9]\d{0,6}) (?:(?:tests? )?failed|failing|fail$|failures?|errors?|exceptions)\b"
    r"|(?<!expected )\b(?:[Ff]ailures|[Ee]rrors|Failed)[=:] {0,8}([1-9]\d{0,6})|^[#\u2139] fail +([1-9]\d{0,6})"
)
_RED = (
    r"(?m)^(?:FAILED\b|FAIL\b|--- FAIL|not ok |test result: FAILED|.{0,12}BUILD FAIL|Result: FAIL|\[  FAILED  \]"
    r"|Executed \d.{0,80}\d (?:fails?|FAILED)\b)|Some tests failed\.|Tests: succeeded \d+, failed [1-9]"
)
_HINT = r"ail|rror|xception|assert|fatal|panic|not found|No such|denied"
_CRASH = "Traceback (most recent call last)"
_GREEN = (
    r"(?m)\b[1-9]\d* (?:passed|passing)\b|^OK\b|^ok\s|^PASS\b|test result: ok|BUILD SUCCESS|^[#\u2139] fail 0"
    r"| 0 failures|^All (?:checks|tests) pass|^Success: no issues"
)
_EMPTY = r"no tests ran|Ran 0 tests|No tests? (?:files )?found|\[no tests to run\]"


class Failure(NamedTuple):
    key: str  # the same however the command that showed it was worded
    line: str
    size: int  # how much is wrong; a smaller number from the same command is progress


def digest(*parts: str) -> str:
    """Short and cheap to import. A collision costs one miscounted step."""
    data = "\0".join(parts).encode(errors="replace")
    return f"{crc32(data):08x}{adler32(data) & 0xFFFF:04x}"


def ends_of(output: str) -> str:
    return output if len(output) <= 2 * _HALF else f"{output[:_HALF]}\n{output[-_HALF:]}"


def steady(output: str) -> str:
    """Without what varies between two runs of an unchanged program. The middle of a long output is kept as a digest."""
    cleaned = len(output) <= _LONGEST_CLEANED
    output = re.sub(_NOISE, "", output) if cleaned else output
    middle = digest(output[_HALF:-_HALF]) if len(output) > 2 * _HALF else ""
    return middle + (ends_of(output) if cleaned else re.sub(_NOISE, "", ends_of(output))).strip()


def without_line_numbers(output: str) -> str:
    return re.sub(_LINE_NUMBERS, "", output)


def _telling(output: str) -> str:
    """Only the lines that could tell of a failure, since the patterns are slow over all of a log."""
    return "\n".join(filter(re.compile(_HINT).search, output.split("\n")))


def failed_count(output: str) -> int:
    return sum(int("".join(groups)) for groups in re.findall(_FAILED, _telling(output[-1500:])))


def shows_red(output: str) -> bool:
    if failed_count(output) or re.search(_RED, output):
        return True
    _, crashed, after = output.rpartition(_CRASH)  # tests that pass may log a traceback on the way
    return bool(crashed) and not re.search(_GREEN, after)


def shows_green(output: str) -> bool:
    return bool(re.search(_GREEN, output)) and not shows_red(output) and not shows_no_tests(output)


def shows_no_tests(output: str) -> bool:
    return bool(re.search(_EMPTY, output)) and not re.search(r"(?m)\d+ pass|^ok\s(?!.*no tests to run)", output)


def failure_in(output: str) -> Failure | None:
    """The first failing test and the first error, which `-x`, `-v` and the like do not change. Or else all of it."""
    errors = re.findall(_ERROR, _telling(output))
    test = found[1].rpartition(".")[2] if (found := re.search(_FAILING_TEST, output)) else ""
    if not errors and not test:
        return Failure(digest(output), output.rpartition("\n")[2], 1) if output else None
    line = errors[0].strip() if errors else test
    return Failure(digest(test, without_line_numbers(line)), line, failed_count(output) or len(errors))
