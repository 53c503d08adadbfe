"""Finds avoidance in a change. It reads two trees and runs nothing."""

from mulligan.detect.engine import all_rules, inspect_change
from mulligan.detect.roles import role_of

__all__ = ["all_rules", "inspect_change", "role_of"]
