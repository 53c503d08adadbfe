"""What must be known of a chat service."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mulligan.core.policy.channels import Format
from mulligan.report.channels.chat.message import Message
from mulligan.report.channels.http import Reader


class Post(NamedTuple):
    url: str
    body: dict[str, Any]


class Service(NamedTuple):
    format: Format  # its name in the config
    path: str  # a pattern for the whole path of its addresses, on any host
    domains: tuple[str, ...]  # where no other kind of webhook lives
    post: Callable[[str, Message], Post]  # from the configured address
    read: Reader
