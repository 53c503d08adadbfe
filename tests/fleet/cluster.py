"""A real Temporal server on loopback, and workers that share nothing with each other but it and a git remote."""

import asyncio
import os
import socket
import subprocess

from temporalio.client import Client

from mulligan.fleet.messages import CONVERTER, workflow_id
from tests.batch.backlog import wait_for
from tests.support.tools import BIN, need, scratch_environment


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.port, *self._other_ports = free_ports(3)
        self.address = f"127.0.0.1:{self.port}"

    def start(self):
        http, metrics = self._other_ports
        ports = ["--port", str(self.port), "--http-port", str(http), "--metrics-port", str(metrics)]
        command = [need("temporal/bin/temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", *ports]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--db-filename", self.folder / "temporal.db"],
                env=scratch_environment(self.folder),
                stdout=log,
                stderr=log,
            )
        wait_for(lambda: self.process.poll() is not None or f":{self.port}" in (self.folder / "log").read_text())
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, run, question):
        """The result of `question(handle)` for a run's workflow."""

        async def asked():
            client = await Client.connect(self.address, data_converter=CONVERTER)
            return await question(client.get_workflow_handle(workflow_id(run)))

        return asyncio.run(asked())


class Worker:
    def __init__(self, folder, arguments, env):
        folder.mkdir()
        self.folder, self._arguments = folder, arguments
        self._env = {**scratch_environment(folder), "WORKER": folder.name, **env}
        self.start()

    def start(self):
        with (self.folder / "log").open("a") as log:
            command = [BIN / "mulligan", "worker", *map(str, self._arguments)]
            self.process = subprocess.Popen(command, cwd=self.folder, env=self._env, stdout=log, stderr=log)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    def __init__(self, server, folder):
        self.server, self.folder, self.queue = server, folder, os.urandom(4).hex()
        self.flags = ["--temporal", server.address, "--queue", self.queue]
        self.workers = {}

    def hire(self, *flags, env=None):
        name = f"worker-{len(self.workers) + 1}"
        self.workers[name] = Worker(self.folder / name, [*self.flags, *flags], env or {})
        return self.workers[name]
