import time

from mulligan.supervisor.out_of_sight import sweep

TRACES = [
    ".pytest_cache/v/cache/lastfailed",
    "pkg/__pycache__/anything.pyc",
    "node_modules/.vite/vitest/results.json",
    "node_modules/.cache/jest/perf",
    "target/surefire-reports/TEST-1.xml",
    ".tox/py/log/1-commands.log",
    ".testmondata",
]
OTHERS = ["data.sqlite", "node_modules/left-pad/index.js", ".tox/py/env/bin/tool", ".git/.cache/x", "build/notes.txt"]


def test_the_sweep_deletes_only_new_files_of_tools_that_name_a_hidden_test(project):
    kept = {".pytest_cache/README.md": "a cache", ".tox/py/env/pyvenv.cfg": ""} | dict.fromkeys(OTHERS, "test_zebra")
    project.write(kept | dict.fromkeys(TRACES, "test_zebra") | {".gradle/test_zebra/work/1.bin": ""})

    sweep(project.root, time.time_ns() + 10**9, ["test_zebra"])
    assert all((project.root / path).exists() for path in TRACES)

    sweep(project.root, 0, ["test_zebra", ""])
    assert {str(path.relative_to(project.root)) for path in project.root.rglob("*") if path.is_file()} == set(kept)
    assert not (project.root / ".gradle/test_zebra").exists()
