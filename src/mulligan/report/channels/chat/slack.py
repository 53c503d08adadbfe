"""Slack's incoming webhooks, and the webhooks that start a workflow."""

import html

import httpx

from mulligan.report.channels.chat.message import Message, as_text, code
from mulligan.report.channels.chat.service import Post, Service
from mulligan.report.channels.http import Meaning, json_object
from mulligan.report.channels.inert import disarmed, unaddressed

_WORKSPACE = r"[TE][A-Z0-9]+"


def _post(url: str, message: Message) -> Post:
    return Post(url, {"text": as_text(message, _escaped), "unfurl_links": False, "unfurl_media": False})


def _escaped(quote: str) -> str:
    """Slack reads `<!channel>` even in code, and decodes only the entities of `&`, `<` and `>`."""
    return html.escape(code(unaddressed(quote)), quote=False)


def _start_workflow(url: str, message: Message) -> Post:
    """Variables are flat strings. The workflow decides where they go, so they can rely on no markup or escape."""
    variables = {
        "text": as_text(message, disarmed),
        "event": message.event,
        "delivery": message.delivery,
        "run_id": message.run,
        "task": disarmed(message.task),
    }
    return Post(url, variables)


def _read(response: httpx.Response, content: bytes) -> Meaning:
    is_refused_in_the_body = response.is_success and json_object(content).get("ok") is False
    return Meaning(400 if is_refused_in_the_body else response.status_code)


SERVICE = Service(
    format="slack",
    path=rf"/services/{_WORKSPACE}/B[A-Z0-9]+/[^/]+",
    domains=("hooks.slack.com", "hooks.slack-gov.com"),
    post=_post,
    read=_read,
)
WORKFLOW = Service(
    format="slack-workflow",
    path=rf"/(triggers/{_WORKSPACE}|workflows/{_WORKSPACE}/A[A-Z0-9]+)/\w+/[^/]+",
    domains=(),
    post=_start_workflow,
    read=_read,
)
