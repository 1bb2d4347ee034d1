"""Where an expectation is kept: in a file of its own, or in a part of a test that split-file writes out."""

import os
import re
from time import time
from typing import NamedTuple

from pylit.model.test import Test
from pylit.system.files import read_bytes

_SEPARATOR = re.compile(rb"^(?://|.)--- (.*?)\r?(?:\n|\Z)", re.MULTILINE)


class Target(NamedTuple):
    file: str
    part: bytes | None = None

    def span(self, text: bytes) -> tuple[int, int]:
        """Where it is in its file's text."""
        return (0, len(text)) if self.part is None else _parts(text)[self.part]


def target_of(path: str, test: Test, since: float) -> Target | None:
    """What to edit in order to change the file at a real path. None if the tests, which began at `since`, made it."""
    try:
        made = path.startswith(os.path.realpath(test.temp_dir) + os.sep) or since <= os.stat(path).st_mtime <= time()
        if not made or path == os.path.realpath(test.file):
            return Target(path) if os.path.isfile(path) else None
        names = [name for name in _parts(read_bytes(test.file)) if path.endswith(os.sep + os.fsdecode(name))]
    except OSError:
        return None
    return Target(os.path.realpath(test.file), max(names, key=len)) if names else None


def is_separator(text: bytes) -> bool:
    """Whether split-file would cut the text in two."""
    return _SEPARATOR.search(text) is not None


def _parts(text: bytes) -> dict[bytes, tuple[int, int]]:
    separators = list(_SEPARATOR.finditer(text))
    ends = [*(found.start() for found in separators[1:]), len(text)]
    return {found[1]: (found.end(), end) for found, end in zip(separators, ends, strict=False)}
