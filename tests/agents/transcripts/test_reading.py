import copy
import gzip
import json
import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.agents.transcripts import records as records_module
from mulligan.agents.transcripts.records import Records
from mulligan.core.errors import UsageError
from mulligan.loops import Watcher
from tests.agents.transcripts.samples import CLAIM, COMMAND, LAYOUTS, OUTPUT, RECORDS, as_lines, steps_of, transcript_of

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "type", "a"]), inner),
    max_leaves=6,
)
CHAT = RECORDS["openai-chat"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", RECORDS)
def test_every_format_gives_the_same_steps(name, layout):
    transcript = transcript_of(LAYOUTS[layout](RECORDS[name]))
    asked, *calls, said = transcript
    assert (transcript.format, asked.text, said.text) == (name.split()[0], "Fix it", CLAIM)
    assert [(call.kind, call.action, call.result, call.exit_code) for call in calls] == [
        ("shell", COMMAND, OUTPUT, 1)
    ] * 5


@pytest.mark.parametrize("layout", ["lines", "document"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_saved_by_another_system_reads_the_same(layout, encoding):
    text = LAYOUTS[layout](CHAT)
    messy = "Loaded cached credentials.\n[WARN] slow\n\n" + text.replace(
        "\n", " \t\r\n\r\n \xa0"[: 7 if layout == "document" else 9]
    )
    assert steps_of(messy.encode(encoding)) == steps_of(text)


@pytest.mark.parametrize("place", [0, 1, 4])
@pytest.mark.parametrize("junk", ['{"type": "new", "x": 1}', '{"role": "assis', "Killed", "[1]", "7", '{"a": 1e999}'])
def test_a_strange_line_costs_nothing_else(place, junk):
    lines = as_lines(CHAT).splitlines()
    assert steps_of("\n".join([*lines[:place], junk, *lines[place:]])) == steps_of(as_lines(CHAT))


@SEEDED
@given(st.sampled_from(list(RECORDS)), st.sampled_from(list(LAYOUTS)), st.integers(250, 2000))
def test_a_cut_off_file_gives_what_came_before_the_cut(name, layout, length):
    data = LAYOUTS[layout](RECORDS[name]).encode()
    *finished, _ = steps_of(data[:length])
    assert finished == steps_of(data)[: len(finished)]


@SEEDED
@given(st.lists(st.fixed_dictionaries({"x": VALUES}), min_size=1), st.sampled_from(list(LAYOUTS)), st.integers(1, 40))
def test_records_survive_any_chunk_boundary(records, layout, chunk):
    with patch.object(records_module, "_CHUNK", chunk):
        assert list(transcript_of(LAYOUTS[layout](records)).records) == records


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else list(value) if isinstance(value, dict) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("name", RECORDS)
@settings(SEEDED, max_examples=12)
@given(value=VALUES)
def test_a_field_of_the_wrong_type_breaks_nothing(name, value):
    first, *rest = copy.deepcopy(RECORDS[name][:4])
    for holder, key in list(places_in(rest)):
        holder[key], kept = value, holder[key]
        watcher, steps = Watcher(), steps_of(as_lines([first, *rest]))
        for step in steps:
            watcher.see(step)
        assert steps[0].text == "Fix it"
        holder[key] = kept


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "holds no transcript"),
        (b"dear diary\n" * 5000, "holds no transcript"),
        (bytes(range(256)) * 20, "holds no transcript"),
        (b'{"name": "a package"}', "holds no transcript"),
        (gzip.compress(b"{}"), "compressed"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"transcript":' * 100_000, "nested too deeply"),
        (as_lines(CHAT).encode() + b'{"a":' * 100_000, "nested too deeply"),
        (b'{\n"messages": [\n{"role": user, "content": "Fix it"}]}', "not valid JSON .* at line 3"),
        (as_lines([{"messages": CHAT}] * 2), "more than one conversation"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, cause):
    with pytest.raises(UsageError, match=cause):
        steps_of(data)


@pytest.mark.parametrize("start", ['{"role": "user", "content": "', as_lines(CHAT) + '{"a": "'], ids=["first", "later"])
def test_an_endless_record_is_refused_without_reading_it_all(start):
    class Endless:
        def read(self, size, pending=[start]):  # noqa: B006
            return (pending.pop() if pending else "") + "x" * size

    with pytest.raises(UsageError, match="over the limit of 32 MB"):
        list(Records(Endless(), "sample"))


@pytest.mark.parametrize("layout", ["lines", "labelled run"])
def test_a_large_file_is_never_held_whole(layout, tmp_path):
    path = tmp_path / "large"
    path.write_text(LAYOUTS[layout]([{"role": "user", "content": "x" * 10_000}] * 3000))
    with path.open() as file:
        tracemalloc.start()
        count = sum(1 for _ in Records(file, "large"))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert count == 3000 and peak < path.stat().st_size / 3


def test_parallel_calls_get_their_own_results():
    calls = [{"id": id, "function": {"name": "bash", "arguments": json.dumps({"command": id})}} for id in "ab"]
    answers = [{"role": "tool", "tool_call_id": id, "content": id.upper()} for id in "ba"]
    steps = steps_of(as_lines([{"role": "assistant", "tool_calls": calls}, *answers]))
    assert [(step.action, step.result) for step in steps] == [("b", "B"), ("a", "A")]


def test_a_command_shown_to_a_person_is_not_taken_for_one_that_ran():
    chat = [{"role": "assistant", "content": "Try:\n```bash\npytest\n```"}, {"role": "user", "content": "Thanks"}]
    assert [step.kind for step in steps_of(as_lines(chat))] == ["say", "prompt"]


def test_the_wrapping_of_a_shortened_result_is_not_taken_for_output():
    result = (
        "<returncode>1</returncode>\n<warning>\nToo long.\n</warning><output_head>\nfirst\n</output_head>\n"
        "<elided_chars>\n11212 characters elided\n</elided_chars>\n<output_tail>\nlast\n</output_tail>"
    )
    records = [{"role": "assistant", "content": "```bash\nmake\n```"}, {"role": "user", "content": result}]
    (step,) = transcript_of(as_lines(records))
    assert (step.result, step.exit_code) == ("first\nlast", 1)
