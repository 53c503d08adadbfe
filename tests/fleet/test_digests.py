import msgspec

from mulligan.core import machine
from mulligan.core.events import Event, Started
from mulligan.fleet.digests import digested
from tests.core.test_step_properties import walk


def as_temporal_hands_it_back(event):
    return msgspec.json.decode(msgspec.json.encode(digested(event)), type=Event)


def course(state):
    gate = state.gate and (state.gate.question, state.gate.approved, state.deadline)
    return machine.phase_of(state), len(state.agenda), gate, state.strikes, [each.result for each in state.attempts]


def test_the_workflow_takes_the_same_steps_without_the_texts():
    """It fails as soon as the protocol reads anything of a text but its equality."""
    steps = 0
    for seed in range(400):
        digested = None
        for before, event, after in walk(seed, visits=6):
            if digested is None:
                digested, _ = machine.step(None, as_temporal_hands_it_back(Started(before.id, before.spec)))
            digested, _ = machine.step(digested, as_temporal_hands_it_back(event))
            assert course(digested) == course(after), seed
            assert b"test.py" not in msgspec.json.encode(digested)
            steps += 1
    assert steps > 4000
