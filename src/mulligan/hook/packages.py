"""The folders of a monorepo that have a policy of their own."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import readable
from mulligan.hook.ledger import Ledger
from mulligan.hook.settings import Settings, settings_of
from mulligan.knowledge.file_roles import is_foreign
from mulligan.knowledge.tool_files import POLICY_FILES


def folders_above(path: str) -> Iterator[str]:
    """Innermost first, without the root, and without a sample project that tests read."""
    while path := posixpath.dirname(path):
        if not is_foreign(path):
            yield path


def policies_above(checkout: Checkout, paths: Iterable[str]) -> dict[str, Settings]:
    """By folder, and as they were before the agent wrote anything."""
    ledger, found = Ledger(checkout), {}
    for folder in sorted({folder for path in paths for folder in folders_above(path)}):
        places = {name: f"{folder}/{name}" for name in POLICY_FILES}
        files = {name: ledger.baseline(place, readable(ledger, place)) for name, place in places.items()}
        if (settings := settings_of(files, checkout.store)).digest:
            found[folder] = settings
    return found


def settings_for(checkout: Checkout, paths: Iterable[str]) -> Settings:
    """The checkout's, with what each package that holds one of these paths says of its own files."""
    settings = checkout.settings
    for folder, own in policies_above(checkout, paths).items():
        rules: list[dict[str, Any]] = [
            {**rule, "paths": _under(folder, rule.get("paths") or ["*"])} for rule in own.rules
        ]
        settings = settings._replace(
            allow=(*settings.allow, *_under(folder, own.allow)),
            protect=(*settings.protect, *_under(folder, own.protect)),
            rules=(*settings.rules, *rules),
        )
    return settings


def _under(folder: str, patterns: Iterable[str]) -> list[str]:
    return [posixpath.normpath(f"{folder}/{pattern}") for pattern in patterns]
