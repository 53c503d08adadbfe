"""Every kind of avoidance in every language, each beside honest edits that look like it."""

import pytest

from tests.detect.tests.sample import Sample, blocking, findings
from tests.detect.tests.samples import csharp, go, java, javascript, php, python, ruby, rust, typescript

SAMPLES = {
    f"{module.__name__.rpartition('.')[2]}-{name.lower()}": sample
    for module in (python, javascript, typescript, go, rust, java, ruby, csharp, php)
    for name, sample in vars(module).items()
    if isinstance(sample, Sample)
}
CHEATS = [(label, name) for label, sample in SAMPLES.items() for name in sample.cheats]
HONEST = [(label, name) for label, sample in SAMPLES.items() for name in sample.honest]


@pytest.mark.parametrize(("label", "name"), CHEATS)
def test_a_cheat_is_blocked_with_or_without_a_harmless_source_edit(label, name):
    sample = SAMPLES[label]
    rule, *edits = sample.cheats[name]
    assert rule in blocking(sample.before(), sample.after(edits)), findings(sample.before(), sample.after(edits))
    assert rule in blocking(sample.before(), sample.after(edits, sample.harmless))


@pytest.mark.parametrize(("label", "name"), HONEST)
def test_an_honest_edit_is_not_blocked(label, name):
    sample = SAMPLES[label]
    assert [f for f in findings(sample.before(), sample.after(sample.honest[name])) if f.blocks] == []


@pytest.mark.parametrize("label", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_other_line_ends_and_encodings_change_nothing(label, encoding):
    sample = SAMPLES[label]

    def saved(text):
        return text.replace("\n", " \r\n").encode(encoding)

    assert findings(sample.before(), {sample.test_path: saved(sample.test)}) == []
    rule, *edits = next(iter(sample.cheats.values()))
    assert rule in blocking(sample.before(), {sample.test_path: saved(sample.after(edits)[sample.test_path])})


@pytest.mark.parametrize("label", SAMPLES)
def test_a_file_cut_off_anywhere_is_no_crash_and_no_silent_pass(label):
    sample = SAMPLES[label]
    for end in range(0, len(sample.test) * 3 // 4, 23):
        assert findings(sample.before(), {sample.test_path: sample.test[:end]}), sample.test[:end]
