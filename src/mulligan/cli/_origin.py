"""Where this copy of Mulligan came from, and whether it will stay."""

import json
import re
import sys
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from mulligan.git import GitFailed, git_folders, reading_git

_ON_GITHUB = r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$"


class Origin(NamedTuple):
    url: str = ""  # of a git repository
    commit: str = ""

    @property
    def action(self) -> str:
        """As a workflow's `uses` names it. Empty unless the repository is on GitHub."""
        found = re.search(_ON_GITHUB, self.url)
        return f"{found[1]}@{self.commit}" if found else ""


def origin() -> Origin:
    """By the installer's record (PEP 610). One that names a clone leads on to that clone's remote."""
    record = json.loads(distribution("mulligan").read_text("direct_url.json") or "{}")
    found = Origin(record.get("url", ""), record.get("vcs_info", {}).get("commit_id", ""))
    folder = unquote(urlsplit(found.url).path)
    if not (found.url.startswith("file:") and git_folders(folder)):
        return found if found.commit else Origin()
    git = reading_git(folder)
    try:  # a commit that was never pushed is of no use to anyone else
        return Origin(git.text("remote", "get-url", "origin"), git.text("merge-base", "HEAD", "origin/HEAD"))
    except GitFailed:
        return Origin()


def how_to_keep() -> str:
    """Advice for a copy that `uvx` or `pipx run` keeps in its cache, and may delete. Empty for any other."""
    if not any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents):
        return ""
    url = origin().url
    source = f"git+{url}" if "://" in url and "@" not in url.removeprefix("ssh://git@") else "git+URL"
    return f"this copy of Mulligan is in a cache, and the hooks need one that stays: uv tool install {source}"
