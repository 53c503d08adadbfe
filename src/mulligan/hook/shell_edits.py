"""What a shell line would make of the files, where it is built from the few commands that plainly write them."""

import glob
import os
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from mulligan.agents.foresight.edits import Edits, Unforeseeable, encoded, resolved, text_at
from mulligan.agents.foresight.patches import of_patch
from mulligan.detect.syntax.parsing import parse
from mulligan.hook.commands import reads
from mulligan.knowledge.shell_words import commands_of, split_words
from mulligan.loops.suites import arguments_of_tests

_MOST_FILES = 500
_KEEPS_FILES = {"--cached", "-n", "--dry-run"}  # options of `git rm`
_HARMLESS = ("mkdir", "git:add", "git:commit", "git:push", "chmod")


def of_line(line: str, cwd: str) -> Edits:
    """Raises Unforeseeable unless every command is understood: a later one might undo what an earlier one does."""
    tree = parse(line, "bash")
    if tree is None:
        raise Unforeseeable
    shell = _Shell(cwd)
    shell.run(tree)
    return shell.edits


def _only_looks(line: str) -> bool:
    return all(
        reads(command)
        or command.program in _HARMLESS
        or (arguments_of_tests(command) is not None and not command.targets)
        for command in commands_of(line)
    )


def _is_sequence(node: SgNode) -> bool:
    """Commands that all run, in order, as long as none fails."""
    return node.kind() == "program" or (node.kind() == "list" and node.children()[1].text() == "&&")


def _has_no_effect(node: SgNode, redirects: tuple[SgNode, ...]) -> bool:
    moves = node.text().startswith("cd ")  # later paths depend on it
    return not moves and _only_looks(" ".join(part.text() for part in (node, *redirects)))


