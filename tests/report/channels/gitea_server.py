"""A real Gitea: SQLite, loopback, offline."""

import os
import pwd
import socket
import subprocess
import time
from contextlib import contextmanager

import httpx

from tests.support.tools import PATH, need

PASSWORD = "only-for-this-test"
_SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    """`root` administers the server."""

    def __init__(self, url):
        self.url = url
        self.tokens = {}
        self._client = httpx.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=120)

    def call(self, user, method, path, **body):
        answer = self._client.request(method, path, json=body or None, headers=self._signed(user))
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if "json" in answer.headers.get("content-type", "") and answer.content else answer.text

    def _signed(self, user):
        return {"Authorization": f"token {self.tokens[user]}"}

    def new_token(self, user, *scopes):
        wanted = {"name": os.urandom(4).hex(), "scopes": scopes}
        return self._client.post(f"/users/{user}/tokens", json=wanted, auth=(user, PASSWORD)).json()["sha1"]

    def add_user(self, name):
        account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        self.call("root", "POST", "/admin/users", **account, must_change_password=False)
        self.tokens[name] = self.new_token(name, "all")

    def answers(self):
        try:
            return self._client.get("/version").is_success
        except httpx.TransportError:
            return False


@contextmanager
def running(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = folder / "app.ini"
    settings.write_text(_SETTINGS.format(folder=folder, port=port, user=pwd.getpwuid(os.getuid()).pw_name))
    command = [need("gitea/bin/gitea"), "--config", settings, "--work-path", folder]
    environment = {"PATH": PATH, "HOME": str(folder), "USER": pwd.getpwuid(os.getuid()).pw_name}
    admin = f"admin user create --admin --username root --password {PASSWORD} --email root@example.com"
    with (folder / "log").open("w") as log:
        options = {"env": environment, "cwd": folder, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        server = subprocess.Popen([*command, "web"], **options)
        try:
            gitea = Gitea(f"http://127.0.0.1:{port}")
            while not gitea.answers():
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.2)
            made = subprocess.run([*command, *admin.split(), "--must-change-password=false"], **options)
            assert made.returncode == 0, (folder / "log").read_text()
            gitea.tokens["root"] = gitea.new_token("root", "all")
            yield gitea
        finally:
            server.kill()
            server.wait()
