"""The user's own commands: the set-up, and saving and restoring state that is not in files."""

import itertools
import shutil
from pathlib import Path

from mulligan import process
from mulligan.core.checks import CheckResult
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed
from mulligan.core.text import one_line
from mulligan.redact import redact, unseal
from mulligan.supervisor.checker import Launcher
from mulligan.supervisor.run import Run


def save(run: Run, snapshot: str) -> None:
    """The first save for a snapshot stands: the same files seen again must not replace the state to go back to."""
    if run.policy.state.save and not run.recall(f"saved-{snapshot}", bool):
        _save(run, run.folder / "state" / snapshot, snapshot)
        run.keep(f"saved-{snapshot}", True)


def restore(run: Run, snapshot: str) -> tuple[str, ...]:
    """Called once the files are back, so that the commands and the code they load are verified ones."""
    commands, folder = run.policy.state, run.folder / "state" / snapshot
    if not commands.restore or not snapshot:
        return ()
    if not run.recall(f"saved-{snapshot}", bool):
        return ("State outside the files was left as it is: no save of it is kept.",)
    if not folder.is_dir():  # a command that restores from nothing may well wipe what is there
        problem = f"what `{commands.save}` saved in {folder} was deleted"
        raise MechanismFailed("restore", f"{problem}; put that state back by hand, and start a new run")
    names = (folder.with_name(f"replaced-{number}") for number in itertools.count(1))
    replaced = next(name for name in names if not name.exists())
    _save(run, replaced, run.state.current)
    variables = _variables(folder, snapshot) | {"MULLIGAN_UNDONE_DIR": str(_undone_files(run, snapshot))}
    if failure := _failure(run, commands.restore, variables):
        raise MechanismFailed("restore", f"{failure}; the state from before it is saved in {replaced}")
    if commands.verify and (failure := _failure(run, commands.verify, variables)):
        raise MechanismFailed("restore", f"`{commands.restore}` reported success, but {failure}", phantom=True)
    return (f"Ran `{commands.restore}` to restore state outside the files; what it replaced is saved in {replaced}.",)


def set_up(run: Run) -> None:
    if failure := _failure(run, run.policy.setup, {}):
        raise EnvironmentBlocked(f"the set-up failed: {failure}")


def try_set_up(run: Run) -> CheckResult:
    """Where it may be the agent's change that makes the set-up fail."""
    launcher = Launcher(run.environment, lambda: run.policy.budget.check_timeout, run.notes, run.raise_if_stopped)
    return launcher._replace(logs=run.folder / "logs").check([run.policy.setup], run.root)[0]


def _save(run: Run, folder: Path, snapshot: str) -> None:
    if failure := _failure(run, run.policy.state.save, _variables(_emptied(folder), snapshot)):
        raise MechanismFailed("snapshot", failure)


def _undone_files(run: Run, snapshot: str) -> Path:
    """A down-migration is among the very files that the rollback has just taken away."""
    folder = _emptied(run.folder / "state" / "undone")
    change = run.workspace.change(snapshot, run.state.current, stand_ins=True)
    for path in change.paths:
        if (data := change.head.read(path)) is not None:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
    return folder


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def _variables(folder: Path, snapshot: str) -> dict[str, str]:
    return {"MULLIGAN_SNAPSHOT": snapshot, "MULLIGAN_STATE_DIR": str(folder)}


def _failure(run: Run, command: str, variables: dict[str, str]) -> str:
    env, timeout = run.environment() | variables, run.policy.budget.check_timeout
    done = process.run(unseal(command), run.root, env=env, timeout=timeout, notes=run.notes)
    if done.ended == "exit" and not done.exit_code:
        return ""
    how = f"exited with {done.exit_code}" if done.ended == "exit" else f"timed out after {timeout:g} s"
    said = one_line(redact(done.output)[-400:], 400)
    return f"`{command}` {how}{f': {said}' if said else ''}"