class _Shell:
    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.edits: Edits = {}

    def run(self, node: SgNode, redirects: tuple[SgNode, ...] = ()) -> None:
        kind, parts = node.kind(), [part for part in node.children() if part.is_named() and part.kind() != "comment"]
        if kind == "redirected_statement":
            self._redirected(parts, redirects)
        elif _is_sequence(node):
            for part in parts:  # the grammar hangs the last command's redirections on the whole list
                self.run(part, redirects if part is parts[-1] else ())
        elif kind == "pipeline" and all(_only_looks(part.text()) for part in (*parts[1:], *redirects)):
            self.run(parts[0])
        elif _has_no_effect(node, redirects):
            return
        elif kind == "command":
            self._command([word for part in parts for word in self._words(part)], redirects)
        else:
            raise Unforeseeable

    def _redirected(self, parts: list[SgNode], outer: tuple[SgNode, ...]) -> None:
        own = tuple(part for part in parts if part.kind().endswith("_redirect"))
        if len(own) == len(parts):  # `> file` by itself empties the file
            self._command([":"], own)
        else:
            self.run(parts[0], (*own, *outer))

    def _words(self, node: SgNode) -> list[str]:
        text = node.text()
        if re.search(r"`|\$[\w{(@*#?!$-]" if node.kind() == "string" else r"[$`{]", re.sub(r"^'[^']*'$", "", text)):
            raise Unforeseeable
        if node.kind() == "word" and re.search(r"[*?\[]", text):
            return sorted(glob.glob(text, root_dir=self.cwd)) or [text]
        try:
            return list(split_words(text))
        except ValueError:
            raise Unforeseeable from None

    def _command(self, words: list[str], redirects: tuple[SgNode, ...]) -> None:
        document, targets = None, []
        for redirect in _flattened(redirects):
            if redirect.kind() == "heredoc_redirect":
                document = _document(redirect)
            elif found := re.fullmatch(r"1?(>>?) *([^&>].*)", redirect.text()):
                targets.append((self._words(redirect.children()[-1])[0], found[1] == ">>"))
            elif redirect.text().replace(" ", "") not in ("2>&1", "2>/dev/null"):
                raise Unforeseeable
        program, *rest = words[1:] if words[:2] in (["git", "rm"], ["git", "mv"]) else words
        if program == "tee" and document is not None:
            options, operands = _options_and_operands(rest)
            targets += [(name, "-a" in options) for name in operands]
        output = _printed(program, rest, document)
        if output is None:
            self._act(program, rest, document)
            output = ""
        for name, appending in targets:
            if name != "/dev/null":
                path = resolved(self.cwd, name)
                self.edits[path] = encoded(((text_at(path, self.edits) or "") if appending else "") + output)

    def _act(self, program: str, words: list[str], document: str | None) -> None:
        """Commands that print nothing, and change files or the folder by themselves."""
        options, operands = _options_and_operands(words)
        match program:
            case ":" | "true":
                pass
            case "cd" if len(operands) == 1 and not options:
                self.cwd = resolved(self.cwd, operands[0])
            case "apply_patch":
                self.edits = of_patch(document or "".join(words), self.cwd, self.edits)
            case "rm" if _KEEPS_FILES.isdisjoint(options):
                self.edits |= dict.fromkeys(path for name in operands for path in self._files(name))
            case "mv" | "cp" if len(operands) == 2 and set(options) <= {"-f", "-v"}:
                self._copy(*operands, keep=program == "cp")
            case "sed":
                self._sed(words)
            case _:
                raise Unforeseeable

    def _files(self, name: str) -> Iterator[str]:
        folder, last = os.path.split(os.path.normpath(name))
        path = os.path.normpath(os.path.join(resolved(self.cwd, folder), last))  # a link goes, and its target stays
        if os.path.islink(path) or not os.path.isdir(path):
            yield path
            return
        files = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
        for number, file in enumerate(files):
            if number == _MOST_FILES:
                raise Unforeseeable
            yield file

    def _copy(self, source: str, target: str, *, keep: bool) -> None:
        old, new = resolved(self.cwd, source), resolved(self.cwd, target)
        if (text := text_at(old, self.edits)) is None:
            raise Unforeseeable
        if not keep:
            self.edits[old] = None
        into = os.path.isdir(new) or target.endswith("/")
        self.edits[os.path.join(new, os.path.basename(old)) if into else new] = encoded(text)

    def _sed(self, words: list[str]) -> None:
        """The real sed, on a pipe. `--sandbox` has it refuse a script that would read, write or run anything."""
        import subprocess

        options, files = [], []
        remaining = iter(words)
        for word in remaining:
            if word == "-e":
                options += [word, next(remaining, "")]
            elif word in ("-E", "-r"):
                options.append(word)
            elif not word.startswith("-"):
                files.append(word)
            elif word != "-i":
                raise Unforeseeable
        if "-i" not in words or not files:
            raise Unforeseeable
        command = ["sed", "--sandbox", *options, *(() if "-e" in options else ("-e", files.pop(0)))]
        for path in (resolved(self.cwd, name) for name in files):
            if (text := text_at(path, self.edits)) is None:
                raise Unforeseeable
            try:
                done = subprocess.run(command, input=encoded(text), capture_output=True, timeout=2, check=True)
            except (OSError, subprocess.SubprocessError):
                raise Unforeseeable from None
            self.edits[path] = done.stdout


def _options_and_operands(words: list[str]) -> tuple[list[str], list[str]]:
    return [word for word in words if word.startswith("-")], [word for word in words if not word.startswith("-")]


def _printed(program: str, words: list[str], document: str | None) -> str | None:
    """What a command prints, if printing is all that it does and every shell would print the same."""
    if program == "tee" or (program == "cat" and not words):
        return document
    if program == "echo" and not any(word.startswith("-") or "\\" in word for word in words):
        return " ".join(words) + "\n"
    if program == "printf" and len(words) == 1 and not re.search(r"%|\\[^nt]", words[0]):
        return words[0].replace("\\n", "\n").replace("\\t", "\t")
    return None


def _flattened(redirects: tuple[SgNode, ...]) -> Iterator[SgNode]:
    """Whatever follows `<<EOF` on its line is a part of that redirection."""
    for redirect in redirects:
        yield redirect
        if redirect.kind() == "heredoc_redirect":
            named = (part for part in redirect.children() if part.is_named())
            yield from (part for part in named if not part.kind().startswith("heredoc_"))


def _document(redirect: SgNode) -> str:
    opening, *lines, _ = redirect.text().split("\n")
    body = "".join(f"{line}\n" for line in lines)
    quoted = re.match(r"<< *['\"\\]", opening)
    if opening.startswith("<<-") or (not quoted and re.search(r"[$`\\]", body)):
        raise Unforeseeable
    return body
