"""What is done when a run ends or pauses, or a critical rule fires."""

from mulligan.core.effects import Alert, Finish
from mulligan.core.events import Told
from mulligan.supervisor import remember
from mulligan.supervisor.run import Run


def alert(run: Run, effect: Alert) -> Told:
    run.say(f"critical: {', '.join(effect.rules)}")
    return Told()


def finish(run: Run, effect: Finish) -> Told:
    return Told(() if effect.status == "halted" else remember.record(run))
