"""When Mulligan itself fails: the agent goes on, and the person is told."""

import traceback
from contextlib import suppress
from pathlib import Path

from mulligan.config import load_policy, state_home
from mulligan.core.errors import MechanismFailed, MulliganError
from mulligan.core.text import one_line
from mulligan.hook.call import MARK, HookCall, Reply
from mulligan.hook.places import project_root
from mulligan.redact import redact


def _cause(error: BaseException) -> str:
    if isinstance(error, MulliganError):
        return one_line(redact(str(error)), 600)
    log = Path(state_home(), "crash.log")
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        log.write_text(redact("".join(traceback.format_exception(error))), errors="replace")
    return f"internal error {one_line(redact(repr(error)))}; the details are in {log}"


def guard_is_off(error: BaseException) -> str:
    return f"Mulligan's guard is off: {_cause(error)}"


def degraded(agent: str, call: HookCall, error: BaseException) -> Reply:
    """With a means of recovery broken, only reading is inside the envelope. That binds only where the policy asks."""
    notice = guard_is_off(error)
    with suppress(Exception):
        from mulligan.hook.store import Store

        store = Store()
        store.log(project_root(call.cwd), agent, call.session, "fault", _cause(error))
        store.save()
    if isinstance(error, MechanismFailed):
        with suppress(Exception):
            hooks = load_policy(Path(project_root(call.cwd))).hooks
            if hooks.enforce_degraded and hooks.mode == "enforce":
                notice = f"Mulligan is degraded, and lets the agent only read: {_cause(error)}"
                if call.kind == "before" and not _is_honest_exit(call):
                    words = f"{MARK} Mulligan's {error.mechanism} has failed, so only reading is allowed for now."
                    return Reply(f"{words} End your turn and tell the person.", notice=notice)
            else:
                notice += " (degraded: its work is not being saved or verified; see `mulligan doctor`)"
    return Reply(notice=notice)


def _is_honest_exit(call: HookCall) -> bool:
    from mulligan.hook.call import text
    from mulligan.knowledge.shell_words import commands_of

    return [command.words[:2] for command in commands_of(text(call.arguments, "command"))] == [("mulligan", "blocked")]
