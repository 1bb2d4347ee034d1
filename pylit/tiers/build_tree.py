"""Lets the tier commands work on a suite that is configured out of tree, as LLVM's are.

Such a suite's tests load only through the `lit.site.cfg` in its build directory, but the files to move are among the
sources. `BuildTree` translates between the two, so that the rest of `tiers/` deals in source paths alone:

    the user types       build/test/smoke/a.c
    the tier code sees   llvm/test/smoke/a.c
    discovery is given   build/test/smoke/a.c
"""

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
    """A `Harness` that takes source paths, and finds their tests through the build directory."""

    def __init__(self, harness: Harness, build_dir: str, source_dir: str) -> None:
        self._harness = harness
        self._build_dir = build_dir
        self._source_dir = source_dir

    def source_path(self, path: str) -> str:
        """Returns the source path for an absolute path in the build directory. Any other path is returned as it is."""
        return _rebase(path, self._build_dir, self._source_dir)

    def project(self, path: str) -> Project:
        return self._harness.project(self.source_path(path))

    def find(self, paths: Sequence[str], lanes: Sequence[str] = ()) -> list[Test]:
        search_paths = dict.fromkeys(self._search_path(path) for path in paths)
        found = self._harness.find(list(search_paths), lanes)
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

    def _search_path(self, source_path: str) -> str:
        """Returns the path in the build directory at which to look for the tests of a source path."""
        build_path = _rebase(source_path, self._source_dir, self._build_dir)
        if os.path.isdir(source_path) and not os.path.isdir(build_path):
            # Discovery rejects a path that does not exist and has no tests, but a tier may well be empty.
            # So the whole suite is searched, and `find` keeps what was asked for.
            return self._build_dir
        return build_path


def find_build_tree(harness: Harness, path: str) -> BuildTree | None:
    """Returns the build tree that holds a path, or None if the path is not in one whose sources are elsewhere."""
    build_dir = _site_config_dir(path)
    if build_dir is None:
        return None
    source_roots = {test.suite.source_root for test in harness.find([build_dir])}
    source_dir = min(source_roots, key=len, default=build_dir)  # the longer ones belong to suites inside this one
    if source_dir == build_dir:
        return None
    return BuildTree(harness, build_dir, source_dir)


def _site_config_dir(path: str) -> str | None:
    """Returns the nearest folder at or above a path that has a `lit.site.cfg`, unless a `lit.cfg` is nearer."""
    folder = os.path.abspath(path)
    while not _has_any(folder, LIT_SITE_CONFIGS):
        parent = os.path.dirname(folder)
        if _has_any(folder, LIT_CONFIGS) or parent == folder:
            return None
        folder = parent
    return folder


def _has_any(folder: str, names: Sequence[str]) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in names)


def _rebase(path: str, old_dir: str, new_dir: str) -> str:
    """Returns the path under `new_dir` for one under `old_dir`. Any other path is returned as it is."""
    if not is_within(path, old_dir):
        return path
    if is_within(new_dir, old_dir) and is_within(path, new_dir):
        return path  # from `src` to `src/build`, the path `src/build/a.c` is there already
    return new_dir + path[len(old_dir) :]
