"""Seeded walks through the protocol, with a world that answers every effect at random."""

import random

import msgspec
import pytest

from mulligan.core import effects as do
from mulligan.core import events as on
from mulligan.core import machine
from mulligan.core.agent import AgentReport, AgentSpec, ProviderFault
from mulligan.core.checks import Blocker
from mulligan.core.errors import UsageError
from mulligan.core.findings import Finding
from mulligan.core.guard import Receipt
from mulligan.core.policy import Budget, Policy, Roles
from mulligan.core.spec import PROTOCOL, Amendment, Spec, Stage
from mulligan.core.state import STRIKES, State
from mulligan.core.verdict import Verdict


class World:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.now = 1000.0
        self.temper = self.random.choice([0.05, 0.2, 0.5])

    def chance(self, odds=None):
        return self.random.random() < (self.temper if odds is None else odds)

    def pick(self, *choices):
        return self.random.choice(choices)

    def spec(self):
        stages = tuple(Stage("task", ("check",), f"s{n}") for n in range(self.pick(1, 1, 3)))
        budget = Budget(
            max_attempts=self.pick(1, 2, 9, 20),
            max_time=self.pick(50.0, 1e4),
            max_cost=self.pick(None, 2.0),
            provider_wait=self.pick(0.0, 100.0),
        )
        roles = Roles(helper=self.pick("", "helper"), senior=self.pick("", "senior"), chain=self.pick((), ("a", "b")))
        policy = Policy(
            budget=budget,
            roles=roles,
            rollback=self.chance(0.8),
            require_proof=self.chance(0.2),
            escalate_first_critical=self.chance(0.2),
        )
        plan = len(stages) > 1
        flags = {"plan": "plan.md", "hard": self.chance(0.5), "sign_off": self.chance(0.3)} if plan else {}
        flags["protocol"] = self.pick(1, PROTOCOL, PROTOCOL)
        return Spec(task="task", stages=stages, agent=AgentSpec(cmd="agent"), workspace="/w", policy=policy, **flags)

    def verdict(self):
        snapshot = f"{self.random.getrandbits(32):x}"
        cheat = Finding(self.pick("one", "two"), self.pick("high", "critical"), "test.py", 1, "cheat")
        tampered, green, asks = self.chance(), self.chance(0.3), self.chance(0.1)
        return Verdict(
            snapshot=snapshot,
            after=snapshot,
            tree=snapshot,
            changed=("code.py",),
            foreign=("test.py",) if self.chance(0.03) else (),
            findings=(cheat,) if tampered else (),
            tampered=("test.py",) if tampered and self.chance(0.9) else (),
            questions=("changed",) if asks else (),
            suspected=(cheat,) if asks and self.chance(0.5) else (),
            old_failures="red before" if self.chance(0.1) else "",
            unusable_check="check" if self.chance(0.02) else "",
            ran=not tampered or self.chance(0.5),
            green=green,
            idle=green and self.chance(0.1),
            proven=self.chance(0.7),
            progress=self.chance(),
            unreadable=self.chance(0.1),
            signature=self.pick("a", "b"),
            blocker=Blocker("tool", "x", "x is missing", "install x") if not green and self.chance(0.05) else None,
            flaky_own=self.chance(0.03),
        )

    def report(self):
        kind = self.pick("rate_limit", "rate_limit", "overload", "auth", "permission", "launch")
        return AgentReport(
            fault=ProviderFault(kind, kind, self.pick(None, self.now + 30)) if self.chance() else None,
            blocked="no key" if self.chance(0.05) else "",
            ended=self.pick("exit", "exit", "wall", "interrupted"),
            cost=self.pick(None, 0.5),
        )

    def answer(self, effect):
        if not isinstance(effect, do.Finish) and self.chance(0.02):
            fault = on.Faulted(receipts=(Receipt("restore", False, "broken"),))
            return self.pick(fault, on.Obstructed("no disk"), on.Stopped("s"), on.Resumed())
        signals = self.pick((), (), ("loop",), ("stage-stuck",), ("env-blocked",), ("missing-edge-cases",))
        return {
            do.TakeBaseline: lambda: on.BaselineTaken(self.verdict()),
            do.RunAgent: lambda: on.AgentFinished(self.report(), "agent", signals),
            do.Wait: on.Waited,
            do.Verify: lambda: on.Verified(self.verdict()),
            do.Rollback: lambda: on.RolledBack(effect.to, ("code.py",)),
            do.Consult: lambda: on.Advised(
                on.Advice(agent=effect.agent, trigger=effect.trigger, strategy="s", cause=self.pick("", "genuine-fix"))
            ),
            do.Amend: lambda: on.Amended(self.chance(0.7)),
            do.Alert: on.Told,
            do.Finish: on.Told,
        }[type(effect)]()

    def person(self, state):
        tree = state.latest.tree if state.latest and self.chance(0.8) else "other"
        return self.pick(
            on.Decided("approve", tree),
            on.Decided("approve", tree),
            on.Decided("reject", tree),
            on.Resumed(),
            on.Resumed(),
            on.Resumed("try this"),
            on.Resumed(changed=True),
            on.Resumed(senior=True),
            on.Resumed(pasted=on.AgentFinished(AgentReport(message="done"), "pasted")),
            on.Resumed(
                amendment=self.pick(Amendment(verify=("other",)), Amendment(allow=("test.py",))) if state.gate else None
            ),
            on.Expired(),
            on.Moved("moved", self.pick(None, 1)),
        )

    def timed(self, event):
        took = self.pick(0.0, 1.0, 10.0)
        self.now += self.pick(took, took, took, -500.0, 1e6 if self.chance(0.05) else took)  # the clock may jump
        return msgspec.structs.replace(event, at=self.now, took=took)


