"""`[[channels]]`."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct
from msgspec.structs import fields, force_setattr

# Kind -> the keys it needs (one of each group), and the keys it also takes.
_KEYS = {
    "github": ((("repo",), ("issue", "issue_env")), ("url", "token_env")),
    "gitea": ((("url",), ("repo",), ("issue", "issue_env")), ("token_env",)),
    "webhook": ((("url", "url_env"),), ("token_env", "format")),
    "command": ((("cmd",),), ("token_env",)),
}
_USUAL_TOKEN = {"github": "GITHUB_TOKEN", "gitea": "GITEA_TOKEN"}

# What a webhook is sent. "auto" goes by its address, and "json" is the plain document.
Format = Literal["auto", "json", "discord", "google-chat", "slack", "slack-workflow", "teams"]


class Channel(Struct, frozen=True, forbid_unknown_fields=True):
    """A key that ends in `_env` names the environment variable that holds the value."""

    kind: Literal["github", "gitea", "webhook", "command"]
    url: str = ""
    url_env: str = ""
    repo: str = ""
    issue: Annotated[int, Meta(ge=0)] = 0
    issue_env: str = ""
    token_env: str = ""
    cmd: str = ""
    format: Format = "auto"

    def __post_init__(self) -> None:
        if problem := _misplaced_key(self) or _bad_value(self):
            raise ValueError(problem)
        # Set here, so that whatever hides `token_env` from the agent also hides the default.
        force_setattr(self, "token_env", self.token_env or _USUAL_TOKEN.get(self.kind, ""))

    @property
    def secret_variables(self) -> tuple[str, ...]:
        """Never stored, shown, or passed to the agent or the checks."""
        return tuple(filter(None, (self.token_env, self.url_env)))

    @property
    def comments(self) -> bool:
        return self.kind in ("github", "gitea")


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and len(url.split()) == 1
    except ValueError:
        return False


def _misplaced_key(channel: Channel) -> str:
    needed, optional = _KEYS[channel.kind]
    given = [key.name for key in fields(channel)[1:] if str(getattr(channel, key.name)).strip() != str(key.default)]
    for key in given:
        if key not in optional and not any(key in group for group in needed):
            return f"a {channel.kind} channel takes no `{key}`"
    for group in needed:
        if (count := sum(key in given for key in group)) != 1:
            keys = " or ".join(f"`{key}`" for key in group)
            return f"a {channel.kind} channel needs {keys}{', but not both' if count else ''}"
    return ""


def _bad_value(channel: Channel) -> str:
    """No value is repeated in the message: it may be a secret in the wrong place."""
    for key in ("url_env", "issue_env", "token_env"):
        name = getattr(channel, key)
        if name and not re.fullmatch(r"(?!gh[pousr]_|github_pat_|[0-9a-f]{40}$)[A-Za-z_]\w*", name, re.ASCII):
            return f"`{key}` is the name of an environment variable, not its value"
    if channel.repo and not re.fullmatch(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", channel.repo, re.ASCII):
        return "`repo` is written owner/name"
    if not channel.url or "[secret:" in channel.url:  # it was checked before it was sealed
        return ""
    if not is_web_address(channel.url):
        return "`url` must be a whole address that starts with https:// or http://"
    parts = urlsplit(channel.url)
    if "@" in parts.netloc:
        return f"`url` holds a login, which belongs in `{'token_env' if channel.comments else 'url_env'}`"
    if channel.comments and (parts.query or parts.fragment or re.search(r"/(issues|pulls?)/\d+", parts.path)):
        return "`url` is the address of the server, not of an issue"
    if channel.kind == "github" and parts.hostname in ("github.com", "www.github.com"):
        return "`url` is the address of an Enterprise API, and is left out for github.com"
    return ""
