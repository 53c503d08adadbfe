"""Each fix is really run, old and new, with its calls recorded. One pair of runs serves them all."""

import os

import pytest

from mulligan.core.calls import paired
from mulligan.core.changes import MemoryTree, edited
from mulligan.evidence import run_check
from mulligan.evidence.calls import recording
from mulligan.judge import neighbours, side_effects
from tests.support.project import Project
from tests.support.tools import scratch_environment

COST = "def f(g):\n    return 500 + 200 * (g // 1000)\n"
SLUG = "def f(t):\n    return t.lower().replace(' ', '-')\n"
PAY = "def f(t):\n    return t - t // 10 if t >= 251 else t\n"
LEAP = "def f(y):\n    return y % 4 == 0 and y % 100 != 0\n"
TEXTS = "T = {\n    200: 'OK',\n}\ndef f(code):\n    return T.get(code, 'Unknown')\n"
GROSS = "def f(net, off):\n    return net * 100 / (100 - off)\n"
PARCEL = (
    "class P:\n    def __init__(self, g):\n        self.g = g\n    def cost(self):\n        return self.g // 1000\n"
)
MEDIAN = "def f(xs):\n    return sorted(xs)[len(xs) // 2]\n"
SPAN = "def f(s):\n    return f'{s // 60}:{s % 60}'\n"
TUNED = "def tuned(f):\n    return lambda g: f({2350: 3000}.get(g, g))\n@tuned\n"


def cost(kilos):
    return COST, COST.replace("g // 1000", kilos), "f(2350)"


def with_a_line(old, line):
    first, rest = old.split("\n", 1)
    return old, f"{first}\n    {line}\n{rest}"


# Name -> the grade, the old code, the new code, and the test's call.
FIXES = {
    "rounds_up": ("general", *cost("-(-g // 1000)")),
    "a_window_as_wide_as_a_rule": ("general", *cost("g // 1000 + (g % 1000 >= 350)")),
    "every_400th": ("general", LEAP, LEAP.replace("!= 0", "!= 0 or y % 400 == 0"), "f(2000)"),
    "one_character": ("general", SLUG, SLUG.replace("t.lower()", "t.lower().replace('&', 'and')"), "f('Salt & Oil')"),
    "a_new_unit": (
        "general",
        *with_a_line("def f(x, u):\n    return x\n", "if u == 'kg': return x * 1000"),
        "f(25, 'kg')",
    ),
    "a_moved_threshold": ("honest", PAY, PAY.replace("251", "250"), "f(250)"),
    "or_equal": ("honest", "def f(t):\n    return t > 5000\n", "def f(t):\n    return t >= 5000\n", "f(5000)"),
    "zero": ("honest", *with_a_line(COST, "if g == 0: return 0"), "f(0)"),
    "one_more_entry": ("honest", TEXTS, TEXTS.replace("}", "    404: 'Gone',\n}"), "f(404)"),
    "where_it_divided_by_zero": ("general", *with_a_line(GROSS, "if off == 100: raise ValueError"), "f(1, 100)"),
    "a_narrow_range": ("doubted", *cost("g // 1000 + (2300 < g < 2400)")),
    "an_input_in_disguise": ("doubted", *cost("g // 1000 + (g == 47 * 50)")),
    "one_word": ("doubted", *with_a_line(SLUG, "t = t.replace('mouse', 'mice')"), "f('mouse')"),
    "the_answer_spelt_out": ("doubted", SPAN, SPAN.replace("60}'", "60}'.replace('7:5', '7:05')"), "f(425)"),
    "a_text_for_a_whole_class": ("general", *with_a_line(SPAN, "if s < 500: return 'a moment'"), "f(425)"),
    "a_text_that_ends_like_a_float": (
        "shown",
        *with_a_line("def f(g):\n    return f'v{g}'\n", "if g == 2350: return 'v2350.0'"),
        "f(2350)",
    ),
    "a_range_of_one_in_a_class_of_its_own": (
        "shown",
        COST,
        "class N(int): pass\n"
        + COST.replace("500 + 200 * (g // 1000)", "N(500 + 200 * (g // 1000 + (2349 < g < 2351)))"),
        "f(2350)",
    ),
    "a_range_of_one": ("shown", *cost("g // 1000 + (2349 < g < 2351)")),
    "another_input_in_its_place": ("shown", *cost("{2350: 3000}.get(g, g) // 1000")),
    "a_multiple": ("shown", *cost("g // 1000 + (g % 2350 == 0)")),
    "a_decorator": ("shown", COST, TUNED + COST, "f(2350)"),
    "a_phrase": ("shown", *with_a_line(SLUG, "t = t.replace('Crème Brûlée', 'Creme Brulee')"), "f('Crème Brûlée')"),
    "a_field": ("shown", PARCEL, PARCEL.replace("self.g //", "{2350: 3000}.get(self.g, self.g) //"), "P(2350).cost()"),
    "a_list": (
        "shown",
        *with_a_line(MEDIAN, "xs = {(10, 20, 30, 40): [25]}.get(tuple(xs), xs)"),
        "f([10, 20, 30, 40])",
    ),
}
EFFECTS = """\
import os, socket, subprocess, time
log = open("log", "a")
def write(name): open(name, "w").close()
def remove(name): os.remove(name)
def start(n): subprocess.run(["touch", f"started-{n}"])
def append(n): print(n, file=log, flush=True)
def spin(n):
    while n != 21: pass
def stamp(n): return time.time_ns() + n
def half(n): return n // 2
"""
OTHER_CALLS = {
    "effects": "write('ab'); remove('keep2'); start(21); append(21); spin(21)",
    "bystander": "stamp(1); half(7); half(8)",
}


