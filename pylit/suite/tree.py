"""Decides what is a test in a directory tree that no lit configuration governs.

Discovery walks the tree. For each entry that is not left out by its name, this module asks the formats in turn whether
it is one of their tests, and then gives the test the settings of a lane.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.project import LOCAL_FILE, TIMEBOX, Lane, Project
from pylit.model.test import Format, Settings, Suite, Test, TreeFormat
from pylit.script.substitution import RECURSION_LIMIT
from pylit.suite import lanes
from pylit.suite.project import CONFIG_FILE
from pylit.system.files import shown

_INPUTS = "Inputs"
_OUTPUT = "Output"
_NEVER_TESTS = frozenset((_INPUTS, _OUTPUT, CONFIG_FILE, LOCAL_FILE))


class FoundTest(NamedTuple):
    """A test, before it has a lane."""

    file: str
    format: Format


class Tree:
    """The files of one project."""

    def __init__(self, project: Project, formats: Sequence[TreeFormat], extra_path: Sequence[str]) -> None:
        self._project = project
        self._formats = formats
        self._extra_path = extra_path
        self._prefix = os.path.join(project.root, "")
        self._lane_settings: dict[str, Settings] = {}
        self._settings: dict[tuple[str, Format], Settings] = {}
        self._suite = Suite(
            name=project.name,
            source_root=project.root,
            exec_root=project.root,
            state_dir=project.state_dir,
            temp_root=os.path.join(project.state_dir, "tmp"),
            project=project,
            entry=project.root,
        )

    def left_out(self, path: str) -> str | None:
        """Returns the name, on the way from the root to a path that was typed, that keeps it from holding tests.

        A shell's `smoke/*` names `Inputs` too, so typing a name does not make it a test. But nobody types a hidden
        directory or `Output` by accident, so those are searched when they are asked for.
        """
        project = self._project
        is_unconfigured = not project.file and not project.tiers  # the root is then wherever the path led
        if is_unconfigured and os.path.basename(project.root) == _INPUTS:
            return _INPUTS
        for place in self._way_to(path):
            name = os.path.basename(place)
            is_asked_for = (name.startswith(".") or name == _OUTPUT) and os.path.isdir(place)
            if self._ignored(name, place) and not is_asked_for:
                return name
        return None

    def named(self, path: str) -> FoundTest | None:
        """Returns the test that a path names: the path itself, or a directory above it that is one test."""
        for folder in self._way_to(path):
            if os.path.isdir(folder) and (found := self._test_at(folder, is_directory=True)):
                return found
        return self._test_at(path, is_directory=False) if os.path.isfile(path) else None

    def is_test(self, path: str, is_directory: bool) -> bool:
        return self._test_at(path, is_directory) is not None

    def listing(self, folder: str) -> tuple[list[FoundTest], list[str]]:
        """Returns the tests directly in a directory, and the directories to look into."""
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except FileNotFoundError:  # a test of another run, or on another machine, made it and has removed it again
            return [], []
        except OSError as error:
            hint = "Make it readable, or add it to `excludes` in pylit.toml."
            raise PylitError(f"cannot be listed: {error.strerror}", shown(folder), hint=hint) from None
        tests, folders = [], []
        for entry in entries:
            if self._ignored(entry.name, entry.path):
                continue
            is_directory = os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()
            if found := self._test_at(entry.path, is_directory):
                tests.append(found)
            elif is_directory:
                folders.append(entry.path)
        return tests, folders

    def test(self, found: FoundTest, lane: Lane) -> Test:
        key = lane.name, found.format
        if key not in self._settings:
            self._settings[key] = self._settings_of(lane)._replace(format=found.format)
        path = found.file.removeprefix(self._prefix)
        return Test(self._suite, path, found.file, self._settings[key], limits=found.format.limits(found.file))

    def _test_at(self, path: str, is_directory: bool) -> FoundTest | None:
        if is_directory and any(path == self._project.tier_dir(tier) for tier in self._project.tiers):
            return None
        for kind in self._formats:
            if kind.is_test(path, is_directory, self._project):
                return FoundTest(path, kind.for_test(path, self._project))
        return None

    def _way_to(self, path: str) -> list[str]:
        """Returns each path from just below the root down to that one; none if it is not under the root."""
        if not path.startswith(self._prefix):
            return []
        names = path.removeprefix(self._prefix).split(os.sep)
        return [self._prefix + os.sep.join(names[:depth]) for depth in range(1, len(names) + 1)]

    def _settings_of(self, lane: Lane) -> Settings:
        if lane.name not in self._lane_settings:
            self._lane_settings[lane.name] = Settings(
                env=lanes.environment(lane, self._extra_path),
                features=lane.features,
                substitutions=lane.substitutions,
                recursion_limit=RECURSION_LIMIT,
                timeout=self._project.timeout,
            )
        return self._lane_settings[lane.name]

    def _ignored(self, name: str, path: str) -> bool:
        if name.startswith(".") or name.endswith(TIMEBOX) or name in _NEVER_TESTS:
            return True
        if not self._project.excludes:
            return False
        from fnmatch import fnmatchcase

        inside = path.removeprefix(self._prefix)
        # A pattern with a slash is for the path from the root, and any other for the last name.
        return any(
            name == glob or fnmatchcase(inside if "/" in glob else name, glob) for glob in self._project.excludes
        )
