"""What counts as a test in a tree that no lit configuration governs."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.project import Lane, MakeRules, Project
from pylit.model.protocols import Format
from pylit.model.test import Settings, Substitution, Suite, Test
from pylit.script.directives import has_run_line
from pylit.suite import lanes
from pylit.suite.project import CONFIG_FILE
from pylit.system.files import read_bytes, shown

_NEVER = frozenset(("Inputs", "Output", CONFIG_FILE))
_RECURSION_LIMIT = 10


class Formats(NamedTuple):
    run_lines: Callable[[bool], Format]  # given whether to use bash
    makefile: Callable[[MakeRules], Format]
    is_makefile_test: Callable[[str], bool]


class Tree:
    """The tests of one project under one lane."""

    def __init__(self, project: Project, lane: Lane, formats: Formats, extra_path: Sequence[str]) -> None:
        self._project = project
        self._formats = formats
        self._prefix = os.path.join(project.root, "")
        root, state = project.root, project.state_dir
        self._suite = Suite(project.name, root, root, state, os.path.join(state, "tmp"), project, entry=root)
        self._settings = Settings(
            format=formats.run_lines(project.bash),
            env=lanes.environment(lane, extra_path),
            features=lane.features,
            substitutions=tuple(Substitution(key, value, literal=True) for key, value in lane.substitutions),
            recursion_limit=_RECURSION_LIMIT,
            timeout=project.timeout,
        )

    def test_at(self, path: str) -> Test | None:
        """The test that a path names: itself, or the Makefile directory that it is a part of."""
        parts = path.removeprefix(self._prefix).split(os.sep) if path.startswith(self._prefix) else []
        for depth in range(1, len(parts) + 1):
            if test := self._makefile_test(self._prefix + os.sep.join(parts[:depth])):
                return test
        name = os.path.basename(path)
        return self._file_test(path) if os.path.isfile(path) and not self._ignored(name, path) else None

    def entries(self, folder: str) -> Iterator[Test | str]:
        """The tests directly in a directory, and the directories to look into."""
        try:
            listing = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            hint = "Make it readable, or add it to `excludes` in pylit.toml."
            raise PylitError(f"cannot be listed: {error.strerror}", shown(folder), hint=hint) from None
        for entry in listing:
            if self._ignored(entry.name, entry.path):
                continue
            if os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir():
                yield self._makefile_test(entry.path) or entry.path
            elif (entry.is_symlink() or entry.is_file()) and (test := self._file_test(entry.path)):
                yield test

    def _ignored(self, name: str, path: str) -> bool:
        if name.startswith(".") or name.endswith(".timebox") or name in _NEVER:
            return True
        if not self._project.excludes:
            return False
        from fnmatch import fnmatchcase

        inside = path.removeprefix(self._prefix)
        return any(
            name == glob or fnmatchcase(inside if "/" in glob else name, glob) for glob in self._project.excludes
        )

    def _file_test(self, path: str) -> Test | None:
        suffixes = self._project.suffixes
        if path.endswith(suffixes) if suffixes is not None else _has_run_line(path):
            return Test(self._suite, path.removeprefix(self._prefix), path, self._settings)
        return None

    def _makefile_test(self, folder: str) -> Test | None:
        place = self._project.locate(folder)
        if (place and not place[1]) or not self._formats.is_makefile_test(folder):
            return None
        path = folder.removeprefix(self._prefix)
        rules = self._project.make_tests.get(place[1] if place else path, self._project.make)
        limits = [(folder, 1)]  # it builds in place
        if rules.max_parallel:
            limits.append(("make", rules.max_parallel))
        settings = self._settings._replace(format=self._formats.makefile(rules))
        return Test(self._suite, path, folder, settings, limits=tuple(limits))


def _has_run_line(path: str) -> bool:
    try:
        return os.path.isfile(path) and has_run_line(read_bytes(path))
    except OSError:
        return True  # it may be a test, so running it reports that it cannot be read
