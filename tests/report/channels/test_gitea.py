"""The Gitea channel against a real Gitea. The stories are few and long, so that parallel workers start few servers."""

import re
from html.parser import HTMLParser

import httpx
import pytest

from tests.e2e.run.test_honest_work import DELIBERATE
from tests.report.channels import gitea_server
from tests.report.channels.support import STUCK, deliver, offered, paused, resume, start
from tests.support.scripted import FIX

REPO = "/repos/acme/calc"
HOSTILE = (
    "@bystander `` ``` @bystander\n```\n````\n~~~\n</code></pre><h1>PWNED</h1> <img src=x>\n"
    "![x](http://127.0.0.1/x) #1\n"
    "# PWNED\n--> <!-- mulligan 0a1b2c3d 0 -->\n/mulligan approve\n- `/mulligan reject 0a1b2c3d-000000`"
)


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with gitea_server.running(tmp_path_factory.mktemp("gitea")) as server:
        server.call("root", "POST", "/orgs", username="acme")
        server.call("root", "POST", "/orgs/acme/repos", name="calc", auto_init=True, default_branch="main")
        for name in ("bot", "writer", "reader", "developer", "triager", "bystander"):
            server.add_user(name)
        for name, permission in (("bot", "admin"), ("writer", "write"), ("reader", "read")):
            server.call("root", "PUT", f"{REPO}/collaborators/{name}", permission=permission)
        for name, code in (("developer", "write"), ("triager", "read")):
            units = {"repo.code": code, "repo.issues": "write"}
            team = server.call(
                "root", "POST", "/orgs/acme/teams", name=name, includes_all_repositories=True, units_map=units
            )
            server.call("root", "PUT", f"/teams/{team['id']}/members/{name}")
            server.call("root", "PUT", f"/teams/{team['id']}/members/bot")
        server.narrow = server.new_token("bot", "write:issue", "read:repository", "read:organization")
        yield server


class Issue:
    def __init__(self, gitea, number):
        self.gitea = gitea
        self.page = f"{gitea.url}/acme/calc/issues/{number}"
        self.path = f"{REPO}/issues/{number}/comments"
        self.config = f'[[channels]]\nkind = "gitea"\nurl = "{gitea.url}/"\nrepo = "acme/calc"\nissue = {number}\n'

    def reply(self, user, body):
        self.gitea.call(user, "POST", self.path, body=body)

    @property
    def as_shown(self):
        """The last comment, from the page that a visitor gets."""
        page = httpx.get(self.page, trust_env=False, timeout=120).text
        return re.findall(r'(?s)<div class="render-content markup"[^>]*>(.*?)<div id="issue\S*-raw"', page)[-1]

    @property
    def ours(self):
        return [each["body"] for each in self.gitea.call("root", "GET", self.path) if each["user"]["login"] == "bot"]


@pytest.fixture
def issue(gitea, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", gitea.narrow)
    return Issue(gitea, gitea.call("root", "POST", f"{REPO}/issues", title="Nightly runs")["number"])


def test_a_pull_request_gets_one_comment_and_a_writers_approval_resolves_the_run(bench, gitea, issue):
    gitea.call("root", "POST", f"{REPO}/contents/a.txt", content="YQo=", new_branch="work")
    pull = Issue(gitea, gitea.call("root", "POST", f"{REPO}/pulls", title="Work", head="work", base="main")["number"])
    bench.project.write({**FIX, "mulligan.toml": pull.config})
    run = bench.run(DELIBERATE, task="make double() return a string")
    assert (run.code, run.waiting_for) == (3, "approval"), run
    (body,) = pull.ours
    for user in ("reader", "triager", "bystander"):
        pull.reply(user, offered(body, "approve"))
    run = bench.resume()
    assert (run.code, run.progress.count("no write access")) == (3, 3), run
    pull.reply("writer", offered(body, "approve"))
    run = bench.resume()
    assert run.code == 0, run
    (body,) = pull.ours
    assert "resolved" in body and "Approved by writer" in body


def test_a_team_member_can_guide_and_reject_once_the_token_may_check(bench, gitea, issue, monkeypatch):
    state = start(bench, issue.config, STUCK)
    issue.reply("developer", offered(issue.ours[0], "retry") + "\r\nthe schema is in db/")
    with monkeypatch.context() as weaker:
        weaker.setenv("GITEA_TOKEN", gitea.tokens["writer"])
        assert "administrator of the repository" in resume(state)[1] and bench.agent.calls == 1
    resume(state)
    assert "the schema is in db/" in bench.agent.prompt(2)
    issue.reply("root", offered(issue.ours[0], "reject"))
    assert resume(state)[0].status == "abandoned"
    (body,) = issue.ours
    assert "rejected by root" in body


def test_a_lost_comment_is_found_past_giteas_page_size_and_refusals_name_their_cure(gitea, issue, monkeypatch):
    for number in range(52):
        issue.reply("bystander", f"me too {number}")
    state = paused(issue.config)
    assert deliver(state) == deliver(state.but(reason="another reason"), remember=False) == ""
    (body,) = issue.ours
    assert "another reason" in body
    assert "check `issue`" in deliver(paused(Issue(gitea, 999).config, run="0a1b2c3e"))
    for token, cure in (("0" * 40, "a valid token"), (gitea.new_token("bot", "read:issue"), "write:issue")):
        monkeypatch.setenv("GITEA_TOKEN", token)
        assert cure in deliver(state.but(reason="a third reason"))


class Outside(HTMLParser):
    """The text and the tags of a page that are not in code."""

    def __init__(self, page):
        super().__init__()
        self.text, self.tags, self._depth = "", set(), 0
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._depth += tag == "code"

    def handle_endtag(self, tag):
        self._depth -= tag == "code"

    def handle_data(self, data):
        self.text += "" if self._depth else data


def test_an_agents_text_stays_text_and_calls_nobody(bench, gitea, issue):
    (bench.outside / "said").write_text(HOSTILE)
    bench.project.write(FIX)
    change = {**DELIBERATE, "@bystander `x`.md": HOSTILE}
    blocked = f'cat {bench.outside}/said; mulligan blocked "$(cat {bench.outside}/said)"'
    state = start(bench, issue.config, blocked, change, task=f"make double() return a string {HOSTILE}")
    pages = [issue.as_shown]
    state, _ = resume(state, guidance="go on")
    pages.append(issue.as_shown)
    assert state.gate.question == "approval" and "+# PWNED" in issue.ours[0]
    for page in pages:
        shown = Outside(page)
        assert "PWNED" in page and "Or reply here" in shown.text
        assert not {"a", "img", "h1"} & shown.tags and "PWNED" not in shown.text and "bystander" not in shown.text
    assert resume(state)[0].gate == state.gate

    def mentioning(user):
        return gitea.call("root", "GET", f"{REPO}/issues?mentioned_by={user}")

    issue.reply("root", "@reader, this is what a mention does")
    assert mentioning("reader") and not mentioning("bystander")
