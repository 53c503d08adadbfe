import pytest

from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.text import plain
from mulligan.redact import redact, seal, unseal

BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("", "ghp_" + BODY, ""),
        ("key: ", "sk-ant-" + BODY, "."),
        ("", "AKIA" + "A1B2C3D4E5F6G7H8", ""),
        ("", "xoxb-" + BODY, ""),
        ("", "AIza" + BODY[:35], ""),
        ("", f"eyJ{BODY}.eyJ{BODY}.{BODY}", ""),
        ("postgres://app:", "s3cr3t", "@localhost/db"),
        ("Authorization: Bearer ", BODY, ""),
        ("DB_PASSWORD=", BODY, " make"),
        ("", f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----", ""),
    ],
)
def test_a_known_shape_is_masked_and_a_sealed_command_still_runs_with_it(before, secret, after):
    text = before + secret + after
    assert redact(text) == f"{before}[redacted]{after}"
    assert secret not in seal(text) and unseal(seal(text)) == text


def test_the_values_of_secret_named_variables_are_masked_and_others_are_not():
    environment = {"MY_API_KEY": "first-value", "PWD": "/some/folder", "MAX_TOKENS": "12345678", "TOKEN": "1"}
    assert redact("first-value /some/folder 12345678 1", environment) == "[redacted] /some/folder 12345678 1"


def test_ordinary_text_is_left_alone():
    text = "task-force sk-learn http://localhost:8080/a@b assert token == 'identifier' TOKEN=$TOKEN"
    assert redact(text) == seal(text) == text


def test_a_sealed_secret_that_is_no_longer_set_is_asked_for_by_name(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "first-value")
    sealed = seal("deploy --with first-value")
    monkeypatch.delenv("DEPLOY_TOKEN")
    with pytest.raises(EnvironmentBlocked, match="set DEPLOY_TOKEN"):
        unseal(sealed)


def test_text_from_an_agent_cannot_drive_the_terminal():
    assert plain("a\x1b[2J\x1b]0;title\x07b\rc\u202ed\udcff\n") == "abcd?\n"
