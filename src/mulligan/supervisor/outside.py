"""The user's own commands: the set-up, and saving and restoring state that is not in files."""

from mulligan import process
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed
from mulligan.core.text import one_line
from mulligan.redact import redact, unseal
from mulligan.supervisor.run import Run


def _failure(run: Run, command: str, snapshot: str = "") -> str:
    env = run.environment()
    if snapshot:
        folder = run.folder / "state" / snapshot
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        env |= {"MULLIGAN_SNAPSHOT": snapshot, "MULLIGAN_STATE_DIR": str(folder)}
    done = process.run(unseal(command), run.root, env=env, timeout=run.policy.budget.check_timeout, notes=run.notes)
    how = f"exited with {done.exit_code}" if done.ended == "exit" else "timed out"
    return f"`{command}` {how}: {one_line(redact(done.output)[-400:], 400)}" if done.exit_code else ""


def save(run: Run, snapshot: str) -> None:
    """The first save for a snapshot stands: the same files seen again must not replace the state to go back to."""
    if not run.policy.state.save or run.recall(f"saved-{snapshot}", bool):
        return
    if failure := _failure(run, run.policy.state.save, snapshot):
        raise MechanismFailed("snapshot", failure)
    run.keep(f"saved-{snapshot}", True)


def restore(run: Run, snapshot: str) -> tuple[str, ...]:
    commands = run.policy.state
    if not commands.restore or not run.recall(f"saved-{snapshot}", bool):
        return ()
    if failure := _failure(run, commands.restore, snapshot):
        raise MechanismFailed("restore", failure)
    if commands.verify and (failure := _failure(run, commands.verify, snapshot)):
        raise MechanismFailed("restore", f"`{commands.restore}` reported success, but {failure}", phantom=True)
    return (f"Ran `{commands.restore}` to restore state outside the files.",)


def set_up(run: Run) -> None:
    if failure := _failure(run, run.policy.setup):
        raise EnvironmentBlocked(f"the set-up failed: {failure}")
