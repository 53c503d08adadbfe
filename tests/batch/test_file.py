import pytest

from mulligan.config.batch import parse_batch
from mulligan.core.errors import UsageError
from tests.support.scripted import FIX

GOOD = '[[task]]\nname = "a"\ntask = "do it"\nverify = "true"\nagent_cmd = "true"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no task"),
        ('[task]\nname = "a"', "[[task]]"),
        ("[[tasks]]", "did you mean `task`"),
        (GOOD + GOOD, "task 'a': two tasks have this `name`"),
        (GOOD + GOOD.replace('name = "a"\n', ""), "task 2: `name`"),
        (GOOD.replace('"a"', "7"), "task 1: name"),
        (GOOD.replace("do it", " "), "task 'a': `task`"),
        (GOOD.replace("verify", "verfy"), "task 'a': unknown key `verfy`; did you mean `verify`"),
        (GOOD.replace('verify = "true"', "verify = 3"), "task 'a': verify"),
        (GOOD.replace('verify = "true"', "verify = []"), "task 'a': `verify` is empty"),
        (GOOD + 'agent = "claude"', "task 'a': both `agent` and `agent_cmd`"),
        (GOOD + "max_attempts = 0", "task 'a': max_attempts"),
        (GOOD + 'max_time = "soon"', "task 'a': max_time"),
        (GOOD + 'setup = "a\\u0000"', "task 'a': setup"),
        ("max_cost = nan\n" + GOOD, "max_cost"),
    ],
)
def test_a_bad_file_is_refused_by_task_and_key(text, words):
    with pytest.raises(UsageError) as refusal:
        parse_batch(text.encode(), "tasks.toml")
    assert words in str(refusal.value)


def test_the_top_of_the_file_gives_defaults_but_its_spend_cap_is_for_all_together():
    text = f'agent = "claude"\nverify = "pytest"\nmax_time = "2h"\nmax_cost = 9\n{GOOD}[[task]]\nname = "b"\ntask = "x"'
    (a, b), cap = parse_batch(text.encode(), "tasks.toml")
    assert (a.agent, a.agent_cmd, a.verify, a.max_time) == ("", "true", ("true",), 7200)
    assert (b.agent, b.verify, b.max_cost, cap) == ("claude", ("pytest",), None, 9)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    assert parse_batch(GOOD.replace("\n", "\r\n").encode(encoding), "a") == parse_batch(GOOD.encode(), "a")


def test_a_bad_last_task_keeps_the_first_from_starting(backlog):
    backlog.add("good", FIX).add("bad", agent="clod")
    done = backlog.project.mulligan("batch", backlog.write(), "--json")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "task 'bad': `agent`: there is no agent 'clod'" in done.stderr
    assert backlog.agents["good"].calls == 0 and backlog.project.git("worktree", "list").count("\n") == 0


def test_outside_a_repository_it_says_what_is_missing(project):
    done = project.write({"tasks.toml": GOOD}).mulligan("batch", "tasks.toml")
    assert done.returncode == 2 and "commit the project first" in done.stderr
