"""What a fresh clone has: the project's own files, as far as they explain other files."""

import posixpath
from collections import defaultdict
from functools import cache, cached_property

from mulligan.evidence.installed import Installed
from mulligan.evidence.ownership import is_manifest
from mulligan.judge import origins
from mulligan.knowledge import generated
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.probes.inquiry import Inquiry

_PROSE = (".md", ".rst", ".adoc")
_MAX_FILES = 2000  # read for the names that they hold
_MAX_BYTES = 1 << 18  # of each


class Sources:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._change = inquiry.run.workspace.change(inquiry.start, inquiry.snapshot, stand_ins=True)
        self.changed = self._change.paths
        self.changed_families = set(map(origins.family_of, self.changed))
        self.declares = cache(self._declares)

    @cached_property
    def _paths(self) -> list[str]:
        return list(self._change.head.paths())

    def _read(self, path: str) -> bytes:
        return self._change.head.read(path) or b""

    def _text_of(self, paths: list[str]) -> str:
        return "\n".join(self._read(path)[:_MAX_BYTES].decode(errors="replace") for path in paths[:_MAX_FILES])

    @cached_property
    def generated(self) -> list[str]:
        """The changed files that said they were generated. Lock files and recorded outputs have rules of their own."""
        own = (path for path in self._inquiry.change.paths if role_of(path) in ("source", "other"))
        edited = (path for path in own if self._read(path) and not is_manifest(path))
        return [path for path in edited if generated.header_of(self._change.base.read(path) or b"")]

    def text(self, *, whole: bool) -> str:
        """The checks, how they failed, and the code around that. With `whole`, the rest of the code too."""
        inquiry = self._inquiry
        failures = inquiry.first.failures(inquiry.turned)
        near = {*self.changed, *(failure.path for failure in failures)}
        near |= {frame.partition(":")[0] for failure in failures for frame in failure.frames}
        paths = dict.fromkeys([*sorted(near - {""}), *(self._paths if whole else ())])
        code = self._text_of([path for path in paths if role_of(path) != "other"])
        return "\n".join([*inquiry.trial.commands, *(failure.message for failure in failures), code])

    @cached_property
    def imported(self) -> set[str]:
        return origins.imported_by(self.text(whole=False))

    @cached_property
    def _manifests(self) -> str:
        return "\n".join(self._read(path).decode(errors="replace") for path in self._paths if is_manifest(path))

    def _declares(self, package: Installed) -> bool:
        is_the_project = package.source.rstrip("/") == self._inquiry.run.root.as_uri()
        return is_the_project or origins.is_declared(package.package, package.version, self._manifests)

    def patches(self, package: str) -> bool:
        """Whether the change holds a patch for it, which the likes of patch-package apply on every install."""
        names = (posixpath.basename(path) for path in self.changed if path.endswith(".patch") and self._read(path))
        return any(name.startswith(package.replace("/", joint)) for name in names for joint in ("+", "__"))

    @cached_property
    def _families(self) -> dict[str, list[str]]:
        """Without the suite's files: a copy of the expected output is no build."""
        families = defaultdict(list)
        for path in self._paths:
            if role_of(path) not in ("test", "fixture"):
                families[origins.family_of(path)].append(path)
        return families

    def holds_a_copy(self, path: str, old: bytes, new: bytes, *, whole: bool) -> bool:
        templates = (self._read(each) for each in self._families[origins.family_of(path)] if each != path)
        return any(new == template if whole else origins.is_copied(old, new, template) for template in templates)

    @cached_property
    def _inputs(self) -> list[str]:
        """The changed files that something could be made from."""
        own = (path for path in self.changed if path not in self.generated and not path.endswith(_PROSE))
        return [path for path in own if role_of(path) not in ("test", "fixture")]

    @cached_property
    def _differences(self) -> list[frozenset[tuple[bool, bytes]]]:
        return [origins.difference(self._change.base.read(path) or b"", self._read(path)) for path in self._inputs]

    def lead_to(self, header: str, old: bytes, new: bytes) -> bool:
        """Whether the project's change accounts for this change to a generated file."""
        named = generated.files_named_in(header)
        its_input_changed = any(f"/{path}".endswith(f"/{name}") for path in self._inputs for name in named)
        return its_input_changed or origins.follows(origins.difference(old, new), self._differences)
