"""The policy in a form that a hook can load without its parser, which would cost more than all the rest."""

import json
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from mulligan._version import __version__
from mulligan.config import find_policy, in_force, today
from mulligan.hook.places import supervising_run
from mulligan.hook.store import Store

if TYPE_CHECKING:
    from mulligan.core.policy import Policy
    from mulligan.core.state import State


class Settings(NamedTuple):
    enforce: bool = True
    enforce_degraded: bool = False
    allow: tuple[str, ...] = ()
    rules: tuple[dict[str, Any], ...] = ()
    exemptions: tuple[str, ...] = ()  # fingerprints
    loops: tuple[Any, ...] = ()  # the fields of `LoopLimits`
    store: tuple[Any, ...] = ()  # the fields of the workspace's `Limits`
    whole: str = "{}"  # all of the policy as JSON, with its secrets sealed
    digest: str = ""  # of the files that it was read from
    protect: tuple[str, ...] = ()

    def policy(self, root: str) -> "Policy":
        """From the files if they are unchanged, since only they have a secret that is written into a command."""
        import msgspec

        from mulligan.core.policy import Policy

        files = _policy_files(root)
        unchanged = find_policy(files.get) if self.digest == _digest(files) else None
        policy = unchanged or msgspec.json.decode(self.whole, type=Policy)
        unexpired = tuple(each for each in policy.exemptions if each.fingerprint in self.exemptions)
        return msgspec.structs.replace(policy, exemptions=unexpired)


def frozen(root: str, store: Store) -> Settings:
    """The project's policy as it is now or, inside `mulligan run`, as that run froze it."""
    if supervising_run() and (state := outer_state()):
        return _light(state.spec.policy)
    return settings_of(_policy_files(root), store)


def settings_of(files: dict[str, bytes | None], store: Store) -> Settings:
    """From the contents of the policy files. Without a policy there is no digest."""
    if files["mulligan.toml"] is None and b"mulligan" not in (files["pyproject.toml"] or b"").replace(b"\0", b""):
        return Settings()
    digest = _digest(files)
    key = f"{digest} {today()}"  # tomorrow an exemption may have expired
    if known := store.recall("policy", key):
        return Settings(*known)
    policy = find_policy(files.get)
    settings = _light(in_force(policy))._replace(digest=digest) if policy else Settings()
    store.keep("policy", key, settings)
    return settings


def _policy_files(root: str) -> dict[str, bytes | None]:
    return {name: _read(f"{root}/{name}") for name in ("mulligan.toml", "pyproject.toml")}


def _digest(files: dict[str, bytes | None]) -> str:
    from hashlib import sha256

    return sha256(repr((__version__, files)).encode()).hexdigest()


def outer_state() -> "State | None":
    """That of the supervising run, or None if the journal does not have it."""
    from pathlib import Path

    from mulligan.config import state_home
    from mulligan.journal.runs import Journal

    with Journal(Path(state_home())) as journal:
        return journal.load(supervising_run()) if journal.get(supervising_run(), "state") else None


def _read(path: str) -> bytes | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read()


def _light(policy: "Policy") -> Settings:
    import msgspec

    from mulligan.core.steps import LoopLimits
    from mulligan.redact import seal
    from mulligan.workspace.limits import Limits

    whole = msgspec.to_builtins(policy)
    return Settings(
        policy.hooks.mode == "enforce",
        policy.hooks.enforce_degraded,
        policy.allow,
        tuple(whole["rules"]),
        tuple(exemption.fingerprint for exemption in policy.exemptions),
        tuple(getattr(policy.loops, name) for name in LoopLimits._fields),
        tuple(getattr(policy.store, name) for name in Limits._fields),
        seal(json.dumps(whole)),
        protect=policy.protect,
    )
