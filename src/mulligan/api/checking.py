"""Judges a change, as `mulligan check` does."""

import os
from collections.abc import Sequence

from mulligan.core.findings import Finding
from mulligan.supervisor.check import check_change


def check(
    workspace: str | os.PathLike[str] = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    verify: str | Sequence[str] = (),
) -> list[Finding]:
    """The findings in a git repository's change: by default, its working tree against HEAD. See `Finding.blocks`."""
    commands = (verify,) if isinstance(verify, str) else tuple(verify)
    return check_change(os.path.abspath(workspace), base, head, verify=commands).findings


async def check_async(
    workspace: str | os.PathLike[str] = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    verify: str | Sequence[str] = (),
) -> list[Finding]:
    """As `check`, off the event loop."""
    import asyncio

    return await asyncio.to_thread(check, workspace, base=base, head=head, verify=verify)
