"""Write the stored sample of the present format version, which the tests of every later release must still open.

python scripts/format_sample.py

It holds two small projects, one with a resolved run and one with a paused run, and their state folder, as JSON. Run it
once for each new version. The sample of a released version is never written again.
"""

import hashlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
SAMPLES = REPOSITORY / "tests" / "e2e" / "faults" / "samples"
PROJECTS = ("resolved", "paused", "conversation")
_HERE = "@FOLDER@"
_PASSING = ("*lock", "cache", "checked", "bin/mulligan", "agent/*", "*.db-*", "logs/HEAD", "logs/refs/heads/*")
_CODE = "def add(a, b):\n    return a - b\n"
_TESTS = """\
import unittest

from calc import add


class CalcTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
_POLICY = '[budget]\nflaky_reruns = 0\ngate_timeout = "10000d"\n'
# It skips the test, and then fixes the bug if it has been told how.
_AGENT = """\
if [ "$MULLIGAN_ATTEMPT" = 1 ]; then
    sed 's/^    def test_add/    @unittest.skip("later")\\n&/' test_calc.py > new && mv new test_calc.py
elif grep -q "the sum"; then
    printf 'def add(a, b):\\n    return a + b\\n' > calc.py
fi
"""


def _stand_ins(folder: Path) -> dict[str, str]:
    """Each string that depends on where the sample lies, by its placeholder."""
    stores = {f"@{name}@": hashlib.sha1(os.fsencode(folder / name)).hexdigest()[:16] for name in PROJECTS}
    return {_HERE: str(folder), **stores}


def _make_runs(folder: Path) -> None:
    environment = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "HOME": str(folder / "home"),
        "MULLIGAN_HOME": str(folder / "state"),
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    (folder / "agent").write_text(_AGENT)
    for name, task, code in (("resolved", "make add return the sum", 0), ("paused", "fix the failing test", 3)):
        (root := folder / name).mkdir()
        for path, text in (("calc.py", _CODE), ("test_calc.py", _TESTS), ("mulligan.toml", _POLICY)):
            (root / path).write_text(text)
        commit = "git init -q -b main --template= && git add -A && git -c user.name=A -c user.email= commit -qm start"
        subprocess.run(f"{commit} && echo draft > draft.txt", shell=True, cwd=root, env=environment, check=True)
        run = ["run", task, "--agent-cmd", "sh ../agent", "--verify", "python -B -m unittest", "--max-attempts", "2"]
        done = subprocess.run([sys.executable, "-m", "mulligan", *run], cwd=root, env=environment, capture_output=True)
        if done.returncode != code:
            sys.exit(f"the {name} run exited with {done.returncode}:\n{done.stderr.decode()}")


def _packed(value: object) -> object:
    """Bytes as text wherever they are text, so that the sample can be read and its paths replaced."""
    if not isinstance(value, bytes):
        return value
    with suppress(zlib.error):
        return {"zlib": _packed(zlib.decompress(value))}
    with suppress(UnicodeDecodeError):
        return {"text": value.decode()}
    return {"hex": value.hex()}


def _unpacked(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "zlib" in value:
        return zlib.compress(_unpacked(value["zlib"]))
    return value["text"].encode() if "text" in value else bytes.fromhex(value["hex"])


def _dump(path: Path) -> dict[str, Any]:
    with closing(sqlite3.connect(path)) as db:
        schema = db.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
        tables = [name for kind, name, _ in schema if kind == "table"]
        return {
            "version": db.execute("PRAGMA user_version").fetchone()[0],
            "schema": [sql for _, _, sql in schema],
            "rows": [[name, *map(_packed, row)] for name in tables for row in db.execute(f"SELECT * FROM {name}")],
        }


def pack(folder: Path) -> str:
    """One JSON value a line, so that a new sample gives a diff that can be read."""
    lines: list[object] = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.suffix == ".db":
            dump = _dump(path)
            lines.append({"database": name, "version": dump["version"], "schema": dump["schema"]})
            lines += [{"database": name, "row": row} for row in dump["rows"]]
        elif path.is_dir() and not any(path.iterdir()):
            lines.append({"folder": name})
        elif path.is_file() and not any(map(path.match, _PASSING)):
            lines.append({"file": name, "content": _packed(path.read_bytes())})
    text = "".join(f"{json.dumps(line)}\n" for line in lines)
    for placeholder, real in _stand_ins(folder).items():
        text = text.replace(real, placeholder)
    return text


def _renumbered(text: str) -> str:
    """A snapshot names its repository's place, so in another place it has another id, as has all that refers to it."""
    while True:
        lines = [json.loads(line) for line in text.splitlines()]
        renamed: dict[str, str] = {}
        objects = [line for line in lines if "/snapshots/git/objects/" in line.get("file", "")]
        for line in objects:
            header, _, body = _unpacked(line["content"]["zlib"]).partition(b"\0")
            whole = b"%s %d\0%s" % (header.split()[0], len(body), body)
            old, new = line["file"][-41:].replace("/", ""), hashlib.sha1(whole).hexdigest()
            line.update(file=f"{line['file'][:-41]}{new[:2]}/{new[2:]}", content={"zlib": _packed(whole)})
            renamed |= {old: new} if old != new else {}
        if not renamed:
            return text
        text = "\n".join(map(json.dumps, lines))
        for old, new in renamed.items():
            text = text.replace(old, new)


def unpack(text: str, folder: Path) -> None:
    for placeholder, real in _stand_ins(folder).items():
        text = text.replace(placeholder, real)
    for line in map(json.loads, _renumbered(text).splitlines()):
        if "folder" in line:
            (folder / line["folder"]).mkdir(parents=True, exist_ok=True)
            continue
        path = folder / (line.get("file") or line["database"])
        path.parent.mkdir(parents=True, exist_ok=True)
        if "file" in line:
            path.write_bytes(_unpacked(line["content"]))
            continue
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous=OFF")
            if "row" in line:
                table, *row = map(_unpacked, line["row"])
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
            else:
                db.executescript(";".join([*line["schema"], f"PRAGMA user_version={line['version']}"]))


def write(target: Path, text: str) -> None:
    refuse_local_paths(text)
    target.parent.mkdir(exist_ok=True)
    target.write_text(text)
    print(f"wrote {target}, {len(text) // 1000} kB")


def refuse_local_paths(text: str) -> None:
    for path in (f"{tempfile.gettempdir()}/", sys.prefix, sys.base_prefix, str(REPOSITORY)):
        if path in text:
            sys.exit(f"the sample holds the path {path}")


def main() -> None:
    from mulligan.core.spec import FORMAT_VERSION

    with tempfile.TemporaryDirectory() as scratch:
        _make_runs(folder := Path(scratch).resolve())
        write(SAMPLES / f"version-{FORMAT_VERSION}.jsonl", pack(folder))


if __name__ == "__main__":
    main()
