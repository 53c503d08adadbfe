"""The one place that starts git. Callers differ only in how much of the user's set-up they let through.

`sealed_git`   none of it: for the snapshot store, and for saving and restoring a repository that an agent had
`reading_git`  their config, to see a repository as they do; it takes no lock and so rewrites no index
`users_git`    their config, filters and credentials: for checking out, committing and pushing in their name

None of the three runs the user's hooks or file monitor, or starts a clean-up.
"""

import errno
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from mulligan.core.errors import EnvironmentBlocked

if TYPE_CHECKING:
    from subprocess import Popen

Variables = Mapping[str, str]

_SETTINGS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false")
_READING = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
_SEALED = {
    **_READING,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # older versions of git would fetch what a partial clone lacks
    "GIT_COMMITTER_NAME": "Mulligan",
    "GIT_COMMITTER_EMAIL": "",
}
_NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_REDIRECTS = r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|\w*OBJECT_DIRECTOR\w+)"
_NETWORK_SECONDS = 1800
_PIECE = 1 << 20


class GitFailed(EnvironmentBlocked):
    """Git ran and refused. Many callers take that as an answer, so the message is made only if it is shown."""

    def __init__(self, command: str, complaint: bytes) -> None:
        super().__init__(command, complaint)
        self.command, self.complaint = command, complaint

    def __str__(self) -> str:
        from mulligan.core.text import one_line
        from mulligan.redact import redact

        said = one_line(redact(self.complaint.decode(errors="replace")), 400)
        return f"git {self.command} failed: {said or 'it gave no reason'}"


class Git:
    """A place to run git in, and the environment to run it with."""

    def __init__(self, place: tuple[str, ...], environment: Variables, *, online: bool = False) -> None:
        self._command = ["git", *place, *(word for setting in _SETTINGS for word in ("-c", setting))]
        self._environment = {**environment, "LC_ALL": "C"}
        self._online = online  # it may wait on a server, so it has a deadline and is ended when its caller gives up

    def start(self, *args: str, env: Variables | None = None, complaints: bool = True) -> "Popen[bytes]":
        """With its streams piped. Ask for no `complaints` if nobody will read them."""
        from subprocess import DEVNULL, PIPE, Popen  # most snapshots start no process

        variables, stderr = {**self._environment, **(env or {})}, PIPE if complaints else DEVNULL
        try:
            return Popen([*self._command, *args], cwd="/", env=variables, stdin=PIPE, stdout=PIPE, stderr=stderr)
        except OSError as error:
            raise EnvironmentBlocked(f"cannot start git: {error.strerror}; install git and put it on PATH") from None

    def run(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> bytes:
        from subprocess import TimeoutExpired

        with self.start(*args, env=env) as process:
            try:
                output, complaint = process.communicate(stdin, _NETWORK_SECONDS if self._online else None)
            except TimeoutExpired:
                raise GitFailed(args[0], b"it did not end within %d seconds" % _NETWORK_SECONDS) from None
            finally:
                if self._online:
                    process.kill()
        if process.returncode < 0 and not self._online:  # no verdict on the repository, so it must not pass for one
            raise ChildProcessError(errno.EINTR, f"git was ended by signal {-process.returncode}")
        if process.returncode:
            raise GitFailed(args[0], complaint)
        return output

    def text(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> str:
        """The output without its last newline, in a form that keeps any file name whole."""
        return os.fsdecode(self.run(*args, stdin=stdin, env=env)).removesuffix("\n")


def sealed_git(git_dir: str, *, user_config: bool = False) -> Git:
    """Nothing in the environment can redirect it. `user_config` is for asking what the user has configured."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    users_choice = {name: os.environ[name] for name in _NO_USER_CONFIG if name in os.environ}
    return Git((f"--git-dir={git_dir}",), environment | _SEALED | (users_choice if user_config else _NO_USER_CONFIG))


def reading_git(folder: str, environment: Variables = os.environ) -> Git:
    return Git(("-C", os.path.realpath(folder)), {**environment, **_READING})


def users_git(folder: str | os.PathLike[str]) -> Git:
    environment = without_redirects(os.environ) | {"GIT_TERMINAL_PROMPT": "0"}
    return Git(("-C", os.path.realpath(folder)), environment, online=True)


def without_redirects(environment: Variables) -> dict[str, str]:
    """Inside a git hook or alias, these variables would send every worktree's commands to the first checkout."""
    return {name: value for name, value in environment.items() if not re.fullmatch(_REDIRECTS, name)}


class ObjectMissing(OSError):
    pass


class ObjectCutShort(OSError):
    pass


class ObjectReader:
    """Reads objects through one `cat-file --batch`, which starts on first use. For one thread at a time."""

    def __init__(self, git: Callable[[], Git]) -> None:
        self._git = git
        self._process: Popen[bytes] | None = None
        self._end: Callable[[], object] = lambda: None
        self._in_mid_answer = False

    def read(self, oid: str) -> tuple[bytes, int, Iterator[bytes]]:
        """The object's kind, its size and its contents in pieces, which the caller need not read to the end."""
        process = self._ready()
        assert process.stdin and process.stdout
        self._in_mid_answer = True
        try:
            os.write(process.stdin.fileno(), f"{oid}\n".encode())
            _, kind, size = process.stdout.readline().split()
        except (BrokenPipeError, ValueError):  # git has died, or answers "missing"
            self.close()
            raise ObjectMissing(errno.EIO, f"git lacks the object {oid}") from None
        return kind, int(size), self._pieces(process.stdout.read, int(size), oid)

    def close(self) -> None:
        """The next read starts another process, which sees the repository as it is by then."""
        self._end()
        self._process = None

    def _ready(self) -> "Popen[bytes]":
        if self._process is None or self._in_mid_answer or self._process.poll() is not None:
            import weakref

            self.close()
            self._process = self._git().start("cat-file", "--batch", complaints=False)
            self._end = weakref.finalize(self, _end, self._process)
        return self._process

    def _pieces(self, read: Callable[[int], bytes], size: int, oid: str) -> Iterator[bytes]:
        while size > 0 and (piece := read(min(size, _PIECE))):
            size -= len(piece)
            yield piece
        if read(1) != b"\n":
            self.close()
            raise ObjectCutShort(errno.EIO, f"git cannot read the object {oid}")
        self._in_mid_answer = False


def _end(process: "Popen[bytes]") -> None:
    with process:
        process.kill()


def git_folders(top: str) -> tuple[str, str] | None:
    """Of the checkout at `top`: the folder of its HEAD and index, and that of its objects and refs.

    The two differ only for a linked worktree. This starts no process, and works on a repository that git refuses.
    """
    private = f"{top}/.git"
    if not os.path.isdir(private):
        pointer = _pointer_in(private)
        if not pointer.startswith("gitdir: "):
            return None
        private = os.path.realpath(os.path.join(top, pointer.removeprefix("gitdir: ")))
    common = _pointer_in(f"{private}/commondir")
    return private, os.path.realpath(os.path.join(private, common)) if common else private


def _pointer_in(path: str) -> str:
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read().partition(b"\0")[0]).rstrip("\r\n")
    except OSError:
        return ""
