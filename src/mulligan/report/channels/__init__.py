"""The ways to reach a person who is away from the terminal. Each is a module, loaded when a run first uses it."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from mulligan.core.errors import UsageError
from mulligan.core.front_ends import FrontEnd
from mulligan.core.policy.channels import Channel
from mulligan.redact import seal
from mulligan.report.channels import settings
from mulligan.report.channels.carrier import Undelivered


def frozen(channels: Iterable[Channel], front_end: FrontEnd) -> tuple[Channel, ...]:
    """The channels as a run stores them. One that could not deliver is refused now, while someone is still looking.

    A live hook is the exception: it must go on guarding the turn, and shows the failure if it has something to send.
    """
    ready = []
    for number, channel in enumerate(channels):
        try:
            channel = _with_issue(channel)
            settings.token_of(channel)
            settings.url_of(channel)
        except Undelivered as error:
            if not front_end.in_conversation:
                raise UsageError(f"channels[{number}] ({channel.kind}): {error}, or remove the channel") from None
        ready.append(replace(channel, url=seal(channel.url), cmd=seal(channel.cmd)))
    return tuple(ready)


def _with_issue(channel: Channel) -> Channel:
    """The number is fixed at the start, so that a later `resume` finds the same comment."""
    if not channel.issue_env:
        return channel
    number = os.environ.get(channel.issue_env, "").strip().removeprefix("#")
    if not (number.isascii() and number.isdigit() and len(number) < 16 and int(number)):
        raise Undelivered(f"{channel.issue_env} holds no issue number; set it to one")
    return replace(channel, issue=int(number), issue_env="")
