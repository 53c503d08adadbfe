"""From a failure to the receipts of a halt. Nothing here mends anything or touches the workspace."""

import traceback
from contextlib import suppress

from msgspec.structs import replace

from mulligan.core.errors import MechanismFailed, MulliganError
from mulligan.core.events import Event, Faulted, Told
from mulligan.core.guard import Receipt
from mulligan.core.text import plain
from mulligan.redact import redact
from mulligan.supervisor import health
from mulligan.supervisor.run import Run


def fault(run: Run, error: Exception, mechanism: str) -> Faulted:
    """The failure, and the present health of the rest: one cause, such as a full disk, often breaks several."""
    failed = [receipt_of(run, error, mechanism)]
    if failed[0].mechanism == "agent" and run.policy.roles.fallback:  # Mulligan's side of the call is the same for all
        failed.append(replace(failed[0], mechanism="fallback"))
    others: tuple[Receipt, ...] = ()
    with suppress(MulliganError):
        others = lost_snapshots(run)
        others += health.probe(run.workspace, run.journal, skip=[receipt.mechanism for receipt in (*failed, *others)])
    return Faulted(receipts=(*failed, *(other for other in others if other.mechanism != failed[0].mechanism)))


def unrecorded(run: Run, event: Event, error: MechanismFailed) -> Faulted:
    """The halt for an event that the journal would not take."""
    if not isinstance(event, Faulted):
        return Faulted(receipts=(*event.receipts, *fault(run, error, "journal").receipts))
    if any(receipt.mechanism == "journal" and not receipt.healthy for receipt in event.receipts):
        return event
    # A journal that seemed sound has failed over another's failure: recovery has failed to recover.
    return Faulted(receipts=(*event.receipts, replace(receipt_of(run, error, "journal"), recovering=True)))


def untold(run: Run, error: Exception) -> Told:
    """A hand-off that could not be sent changes no outcome: the terminal and the journal still carry it."""
    receipt = receipt_of(run, error, "channel")
    return Told((receipt.detail,), receipts=(receipt,) if receipt.mechanism == "channel" else ())


def lost_snapshots(run: Run) -> tuple[Receipt, ...]:
    """A store that was deleted passes every probe once it has been made anew."""
    good = run.state.verified
    if good is None or run.workspace.holds(good.after):
        return ()
    problem = f"the last verified state is no longer whole in {run.workspace.folder}"
    return (Receipt("snapshot", False, f"{problem}; keep the files as they are, and start a new run"),)


def receipt_of(run: Run, error: Exception, mechanism: str) -> Receipt:
    """`mechanism` is blamed unless the error itself says more."""
    _raise_if_interrupted(error)
    if isinstance(error, MechanismFailed):
        return Receipt(error.mechanism, False, redact(str(error)), error.phantom)
    if isinstance(error, OSError):
        problem = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        detail = f"{problem}; check the space and permissions of {run.home} and {run.root}"
    else:
        detail = str(error) if isinstance(error, MulliganError) else _bug(run, error)
    return Receipt(mechanism, False, redact(plain(detail)))


def _raise_if_interrupted(error: BaseException) -> None:
    """Ctrl-C reaches git too, and the failure that this causes on the way out is none of recovery."""
    while error.__context__:
        error = error.__context__
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt


def _bug(run: Run, error: Exception) -> str:
    log = run.folder / "crash.log"
    with suppress(OSError):
        log.write_text(redact("".join(traceback.format_exception(error))), errors="replace")
    return f"a bug in Mulligan ({error!r}); please report it with {log}"
