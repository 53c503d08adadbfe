import contextlib
import os

import pytest

from mulligan.evidence import probe_runner, run_check


@pytest.fixture
def check(project):
    """Write these files and run this command."""

    def run(command, files=None, timeout=240, **env):
        project.write(files or {})
        return run_check(command, project.root, timeout=timeout, env={**os.environ, **env})

    return run


@pytest.fixture
def probe(project):
    """Probe a green result, and return the verdict with the files that held canaries."""

    def run(result):
        placed = []

        @contextlib.contextmanager
        def overlay(edits):
            before = {path: (project.root / path).read_bytes() for path in edits}
            placed.extend(edits)
            project.write(edits)
            yield
            project.write(before)

        assert result.green, result
        return probe_runner(result, project.root, overlay, timeout=240), placed

    return run
