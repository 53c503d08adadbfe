"""The chat services whose webhooks do not take the plain JSON document. Each is a `Service` in a module of its own."""

import re
from urllib.parse import urlsplit

from mulligan.core.policy.channels import Format
from mulligan.report.channels.chat import discord, google_chat, slack, teams
from mulligan.report.channels.chat.service import Service

SERVICES = (discord.SERVICE, google_chat.SERVICE, slack.SERVICE, slack.WORKFLOW, teams.SERVICE)


def service_for(url: str, named: Format) -> Service | None:
    """None for a receiver of the plain document. The path counts before the host, since Slack has two services."""
    if named != "auto":
        return next((service for service in SERVICES if service.format == named), None)
    address = urlsplit(url)
    by_path = [service for service in SERVICES if re.fullmatch(service.path, address.path.rstrip("/"))]
    by_host = [service for service in SERVICES if _is_within(address.hostname or "", service.domains)]
    return next(iter(by_path + by_host), None)


def _is_within(host: str, domains: tuple[str, ...]) -> bool:
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)
