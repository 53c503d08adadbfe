"""Finds avoidance in a change. It reads two trees and runs nothing.

The hook imports `detect.loops` on every tool call, so the names below are loaded on first use.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mulligan.detect.engine import all_rules, inspect_change
    from mulligan.detect.roles import role_of
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{'roles' if name == 'role_of' else 'engine'}"), name)


__all__ = ["all_rules", "inspect_change", "role_of"]
