"""A POST to an address: of the JSON document, or of the message that the chat service there takes."""

import json

from mulligan.core.policy.channels import Channel
from mulligan.report.channels import settings
from mulligan.report.channels.carrier import Notice, Undelivered
from mulligan.report.channels.chat import service_for
from mulligan.report.channels.chat.message import message_of
from mulligan.report.channels.chat.service import Service
from mulligan.report.channels.http import Server

_WRONG_BODY = (400, 415, 422)
_WRONG_ADDRESS = (401, 403, 404, 410)


class Webhook:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def send(self, notice: Notice, place: int, deadline: float) -> int:
        url, token = settings.url_of(self._channel), settings.token_of(self._channel)
        headers = {"Idempotency-Key": notice.id, **({"Authorization": f"Bearer {token}"} if token else {})}
        if service := service_for(url, self._channel.format):
            _tell_room(service, url, headers, notice, deadline)
        else:
            with Server(url, headers, deadline) as server:
                server.ask("POST", url, notice.payload)
        return 0


def _tell_room(service: Service, url: str, headers: dict[str, str], notice: Notice, deadline: float) -> None:
    with Server(url, headers, deadline, read=service.read) as server:
        post = service.post(url, message_of(notice.payload))
        try:
            server.ask("POST", post.url, json.dumps(post.body))
        except Undelivered as error:
            if error.status in _WRONG_BODY:
                raise Undelivered(f'{error}; it was sent with `format = "{service.format}"`') from None
            if error.status in _WRONG_ADDRESS:
                raise Undelivered(f"{error}; check that the webhook still exists and its address is whole") from None
            raise
