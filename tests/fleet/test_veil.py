import msgspec

from mulligan.core import machine
from mulligan.core.events import Event, Started
from mulligan.fleet.veil import veil
from tests.core.test_step_properties import walk


def as_temporal_hands_it_back(event):
    return msgspec.json.decode(msgspec.json.encode(veil(event)), type=Event)


def course(state):
    gate = state.gate and (state.gate.question, state.gate.approved, state.deadline)
    return machine.phase_of(state), len(state.agenda), gate, state.strikes, [each.result for each in state.attempts]


def test_the_workflow_takes_the_same_steps_without_the_texts():
    """It fails as soon as the protocol reads anything of a text but its equality."""
    steps = 0
    for seed in range(400):
        veiled = None
        for before, event, after in walk(seed, visits=6):
            if veiled is None:
                veiled, _ = machine.step(None, as_temporal_hands_it_back(Started(before.id, before.spec)))
            veiled, _ = machine.step(veiled, as_temporal_hands_it_back(event))
            assert course(veiled) == course(after), seed
            assert b"test.py" not in msgspec.json.encode(veiled)
            steps += 1
    assert steps > 4000
