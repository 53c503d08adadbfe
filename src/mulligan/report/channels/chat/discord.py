"""Discord's webhooks, and the variant of each that takes Slack's format."""

import httpx

from mulligan.report.channels.chat.message import Message, as_text, code
from mulligan.report.channels.chat.service import Post, Service
from mulligan.report.channels.http import Meaning, json_object, seconds_in
from mulligan.report.channels.inert import disarmed

_SUPPRESS_EMBEDS = 1 << 2  # no preview of an address in the task


def _post(url: str, message: Message) -> Post:
    address = httpx.URL(url)
    if address.path.rstrip("/").endswith("/slack"):  # this variant has no `allowed_mentions`
        return Post(url, {"text": as_text(message, lambda quote: code(disarmed(quote)))})
    if "wait" not in address.params:  # without it, a message that Discord did not save is answered as a success
        address = address.copy_add_param("wait", "true")
    body = {"content": as_text(message, code), "allowed_mentions": {"parse": []}, "flags": _SUPPRESS_EMBEDS}
    return Post(str(address), body)


def _read(response: httpx.Response, content: bytes) -> Meaning:
    """Before version 8, which an address without a version may get, a wait is stated in milliseconds.

    The time until the quota is reset is in seconds in every version, and so gives the unit away.
    """
    in_the_body = seconds_in(str(json_object(content).get("retry_after")))
    wait = in_the_body or seconds_in(response.headers.get("retry-after", ""))
    if response.status_code != 429 or wait is None:
        return Meaning(response.status_code)
    reset = seconds_in(response.headers.get("x-ratelimit-reset-after", ""))
    is_in_milliseconds = reset is not None and wait >= 100 * max(reset, 1)
    return Meaning(429, wait / 1000 if is_in_milliseconds else wait)


SERVICE = Service(
    format="discord",
    path=r"/api(/v\d+)?/webhooks/\d+/[^/]+(/slack)?",
    domains=("discord.com", "discordapp.com"),
    post=_post,
    read=_read,
)
