"""Finds what to edit in order to change a file that FileCheck or diff has read.

Usually that is the file itself. But a test may make the file as it runs, and an edit of it would be lost. If split-file
made it from a part of the test, that part is edited. Otherwise there is nothing to edit.

    FileCheck %s                                      the test's file
    split-file %s %t; FileCheck %t/a.check            the lines of the test below `#--- a.check`
    sed s/a/b/ %s > %t.check; FileCheck %t.check      nothing
"""

import os
import re
import time
from typing import NamedTuple

from pylit.model.test import Test
from pylit.system.files import read_bytes

# The line that starts a part for split-file, such as `//--- a.c` or `#--- a.s`.
_SEPARATOR = re.compile(rb"^(?://|.)--- (?P<name>.*?)\r?(?:\n|\Z)", re.MULTILINE)


class Target(NamedTuple):
    """A file to edit, or one part of it."""

    file: str
    part: bytes | None = None  # the name of a split-file part

    def span(self, text: bytes) -> tuple[int, int]:
        """Returns the offsets at which the target starts and ends, given its file's text."""
        if self.part is None:
            return 0, len(text)
        return _part_spans(text)[self.part]


def target_of(path: str, test: Test, since: float) -> Target | None:
    """Returns what to edit in order to change the file at a real path. `since` is when the tests began to run."""
    test_file = os.path.realpath(test.file)
    try:
        if not _is_made_by_a_test(path, test, since) or path == test_file:
            return Target(path) if os.path.isfile(path) else None
        part_names = _part_spans(read_bytes(test.file))
    except OSError:
        return None
    matching = [name for name in part_names if path.endswith(os.sep + os.fsdecode(name))]
    if not matching:
        return None
    return Target(test_file, max(matching, key=len))  # `%t/x/a.c` is the part `x/a.c`, even if there is an `a.c`


def _is_made_by_a_test(path: str, test: Test, since: float) -> bool:
    if path.startswith(os.path.realpath(test.temp_dir) + os.sep):
        return True
    # A time in the future shows only that the file came from a machine with another clock.
    return since <= os.stat(path).st_mtime <= time.time()


def has_separator(text: bytes) -> bool:
    """Whether split-file would start a new part inside the text."""
    return _SEPARATOR.search(text) is not None


def _part_spans(text: bytes) -> dict[bytes, tuple[int, int]]:
    separators = list(_SEPARATOR.finditer(text))
    ends = [separator.start() for separator in separators[1:]] + [len(text)]
    return {separator["name"]: (separator.end(), end) for separator, end in zip(separators, ends, strict=False)}
