"""The project's policy: the keys of `mulligan.toml`. A run freezes it when it starts."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from mulligan.core.agent import AgentSpec
from mulligan.core.policy.channels import Channel
from mulligan.core.policy.hooks import Hooks
from mulligan.core.policy.loops import Loops, Memory
from mulligan.core.policy.rules import Exemption, Regrade
from mulligan.core.policy.store import Store

Seconds = Annotated[float, Meta(gt=0, le=1e9)]  # the config may also say "90s", "20m" or "8h"


class Budget(Struct, frozen=True, forbid_unknown_fields=True):
    max_attempts: Annotated[int, Meta(ge=1)] = 9
    max_time: Seconds = 8 * 3600.0
    max_cost: Annotated[float, Meta(gt=0)] | None = None
    agent_timeout: Seconds = 3600.0
    idle_timeout: Seconds = 900.0
    check_timeout: Seconds = 1800.0
    probe_time: Annotated[float, Meta(ge=0, le=1e9)] = 60.0  # for all the probes of one green result
    provider_wait: Annotated[float, Meta(ge=0)] = 6 * 3600.0  # in all, for rate limits and outages
    gate_timeout: Seconds = 48 * 3600.0
    flaky_reruns: Annotated[int, Meta(ge=0, le=20)] = 2


class Roles(Struct, frozen=True, forbid_unknown_fields=True):
    """Each names a preset or a table under `[agents]`."""

    helper: str = ""
    scribe: str = ""
    senior: str = ""
    reviewer: str = ""  # gives a second opinion on green work
    last_try: str = ""  # gets the third try, unasked
    fallback: tuple[str, ...] = ()
    chain: tuple[str, ...] = ()  # asked in order before a person is
    cool_down: Seconds = 600.0  # until an open breaker lets one call through


class StateCommands(Struct, frozen=True, forbid_unknown_fields=True):
    """Shell commands for state that is not in files."""

    save: str = ""
    restore: str = ""
    verify: str = ""  # exits 0 if the state is as it was saved


class Policy(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    verify: tuple[str, ...] = ()
    agent: str = ""
    agent_cmd: str = ""
    agent_args: tuple[str, ...] = ()
    setup: str = ""  # rerun when a manifest or a lock file changes
    allow: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()  # patterns for the paths that the agent may not change
    exclude_tests: tuple[str, ...] = ()
    rollback: bool = True
    require_proof: bool = False
    old_failures: Literal["task", "ask", "ignore"] = "ask"
    expectations: Literal["ask", "note"] = "ask"
    escalate_first_critical: bool = False
    budget: Budget = Budget()
    rules: tuple[Regrade, ...] = ()
    exemptions: tuple[Exemption, ...] = ()
    hooks: Hooks = Hooks()
    loops: Loops = Loops()
    memory: Memory = Memory()
    store: Store = Store()
    state: StateCommands = StateCommands()
    agents: dict[str, AgentSpec] = {}
    roles: Roles = Roles()
    channels: tuple[Channel, ...] = ()
