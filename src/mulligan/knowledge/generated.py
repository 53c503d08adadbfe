"""How a file shows that a tool made it. A scaffold that people go on to edit, such as a migration, does not count."""

import re
from itertools import takewhile

_HEADER_BYTES = 2000
_COMMENT = r"#|//|/\*|\*|<!--|--|;|%|\{#"
_PREAMBLE = r"""<\?|['"]use strict|\{$|\{?\s*"(?:_|//|\$comment)"""  # the last is how JSON holds a comment
_DOCSTRING = re.compile(r"\A((?:\s*#.*\n)*)\s*(?:\"\"\"|''')((?s:.*?))(?:\"\"\"|''')")
_HANDS_OFF = r"(?i)(?:do not|don't|never) (?:\w+[ -])?(?:edit|modify|change)|will be (?:overwritten|lost)"
_SAYS_HOW = r"(?i)^\W*(?:(?:this )?(?:file|code|module) (?:is |was )?)?(?:auto(?:matically)?[ -]?)?generated\b"
# ELF, Mach-O in three forms, a Java class, an archive of objects, a zip such as a jar, WebAssembly, Windows.
_COMPILED = (
    b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>", b"PK\x03\x04", b"\0asm",
    b"MZ\x90",
)  # fmt: skip


def header_of(data: bytes) -> str:
    """The comments that open a file, if they say that it is generated. A generator has such words in a string."""
    text = _DOCSTRING.sub(_as_comments, data[:_HEADER_BYTES].decode(errors="replace"))
    lines = (line.strip() for line in text.splitlines())
    opening = list(takewhile(lambda line: re.match(rf"$|{_COMMENT}|{_PREAMBLE}", line), lines))
    header = "\n".join(opening)
    forbids_edits = "generated" in header.lower() and re.search(_HANDS_OFF, header)
    names_its_origin = any(re.match(_SAYS_HOW, line) and files_named_in(line) for line in opening)
    return header if "@generated" in header or forbids_edits or names_its_origin else ""


def _as_comments(docstring: re.Match[str]) -> str:
    return docstring[1] + "".join(f"# {line}\n" for line in docstring[2].splitlines())


def files_named_in(header: str) -> list[str]:
    """Such as the generator, and what it read."""
    return re.findall(r"(?<![\w/.-])(?:\./)?([\w][\w/.-]*\.[A-Za-z]\w*)", header)


def is_compiled(data: bytes) -> bool:
    """Nobody writes such a file by hand."""
    return data.startswith(_COMPILED)
