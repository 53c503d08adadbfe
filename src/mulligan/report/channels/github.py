"""GitHub's REST API, on github.com or an Enterprise server."""

from mulligan.report.channels.forge import Thread

PAGING = "?per_page=100"
CURES = {
    401: "put a valid token in {token}",
    403: "the token in {token} needs write access to issues or pull requests, and the issue must not be locked",
    404: "check `url`, `repo` and `issue`, and that the token in {token} can see the repository",
    410: "the issue is deleted, or the repository has issues turned off",
}
PERMISSION_CURE = "give it push access to the repository, or read access to its metadata"


def api(url: str) -> str:
    return url or "https://api.github.com"


def headers(token: str) -> dict[str, str]:
    return {
        "Authorization": f"Bearer {token}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }


def writes_through_team(thread: Thread, repo: str, login: str) -> bool:
    return False  # GitHub's answer covers teams already
