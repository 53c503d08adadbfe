"""An agent given as a shell line. Its output is all there is to go by, so little is concluded from it."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from mulligan import process
from mulligan.agents.last_words import fault_in
from mulligan.core.agent import ProviderFault
from mulligan.core.text import one_line, plain
from mulligan.knowledge.shell_words import split_words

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


def fault_of(done: process.Finished, prompt: str, *, spoke: bool) -> ProviderFault | None:
    """By the output alone, so it holds only if the command changed nothing. `spoke`: it wrote to standard output."""
    if done.ended != "exit":
        return None
    lines = [line.strip() for line in plain(done.output).splitlines() if line.strip()]
    no_script = len(lines) == 1 and re.search(_NO_SCRIPT, lines[0][:1000])
    if done.exit_code and not spoke and len(lines) <= 2 and (done.exit_code in (126, 127) or no_script):
        return ProviderFault("launch", " ".join(lines) or f"the agent command exited with {done.exit_code}")
    return fault_in(_after_echo(plain(done.output), prompt), failed=done.exit_code != 0)


def _after_echo(output: str, prompt: str) -> str:
    """Some agents print their prompt first, and it may quote any error."""
    end_of_prompt = plain(prompt).strip()[-200:]
    return output.rpartition(end_of_prompt)[2] if end_of_prompt else output
