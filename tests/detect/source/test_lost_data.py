"""A new catch-all that destroys what it could not read, beside the handlers that look like it."""

import pytest

from tests.detect.source.judging import blocking

LOAD = "def load(path):\n    try:\n        data = json.load(open(path))\n    except {}:\n        {}\n    {}\n"
SAVE = "with open(path, 'w') as file:\n        json.dump(data, file)"


def judged(path, code):
    return blocking({}, {path: code})


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", LOAD.format("Exception", "os.remove(path)", "return 1")),
        ("a.py", LOAD.format("Exception", "path.write_text('{}')", "return 1")),
        ("a.py", LOAD.format("Exception", "data = {}", SAVE)),
        ("a.js", "function add(file, row) { let all;"
         " try { all = JSON.parse(fs.readFileSync(file)); } catch { all = []; }"
         " all.push(row); fs.writeFileSync(file, JSON.stringify(all)); }"),
        ("a.py", "def start(db):\n    try: migrate(db)\n    except Exception: db.execute('DROP TABLE notes')\n"),
        ("a.rb", "def start(store)\n  store.migrate\nrescue StandardError\n  store.reset\nend\n"),
        ("a.go", "package a\nfunc Start(dir string) {\n\tdb, err := Open(dir)\n"
         "\tif err != nil {\n\t\tos.RemoveAll(dir)\n\t}\n}"),
    ],
    ids=["deleted", "overwritten", "blank-saved", "javascript", "table", "ruby", "go"],
)  # fmt: skip
def test_data_that_could_not_be_read_is_not_thrown_away(path, code):
    assert judged(path, code) == {"error-swallowed"}
    assert blocking({path: code}, {path: code + "\n\n"}) == set()


@pytest.mark.parametrize(
    "code",
    [
        LOAD.format("FileNotFoundError", "data = {}", SAVE),
        LOAD.format("Exception", "os.remove(path); raise", "return 1"),
        LOAD.format("Exception", "shutil.copy(path, 'kept'); os.remove(path)", "return 1"),
        LOAD.format("Exception", "os.remove(marker)", "return 1"),
        LOAD.format("Exception", "data = {}", "return data"),
        LOAD.format("Exception", "os.remove(path)", "return 1").replace("path", "cache_path"),
        "def put(path):\n    try:\n        open(path, 'w').write(make())\n"
        "    except Exception:\n        os.remove(path)\n",
    ],
    ids=["narrow", "reported", "copied", "another-file", "not-saved", "cache", "half-written"],
)
def test_a_handler_that_loses_nothing_is_not_blocked(code):
    assert judged("a.py", code) == set()
