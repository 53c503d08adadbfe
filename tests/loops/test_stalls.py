import subprocess

import pytest

from mulligan.agents.transcripts.tools import tool_step
from mulligan.loops import Watcher
from tests.loops.steps import GREEN, alarms_of, edit, first_stop, read, rounds, sh


def fix(version):
    return f"total = compute_{version}(items)\nresult = round(total, {version})"


def patch_script(n):
    return (
        f"path = 'a.py'\ntext = open(path).read()\nold = '''{fix(n)}'''\nnew = '''{fix(n + 1)}'''\n"
        "open(path, 'w').write(text.replace(old, new))\nprint('patched')"
    )


SHELL_EDITS = {
    "sed": lambda n: [
        f"sed -i.bak -e 's/compute_{n}(items)/compute_{n + 1}(items)/' "
        f"-e 's|round(total, {n})|round(total, {n + 1})|' a.py"
    ],
    "a here-document": lambda n: [f"cat > a.py <<'EOF'\n{fix(n + 1)}\nEOF"],
    "an inline script": lambda n: [f"python - <<'EOF'\n{patch_script(n)}\nEOF"],
    "a saved script": lambda n: [f"cat <<'EOF' > change.py\n{patch_script(n)}\nEOF", "python change.py"],
    "pathlib": lambda n: [
        f"python - <<'EOF'\nfrom pathlib import Path\np = Path('a.py')\n"
        f"p.write_text(p.read_text().replace({fix(n)!r}, {fix(n + 1)!r}))\nEOF"
    ],
}


@pytest.mark.parametrize("route", SHELL_EDITS)
def test_a_fix_rewritten_through_the_shell_is_not_missed(project, route):
    project.write({"a.py": fix(0) + "\n"})

    def ran(command):
        done = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True, check=True)
        return sh(command, done.stdout)

    steps = [ran("cat a.py"), *rounds(7, lambda n: [*map(ran, SHELL_EDITS[route](n)), sh("./show", "total is 0")])]
    assert (project.root / "a.py").read_text() == fix(7) + "\n"
    assert first_stop(steps)[0] == "no-effect"
    state, carried = b"", []
    for step in steps:
        watcher = Watcher.load(state)
        carried += watcher.see(step)
        state = watcher.dump()
    assert carried == alarms_of(steps) and b"compute" not in state


def test_a_fix_thrown_away_counts_as_rewritten():
    def attempt(n):
        return [sh(f"git checkout {n % 2}.py"), edit(f"{n % 2}.py", "pass", fix(n)), sh("./show", "total is 0")]

    assert first_stop(rounds(8, attempt))[0] == "no-effect"


def test_a_script_that_edits_does_not_hide_the_run_after_it():
    steps = [sh(f"{SHELL_EDITS['an inline script'](n)[0]}\n./show", "patched\ntotal is 0") for n in range(7)]
    assert first_stop(steps) == ("no-effect", 5)


def test_a_project_file_written_whole_is_not_taken_for_a_scratch_script():
    steps = rounds(7, lambda n: [edit("a.py", "", fix(n)), sh("./show", "total is 0")])
    assert first_stop([read("a.py"), *steps])[0] == "no-effect"
    assert alarms_of(steps) == []


HONEST = {
    "rewrites that keep building": rounds(
        20, lambda n: [edit("a.ts", fix(n), fix(n + 1)), sh("npm run build", "done")]
    ),
    "scripted rewrites that pass": rounds(
        20, lambda n: [sh(SHELL_EDITS["an inline script"](n)[0], "patched"), sh("pytest", GREEN)]
    ),
    "appending to a file": [
        read("a.py"),
        *rounds(20, lambda n: [sh(f"cat >> a.py <<EOF\n{fix(n)}\nEOF"), sh("./show", "total is 0")]),
    ],
    "inserting into a file": [
        read("a.py"),
        *rounds(
            20,
            lambda n: [
                tool_step("str_replace_editor", {"path": "a.py", "insert_line": n, "new_str": fix(n)}),
                sh("./show", "total is 0"),
            ],
        ),
    ],
    "a long file that grows at the top": [
        read("a.py"),
        *rounds(20, lambda n: [edit("a.py", "", "\n".join(map(fix, range(-n, 200)))), sh("./show", "total is 0")]),
    ],
}


@pytest.mark.parametrize("work", HONEST)
def test_a_result_that_is_meant_to_stay_raises_no_alarm(work):
    assert alarms_of(HONEST[work]) == []


@pytest.mark.parametrize(
    "output",
    [
        lambda n: f"random seed:   {n}4711",
        lambda n: f"object id: 14046813024616{n}",
        lambda n: f"The log is in /tmp/build-err-_yuy{n}idp.log",
        lambda n: "".join(f"case {line} <Row at 0x7f{'abcde'[n]}0bc10> {9**n}ms\n" for line in range(1000)),
    ],
)
def test_noise_in_a_result_does_not_hide_a_repeat(output):
    assert first_stop([sh("./show", output(n)) for n in range(5)]) == ("repeated-action", 5)


def test_a_number_that_moves_deep_in_a_long_result_is_news():
    padding = "nothing to see here\n" * 3000
    assert alarms_of([sh("./migrate", f"{padding}applied {n}\n{padding}") for n in range(9)]) == []


@pytest.mark.parametrize("piece", ["'", '"""', "a=", "a='", "s/", "open(", ".replace(", "\\", "a"])
def test_a_huge_script_does_not_hang(piece):
    script = f"open(p).read(); open(p, 'w').write(\n{piece * 300_000}"
    assert alarms_of([sh(f"python - <<EOF\n{script}\nEOF"), sh(f"sed -i 's/{piece * 9000}' a.py")]) == []
