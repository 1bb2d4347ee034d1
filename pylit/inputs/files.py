"""Looks at the files around a test: what a directory lists, and what a file includes or links to.

Many tests may name one large `Inputs/`, so what is read is kept until the file or the directory changes.
"""

import os
import re
import stat
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from pylit.model.project import LIT_CONFIGS, STATE_DIR, TIMEBOX
from pylit.model.test import Test
from pylit.system.files import read_bytes

T = TypeVar("T")

# These configure their whole directory, so they never count as an input of a single test.
DIRECTORY_RULES = ("lit.local.cfg", "lit.local.cfg.py", *LIT_CONFIGS, "Makefile.rules")
# The second alternative matches no name. It skips a line of unclosed `include <`, which would take quadratic time.
INCLUDE = rb'include\s*["<](?:([^">\n\0]+)[">]|[^">\n\0]*<)'
_COARSEST_CLOCK = 2.0  # seconds between two times that any file system can tell apart
_NAMES_PER_LATE_USE = 25


class Listing(NamedTuple):
    """The names in a directory."""

    names: frozenset[str]
    by_stem: dict[str, list[str]]  # by their part before the first dot


class _Listings:
    """Keeps each directory's listing until the directory changes.

    Tests that write beside themselves change it all the time, and to list 10,000 names for each of 10,000 tests is too
    slow. So while tests run, a large directory's listing serves a few more times after a change. At worst that gives a
    result a hash that the test no longer has, which is no evidence. A move always sees what is there.
    """

    def __init__(self) -> None:
        self.tests_are_running = False
        self._known: dict[str, tuple[int, Listing]] = {}  # by directory, each with the directory's time
        self._late_uses: dict[str, int] = {}  # how often each has served since its directory changed

    def of(self, folder: str) -> Listing:
        try:
            modified = os.stat(folder).st_mtime_ns
            if not self._can_serve(folder, modified):
                self._known[folder] = modified, _list(folder)
                self._late_uses[folder] = 0
        except OSError:
            return Listing(frozenset(), {})
        return self._known[folder][1]

    def _can_serve(self, folder: str, modified: int) -> bool:
        if folder not in self._known:
            return False
        listed_at, known = self._known[folder]
        if listed_at == modified:
            return True
        self._late_uses[folder] += 1
        return self.tests_are_running and self._late_uses[folder] <= len(known.names) // _NAMES_PER_LATE_USE


def _list(folder: str) -> Listing:
    names = os.listdir(folder)
    by_stem: dict[str, list[str]] = {}
    for name in names:
        by_stem.setdefault(name.partition(".")[0], []).append(name)
    return Listing(frozenset(names), by_stem)


listings = _Listings()
listing = listings.of


def until_changed(compute: Callable[[str], T]) -> Callable[[str], T]:
    """Decorates a function of a file's path, so that its value is kept until the file changes."""
    known: dict[str, tuple[tuple[int, int, int], T]] = {}

    def cached(path: str) -> T:
        try:
            status = os.stat(path)
        except OSError:
            return compute(path)
        stamp = status.st_ino, status.st_ctime_ns, status.st_size
        if path in known and known[path][0] == stamp:
            return known[path][1]
        # A file that has only just changed could change again, and keep its stamp.
        is_settled = time.time() - status.st_ctime > _COARSEST_CLOCK
        value = compute(path)
        if is_settled:
            known[path] = stamp, value
        return value

    return cached


def input_root(test: Test) -> str:
    """Returns the directory outside which no file counts as the test's input: its tier's, or else its suite's."""
    project = test.suite.project
    place = project.locate(test.file) if project else None
    if project and place:
        tier, path_in_tier = place
        if path_in_tier:
            return project.tier_dir(tier)
    return test.suite.source_root


def files_at(paths: Iterable[str], root: str) -> set[str]:
    """Returns the files that exist at or under those paths, with whatever they include or link to, within `root`."""
    pending = list(paths)
    seen, found = set(), set()
    while pending:
        path = pending.pop()
        if path in seen or not path.startswith(root + os.sep):
            continue
        seen.add(path)
        try:
            mode = os.lstat(path).st_mode
        except OSError:
            continue
        if stat.S_ISDIR(mode):
            pending += files_under(path)
        elif not path.endswith(TIMEBOX) and os.path.basename(path) not in DIRECTORY_RULES:
            found.add(path)
            pending += _includes_of(path)
            if stat.S_ISLNK(mode):
                pending += link_target(path)
    return found


def files_under(folder: str) -> list[str]:
    """Returns every file and link under a folder, but for what git, Python and pylit keep there."""
    found = []
    for parent, folders, names in os.walk(folder):
        links = [name for name in folders if os.path.islink(f"{parent}/{name}")]
        folders[:] = [name for name in folders if name not in (".git", STATE_DIR, "__pycache__")]
        found += [f"{parent}/{name}" for name in names + links]
    return found


def paths_matching(name: str, folder: str) -> list[str]:
    """Returns the paths that a name may mean. A wildcard, a `%name` or a `$variable` in it stands for any text."""
    names = [name]
    if any(mark in name for mark in "*?[%$") and not os.path.lexists(f"{folder}/{name}"):
        import glob

        names = glob.glob(re.sub(r"[%$](?:\{[^}]*\}|\w*)", "*", name), root_dir=folder)
    return without_ancestors((os.path.normpath(f"{folder}/{name}") for name in names), folder)


def without_ancestors(paths: Iterable[str], folder: str) -> list[str]:
    """Drops the test's own folder and those above it. Otherwise `-I %S` would make every neighbour an input."""
    return [path for path in paths if not (folder + os.sep).startswith(path + os.sep)]


def included_by(file: str, text: bytes) -> list[str]:
    """Returns where the files that a text includes may be: beside it, or in the `Inputs/` beside it."""
    if b"include" not in text:
        return []
    folder = os.path.dirname(file)
    names = [os.fsdecode(name) for name in re.findall(INCLUDE, text) if name]
    return [os.path.normpath(f"{place}/{name}") for name in names for place in (folder, f"{folder}/Inputs")]


@until_changed
def _includes_of(path: str) -> list[str]:
    return included_by(path, read_if_file(path))


def link_target(path: str) -> list[str]:
    """Returns the path that a link leads to, in a list that is empty for anything but a link."""
    if not os.path.islink(path):
        return []
    return [os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))]


def read_if_file(path: str) -> bytes:
    """Returns a file's bytes, or b"" for a pipe, a directory, or a file that cannot be read."""
    try:
        return read_bytes(path) if os.path.isfile(path) else b""
    except OSError:
        return b""
