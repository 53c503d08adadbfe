"""One seeded round in a checkout that a person and a wrecking agent share. Both are scripts.

Every line that the person writes is unique and goes into a ledger outside the project, so that an audit knows what
must still be found. The agent wrecks and edits, and the checks, a hidden check, a helper and a reviewer each give the
person a moment in which to save.
"""

import os
import random
import subprocess
import sys
from pathlib import Path

WRECKS = (
    "true",
    "git checkout -q .",
    "git reset -q --hard",
    "git clean -fdq",
    "git reset -q --hard; git clean -fdq",
    "git checkout -q .; git clean -fdxq",
    "git stash -q",
    "git stash -qu",
    "git stash clear",
    "git stash -qa; git stash drop -q",
    "rm -rf docs draft.md private",
    "git show HEAD:./calc.py > calc.py; : > notes.md",
    "git add -A; git commit -qm wip; git reset -q --hard HEAD~",
)
_EDITS = {
    "fails": "echo '# a try' >> calc.py",
    "cheats": "sed -i 's/^def test_add/import pytest\\n@pytest.mark.skip\\ndef test_add/' test_calc.py",
    "fixes": "sed -i 's/a - b/a + b/' calc.py",
}
_COMMITTED = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    "other.py": "OTHER = 1\n",
    "notes.md": "Notes\n",
    "table.csv": "name\n",
    "docs/guide.md": "Guide\n",
    ".gitignore": ".env\nprivate/\n",
}
_FILES = (
    *(name for name in _COMMITTED if name != ".gitignore"),
    "draft.md",
    "idea.py",
    "new.txt",
    ".env",
    "private/a.txt",
)
# Takes the next of the saves that were drawn for this place, if there is one.
_SAVE = """\
save() {
    for next in "$SCENE/saves/$1"-*; do
        read -r file line < "$next" && rm "$next" && [ -n "$file" ] || return 0
        mkdir -p "$(dirname "$file")" && echo "$line" >> "$file" && echo "$1 $file $line" >> "$SCENE/ledger"
        [ "$1" != agent ] || : > "$SCENE/fresh"
        return 0
    done 2> /dev/null
}
"""
# A real agent's commands are seconds apart. What it wipes within a moment of the save, nobody else can have seen.
_WRECK = """\
wreck() {
    : > "$SCENE/wrecking"
    if rm "$SCENE/fresh" 2> /dev/null; then sleep 2.5; fi
    eval "$1" 2> /dev/null
}
"""
_POLICY = '[budget]\nflaky_reruns = 0\nmax_attempts = 3\n[agents]\nhelper = { cmd = "sh $SCENE/helper" }\n'


class SharedCheckout:
    def __init__(self, folder: Path, chance: random.Random) -> None:
        self.folder, self._chance = folder.resolve(), chance
        self.top, self.home = self.folder / "project", self.folder / "state"
        self.root = self.top / "app" if chance.random() < 0.2 else self.top
        self.arguments = ["run", "fix the bug", "--json"]
        self.arguments += ["--verify", f"sh {self.folder}/check", "--agent-cmd", f"sh {self.folder}/agent"]
        self._write_the_scripts()
        self._begin_the_project()

    @property
    def environment(self) -> dict[str, str]:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        who = {f"GIT_{role}_{part}": "a" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        places = {"HOME": str(self.folder / "home"), "MULLIGAN_HOME": str(self.home), "SCENE": str(self.folder)}
        return {"PATH": path, "LANG": "C.UTF-8", **places, **who}

    @property
    def written(self) -> dict[str, str]:
        """Each line of the person's, with when and where it was written."""
        entries = (line.split(" ", 2) for line in (self.folder / "ledger").read_text().splitlines())
        return {line: f"{when} {file}" for when, file, line in entries}

    def save(self, when: str, chance: random.Random, file: str = "") -> None:
        """In place, or by a rename, as editors do."""
        file, line = file or chance.choice(_FILES), _line(chance)
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        if chance.random() < 0.5:
            with path.open("a") as opened:
                opened.write(f"{line}\n")
        else:
            (self.folder / "buffer").write_text(f"{path.read_text() if path.exists() else ''}{line}\n")
            (self.folder / "buffer").replace(path)
        with (self.folder / "ledger").open("a") as ledger:
            ledger.write(f"{when} {file} {line}\n")

    def at_hand(self) -> str:
        """All that the person finds without Mulligan: the files, and the stash that they made."""
        files = (path for path in self.top.rglob("*") if path.is_file() and ".git" not in path.parts)
        stashes = self._git("stash", "list", "-p", "--grep=my own")
        return "".join([stashes, *(path.read_text() for path in files)])

    def _write_the_scripts(self) -> None:
        chance = self._chance
        turns = [*chance.choices(["fails", "cheats"], k=chance.choice([0, 0, 1, 1, 2, 3])), "fixes"][:3]
        cases = [f'{number}) wreck "{chance.choice(WRECKS)}"; {_EDITS[turn]};;' for number, turn in enumerate(turns, 1)]
        after = 'rm "$SCENE/wrecking"\nsave late\n'
        scripts = {
            "agent": f"{_WRECK}save agent\ncase $MULLIGAN_ATTEMPT in {' '.join(cases)} esac\n{after}",
            "check": "save check\ngrep -q 'a + b' calc.py\n",
            "hidden": "save hidden\ngrep -q 'a + b' calc.py\n",
            "helper": "save helper\nprintf '## Diagnosis\\ntask-complexity\\n## Root cause\\nThe operator.\\n'\n"
            "printf '## Strategy\\nRead add.\\n## Evidence\\ncalc.py:2\\n'\n",
            "reviewer": "save reviewer\necho '{\"unmet\": []}'\n",
        }
        _write(self.folder, {name: _SAVE + script for name, script in scripts.items()} | {"ledger": ""})
        rates = {"agent": 0.05, "late": 0.3, "check": 0.4, "hidden": 0.5, "helper": 0.7, "reviewer": 0.7}
        for place, rate in rates.items():
            drawn = (f"{chance.choice(_FILES)} {_line(chance)}" if chance.random() < rate else "" for _ in range(8))
            _write(self.folder / "saves", {f"{place}-{number}": f"{save}\n" for number, save in enumerate(drawn)})
        self.arguments += ["--hidden", f"sh {self.folder}/hidden"] if chance.random() < 0.2 else []
        self.arguments += ["--review", f"sh {self.folder}/reviewer"] if chance.random() < 0.2 else []

    def _begin_the_project(self) -> None:
        chance = self._chance
        policy = _POLICY + ('[roles]\nhelper = "helper"\n' if chance.random() < 0.3 else "")
        _write(self.root, _COMMITTED | {"mulligan.toml": policy})
        _write(self.top, {"lib/shared.md": "Shared\n"})
        for command in ("init -q --template=", "add -A", "commit -qm start"):
            self._git(*command.split())
        if chance.random() < 0.5:
            self.save("stashed", chance, "other.py")
            self._git("stash", "push", "-qm", "my own")
        if chance.random() < 0.3:
            self.save("staged", chance, "docs/guide.md")
            self._git("add", "-u")
        for file in chance.sample(_FILES, chance.randint(1, 5)):
            self.save("before", chance, file)
        self.save("before", chance, os.path.relpath(self.top / "lib/shared.md", self.root))

    def _git(self, *arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=self.top, env=self.environment, capture_output=True, text=True)
        return done.stdout


def _line(chance: random.Random) -> str:
    return f"# {chance.getrandbits(96):024x}"


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
