"""The spec of a turn's run. In a monorepo, its checks follow the edits into the packages."""

import shlex
from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mulligan.core.policy import Policy, Roles, StateCommands
from mulligan.core.policy.rules import Regrade
from mulligan.core.spec import Spec, Stage
from mulligan.evidence.files import text_of
from mulligan.hook import packages
from mulligan.hook.checkout import Checkout
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.tool_files import PACKAGE_MANIFESTS
from mulligan.runs.request import Request, specify
from mulligan.supervisor.usual import find_check

# Claude Code overrides the ninth refusal in a row, and then the person would get no hand-off.
MOST_ATTEMPTS = 8
_MANIFESTS = (*PACKAGE_MANIFESTS, "setup.py", "Gemfile", "composer.json")
# A package's manifest, and the file and words by which the root's own check is sure to run that package's tests.
_COVERED_FROM_THE_ROOT = {
    "Cargo.toml": ("Cargo.toml", "[workspace]"),
    "pom.xml": ("pom.xml", "<modules>"),
    "go.mod": ("go.work", "use"),
}


def spec_of(conversation: Conversation, checkout: Checkout) -> Spec:
    ledger = Ledger(checkout)
    paths = {*ledger.change(ledger).paths, *checkout.turn.departed}
    policy, settings = checkout.settings.policy(checkout.root), packages.settings_for(checkout, paths)
    commands = _checks_for(checkout, policy, paths)
    # The agent in the conversation is the only one, and nothing is ever rolled back.
    policy = replace(policy, rollback=False, roles=Roles(), state=StateCommands())
    rules = msgspec.convert(settings.rules, tuple[Regrade, ...])
    policy = replace(policy, allow=tuple(settings.allow), protect=tuple(settings.protect), rules=rules)
    request = Request(
        conversation.task or "(the prompt was not seen)",
        commands or ["true"],
        conversation.agent,
        max_attempts=min(policy.budget.max_attempts, MOST_ATTEMPTS),
        front="hook",
    )
    spec = specify(request, Path(checkout.root), policy)
    return spec if commands else replace(spec, stages=(Stage(spec.task, ()),))


def is_of_a_package(check: str) -> bool:
    return check.startswith("cd ")


def _checks_for(checkout: Checkout, policy: Policy, paths: Collection[str]) -> tuple[str, ...]:
    """A package's own come first. The root's run too if a person named them, or if they may concern the edits."""
    root, named = Path(checkout.root), _named_in(policy)
    # A guess is made after the turn's edits, so a job that the agent may have written must not narrow it.
    read_jobs = not any(role_of(path) == "harness" for path in checkout.turn.owned)
    configured = {
        folder: _named_in(settings.policy(str(root / folder)))
        for folder, settings in packages.policies_above(checkout, paths).items()
    }

    def of_package(folder: str) -> tuple[str, ...]:
        if configured.get(folder) or named or not _is_a_package(root, folder):
            return configured.get(folder, ())
        return tuple(filter(None, [find_check(root / folder, read_jobs=read_jobs)]))

    folders = {folder: of_package(folder) for path in paths for folder in packages.folders_above(path)}
    homes = {next((folder for folder in packages.folders_above(path) if folders[folder]), "") for path in paths}
    own = [f"cd {shlex.quote(folder)} && {check}" for folder in sorted(homes - {""}) for check in folders[folder]]
    concerns_the_root = not own or "" in homes or any(_is_of_the_roots_kind(root, folder) for folder in homes)
    guessed = find_check(root, read_jobs=read_jobs) if concerns_the_root and not named else None
    return (*own, *named, *filter(None, [guessed]))


def _named_in(policy: Policy) -> tuple[str, ...]:
    return policy.hooks.verify or policy.verify


def _is_a_package(root: Path, folder: str) -> bool:
    for manifest in (name for name in _MANIFESTS if (root / folder / name).is_file()):
        name, words = _COVERED_FROM_THE_ROOT.get(manifest, ("", ""))
        if not name or words not in text_of(root / name):
            return True
    return False


def _is_of_the_roots_kind(root: Path, folder: str) -> bool:
    """Then other packages may depend on it, and the root's check may run their tests."""
    return any((root / name).is_file() and (root / folder / name).is_file() for name in _MANIFESTS)
