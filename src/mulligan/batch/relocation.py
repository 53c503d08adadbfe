"""Points whatever names the person's checkout at the worktree: links, editable installs, scripts and variables."""

import os
import re
import shlex
from collections.abc import Mapping
from fnmatch import translate
from pathlib import Path

from mulligan.knowledge import build_folders
from mulligan.workspace import disk, kinds

# The files in which package managers record a place. Other files may hold the same text for another reason.
_RECORDS = ("*.pth", "*.egg-link", "_*editable*.py", "direct_url.json", "pyvenv.cfg", ".modules.yaml", "go.work")
_is_a_record = re.compile("|".join(map(translate, _RECORDS))).match
_LONGEST_SHEBANG = 127


class Relocation:
    def __init__(self, checkout: Path, tree: Path) -> None:
        self._checkout, self._tree = checkout, tree
        self._mention = re.compile(rf"(?<![\w.-]){re.escape(str(checkout))}(?![\w.-])(?P<rest>[^\s:;,'\"`)&|]*)")

    def is_named_in(self, text: str) -> bool:
        return any(map(self._has_a_twin, self._mention.finditer(text)))

    def in_command(self, line: str) -> str:
        def twin(found: re.Match[str]) -> str:
            tree = str(self._tree) if _ends_in_quotes(line[: found.start()]) else shlex.quote(str(self._tree))
            return tree + found["rest"] if self._has_a_twin(found) else found[0]

        return self._mention.sub(twin, line)

    def in_variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Such as those of an activated environment."""

        def twin(found: re.Match[str]) -> str:
            return f"{self._tree}{found['rest']}" if self._has_a_twin(found) else found[0]

        return {name: self._mention.sub(twin, value) for name, value in variables.items()}

    def _has_a_twin(self, found: re.Match[str]) -> bool:
        """What the worktree lacks is still to be found where it is."""
        return os.path.lexists(f"{self._tree}{found['rest']}")

    def adapt(self, copy: Path, path: str) -> None:
        """`copy` is of the checkout's `path`, and is about to take that place in the worktree."""
        if copy.is_symlink():
            self._relink(str(copy), path)
        elif copy.is_dir():
            self._adapt_folder(str(copy), path)
        elif _is_a_record(copy.name) or kinds.is_dotenv(copy.name):
            self._rewrite(str(copy))

    def _adapt_folder(self, folder: str, path: str) -> None:
        is_of_an_environment = path.endswith("/bin") and any(
            os.path.exists(f"{folder}/../{sign}") for sign in build_folders.ENVIRONMENT_SIGNS
        )
        holds_launchers = is_of_an_environment or path.endswith("/.bin")
        with os.scandir(folder) as listing:
            entries = list(listing)
        for entry in entries:
            if entry.is_symlink():
                self._relink(entry.path, f"{path}/{entry.name}")
            elif entry.is_dir():
                self._adapt_folder(entry.path, f"{path}/{entry.name}")
            elif entry.is_file() and (holds_launchers or _is_a_record(entry.name)):
                self._rewrite(entry.path)

    def _relink(self, link: str, path: str) -> None:
        """A relative link needs it only if it leaves the checkout, since the worktree has other neighbours."""
        written = os.readlink(link)
        target = Path(os.path.normpath(self._checkout / os.path.dirname(path) / written))
        is_inside = target.is_relative_to(self._checkout)
        if is_inside == os.path.isabs(written):
            os.unlink(link)
            os.symlink(self._tree / target.relative_to(self._checkout) if is_inside else target, link)

    def _rewrite(self, file: str) -> None:
        status = os.stat(file)
        data = disk.read_or_empty(file) if status.st_size < disk.MB else b""
        if b"\0" in data:
            return
        old = os.fsdecode(data)
        new = self._mention.sub(lambda found: f"{self._tree}{found['rest']}", old)
        if file.endswith("direct_url.json"):
            new = old.replace(self._checkout.as_uri(), self._tree.as_uri())
        if new != old:
            disk.write_whole(file, os.fsencode(self._with_a_working_shebang(new)), status.st_mode & 0o777)

    def _with_a_working_shebang(self, script: str) -> str:
        """The kernel takes no long path there, nor one with a space. These lines are a string to Python."""
        first, _, rest = script.partition("\n")
        is_unusable = len(os.fsencode(first)) > _LONGEST_SHEBANG or " " in str(self._tree)
        if not (first.startswith(f"#!{self._tree}/") and "python" in first and is_unusable):
            return script
        program, *options = first.removeprefix(f"#!{self._tree}").split()
        command = shlex.join([f"{self._tree}{program}", *options])
        return f"#!/bin/sh\n'''exec' {command} \"$0\" \"$@\"\n' '''\n{rest}"


def _ends_in_quotes(start_of_a_line: str) -> bool:
    try:
        shlex.split(start_of_a_line)
    except ValueError:
        return True
    return False
