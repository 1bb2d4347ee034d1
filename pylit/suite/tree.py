"""What counts as a test in a tree that no lit configuration governs."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.project import TIMEBOX, Lane, MakeRules, Project
from pylit.model.protocols import Format
from pylit.model.test import Settings, Substitution, Suite, Test
from pylit.script.directives import has_run_line
from pylit.suite import lanes
from pylit.suite.project import CONFIG_FILE
from pylit.system.files import read_bytes, shown

_DATA, _OUTPUT = "Inputs", "Output"
_NEVER = frozenset((_DATA, _OUTPUT, CONFIG_FILE))
_RECURSION_LIMIT = 10
_REPORT_STARTS = (
    rb'\{\n  "__version__": \[',
    rb"<\?xml [^>]*>\n<testsuites ",
    rb"(?s:<!doctype html>.{,1000}<title>pylit</title>)",
    rb"-- Testing: [0-9of ]+ tests, [0-9]+ workers --",
)


class Formats(NamedTuple):
    run_lines: Callable[[bool], Format]  # given whether to use bash
    makefile: Callable[[MakeRules], Format]
    is_makefile_test: Callable[[str], bool]


class Source(NamedTuple):
    """A test, before it has a lane."""

    file: str
    is_directory: bool


class Tree:
    def __init__(self, project: Project, formats: Formats, extra_path: Sequence[str]) -> None:
        self._project = project
        self._formats = formats
        self._extra_path = extra_path
        self._prefix = os.path.join(project.root, "")
        self._settings: dict[str, Settings] = {}
        root, state = project.root, project.state_dir
        self._suite = Suite(project.name, root, root, state, os.path.join(state, "tmp"), project, entry=root)

    def left_out(self, path: str) -> str | None:
        """The name, on the way from the root to a path that was typed, that keeps it from holding tests.

        A shell's `smoke/*` names `Inputs` too. But a directory that is hidden, or where `%t` goes, is typed on purpose.
        """
        project, place = self._project, self._project.root
        if os.path.basename(place) == _DATA and not project.file and not project.tiers:
            return _DATA  # with no configuration, the root is wherever the path led
        for name in path.removeprefix(self._prefix).split(os.sep) if path.startswith(self._prefix) else ():
            place = os.path.join(place, name)
            if self._ignored(name, place) and not (os.path.isdir(place) and (name[0] == "." or name == _OUTPUT)):
                return name
        return None

    def named(self, path: str) -> Source | None:
        """The test that a path names: itself, or the Makefile directory that it is a part of."""
        parts = path.removeprefix(self._prefix).split(os.sep) if path.startswith(self._prefix) else []
        for depth in range(1, len(parts) + 1):
            if self._is_makefile_test(folder := self._prefix + os.sep.join(parts[:depth])):
                return Source(folder, True)
        return Source(path, False) if os.path.isfile(path) and self._is_file_test(path) else None

    def listing(self, folder: str) -> tuple[list[Source], list[str]]:
        """The tests directly in a directory, and the directories to look into."""
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except FileNotFoundError:  # a test of another run, or on another machine, made it and has removed it again
            return [], []
        except OSError as error:
            hint = "Make it readable, or add it to `excludes` in pylit.toml."
            raise PylitError(f"cannot be listed: {error.strerror}", shown(folder), hint=hint) from None
        sources, folders = [], []
        for entry in entries:
            if self._ignored(entry.name, entry.path):
                continue
            if not (os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()):
                if self._is_file_test(entry.path):
                    sources.append(Source(entry.path, False))
            elif self._is_makefile_test(entry.path):
                sources.append(Source(entry.path, True))
            else:
                folders.append(entry.path)
        return sources, folders

    def test(self, source: Source, lane: Lane) -> Test:
        path, settings = source.file.removeprefix(self._prefix), self._lane_settings(lane)
        if not source.is_directory:
            return Test(self._suite, path, source.file, settings)
        place = self._project.locate(source.file)
        rules = self._project.make_tests.get(place[1] if place else path, self._project.make)
        limits = [(source.file, 1)]  # it builds in place
        if rules.max_parallel:
            limits.append(("make", rules.max_parallel))
        settings = settings._replace(format=self._formats.makefile(rules))
        return Test(self._suite, path, source.file, settings, limits=tuple(limits))

    def _lane_settings(self, lane: Lane) -> Settings:
        if lane.name not in self._settings:
            self._settings[lane.name] = Settings(
                format=self._formats.run_lines(self._project.bash),
                env=lanes.environment(lane, self._extra_path),
                features=lane.features,
                substitutions=tuple(Substitution(key, value, literal=True) for key, value in lane.substitutions),
                recursion_limit=_RECURSION_LIMIT,
                timeout=self._project.timeout,
            )
        return self._settings[lane.name]

    def _ignored(self, name: str, path: str) -> bool:
        if name.startswith(".") or name.endswith(TIMEBOX) or name in _NEVER:
            return True
        if not self._project.excludes:
            return False
        from fnmatch import fnmatchcase

        inside = path.removeprefix(self._prefix)
        return any(
            name == glob or fnmatchcase(inside if "/" in glob else name, glob) for glob in self._project.excludes
        )

    def _is_file_test(self, path: str) -> bool:
        if self._project.suffixes is not None:
            return path.endswith(self._project.suffixes)
        try:
            return os.path.isfile(path) and has_run_line(data := read_bytes(path)) and not _is_report(data)
        except OSError:
            return True  # it may be a test, so running it reports that it cannot be read

    def _is_makefile_test(self, folder: str) -> bool:
        place = self._project.locate(folder)
        return not (place and not place[1]) and self._formats.is_makefile_test(folder)


def _is_report(data: bytes) -> bool:
    """Whether pylit or lit wrote this. A report or a log quotes RUN lines, and running those would do harm."""
    return data.startswith((b"{", b"<", b"-")) and re.match(b"|".join(_REPORT_STARTS), data) is not None
