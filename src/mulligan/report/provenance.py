"""A run as W3C PROV-JSON: who did what, from which detection, and what the report was derived from."""

import json
from datetime import UTC, datetime
from typing import Any

from prov.model import PROV, ProvDocument

from mulligan._version import __version__
from mulligan.core import events
from mulligan.core.state import Attempt
from mulligan.core.text import clip
from mulligan.report import handoff, words
from mulligan.report.record import RunRecord
from mulligan.report.recovery import detection_id, rested, setbacks
from mulligan.report.safe import safe
from mulligan.report.trail import response_of


def as_prov(record: RunRecord) -> str:
    graph = _Graph(record)
    cause = None
    for attempt in handoff.shown_attempts(record.state):
        cause = graph.add_attempt(attempt, cause)
    graph.add_advice()
    graph.add_answers()
    return json.dumps(json.loads(graph.document.serialize(format="json") or ""), indent=2) + "\n"


class _Graph:
    def __init__(self, record: RunRecord) -> None:
        self.record, self.state = record, record.state
        self.document = document = ProvDocument()
        document.add_namespace("mulligan", "urn:mulligan:")
        document.add_namespace("run", "urn:mulligan:run:")
        self._agents: dict[tuple[str, str], Any] = {}

        state, detected = record.state, setbacks(record.state)
        ended = None if state.status == "running" else _time(rested(record))
        escalated = ended if state.status == "escalated" else None
        about = _about("recovery_coordination", paused=_time(detected[0].ended) if detected else None)
        self.recovery = document.activity(self._id("recovery"), _time(state.started), ended, about)
        self.recovery.add_attributes(_about(escalated=escalated))
        self.mulligan = document.agent("mulligan:supervisor", _about(PROV["SoftwareAgent"], version=__version__))
        self.task = document.entity(self._id("task"), _about("task", text=state.spec.task))
        self.report = document.entity(self._id("report"), _about("report", status=state.status, reason=state.reason))
        document.wasAssociatedWith(self.recovery, self.mulligan)
        document.used(self.recovery, self.task)
        document.wasGeneratedBy(self.report, self.recovery)
        document.wasAttributedTo(self.report, self.mulligan)
        document.wasDerivedFrom(self.report, self.task)

    def add_attempt(self, attempt: Attempt, cause: Any) -> Any:
        """Gives the detection in this attempt, if any, which is the `cause` of the next one's guidance."""
        document, number = self.document, attempt.number
        about = _about("attempt", result=attempt.result, strategy=attempt.strategy, cost=attempt.cost)
        activity = document.activity(self._id(f"attempt/{number}"), _time(attempt.started), _time(attempt.ended), about)
        agent = self._agent(attempt.agent or self.state.spec.agent.name, attempt.report.model if attempt.report else "")
        document.wasAssociatedWith(activity, agent, other_attributes={"prov:role": attempt.role})
        document.wasInformedBy(activity, self.recovery)
        document.used(activity, self.task)
        if prompt := self.record.prompts.get(number):
            guidance = document.entity(self._id(f"guidance/{number}"), _about("guidance", text=prompt))
            document.wasGeneratedBy(guidance, self.recovery, _time(attempt.started))
            document.wasDerivedFrom(guidance, cause or self.task)
            document.used(activity, guidance)
        if not attempt.saved:
            return None
        about = _about("change", snapshot=attempt.saved, summary=words.action_of(attempt))
        change = document.entity(self._id(f"change/{number}"), about)
        document.wasGeneratedBy(change, activity)
        document.wasAttributedTo(change, agent)
        document.wasDerivedFrom(self.report, change)
        return self._add_detection(attempt, change) if attempt in setbacks(self.state) else None

    def _add_detection(self, attempt: Attempt, change: Any) -> Any:
        document, diagnosis = self.document, attempt.diagnosis
        about = _about(
            "detection",
            symptom=words.symptom_of(attempt.verdict),
            cause=diagnosis and diagnosis.cause,
            confidence=diagnosis and diagnosis.confidence,
            next_strategy=attempt.next_strategy,
        )
        detection = document.entity(f"run:{detection_id(self.state, attempt)}", about)
        for finding in attempt.findings[:50]:
            detection.add_attributes(_about(rule=finding.rule, finding=words.finding_line(finding)))
        document.wasGeneratedBy(detection, self.recovery, _time(attempt.ended))
        document.wasDerivedFrom(detection, change)
        document.wasDerivedFrom(self.report, detection)
        return detection

    def add_advice(self) -> None:
        for number, advice in enumerate(self.state.advice, 1):
            about = _about("advice", text=advice.strategy, root_cause=advice.root_cause, after_attempt=advice.attempt)
            entity = self.document.entity(self._id(f"advice/{number}"), about)
            self.document.wasAttributedTo(entity, self._agent(advice.agent, "") if advice.agent else self.mulligan)
            self.document.used(self.recovery, entity)

    def add_answers(self) -> None:
        answers = [e for e, _ in self.record.steps if isinstance(e, events.Decided | events.Resumed) and response_of(e)]
        for number, event in enumerate(answers, 1):
            person = self.document.agent(self._id(f"person/{number}"), _about(PROV["Person"], name=event.by))
            answer = self.document.entity(self._id(f"answer/{number}"), _about("answer", text=response_of(event)))
            self.document.wasAttributedTo(answer, person)
            self.document.used(self.recovery, answer, _time(event.at))

    def _agent(self, name: str, model: str) -> Any:
        if (name, model) not in self._agents:
            about = _about(PROV["SoftwareAgent"], name=name, model=model)
            self._agents[name, model] = self.document.agent(self._id(f"agent/{len(self._agents) + 1}"), about)
        return self._agents[name, model]

    def _id(self, part: str) -> str:
        return f"run:{self.state.id}/{part}"


def _about(kind: Any = None, **facts: Any) -> dict[Any, Any]:
    """What is unknown is left out."""
    known = {
        f"mulligan:{name}": clip(safe(value), 40_000) if isinstance(value, str) else value
        for name, value in facts.items()
        if value not in (None, "")
    }
    return {"prov:type": kind, **known} if kind else known


def _time(at: float) -> datetime | None:
    return datetime.fromtimestamp(at, UTC) if at else None
