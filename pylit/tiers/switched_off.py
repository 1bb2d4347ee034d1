"""Collects the `TIMEBOX:` markers of a suite, for `pylit status` and the reports. The suite need not have tiers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.project import Project, TimeboxRules
from pylit.model.test import Test
from pylit.script.directives import UNSUPPORTED, XFAIL
from pylit.script.markers import Marker, Switch, content_of, may_have_marker, read_markers
from pylit.system import git
from pylit.system.files import is_within, shown
from pylit.tiers import policy
from pylit.tiers.policy import BoxState

_SIGNS_OF_A_BUILD = ("CMakeCache.txt", "pyvenv.cfg")


class MarkedTest(NamedTuple):
    """One marker, with its test."""

    test: Test  # one of its cases
    marker: Marker
    switches: tuple[Switch, ...]
    state: BoxState
    overdue_on: date

    @property
    def place(self) -> str:
        return f"{shown(self.test.file)}:{self.marker.line}"

    @property
    def keyword(self) -> str:
        """What switches the test off. If it has both, `UNSUPPORTED:` is the one that keeps it from running."""
        return UNSUPPORTED if any(switch.keyword == UNSUPPORTED for switch in self.switches) else XFAIL


def marked_tests(tests: Iterable[Test], today: date) -> tuple[list[MarkedTest], list[PylitError]]:
    """Returns the markers of those tests, the earliest due first, and an error for each one that is bad."""
    marked = []
    errors: list[PylitError] = []
    for test, data in texts_of(tests):
        found = read_markers(data, shown(test.file))
        errors += found.errors
        rules = test.suite.project.timebox if test.suite.project else TimeboxRules()
        for marker in found.markers:
            state = policy.state_on(today, marker.until, rules)
            marked.append(MarkedTest(test, marker, found.switches, state, policy.add_days(marker.until, rules.grace)))
    return sorted(marked, key=lambda each: (each.marker.until, each.test.file)), errors


def texts_of(tests: Iterable[Test]) -> Iterator[tuple[Test, bytes]]:
    """Yields each file that may hold directives once, with its content."""
    for test in {test.file: test for test in tests}.values():
        is_from_result_file = test.settings.format is None
        if is_from_result_file or test.format.has_directives(test):
            yield test, content_of(test.file)


def may_have_markers_outside_tiers(project: Project, scope: str) -> bool:
    """Searches the files. That saves loading lit configurations, which may be slow or may need a build.

    It does not look into a build directory, or one that git ignores.
    """
    if project.locate(scope):
        return False
    if not os.path.isdir(scope):
        return may_have_marker(content_of(scope))
    ignored = ignored_folders(scope)
    for parent, folders, names in os.walk(scope):
        if any(sign in names for sign in _SIGNS_OF_A_BUILD) and parent != scope:
            folders.clear()
            continue
        if any(may_have_marker(content_of(os.path.join(parent, name))) for name in names):
            return True
        paths = {name: os.path.join(parent, name) for name in folders if name[0] != "." and name != "Output"}
        folders[:] = [name for name, path in paths.items() if path not in ignored and not project.locate(path)]
        if project.file and any(os.path.islink(paths[name]) for name in folders):
            return True  # discovery follows links, and this search does not
    return False


def ignored_folders(scope: str) -> set[str]:
    """Returns the folders under `scope` that git ignores. Their tests are copies, such as a build's."""
    try:
        found = git.ignored_folders(scope) if os.path.isdir(scope) else set()
    except PylitError:
        return set()  # every folder is then searched
    return {folder for folder in found if not is_within(scope, folder)}
