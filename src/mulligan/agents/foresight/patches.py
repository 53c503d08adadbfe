"""What an `apply_patch` envelope (`*** Begin Patch`) would make of the files."""

import re
from collections.abc import Callable

from mulligan.agents.foresight.edits import Edits, Unforeseeable, encoded, resolved, text_at

# The tool forgives differences in white space, the smaller ones first.
_LENIENCY: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)


def of_patch(patch: str, cwd: str, earlier: Edits) -> Edits:
    """The earlier edits, with this patch applied on top."""
    body = patch.replace("\r\n", "\n").partition("*** Begin Patch")[2].partition("\n*** End Patch")[0]
    _, *parts = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?", body)
    if not parts:
        raise Unforeseeable
    edits = dict(earlier)
    for verb, name, section in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, lines = resolved(cwd, name.strip()), section.removesuffix("\n").split("\n")
        if verb == "Add":
            edits[path] = encoded("".join(f"{line[1:]}\n" for line in lines if line.startswith("+")))
            continue
        text = text_at(path, edits)
        if text is None:
            raise Unforeseeable
        edits[path] = None
        if verb == "Update":
            if lines[0].startswith("*** Move to: "):
                path = resolved(cwd, lines.pop(0).partition(": ")[2].strip())
            edits[path] = encoded(_updated(text, lines))
    return edits


def _updated(text: str, section: list[str]) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    hunks: list[tuple[str, list[str]]] = [("", [])]
    for line in section:
        if line.startswith("@@"):
            hunks.append((line[2:].strip(), []))
        else:
            hunks[-1][1].append(line)
    at = 0
    for anchor, hunk in hunks:
        if anchor:
            at = _find(lines, [anchor], at) + 1
        old, new = ([line[1:] for line in hunk if line[:1] in ("", " ", sign)] for sign in "-+")
        if old[-1:] == new[-1:] == [""]:  # a blank line that only closes the hunk
            del old[-1], new[-1]
        if old:
            at = _find(lines, old, max(at, len(lines) - len(old)) if "*** End of File" in hunk else at)
            lines[at : at + len(old)] = new
            at += len(new)
        else:
            lines += new
    return "".join(f"{line}\n" for line in lines)


def _find(lines: list[str], wanted: list[str], start: int) -> int:
    for tidy in _LENIENCY:
        have, want = [tidy(line) for line in lines], [tidy(line) for line in wanted]
        for at in range(start, len(have) - len(want) + 1):
            if have[at] == want[0] and have[at : at + len(want)] == want:
                return at
    raise Unforeseeable