def walk(seed, visits):
    """Yields (before, event, after) until the run rests, and again after each of a person's `visits`."""
    world = World(seed)
    state, _ = machine.step(None, on.Started("run", world.spec(), at=world.now))
    for visit in range(visits + 1):
        if visit:
            event = world.timed(world.person(state))
            if not machine.accepts(state, type(event)):
                continue
            try:
                before, (state, _) = state, machine.step(state, event)
            except UsageError:
                continue
            yield before, event, state
        for steps in range(10_000):
            if not state.agenda:
                break
            assert steps < 40 * (state.max_attempts + 1), "the run does not come to rest"
            event = world.timed(world.answer(state.agenda[0]))
            before, (state, asked) = state, machine.step(state, event)
            assert asked == state.agenda[:1]
            yield before, event, state
        assert state.status != "running"


SEEDS = [range(start, start + 500) for start in range(0, 2000, 500)]


@pytest.mark.parametrize("seeds", SEEDS)
def test_left_alone_every_run_ends_within_its_budget(seeds):
    for seed in seeds:
        for before, _, state in walk(seed, visits=0):
            budget = state.spec.policy.budget
            assert len(state.attempts) <= budget.max_attempts
            assert state.waited <= budget.provider_wait
            assert state.strikes <= STRIKES
            if machine.phase_of(state) == "attempt" and machine.phase_of(before) != "attempt":
                assert state.strikes < STRIKES, "a fourth try"
                assert state.seconds < budget.max_time
                assert budget.max_cost is None or (state.cost or 0) < budget.max_cost


@pytest.mark.parametrize("seeds", SEEDS)
def test_no_run_resolves_without_a_clean_verification_whatever_a_person_does(seeds):
    resolved = 0
    for seed in seeds:
        last_seen, unanswered, accepts_old_failures = None, set(), False
        for before, event, state in walk(seed, visits=8):
            if isinstance(event, on.Verified):
                last_seen = event.verdict
            elif isinstance(event, on.AgentFinished | on.RolledBack):
                last_seen = None
            moved_on = state.stage > before.stage or (state.attempts[-1:] and state.attempts[-1].role == "review")
            if isinstance(event, on.Verified) and moved_on and state.verified is last_seen and last_seen.green:
                unanswered.update(state.questions)
            is_approval = isinstance(event, on.Decided) and event.decision == "approve" and before.gate
            if is_approval and before.gate.question == "approval":
                unanswered.clear()
                accepts_old_failures = accepts_old_failures or bool(before.latest.old_failures)
            if state.status == "resolved" and before.status != "resolved":
                resolved += 1
                signed_off = before.gate and before.gate.question == "sign-off" and before.gate.approved
                assert isinstance(event, on.Verified) or is_approval or signed_off
                assert last_seen.ran and last_seen.green
                assert not (last_seen.blocking or last_seen.idle or last_seen.flaky_own or unanswered)
                assert not last_seen.questions or (is_approval and event.tree == last_seen.tree)
                assert not last_seen.old_failures or accepts_old_failures
                assert state.stage == len(state.spec.stages) - 1
    assert resolved > 50


def test_a_halt_starts_nothing_further_and_an_ended_run_stays_ended():
    halts = 0
    for seed in range(1000):
        for before, event, state in walk(seed, visits=4):
            if isinstance(event, on.Faulted):
                halts += 1
                assert [type(effect) for effect in state.agenda] == [do.Finish]
            if before.status in ("resolved", "abandoned"):
                assert state.status == before.status
    assert halts > 10


def test_each_retry_between_verified_states_has_another_strategy():
    for seed in range(1000):
        *_, (_, _, state) = walk(seed, visits=0)
        for earlier, later in zip(state.attempts, state.attempts[1:], strict=False):
            if later.strategy and later.role == "developer":
                assert later.strategy != earlier.strategy


def test_every_state_and_event_survives_the_journal_and_step_is_pure():
    for seed in range(100):
        for before, event, state in walk(seed, visits=4):
            stored = msgspec.json.decode(msgspec.json.encode(before), type=State)
            heard = msgspec.json.decode(msgspec.json.encode(event), type=on.Event)
            assert machine.step(stored, heard)[0] == state


def test_an_event_out_of_turn_is_refused():
    state, _ = machine.step(None, on.Started("run", World(0).spec()))
    with pytest.raises(machine.IllegalMove):
        machine.step(state, on.Verified(Verdict(snapshot="s", ran=True, green=True)))
