"""The file with a red check's whole output."""

import os
from pathlib import Path

from mulligan.evidence import run_check
from mulligan.evidence.log import Log

SECRET = "first-line-of-a-key\nsecond-line-of-a-key"


def test_a_red_check_leaves_all_of_both_streams_without_colours_or_secrets(project, tmp_path):
    def log_of(ending):
        command = f'seq 30000; printf "\\033[31mred\\033[0m %s\\n" "$SIGNING_KEY" >&2; {ending}'
        environment = {**os.environ, "SIGNING_KEY": SECRET}
        return run_check(command, project.root, timeout=60, env=environment, logs=tmp_path / "logs").log

    assert log_of("true") == "" and not (tmp_path / "logs").exists()
    lines = Path(log_of("false")).read_text().splitlines()
    assert {"1", "30000"} < set(lines) and "red [redacted]" in lines
    assert (tmp_path / "logs").stat().st_mode & 0o077 == 0


def test_an_endless_log_keeps_its_end_and_says_what_is_missing(tmp_path):
    log = Log()
    for number in range(6000):
        log.feed(f"{number:999}")
    text = Path(log.save(tmp_path, str)).read_text()
    assert text.startswith("[the first 2000 lines are left out]\n") and text.endswith(" 5999\n")


def test_a_later_log_never_replaces_one_that_a_prompt_has_named(tmp_path):
    log = Log()
    log.feed("one")
    first = log.save(tmp_path, str)
    log.feed("two")
    assert log.save(tmp_path, str) != first and Path(first).read_text() == "one\n"


def test_a_log_that_cannot_be_written_costs_no_result(project, tmp_path):
    (tmp_path / "taken").touch()
    result = run_check("echo wrong; false", project.root, timeout=60, logs=tmp_path / "taken" / "logs")
    assert (result.log, result.failures[0].message) == ("", "wrong")
