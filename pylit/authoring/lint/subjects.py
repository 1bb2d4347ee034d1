"""From the paths that the user gave to the tests there, and the files that no test claims."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from pylit.formats.run_lines import RunLines
from pylit.model.errors import PylitError
from pylit.model.protocols import Harness, Notes
from pylit.model.test import Settings, Suite, Test
from pylit.script.directives import has_run_line
from pylit.script.scan import read_text

_NEVER = ("Inputs", "Output", "__pycache__", "node_modules", ".*", "*.timebox", "*.md", "*.rst")


def find_subjects(paths: Sequence[str], harness: Harness, notes: Notes) -> tuple[list[Test], list[str]]:
    """The tests, and the other files under the directories: one of those may have been meant as a test."""
    tests: list[Test] = []
    others: list[str] = []
    for typed in paths:
        path = os.path.abspath(typed)
        project = harness.project(path)
        try:
            found = harness.find([typed])
        except PylitError as error:
            found = [_plain(file) for file in _files(path, project.excludes) if has_run_line(read_text(file))]
            if not (found or os.path.isfile(path)) or not os.path.basename(error.file or "").startswith("lit."):
                raise
            notes.warning(f"{error}\n  {typed} is linted without its configuration.")
        if not found and os.path.isfile(path):
            found = [_plain(path)]
        tests += found
        claimed = {test.file for test in found}
        others += [file for file in _files(path, project.excludes) if claimed.isdisjoint((file, os.path.dirname(file)))]
    return tests, others


def _plain(path: str) -> Test:
    """A file as a test of no suite."""
    folder, name = os.path.split(path)
    return Test(Suite("", folder, folder), name, path, Settings(RunLines()))


def _files(path: str, excludes: Sequence[str]) -> Iterator[str]:
    def wanted(parent: str, name: str) -> bool:
        whole = os.path.join(parent, name)
        return not any(fnmatchcase(whole, f"*/{glob}") if "/" in glob else fnmatchcase(name, glob) for glob in skipped)

    skipped = (*_NEVER, *excludes)
    for parent, folders, names in os.walk(path):
        folders[:] = [] if "pyvenv.cfg" in names else sorted(name for name in folders if wanted(parent, name))
        yield from (os.path.join(parent, name) for name in sorted(names) if wanted(parent, name))
