"""Reads the files that a test leaves at `%t`, for `compare --files`: `%t` itself, `%t.s`, `%t.dir/a.s` and the like.

Nothing empties those between runs. So the worker notes what is there before the test starts, and a file counts only if
the test has written it since.
"""

import os
import stat
import time
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from pylit.model.test import Test

_CLOCK_TICK = 0.02  # seconds; a file's times come from a coarse clock, so two writes this close can have the same


class LeftFiles:
    """Is made before the test runs."""

    def __init__(self, test: Test, globs: Sequence[str]) -> None:
        self._test = test
        self._globs = globs
        self._before = {path: _version(status) for _, path, status in self._matching()}
        if any(abs(time.time() - changed / 1e9) < _CLOCK_TICK for changed, _, _ in self._before.values()):
            time.sleep(_CLOCK_TICK)

    def written(self) -> list[tuple[str, str]]:
        """Returns the name, such as `%t.s`, and the path of each file that is new or has been written again."""
        matching = self._matching()
        return sorted((name, path) for name, path, status in matching if self._before.get(path) != _version(status))

    def _matching(self) -> Iterator[tuple[str, str, os.stat_result]]:
        temp_file = f"{self._test.temp_base}.tmp"
        for path in _paths_starting_with(temp_file):
            name = "%t" + path.removeprefix(temp_file)
            spellings = (name, os.path.basename(path))
            if any(fnmatchcase(spelling, glob) for spelling in spellings for glob in self._globs):
                try:
                    status = os.stat(path)
                except OSError:  # a link that leads nowhere
                    continue
                if stat.S_ISREG(status.st_mode):
                    yield name, path, status


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ctime_ns, status.st_ino, status.st_size


def _paths_starting_with(prefix: str) -> Iterator[str]:
    folder, start = os.path.split(prefix)
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        if name.startswith(start):
            path = os.path.join(folder, name)
            yield path
            if not os.path.islink(path):
                yield from (os.path.join(parent, file) for parent, _, files in os.walk(path) for file in files)
