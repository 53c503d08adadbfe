"""A JSON document, posted to an address."""

from mulligan.core.policy.channels import Channel
from mulligan.report.channels import settings
from mulligan.report.channels.carrier import Notice
from mulligan.report.channels.http import Server


class Webhook:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def send(self, notice: Notice, place: int, deadline: float) -> int:
        url, token = settings.url_of(self._channel), settings.token_of(self._channel)
        headers = {"Idempotency-Key": notice.id, **({"Authorization": f"Bearer {token}"} if token else {})}
        with Server(url, headers, deadline) as server:
            server.ask("POST", url, notice.payload)
        return 0
