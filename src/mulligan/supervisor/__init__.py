"""Drives the protocol: observe, step, commit, perform."""
