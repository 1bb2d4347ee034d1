"""Finds the lines, in CI scripts and in lists of tests for example, that a move may have left out of date.

A line counts if it has a moved test's old path, such as `smoke/hip/a.c`, or lists the test by its bare name.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from pylit.model.project import TIMEBOX
from pylit.system import git
from pylit.system.files import is_within, shown
from pylit.tiers.inventory import Inventory, TieredTest
from pylit.tiers.texts import read_text, whole_name_pattern

_HIDDEN_CI_FOLDERS = (".github", ".ci")
_WORD = re.compile(rb"[\w\x80-\xff][-+./\w\x80-\xff]*")


def find_mentions(inventory: Inventory, tests: Sequence[TieredTest], ignored_files: Iterable[str] = ()) -> list[str]:
    """Returns `FILE:LINE` for each line that has the path of one of those tests, or that lists one."""
    project = inventory.project
    paths = [os.fsencode(f"{test.tier.name}/{test.id}") for test in tests]
    path_pattern = re.compile(b"|".join(map(whole_name_pattern, paths)))
    moved_names = _bare_names(tests)
    all_names = _bare_names(inventory.by_file.values())
    ids = {test.id for test in inventory.by_file.values()}

    last_names = [os.path.basename(test.id) for test in tests]
    files = set(git.mentions(project.root, last_names) if inventory.index else _files_worth_searching(project.root))
    files -= {os.path.abspath(file) for file in ignored_files}

    mentions = []
    for file in sorted(files):
        if file.endswith(TIMEBOX) or is_within(file, project.state_dir):
            continue
        text = read_text(file)
        line_numbers = {text.count(b"\n", 0, match.start()) + 1 for match in path_pattern.finditer(text)}
        # A test may well name itself, and the ids in pylit's settings hold in every tier.
        place = project.locate(file)
        may_be_list = file != project.file and not (place and _is_in_test(place[1], ids))
        if may_be_list and b"\0" not in text and any(name in text for name in moved_names):
            lines = enumerate(text.split(b"\n"), start=1)
            line_numbers.update(number for number, line in lines if _lists_one_of(line, moved_names, all_names))
        mentions += [f"{shown(file)}:{number}" for number in sorted(line_numbers)]
    return mentions


def _bare_names(tests: Iterable[TieredTest]) -> set[bytes]:
    """Returns `hip/a.c` and `a.c` for the test `smoke/hip/a.c`."""
    return {os.fsencode(name) for test in tests for name in (test.id, os.path.basename(test.id))}


def _is_in_test(path_in_tier: str, ids: set[str]) -> bool:
    while path_in_tier and path_in_tier not in ids:
        path_in_tier = os.path.dirname(path_in_tier)
    return bool(path_in_tier)


def _lists_one_of(line: bytes, moved_names: set[bytes], all_names: set[bytes]) -> bool:
    """Whether a line lists a moved test.

    A name such as `group_size` or `a.c` counts anywhere. But `flags` is also an everyday word, so it has to stand
    alone, as in `- "flags",`, or beside the name of another test, as in `SKIP="flags stream"`.
    """
    words = {word.rstrip(b"./") for word in _WORD.findall(line.partition(b" #")[0])}
    found = words & moved_names
    if not found:
        return False
    return not all(name.isalpha() for name in found) or len(words) == 1 or len(words & all_names) > 1


def _files_worth_searching(root: str) -> Iterator[str]:
    """Yields the files under a folder, leaving out the tests' output and the hidden folders other than CI's."""
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name in _HIDDEN_CI_FOLDERS or not name.startswith((".", "Output"))]
        for name in names:
            yield os.path.join(parent, name)
