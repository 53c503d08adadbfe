"""A channel's secrets, read from the environment each time they are needed."""

import os
import re

from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.policy.channels import Channel, is_web_address
from mulligan.redact import protect, unseal
from mulligan.report.channels.carrier import Undelivered


def token_of(channel: Channel) -> str:
    if not channel.token_env:
        return ""
    token = _variable(channel.token_env, "the token")
    # An HTTP library would quote a bad header, token and all, in its error.
    if channel.kind != "command" and not (token.isascii() and token.isprintable()):
        raise Undelivered(f"{channel.token_env} has characters that no token has; set it to the token alone")
    return token


def url_of(channel: Channel) -> str:
    if not channel.url_env:
        return unsealed(channel.url)
    url = _variable(channel.url_env, "the webhook's address")
    if not is_web_address(url):
        raise Undelivered(f"{channel.url_env} holds no web address; set it to one that starts with https://")
    return url


def unsealed(text: str) -> str:
    try:
        return unseal(text)
    except EnvironmentBlocked as error:
        raise Undelivered(str(error)) from None


def name_of(channel: Channel) -> str:
    """For messages. The rest of a webhook's address is often its password."""
    if channel.comments:
        return f"{channel.kind} {channel.repo}#{channel.issue or '?'}"
    if channel.kind == "command":
        return "the command"
    host = re.match(r"https?://([\w.:-]+)", channel.url)
    return f"the webhook at {host[1]}" if host else f"the webhook in {channel.url_env or 'the config'}"


def _variable(name: str, what: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise Undelivered(f"{name} is not set; set it to {what}")
    protect([value])
    return value
