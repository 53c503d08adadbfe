"""Hands a call of `cargo` to the module for its subcommand."""

from __future__ import annotations

from importlib import import_module

_MODULES = {"test": ".around_cargo_test", "t": ".around_cargo_test", "nextest": ".around_nextest"}


def main(arguments: list[str]) -> int | None:
    verb = next((at for at, word in enumerate(arguments) if not word.startswith(("+", "-"))), 0)
    module = _MODULES.get(arguments[verb])
    return import_module(module, __package__).main(arguments, verb) if module else None
