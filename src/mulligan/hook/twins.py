"""One event can start the hook more than once: from a plug-in and from settings, or from two CLIs' settings.

The first entry to arrive answers, and the others keep silent. No entry stands down on the strength of a settings file,
because the CLI may not have loaded that file. An entry is known by its command line. If the same one brings the same
event again, the agent has repeated itself, and that is answered. In any doubt an event is answered twice, not never.
"""

import fcntl
import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from mulligan.hook.call import HookCall
from mulligan.hook.places import twins_file

# A twin starts along with the first entry or, where a CLI runs hooks one by one, just after it has ended.
_SECONDS_APART = 10


@contextmanager
def first_to_hear(entry: str, call: HookCall) -> Iterator[bool]:
    """Whether this entry is the one to answer. Twins must read as the same call, whichever agent they name."""
    file = twins_file(call.session)
    what = (call.kind, call.subagent, call.text, call.id or (call.tool, call.arguments))
    answer = {"event": zlib.crc32(ascii(what).encode()), "heard_by": [entry]}
    if call.kind != "before":  # a call that only reads leaves no state behind, and the prompt has come before it
        with suppress(OSError):
            for folder in (os.path.dirname(os.path.dirname(file)), os.path.dirname(file)):
                os.makedirs(folder, mode=0o700, exist_ok=True)
    began = time.time()
    with _recent_answers(file) as answers:
        unheard = (each for each in answers if each["event"] == answer["event"] and entry not in each["heard_by"])
        if twin := next(unheard, None):
            twin["heard_by"].append(entry)
        else:
            answers.append(answer | {"at": began})
    yield not twin
    took_long = time.time() - began > _SECONDS_APART / 2
    if took_long and not twin:
        with _recent_answers(file) as answers:
            answers.append(answer | {"at": time.time()})


@contextmanager
def _recent_answers(path: str) -> Iterator[list[dict[str, Any]]]:
    """To change, under a lock. There are none if the file is damaged or cannot be used."""
    try:
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    except OSError:
        yield []
        return
    answers = []
    with suppress(OSError), open(descriptor, "r+b") as file:
        with suppress(OSError, ValueError, LookupError, TypeError):
            fcntl.flock(file, fcntl.LOCK_EX)
            answers = [each for each in json.load(file) if abs(time.time() - each["at"]) < _SECONDS_APART]
        yield answers
        file.seek(0)
        file.write(json.dumps(answers).encode())
        file.truncate()
