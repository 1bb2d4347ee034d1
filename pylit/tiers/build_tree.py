"""Reaching the tiers of a suite that is configured out of tree: its sources load only through `lit.site.cfg`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from pylit.model.events import Consumer, RunEnded
from pylit.model.options import Pace, RunOptions
from pylit.model.project import LIT_CONFIGS, LIT_SITE_CONFIGS, Lane, Project
from pylit.model.protocols import Harness
from pylit.model.test import Test
from pylit.system.files import is_within


class BuildTree:
    """A `Harness` that is given paths in the sources, and looks for their tests through the build directory."""

    def __init__(self, harness: Harness, build: str, source: str) -> None:
        self._harness = harness
        self._build = build
        self._source = source

    def in_source(self, path: str) -> str:
        """What an absolute path in the build directory stands for. Any other path stands for itself."""
        return _rebased(path, self._build, self._source)

    def project(self, path: str) -> Project:
        return self._harness.project(self.in_source(path))

    def find(self, paths: Sequence[str], lanes: Sequence[str] = ()) -> list[Test]:
        found = self._harness.find(list(dict.fromkeys(map(self._way_to, paths))), lanes)
        return [test for test in found if is_within(test.file, *paths)]

    def toolchain(self, project: Project, lane: Lane) -> str:
        return self._harness.toolchain(project, lane)

    def run(
        self,
        tests: Sequence[Test],
        options: RunOptions | None = None,
        pace: Pace | None = None,
        consumers: Sequence[Consumer] = (),
    ) -> RunEnded:
        return self._harness.run(tests, options, pace, consumers)

    def _way_to(self, path: str) -> str:
        """A folder that is not in the build directory would be taken for a mistake if it had no tests."""
        built = _rebased(path, self._source, self._build)
        return self._build if os.path.isdir(path) and not os.path.isdir(built) else built


def build_tree(harness: Harness, path: str) -> BuildTree | None:
    """The build directory that holds a path, if a site configuration there leads to sources elsewhere."""
    folder = os.path.abspath(path)
    while not _has(folder, LIT_SITE_CONFIGS):
        if _has(folder, LIT_CONFIGS) or folder == (folder := os.path.dirname(folder)):
            return None
    roots = {test.suite.source_root for test in harness.find([folder])}
    source = min(roots, key=len, default=folder)  # the others are of suites within this one
    return None if source == folder else BuildTree(harness, folder, source)


def _has(folder: str, names: Sequence[str]) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in names)


def _rebased(path: str, old: str, new: str) -> str:
    """Either folder may be inside the other, and a path belongs to the inner one."""
    if not is_within(path, old) or (is_within(path, new) and is_within(new, old)):
        return path
    return new + path[len(old) :]
