import codecs
import io

import pytest

from mulligan.core.encoding import decode, decode_any, decode_stream, decode_verbatim, encode_like
from mulligan.core.errors import UsageError

TEXT = "first line\n# caf\u00e9\nlast line\n"
UNICODE = {
    "utf-8": (b"", "utf-8"),
    "utf-8 with a mark": (codecs.BOM_UTF8, "utf-8"),
    "utf-16": (codecs.BOM_UTF16_LE, "utf-16-le"),
    "utf-16, big-endian": (codecs.BOM_UTF16_BE, "utf-16-be"),
    "utf-16 without a mark": (b"", "utf-16-le"),
    "utf-16, big-endian, without a mark": (b"", "utf-16-be"),
    "utf-32": (codecs.BOM_UTF32_LE, "utf-32-le"),
    "utf-32, big-endian": (codecs.BOM_UTF32_BE, "utf-32-be"),
}
FORMS = UNICODE | {"windows": (b"", "cp1252"), "windows under a stale mark": (codecs.BOM_UTF8, "cp1252")}


def saved(text, form, line_end):
    mark, encoding = FORMS[form]
    return mark + text.replace("\n", line_end).encode(encoding)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", UNICODE)
def test_every_flavour_of_unicode_reads_the_same(form, line_end):
    data = saved(TEXT, form, line_end)
    assert decode(data, "plan.md") == decode_any(data) == TEXT
    assert decode_stream(io.BufferedReader(io.BytesIO(data))).read() == TEXT
    assert decode_verbatim(data) == TEXT.replace("\n", line_end)


@pytest.mark.parametrize("form", sorted(FORMS.keys() - UNICODE.keys()))
def test_other_bytes_are_read_in_source_and_refused_by_line_in_orders(form):
    data = saved(TEXT, form, "\r\n")
    assert decode_any(data) == TEXT
    with pytest.raises(UsageError, match=r"plan\.md: line 2 is not UTF-8"):
        decode(data, "plan.md")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("form", FORMS)
def test_a_rewritten_file_is_saved_as_it_was(form, line_end):
    data = saved(TEXT, form, line_end)
    assert encode_like(decode_any(data) + "more\n", data) == saved(TEXT + "more\n", form, line_end)


def test_no_byte_is_lost_in_rewriting_a_file_of_unknown_encoding():
    data = bytes(byte for byte in range(1, 256) if byte != ord("\r"))
    assert encode_like(decode_any(data), data) == data


def test_verbatim_text_keeps_stray_bytes():
    assert decode_verbatim(b"caf\xe9 caf\xc3\xa9\r").encode(errors="surrogateescape") == b"caf\xe9 caf\xc3\xa9\r"


def test_utf_16_that_a_shell_has_appended_to_keeps_its_lines():
    data = ".env\r\n".encode("utf-16") + b"ab\n"
    assert decode_verbatim(data).startswith(".env\r\n")
    with pytest.raises(UnicodeError):
        decode_verbatim(data, damaged="strict")


def test_a_log_that_is_cut_off_in_mid_character_is_read_up_to_there():
    assert decode_stream(io.BufferedReader(io.BytesIO(b"{}\ncaf\xc3"))).readline() == "{}\n"
