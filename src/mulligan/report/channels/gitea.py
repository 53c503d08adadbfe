"""Gitea's API."""

from typing import TypeVar

from msgspec import Struct

from mulligan.report.channels.carrier import Undelivered
from mulligan.report.channels.forge import Thread, User

T = TypeVar("T")

PAGING = ""  # it gives all of an issue's comments in one answer
CURES = {
    401: "put a valid token in {token}",
    403: "the token in {token} needs the scope write:issue, and the issue must not be locked",
    404: "check `url`, `repo` and `issue`, and that the token in {token} can see the repository",
    423: "the repository is archived",
    500: "check `issue`, since Gitea also answers so for one that does not exist",
}
PERMISSION_CURE = "it needs the scope read:repository, and its user must be an administrator of the repository"


class _Team(Struct, frozen=True):
    id: int
    units_map: dict[str, str] | None = None


def api(url: str) -> str:
    return f"{url.removesuffix('/api/v1')}/api/v1"


def headers(token: str) -> dict[str, str]:
    return {"Authorization": f"token {token}", "Accept": "application/json"}


def writes_through_team(thread: Thread, repo: str, login: str) -> bool:
    """Gitea reports `read` for someone whose team may push, since a team is granted each part of a repository apart.

    Only its members and the organization's owners may ask who is in a team. For any other token, nobody is.
    """
    teams = _unless_refused(thread, f"{repo}/teams", list[_Team]) or []  # a person's repository has none
    pushing = (team for team in teams if (team.units_map or {}).get("repo.code") in ("write", "admin", "owner"))
    return any(_unless_refused(thread, f"/teams/{team.id}/members/{login}", User) for team in pushing)


def _unless_refused(thread: Thread, path: str, kind: type[T]) -> T | None:
    try:
        return thread.get(path, kind)
    except Undelivered as error:
        if error.status not in (403, 404, 405):
            raise
        return None