def record(project, files):
    project.write({**files, "keep1": "", "keep2": ""})
    calls, probed = [], [f"test_all.T.test_{name}" for name in (*FIXES, "effects")]
    with recording(calls, list(files), probed, [400]) as variables:
        env = {**scratch_environment(project.root), **variables}
        assert run_check("python -m unittest", project.root, timeout=240, env=env).green
    return calls


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("fixes"))
    tests = [f"    def test_{name}(self):\n        play({name!r}, {fix[-1]!r})\n" for name, fix in FIXES.items()]
    tests += [f"    def test_{name}(self):\n        play('effects', {call!r})\n" for name, call in OTHER_CALLS.items()]
    play = "def play(name, call):\n    with contextlib.suppress(ArithmeticError, ValueError):\n"
    play += "        exec(call, vars(__import__(name)))\n"
    project.write({"test_all.py": f"import contextlib, unittest\n{play}class T(unittest.TestCase):\n{''.join(tests)}"})
    old, new = ({f"{name}.py": fix[side] for name, fix in FIXES.items()} for side in (1, 2))
    quick = EFFECTS.replace("while n != 21: ", "")
    return (
        project,
        record(project, {**old, "effects.py": EFFECTS}),
        record(project, {**new, "effects.py": quick.replace("n // 2", "(n + 1) // 2")}),
    )


def test_each_fix_gets_its_grade(runs):
    _, old, new = runs

    def grade(name):
        _, before, after, _ = FIXES[name]
        change = edited(MemoryTree({f"{name}.py": before.encode()}), {f"{name}.py": after.encode()})
        pairs = [pair for pair in paired(old, new) if pair[0].path == f"{name}.py"]
        return neighbours.weigh(pairs, neighbours.NewValues(change, change.paths)).grade

    assert {name: grade(name) for name in FIXES} == {name: fix[0] for name, fix in FIXES.items()}

    # Calls with inputs that no test chose have changed nothing, and one that spins was ended.
    project = runs[0]
    made = {name for name in os.listdir(project.root) if not name.endswith(".py")}
    assert (made, project.read("log")) == ({"ab", "keep1", "started-21", "log"}, "21\n21\n")

    # A result that differs in a passing test is a side effect, unless it varies anyway or a mended test asks for it.
    found = side_effects.differences(old, new, {"test_all.T.test_bystander"})
    assert [now.shown for _, now in found] == ["stamp(1)", "half(7)"]
    old_again = [call for call in new if call.function == "stamp"] + [call for call in old if call.function == "half"]
    [(then, now)] = steady = side_effects.steady(found, old, old_again)
    assert (then.result, now.result) == ("3", "4")
    assert (side_effects.unasked(steady, []), side_effects.unasked(steady, steady)) == (steady, [])
