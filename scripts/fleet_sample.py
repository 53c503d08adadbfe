"""Write the stored history of a fleet's workflow, which the workflow of every later release must still replay.

python -m scripts.fleet_sample

It needs `make tools`. The run fails, waits for a person, is guided, cheats, is put back, resolves and is delivered.
Run it when a release changes the workflow, and keep the histories of earlier releases.
"""

import base64
import json
import os
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mulligan import __version__
from scripts.format_sample import REPOSITORY, refuse_local_paths, write
from tests.batch.backlog import Backlog
from tests.fleet.cluster import Cluster, Server
from tests.support.project import Project
from tests.support.scripted import CALC, CHECK, FIX, SKIP, Bench, wrong
from tests.support.tools import scratch_environment

HISTORIES = REPOSITORY / "tests" / "fleet" / "samples"


def _history(folder: Path) -> dict[str, Any]:
    project = Project(folder / "project").write(CALC).commit()
    Project(folder / "remote.git").git("init", "-q", "--bare")
    project.git("remote", "add", "origin", "../remote.git")
    with ExitStack() as stack:
        server = Server(folder)
        server.start()
        stack.callback(server.kill)
        cluster = Cluster(server, folder)
        stack.callback(cluster.hire().kill)
        backlog = Backlog(Bench(project), cluster.flags)
        run = backlog.add("task", wrong("b - a"), [SKIP, FIX], max_attempts=1, verify=CHECK).run()["task"].id
        resumed = project.mulligan("resume", run, "--guidance", "try a plus sign")
        assert resumed.returncode == 0, resumed.stderr
        assert server.ask(run, lambda handle: handle.result()) == "resolved"
        return server.ask(run, lambda handle: handle.fetch_history()).to_json_dict()


def _anonymous(value: Any, folder: Path, key: str = "") -> Any:
    """Without the names of this machine and its folders, in the payloads too."""
    if isinstance(value, dict):
        return {name: _anonymous(item, folder, name) for name, item in value.items() if name != "stackTrace"}
    if isinstance(value, list):
        return [_anonymous(item, folder) for item in value]
    if key == "data":
        payload = _anonymous(base64.b64decode(value).decode(), folder)
        refuse_local_paths(payload)
        return base64.b64encode(payload.encode()).decode()
    if isinstance(value, str):
        return value.replace(str(folder), "/sample").replace(f"@{socket.gethostname()}", "@host")
    return value


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        os.environ.clear()
        os.environ.update(scratch_environment(folder))
        events = _anonymous(_history(folder)["events"], folder)
    lines = (json.dumps(event, separators=(",", ":")) + "\n" for event in events)
    write(HISTORIES / f"history-{__version__}.jsonl", "".join(lines))


if __name__ == "__main__":
    main()
