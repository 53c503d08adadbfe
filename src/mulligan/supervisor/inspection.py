"""What a run makes of a change by reading it, under the run's own task and policy."""

from mulligan.core.changes import Change
from mulligan.detect.engine import inspect_change
from mulligan.judge.by_reading import Screening
from mulligan.judge.task import Task
from mulligan.supervisor.run import Run
from mulligan.supervisor.trial import Trial


def trial_of(run: Run, change: Change) -> Trial:
    state = run.state
    task = Task(f"{state.task.task}\n{state.guidance}", run.policy.allow, run.policy.expectations == "note")
    return Trial(change, state.spec.checks(state.stage), task)


def inspect(run: Run, trial: Trial) -> Screening:
    findings = inspect_change(trial.change, run.policy.rules, run.exemptions)
    return trial.screen(findings, run.results(run.state.baseline))
