"""The checks that a turn's edits call for. In a monorepo they follow the edits into its packages."""

import shlex
from collections.abc import Collection
from pathlib import Path

from mulligan.core.policy import Policy
from mulligan.evidence.files import text_of
from mulligan.hook import packages
from mulligan.hook.checkout import Checkout
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.tool_files import PACKAGE_MANIFESTS
from mulligan.supervisor.usual import find_check

_MANIFESTS = (*PACKAGE_MANIFESTS, "setup.py", "Gemfile", "composer.json")
# A package's manifest, and the file and words by which the root's own check is sure to run that package's tests.
_COVERED_FROM_THE_ROOT = {
    "Cargo.toml": ("Cargo.toml", "[workspace]"),
    "pom.xml": ("pom.xml", "<modules>"),
    "go.mod": ("go.work", "use"),
}


def checks_for(checkout: Checkout, policy: Policy, paths: Collection[str]) -> tuple[str, ...]:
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
