"""Google Chat's incoming webhooks, which refuse any field that a message does not have."""

import httpx

from mulligan.report.channels.chat.message import Message, as_text, code
from mulligan.report.channels.chat.service import Post, Service
from mulligan.report.channels.http import Meaning
from mulligan.report.channels.inert import disarmed


def _post(url: str, message: Message) -> Post:
    return Post(url, {"text": as_text(message, lambda quote: code(disarmed(quote)))})


def _read(response: httpx.Response, content: bytes) -> Meaning:
    """A rate limit names no time: Google asks for pauses that grow."""
    return Meaning(response.status_code, usual_wait=0)


SERVICE = Service(
    format="google-chat",
    path=r"/v1/spaces/[^/]+/messages",
    domains=("chat.googleapis.com",),
    post=_post,
    read=_read,
)
