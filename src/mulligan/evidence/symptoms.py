"""The words in which tools say that something outside the project is missing, and the cure for each."""

import re
from collections.abc import Iterator

from mulligan.core.checks import Blocker
from mulligan.core.text import one_line

_NAME = r"[\w.+/@-]+"
_VERSION = r"(?:Python|Node(?:\.js)?)[>=v ]{0,5}\d[\d.]*"
# In order: a download that failed for want of a network is a matter of the network, not of the dependency.
_SYMPTOMS = {
    "disk": (r"(?i)no space left on device|\bENOSPC\b|disk quota exceeded|database or disk is full",),
    "network": (
        r"(?:getaddrinfo (?:ENOTFOUND|EAI_AGAIN)|Could not resolve host:|UnknownHostException:) ([\w.-]+)",
        r"dial tcp: lookup ([\w.-]+)",
        r"(?i)temporary failure in name resolution|name or service not known|nodename nor servname provided"
        r"|network is unreachable|\bENETUNREACH\b|no route to host"
        r"|failed to lookup address|could(?:n't| not) resolve host",
    ),
    "service": (
        r"ECONNREFUSED (\S+:\d+)",
        r"dial tcp (\S+): connect: connection refused",
        r"connecting to (\S+:\d+)\. Connection refused",
        r"host='([^']+)', port=(\d+)\).*Connection refused",
        r'server at "([^"]+)".*port (\d+) failed: Connection refused',
        r"Connect call failed \('([^']+)', (\d+)",
        r"Cannot connect to the (Docker daemon)",
        r"(?i)(?<!RefusedError: )connection refused|\bECONNREFUSED\b|ConnectionRefusedError: \[",
        r"kind: ConnectionRefused",
    ),
    "runtime": (
        r"requires a different (Python)",
        r"go\.mod requires (go >= [\d.]+)",
        r"requires (rustc [\d.]+)",
        r"(rustc) [\d.]+ is not supported by",
        r"feature `(edition\d+)` is required",
        r'The engine "(node)" is incompatible|npm (?:ERR!|error) code EBADENGINE|ERR_PNPM_UNSUPPORTED_ENGINE',
        r"(?:invalid (?:target|source) release:|release version) (\d+)(?: not supported|$)",
        r"UnsupportedClassVersionError",
        r"compiled against a different (Node\.js) version|version `(GLIBC\w*_[\d.]+)' not found",
        r"pyenv: version `(\S+)' is not installed|toolchain '(\S+)' is not installed",
        r"'minversion' requires (pytest-[\d.]+)",
        rf"(?i)^.{{0,80}}\b(?:requires|needs) ({_VERSION})",
        rf"(?i)^(?:\w+: )?({_VERSION})\+?(?: or \w+)? is required",
    ),
    "dependency": (
        r"(?:ModuleNotFoundError|ImportError): No module named '?([\w.]+)",
        r"^\S*python[\d.]*: No module named ([\w.]+)",
        rf"Cannot find (?:module|package) '({_NAME})'(?! or its corresponding)",
        rf"Failed to (?:resolve import \"|load url )({_NAME})",
        rf"MISSING DEPENDENCY +Cannot find dependency '({_NAME})'",
        rf"(?:no required module provides package|cannot find module providing package) ({_NAME})",
        rf"missing go\.sum entry for module providing package ({_NAME})",
        rf"({_NAME})@v\S+: (?:module lookup disabled|missing go\.sum entry)",
        r"no matching package named `([\w-]+)` found|failed to download `([\w-]+)",
        r"Could not resolve dependencies for project|Plugin (\S+) or one of its dependencies could not be resolved",
        r"error while loading shared libraries: (\S+):|(lib\S+): cannot open shared object file",
        rf"fatal error: ({_NAME}\.h(?:pp)?): No such file",
        r"Could not find gem '([\w-]+)|Missing required plugins: (\S+)",
        r"(?:pytest|__main__)\S*: error: unrecognized arguments:.*? (--cov|-n|--numprocesses|--timeout)\b",
    ),
    "tool": (
        rf"(?:^|: )({_NAME}): (?:command )?not found$",
        rf"command not found: ({_NAME})",
        rf"^(?:g?make(?:\[\d+\])?|(?:/usr/bin/)?env): ['\u2018]?({_NAME})['\u2019]?: No such file or directory",
        rf'exec: "({_NAME})": executable file not found',
        rf"\bspawn(?:Sync)? ({_NAME}) ENOENT",
        rf"Command '({_NAME}).*' returned non-zero exit status 127",
        rf"^FileNotFoundError: no program named '({_NAME})'",
        rf"linker `({_NAME})` not found|error: no such command: `({_NAME})`|({_NAME}): bad interpreter",
    ),
}
_PYTEST_OPTIONS = {
    "--cov": "pytest-cov",
    "-n": "pytest-xdist",
    "--numprocesses": "pytest-xdist",
    "--timeout": "pytest-timeout",
}
_CURES = {
    "disk": "Free some space on the disk that holds the project and the temporary folder.",
    "network": "Restore the network connection{to}, or make the check work offline.",
    "service": "Start the service that the check connects to{at}.",
    "runtime": "Install and select the runtime version that the project asks for{named}.",
    "dependency": "Install the project's dependencies{named} in the environment that runs the check.",
    "tool": "Install {subject}, or put its folder on PATH.",
}
# Source lines that a traceback quotes, and the two sides of a comparison, only mention the words.
_QUOTED = re.compile(
    r"""\s*(?:E\s+)?(?:[>+-] |\d+ ?\||assert\b|raise\b|throw\b|expect\(|print\(|(?:Expected|Received|left|right)\b)"""
)


def symptoms(text: str) -> Iterator[Blocker]:
    """Every sign of a broken environment in this text, the most telling first."""
    lines = [line[:600].rstrip() for line in text.split("\n") if not _QUOTED.match(line)]
    for kind, patterns in _SYMPTOMS.items():
        for pattern in map(re.compile, patterns):
            for line in lines:
                if found := pattern.search(line):
                    subject = ":".join(filter(None, found.groups()))
                    yield _blocker(kind, _PYTEST_OPTIONS.get(subject, subject), line)


def _blocker(kind: str, subject: str, line: str) -> Blocker:
    forms = {"to": f" to {subject}", "at": f" at {subject}", "named": f" ({subject})"}
    cure = _CURES[kind].format(subject=subject, **{key: form if subject else "" for key, form in forms.items()})
    return Blocker(kind, subject, one_line(line, 300), cure)
