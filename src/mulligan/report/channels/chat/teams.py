"""Microsoft Teams. A webhook of Workflows (Power Automate) and one of the older connectors take the same card."""

import re
from typing import Any

import httpx

from mulligan.report.channels.chat.message import Fact, Message
from mulligan.report.channels.chat.service import Post, Service
from mulligan.report.channels.http import Meaning
from mulligan.report.channels.inert import disarmed

_WORKFLOW = r"(/powerautomate/automations/direct(/.+)?)?/workflows/[^/]+/triggers/manual/paths/invoke"
_CONNECTOR = r"/webhook(b2)?/[^/]+/IncomingWebhook/.+"


def _post(url: str, message: Message) -> Post:
    headline = [{"type": "TextBlock", "text": line, "wrap": True} for line in message.headline.splitlines()]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [*headline, *map(_paragraph, message.facts)],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return Post(url, {"type": "message", "attachments": [attachment]})


def _paragraph(fact: Fact) -> dict[str, Any]:
    """A `TextRun` is read as it is written, whereas a `TextBlock` and a `FactSet` are read as Markdown."""
    label = {"type": "TextRun", "text": f"{fact.label}: ", "weight": "Bolder"}
    quote = {"type": "TextRun", "text": disarmed(fact.quote), "fontType": "Monospace"}
    return {"type": "RichTextBlock", "spacing": "Small", "inlines": [label, quote]}


def _read(response: httpx.Response, content: bytes) -> Meaning:
    """A connector answers 200 whatever became of the message, and tells of a failure in words."""
    status = response.status_code
    if response.is_success and (stated := re.search(rb"endpoint returned HTTP error ([45]\d\d)", content)):
        status = int(stated[1])
    elif response.is_success and b"message delivery failed" in content:  # it could not reach Teams
        status = 502
    return Meaning(status, usual_wait=0)  # the shortest window of its rate limit is a second


SERVICE = Service(
    format="teams",
    path=f"{_WORKFLOW}|{_CONNECTOR}",
    domains=("webhook.office.com",),
    post=_post,
    read=_read,
)
