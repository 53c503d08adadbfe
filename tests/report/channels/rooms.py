"""Imitations of the chat services on loopback. Each enforces the rules that its service documents.

`heard` is the text that the room shows. `live` is whatever in it would ping somebody or become a labelled link.
"""

import html
import json
import re
from urllib.parse import parse_qs, urlsplit

from tests.report.channels.servers import Receiver

SECRET = "kept-from-every-log"
MARKDOWN_LINK = r"\[[^\]]*\]\([^)]*\)"
IN_ANGLES = r"<[^>]*>"
AT_ALL = r"@(?:everyone|here|channel|all)"


def outside_code(text):
    return re.sub(r"`[^`\n]+`", "", text)


class Room(Receiver):
    def __init__(self, path):
        super().__init__()
        self.path = path
        self.address = self.url + path
        self.heard = []
        self.live = []

    def answer(self, request):
        asked, own = urlsplit(request.path), urlsplit(self.path)
        query = parse_qs(asked.query)
        if asked.path != own.path or any(query.get(key) != value for key, value in parse_qs(own.query).items()):
            return 404, "no such webhook", ()
        if not request.headers["content-type"].startswith("application/json"):
            return 415, "", ()
        return *self.take(json.loads(request.body), query, len(request.body.encode())), ()


class Discord(Room):
    def take(self, sent, query, size):
        as_slack = urlsplit(self.path).path.endswith("/slack")
        text = sent.get("text" if as_slack else "content")
        if not text:
            return 400, {"message": "Cannot send an empty message", "code": 50006}
        if len(text.encode("utf-16-le")) > 2 * 2000:
            return 400, {"message": "Invalid Form Body", "code": 50035}
        if as_slack or sent.get("allowed_mentions") != {"parse": []}:
            self.live += re.findall(f"{AT_ALL}|{IN_ANGLES}", text)
        self.live += re.findall(MARKDOWN_LINK, outside_code(text))
        self.heard.append(text)
        return (200, {"id": "1"}) if as_slack or query.get("wait") == ["true"] else (204, "")


class GoogleChat(Room):
    def take(self, sent, query, size):
        if unknown := sorted(set(sent) - {"text", "cards", "cardsV2", "thread", "fallbackText"}):
            said = f"Invalid JSON payload received. Unknown name \"{unknown[0]}\" at 'message': Cannot find field."
            return 400, {"error": {"code": 400, "message": said, "status": "INVALID_ARGUMENT"}}
        if size > 32_000 or not sent.get("text"):
            return 400, {"error": {"code": 400, "status": "INVALID_ARGUMENT"}}
        self.live += re.findall(IN_ANGLES, sent["text"])
        self.heard.append(sent["text"])
        return 200, {"name": "spaces/AAAA/messages/1"}


class Slack(Room):
    def take(self, sent, query, size):
        if not sent.get("text"):
            return 400, "no_text"
        self.live += re.findall(f"{AT_ALL}|{IN_ANGLES}", sent["text"])
        self.heard.append(html.unescape(sent["text"][:40_000]))
        return 200, "ok"


class SlackWorkflow(Room):
    """Its one step posts the variable `text`."""

    def take(self, sent, query, size):
        if "text" not in sent or not all(isinstance(value, str) for value in sent.values()):
            return 400, {"ok": False, "error": "invalid_workflow_input"}
        self.live += re.findall(f"{AT_ALL}|{IN_ANGLES}|{MARKDOWN_LINK}", "\n".join(sent.values()))
        self.heard.append(sent["text"])
        return 200, {"ok": True}


def connector_failure(status):
    return f"Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error {status} with Id"


class Teams(Room):
    """Neither kind of address gives an error status for a bad card, and a workflow says nothing of it at all."""

    def take(self, sent, query, size):
        cards = [each["content"] for each in sent.get("attachments", []) if self._is_card(each)]
        fault = 413 if size > 28_000 else 400 if sent.get("type") != "message" or not cards else 0
        if not fault:
            self.heard += ["\n".join(map(self._shown, card["body"])) for card in cards]
            self.live += re.findall("<at>", self.heard[-1])
        if "IncomingWebhook" not in self.path:
            return 202, ""
        return 200, connector_failure(fault) if fault else "1"

    def _is_card(self, attachment):
        is_labelled = attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        card = attachment["content"]
        return is_labelled and card["type"] == "AdaptiveCard" and "1.2" <= card["version"] <= "1.4"

    def _shown(self, element):
        if element["type"] == "RichTextBlock":
            return "".join(run["text"] for run in element["inlines"])
        self.live += re.findall(MARKDOWN_LINK, element["text"])
        return element["text"]


_TRIGGER = f"workflows/0a1b/triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sig={SECRET}"
ROOMS = {
    "discord": (Discord, f"/api/webhooks/1/{SECRET}"),
    "discord-thread": (Discord, f"/api/v10/webhooks/1/{SECRET}?thread_id=5&wait=false"),
    "discord-as-slack": (Discord, f"/api/webhooks/1/{SECRET}/slack?thread_id=5"),
    "google-chat": (GoogleChat, f"/v1/spaces/AAAA/messages?key=plain-key&token=a%2F{SECRET}%3D"),
    "slack": (Slack, f"/services/T0001/B0001/{SECRET}"),
    "slack-workflow": (SlackWorkflow, f"/triggers/E0001/314/{SECRET}"),
    "slack-older-workflow": (SlackWorkflow, f"/workflows/T0001/A0001/314/{SECRET}"),
    "teams": (Teams, f"/powerautomate/automations/direct/cu/16/{_TRIGGER}"),
    "teams-older-workflow": (Teams, f"/{_TRIGGER}"),
    "teams-connector": (Teams, f"/webhookb2/0a@1b/IncomingWebhook/2c/3d/{SECRET}"),
}
