"""The protocol and the values that every layer shares. No I/O and no clock.

A hook starts a new process on every tool call, so this file imports nothing, and `errors`, `findings`, `changes`,
`steps`, `text`, `encoding` and `globs` stay free of msgspec.
"""
