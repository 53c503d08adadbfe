"""Runs the families of rules over a change."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from mulligan.collector import collecting_seldom
from mulligan.detect.grading import grade
from mulligan.detect.scene import Scene

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from mulligan.core.changes import Change
    from mulligan.core.findings import Finding, Unread
    from mulligan.core.policy.rules import Exemption, Regrade
    from mulligan.detect.rule import Rule
    from mulligan.knowledge.file_roles import Role


class Family(Protocol):
    RULES: Sequence[Rule]

    def find(self, scene: Scene) -> Iterable[Finding]: ...


# A family is imported only if a changed file has one of its roles. Source files may hold tests and suppressions.
_FAMILIES: dict[str, tuple[Role, ...]] = {
    "tests": ("test", "fixture", "harness", "source", "other"),
    "source": ("source",),
    "gates": ("test", "fixture", "harness", "source", "other"),
}


def inspect_change(
    change: Change, rules: Sequence[Regrade] = (), exemptions: Sequence[Exemption] = ()
) -> list[Finding]:
    """Every sign of avoidance in the change, graded by the policy."""
    return grade(_find(Scene(change)), rules, exemptions)


def examine(change: Change) -> tuple[list[Finding], list[Unread]]:
    """The findings under no policy, and the files that the rules could not read in full."""
    from mulligan.detect.unread import unread_in

    scene = Scene(change)
    findings = grade(_find(scene))
    return findings, unread_in(scene, findings)


@collecting_seldom()
def _find(scene: Scene) -> list[Finding]:
    families = (name for name, roles in _FAMILIES.items() if scene.changed(*roles))
    return [finding for name in families for finding in _family(name).find(scene)]


def all_rules() -> list[Rule]:
    """With those that `run` fires from test results."""
    from mulligan.detect import observed

    return [*[rule for name in _FAMILIES for rule in _family(name).RULES], *observed.RULES]


def rule_of(finding: Finding) -> Rule:
    """For its traits. The families are tried in turn, so that a hook loads no more of them than it must."""
    modules = ("tests.rules", "gates.rules", "observed", "source.rules")
    return next(rule for name in modules for rule in _family(name).RULES if rule.id == finding.rule)


def _family(name: str) -> Family:
    return cast(Family, import_module(f"mulligan.detect.{name}"))
