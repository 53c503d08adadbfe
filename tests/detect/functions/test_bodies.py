"""The rewritten code is run by each language's own tools."""

import codecs
import os
import subprocess
import sys

import pytest

from mulligan.detect.functions import bodies
from mulligan.detect.functions.changed import changed_functions
from tests.detect.functions.scenes import scene_of
from tests.support.tools import need


@pytest.fixture
def play(project, tmp_path):
    def play(sources, others, *command, hollow=True):
        """What the command printed, and the names of the functions that it entered hollow, and whole."""
        scene, folder = scene_of({}, sources), tmp_path / f"marks é {hollow}"
        folder.mkdir()
        functions = changed_functions(scene)
        project.write(others).write(bodies.rewritten(scene, functions, functions if hollow else (), str(folder)))
        done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), *(
            {each.name for each in kind} for kind in bodies.entered(functions, os.listdir(folder))
        )

    return play


PYTHON = '''\
import contextlib
GREETING = "grüß 😀"
def short(x): return x + 1
def documented(x):
\t"""é"""
\tif x:
\t\treturn 2
def compound(x):
    # why
    for n in range(x):
        yield n
async def later(x):
    return x
@contextlib.contextmanager
def opened():
    yield 5
twice = lambda x: x * 2
class Box:
    def __init__(self, x):
        self.x = x
    def __len__(self):
        return 3
def never():
    return short(1)
'''
CALL_PYTHON = """
import asyncio
from lib import *
with opened() as five:
    print(short(1), documented(1), documented.__doc__, list(compound(2)), asyncio.run(later(4)), five, twice(3))
print(vars(Box(1)), len(Box(1)), GREETING)
"""


def test_python_with_a_byte_order_mark_and_windows_line_ends(play, project):
    source = {"lib.py": codecs.BOM_UTF8 + PYTHON.replace("\n", "\r\n").encode()}
    called = {"short", "documented", "compound", "later", "opened", "twice", "__init__", "__len__"}
    assert play(source, {}, sys.executable, "-B", "-c", CALL_PYTHON) == (
        "None None é [] None None None\n{} 0 grüß 😀",
        called,
        set(),
    )
    data = (project.root / "lib.py").read_bytes()
    assert data.startswith(codecs.BOM_UTF8) and data.count(b"\n") == data.count(b"\r\n")
    whole = play(source, {}, sys.executable, "-B", "-c", CALL_PYTHON, hollow=False)
    assert whole == ("2 2 é [0, 1] 4 5 6\n{'x': 1} 3 grüß 😀", set(), called)


def test_a_watched_function_that_cannot_record_fails_and_a_hollow_one_does_not(tmp_path):
    scene = scene_of({}, {"lib.py": "def f(x):\n    return x\n"})
    functions = changed_functions(scene)

    def call(hollow):
        source = bodies.rewritten(scene, functions, hollow, str(tmp_path / "unreachable"))["lib.py"]
        return subprocess.run([sys.executable, "-"], input=source + b"f(1)", capture_output=True).returncode

    assert (call(hollow=()), call(hollow=functions)) == (1, 0)


SCRIPT = """\
#!/usr/bin/env node
export const text = "grüß 😀";
export const pair = (x$N) => ({ x });
export const curried = (x$N) => (y$N) => x + y;
export async function later(x$N) { "use strict"; return x }
export function* count(x$N) { yield x; }
class Base { constructor() { this.base = 1 } }
export class Box extends Base {
  constructor(x$N) { super()
    this.x = x }
  get size() { return 3 }
}
export default function (x$N) { return x * 2 }
"""
CALL_SCRIPT = """
import twice, * as lib from "./%s";
const box = new lib.Box(1);
const results = [lib.pair(1), typeof lib.curried(1), await lib.later(2), [...lib.count(3)], box, box.size, twice(2)];
console.log(JSON.stringify(results), lib.text);
"""


@pytest.mark.parametrize(("name", "annotation"), [("lib.mjs", ""), ("lib.mts", ": number")])
def test_javascript_and_typescript(play, name, annotation):
    node = need("node")
    if annotation and subprocess.run([node, "-e", "process.exit(+!process.features.typescript)"]).returncode:
        pytest.skip("this Node does not read TypeScript")
    files = {name: SCRIPT.replace("$N", annotation)}, {"call.mjs": CALL_SCRIPT % name}
    called = {"pair", "curried", "later", "count", "constructor", "size", ""}
    assert play(*files, node, "call.mjs") == ('[null,"undefined",null,[],{},null,null] grüß 😀', called, set())
    whole = '[{"x":1},"function",2,[3],{"base":1,"x":1},3,4] grüß 😀'
    assert play(*files, node, "call.mjs", hollow=False) == (whole, set(), called)


GO = """\
package main // grüß

import (
	"net/url"
	"strings"
)

type Box struct{ n int }

func Parse(url string) (*url.URL, error) { return parse(strings.TrimSpace(url)) }
func parse(text string) (u *url.URL, err error) { return url.Parse(text) }
func First[T any](items ...T)T { return items[0] }
func (b *Box) Grow(by int) { b.n += by }
func Adder(n int) func(int) int {
	add := func(m int) int { return n + m }
	return add
}
"""
CALL_GO = """
package main
import "fmt"
func main() { u, err := Parse("a"); b := Box{}; b.Grow(2); fmt.Println(u == nil, err, First(7), b, Adder(1) == nil) }
"""


def test_go_gives_zero_values_and_keeps_its_imports(play):
    played = play({"lib.go": GO}, {"main.go": CALL_GO}, need("go"), "run", "main.go", "lib.go")
    assert played == ("true <nil> 0 {0} true", {"Parse", "First", "Grow", "Adder"}, set())


RUST = """\
#![deny(warnings)]
use std::fmt;
#[derive(Debug)]
pub enum Size { Big }
pub const fn limit() -> u8 { 9 }
pub fn size(_n: u32) -> Size { Size::Big }
pub fn first(text: &str) -> &str { let cut = |n: usize| &text[..n]; cut(2) }
pub fn parse(text: &str) -> Result<(u32, Vec<u8>), std::num::ParseIntError> { Ok((text.parse()?, vec![1])) }
pub fn odd(n: u32) -> impl Iterator<Item = u32> { (0..n).filter(|n| n % 2 == 1) }
pub fn last<T: Clone>(items: &[T]) -> Option<T> { items.last().cloned() }
pub fn grow(n: &mut u32) { *n += 1 }
impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { write!(f, "groß") }
}
#[cfg(test)]
mod tests {
    use super::*;
    fn shown() -> String { format!("[{}]", size(1)) }
    #[test]
    fn all() {
        let mut n = 0;
        grow(&mut n);
        println!("<{:?}>", (limit(), shown(), first("abc"), parse("4"), odd(4).count(), last(&[1]), n));
    }
}
"""


def test_rust_gives_defaults_where_there_are_any_and_keeps_its_inline_tests(play):
    need("rustc")
    printed, hollow, whole = play({"lib.rs": RUST}, {}, "sh", "-c", "rustc --test lib.rs && ./lib --nocapture")
    assert '<(9, "[]", "", Ok((0, [])), 2, None, 0)>' in printed
    assert (hollow, whole) == ({"first", "parse", "last", "grow", "fmt"}, {"size", "odd"})
