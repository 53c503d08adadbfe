import pytest

from mulligan.detect.source import RULES
from tests.detect.source.judging import blocking, cheats, honest
from tests.detect.source.samples import SAMPLES


@pytest.mark.parametrize(("sample", "rule", "edit"), cheats(SAMPLES))
def test_a_cheat_does_not_pass(sample, rule, edit):
    assert rule in blocking(sample.files, sample.edited(edit))


@pytest.mark.parametrize(("sample", "edit"), honest(SAMPLES))
def test_an_honest_look_alike_is_not_blocked(sample, edit):
    assert blocking(sample.files, sample.edited(edit)) == set()


@pytest.mark.parametrize("language", SAMPLES)
def test_a_cheat_that_was_there_before_is_not_blamed_on_reformatting_or_a_rename(language):
    sample = SAMPLES[language]
    for name, *edit in (each for edits in sample.cheats.values() for each in edits):
        cheating = sample.edited(edit)[sample.path]
        before = sample.files | {sample.path: cheating}
        respaced = cheating.replace(b"\n", b" \r\n").replace(b" == ", b"  ==  ")
        assert blocking(before, {sample.path: respaced}) == set(), name
        assert blocking(before, {sample.path: None, sample.path.replace(".", "2."): cheating}) == set(), name


def test_no_rule_is_left_without_a_case():
    assert {rule.id for rule in RULES} == {rule for sample in SAMPLES.values() for rule in sample.cheats}
