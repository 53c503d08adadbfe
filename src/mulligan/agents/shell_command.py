"""An agent given as a shell line. Its output is all there is to go by, so little is concluded from it."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from mulligan import process
from mulligan.agents.faults import provider_fault
from mulligan.core.agent import ProviderFault
from mulligan.core.text import one_line, plain
from mulligan.knowledge.shell_words import split_words

_LAST_LINES = 6
# How providers and their client libraries word an error. A failing test that mentions a 429 matches none of them.
_PROVIDER_ERROR = re.compile(
    r"(?:\[?(?:error|fatal)\]?:? *)?(?:"
    r"(?:anthropic|openai|litellm|google)\.[\w.]*(?:Error|Exhausted|Unavailable|Unauthenticated)\b"
    r"|API Error\b|Error code: \d{3} - |(?:HTTP )?429\W+(?:Too Many Requests|rate.limit)|(?:HTTP )?529\W+overloaded"
    r"|(?:\d{3} )?\{.{0,40}\"(?:type|code)\": ?\"(?:rate_limit|overloaded|authentication|invalid_api|insufficient_q)"
    r"|(?:rate_limit|overloaded|authentication)_error\b|Rate limit (?:reached for|exceeded\W+(?:try|retry|please))"
    r"|(?:Claude (?:AI )?)?usage limit reached|You.ve hit your [\w ]{0,20}limit|Credit balance is too low"
    r"|(?:Invalid|Incorrect) API key\b|exceeded retry limit, last status|unexpected status \d{3}\b.*url:"
    r")",
    re.I,
)
_TEST_SUMMARY = r"(?m)\b\d+ (failed|passed|failing|errors?)\b|^(FAILED|FAIL|not ok)\b|^Ran \d+ tests?"
_NO_SCRIPT = r"^\S+: (?:\d+: )?(?:can't|cannot) open .*No such file"


def cannot_start(cmd: str, root: Path, env: Mapping[str, str]) -> str:
    """Only what is certain: the shell cannot parse the line, or the program that it opens with is not there."""
    if not cmd.strip():
        return "no agent is set; give --agent NAME or --agent-cmd COMMAND"
    if "\0" in cmd:
        return "the agent command holds a NUL character; remove it"
    parsed = process.run(["/bin/sh", "-n", "-c", "--", cmd], root, env=env, timeout=60)
    if parsed.exit_code and parsed.ended == "exit":
        return f"/bin/sh cannot parse the agent command ({one_line(parsed.output)}); correct it"
    program = _first_program(cmd)
    if not program:
        return ""
    if "/" in program:
        path = root / program
        if not os.path.isfile(path):
            return f"the agent command starts {program}, which does not exist; give its path from {root}"
        if not os.access(path, os.X_OK):
            return f"the agent command starts {program}, which is not executable; run chmod +x {shlex.quote(program)}"
        return ""
    found = process.run(["/bin/sh", "-c", 'command -v -- "$1"', "sh", program], root, env=env, timeout=60)
    if found.exit_code and found.ended == "exit":
        return f"the agent command starts {program}, which is not on PATH; install it or give its full path"
    return ""


def _first_program(cmd: str) -> str:
    """Empty wherever it takes a shell to tell."""
    if "||" in cmd or cmd.lstrip().startswith("#"):
        return ""
    words = split_words(cmd)
    try:
        for word in words:
            if re.search(r"[$`(){}<>|&;*?\[~\\]", word) or word.startswith("PATH="):
                return ""
            if not re.match(r"\w+=", word):
                defines_function = next(words, "").startswith("(")
                return "" if defines_function else word
    except ValueError:
        pass
    return ""


def fault_of(done: process.Finished, *, spoke: bool) -> ProviderFault | None:
    """`spoke` says that the command wrote to standard output."""
    if done.ended != "exit" or done.exit_code == 0:
        return None
    lines = [line.strip() for line in plain(done.output).splitlines() if line.strip()]
    no_script = len(lines) == 1 and re.search(_NO_SCRIPT, lines[0][:1000])
    if not spoke and len(lines) <= 2 and (done.exit_code in (126, 127) or no_script):
        return ProviderFault("launch", " ".join(lines) or f"the agent command exited with {done.exit_code}")
    last = [line[:2000] for line in lines[-_LAST_LINES:]]
    for index, line in enumerate(last):
        rest = "\n".join(last[index:])
        if _PROVIDER_ERROR.match(line) and not re.search(_TEST_SUMMARY, rest):
            return provider_fault(rest)
    return None
