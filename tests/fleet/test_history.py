"""A run may wait for a person while its workers are upgraded. The new workflow then replays the old one's history."""

import asyncio
import json

import pytest
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer
from temporalio.workflow import NondeterminismError

from mulligan.core import decide
from mulligan.fleet.messages import CONVERTER
from mulligan.fleet.workflow import RunWorkflow
from scripts.fleet_sample import HISTORIES

each_history = pytest.mark.parametrize("path", sorted(HISTORIES.iterdir()), ids=lambda path: path.stem)


def replay(path):
    events = [json.loads(line) for line in path.read_text().splitlines()]
    history = WorkflowHistory.from_json("mulligan-sample", {"events": events})
    replayer = Replayer(workflows=[RunWorkflow], data_converter=CONVERTER)
    return asyncio.run(replayer.replay_workflow(history, raise_on_replay_failure=False)).replay_failure


@each_history
def test_the_history_of_an_earlier_release_replays(path):
    assert replay(path) is None


@each_history
def test_a_protocol_that_decides_otherwise_does_not_replay_it(path, monkeypatch):
    monkeypatch.setattr(decide, "resolve", lambda state, _: decide.escalate(state, "nothing resolves"))
    assert isinstance(replay(path), NondeterminismError)
