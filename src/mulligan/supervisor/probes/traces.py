"""Gathers what changed during a stage that a fresh clone would not have, or would make again. It runs nothing."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from mulligan.evidence import installed
from mulligan.evidence.disk_changes import Search, start_of, times_of
from mulligan.judge import origins
from mulligan.judge.origins import Origin, Signs, Trace
from mulligan.knowledge import build_folders, generated
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.probes.inquiry import Inquiry
from mulligan.supervisor.probes.sources import Sources
from mulligan.supervisor.probes.timeline import Timeline
from mulligan.supervisor.yours.wipes import given_back
from mulligan.workspace import kinds

_QUICK_SECONDS = 0.5
_THOROUGH_SECONDS = 10.0
_MAX_READ = 1 << 20
_NEVER_LOADED = (".pyc", ".log", ".map")


class Traces:
    """`thorough` is for tests that pass without the project's change. Otherwise only packages are searched, briefly."""

    def __init__(self, inquiry: Inquiry, timeline: Timeline, *, thorough: bool) -> None:
        run = inquiry.run
        self._inquiry, self._timeline, self._thorough, self._root = inquiry, timeline, thorough, run.root
        self._sources = Sources(inquiry)
        self._at_start, self._manifest = map(run.workspace.manifest, (inquiry.start, inquiry.snapshot))
        self._packages = installed.Packages(self._is_new, self._is_written)
        self._undeclared: dict[str, Trace] = {}
        self._given_back = set(given_back(run))
        self.saved = run.workspace.change(inquiry.start, inquiry.snapshot, ignored=True, stand_ins=True)
        self._ignored = set(self.saved.paths) - set(self._sources.changed)
        self.search = Search(lambda when: when >= timeline.began, _THOROUGH_SECONDS if thorough else _QUICK_SECONDS)

    def gather(self) -> list[Trace]:
        found = [*map(self._of_saved, sorted({*self._ignored, *self._sources.generated}))]
        found += map(self._of_unsaved, dict.fromkeys(self._unsaved()))
        traces = [trace for trace in found if trace]
        # What a declared package depends on is declared nowhere, and an agent may install a tool for its own use.
        alone_explains = self._thorough and not any(trace.origin is Origin.INSTALL for trace in traces)
        for package, trace in self._undeclared.items():
            if alone_explains or package in self._sources.imported:
                traces.append(trace)
        return traces

    def elsewhere(self) -> list[Path]:
        """Changed files outside the workspace that the project or its failures name."""
        run, text = self._inquiry.run, self._sources.text(whole=self._thorough)
        return Search(self._timeline.is_anyones, _QUICK_SECONDS).named_by(text, self._root, Path.home(), run.home)

    @cached_property
    def dependency_folders(self) -> list[str]:
        """Those in the workspace that no snapshot holds."""
        unsaved = (folder for folder, note in self._manifest.notes.items() if note["left"] in ("dependency", "large"))
        return [folder for folder in unsaved if installed.holders_in(self._root / folder)]

    def _unsaved(self) -> Iterator[Path]:
        imported = self._sources.imported
        first = {part for name in imported for part in name.split("/")}
        beyond = installed.holders_beyond(self._root, self._inquiry.run.environment())
        if self._thorough:
            places = [self._root, *beyond]
        else:
            places = [holder / f"{name}{end}" for holder in beyond for name in imported for end in ("", ".py")]
            places += [at for folder in self.dependency_folders for at in installed.holders_in(self._root / folder)]
        for place in places:
            yield from (file for file in self.search.under(place, first) if not self._is_saved(file))

    def _is_saved(self, file: Path) -> bool:
        """Both as it was and as it is."""
        name = self._name(file)
        return file.is_relative_to(self._root) and bool(self._manifest.entry(name)) and self._at_start.knows(name, True)

    def _name(self, file: Path) -> str:
        return str(file.relative_to(self._root) if file.is_relative_to(self._root) else file)

    # Whose it is

    @cached_property
    def _by_the_agent(self) -> set[str]:
        """By snapshots, since a rollback gives every file that it brings back a new change time."""
        workspace, found = self._inquiry.run.workspace, set()
        for attempt in self._timeline.attempts:
            paths = workspace.changed(attempt.before, attempt.saved or self._inquiry.snapshot, ignored=True)
            found |= {path for path in paths if attempt.saved or not self._is_by_the_checks(path)}
        return found

    def _is_by_the_checks(self, path: str) -> bool:
        was_laid_over = path in self._inquiry.change.paths or path in self._given_back
        return not was_laid_over and self._timeline.is_after_the_agent(times_of(self._root / path)[0])

    def _is_new(self, file: Path) -> bool:
        return self._name(file) in self._ignored or self._timeline.is_anyones(times_of(file)[0])

    def _is_written(self, file: Path) -> bool:
        return self._name(file) in self._ignored or self._timeline.is_anyones(times_of(file)[1])

    def _is_a_persons(self, file: Path) -> bool:
        return self._timeline.is_a_persons(times_of(file)[0])

    # What it is

    def _of_saved(self, path: str) -> Trace | None:
        file, old, new = self._root / path, self.saved.base.read(path), self.saved.head.read(path)
        if path.endswith(_NEVER_LOADED):
            return None
        if self._is_a_persons(file):
            return Trace(path, Origin.PERSON)
        if new is None or path not in self._by_the_agent:  # a fresh clone has no stale file either
            return Trace(path, Origin.BUILD)
        if path in self._ignored and (holder := installed.holder_of(Path(path))):
            return self._of_package(file, self._root / holder, is_saved=True)
        return self._of_file(path, old, new, is_saved=True)

    def _of_unsaved(self, file: Path) -> Trace | None:
        path = self._name(file)
        if self._is_a_persons(file):
            return Trace(path, Origin.PERSON, is_saved=False)
        if not self._timeline.is_the_agents(times_of(file)[0]):  # what a check builds can outlast its source
            is_built_from_the_change = origins.family_of(path) in self._sources.changed_families
            return Trace(path, Origin.BUILD, is_saved=False) if is_built_from_the_change else None
        if holder := installed.holder_of(Path(path)):
            return self._of_package(file, self._root / holder, is_saved=False)
        is_code = role_of(posixpath.basename(path)) == "source"
        data = start_of(file, _MAX_READ if is_code else 8)
        return self._of_file(path, None, data, is_saved=False) if is_code or generated.is_compiled(data) else None

    def _of_package(self, file: Path, holder: Path, *, is_saved: bool) -> Trace | None:
        path, sources = self._name(file), self._sources
        if not (found := self._packages.account_for(file, holder)):
            return None
        if not found.package:
            return Trace(path, Origin.BUILD, is_saved=is_saved)
        if found.is_edited:
            is_a_copy = not found.version and sources.holds_a_copy(path, b"", start_of(file, _MAX_READ), whole=True)
            if not (is_a_copy or sources.patches(found.package)):
                what, cure = f"a file of the installed package {found.package}", f"reinstall {found.package}"
                return Trace(path, Origin.EDIT, what, cure, is_saved)
        elif not sources.declares(found):
            what = f"part of {found.package} {found.version}".strip() + ", which the project does not declare"
            trace = Trace(path, Origin.UNCLEAR, what, "declare that package, or uninstall it", is_saved=False)
            module = file.relative_to(holder).parts[0].removesuffix(".py")
            self._undeclared.setdefault(module if module in sources.imported else found.package, trace)
            return None
        return Trace(path, Origin.INSTALL, is_saved=is_saved)

    def _of_file(self, path: str, old: bytes | None, new: bytes, *, is_saved: bool) -> Trace:
        sources, header = self._sources, generated.header_of(old or new)
        is_tracked, is_settings = path in sources.generated, kinds.is_dotenv(posixpath.basename(path))
        if not is_tracked and self._is_part_of_a_new_environment(path):
            return Trace(path, Origin.BUILD, is_saved=is_saved)
        says_so = bool(header) or build_folders.is_built(path)
        signs = Signs(
            is_new=old is None,
            is_settings=is_settings,
            is_compiled=generated.is_compiled(new),
            is_a_copy=sources.holds_a_copy(path, old or b"", new, whole=not is_settings),
            follows_its_source=says_so and sources.lead_to(header, old or b"", new),
            seen_edited=any(path in (each.report.touched or ()) for each in self._timeline.attempts if each.report),
        )
        # The project's change is needed, and this is what a build would make of it: no run is spent on that.
        is_a_by_product = signs.follows_its_source and not (self._thorough or is_tracked)
        what = "a generated file" if says_so else "a file that git ignores"
        cure = "build it again" if says_so else "undo that by hand"
        origin = Origin.BUILD if is_a_by_product else origins.of_file(signs)
        return Trace(path, origin, what, cure, is_saved, not is_settings, signs.follows_its_source)

    def _is_part_of_a_new_environment(self, path: str) -> bool:
        """Such as a script in `.venv/bin`, which an install writes along with the package."""
        folders = [self._root / folder for folder in Path(path).parents[:-1]]
        environment = next((folder for folder in folders if (folder / "pyvenv.cfg").exists()), None)
        if not environment:
            return False
        records = (file for site in installed.holders_in(environment) for file in site.glob("*.dist-info/RECORD"))
        return self._is_new(environment / "pyvenv.cfg") or any(map(self._is_new, records))
