"""Applies a choice by name to the parts of a test, such as the cases of a GoogleTest shard.

Reports show the parts in place of their test, so users give those names to --filter-out, --xfail and `[[skip]]`.
`selection.py` first decides on each test as a whole, and then calls `narrow` to decide on its parts in the same way.
"""

import os
from collections.abc import Callable, Sequence

from pylit.model.events import Record
from pylit.model.test import Part, Test

# Given some parts of one test, returns those to run, perhaps changed, and a record for each that is left out.
Choose = Callable[[list[Test]], tuple[list[Test], list[Record]]]


def parts_of(test: Test) -> list[Test]:
    """Returns the parts that the test is to run, each as a test. Most tests have none."""
    if test.whole:
        return []
    return [test.as_part(part) for part in test.parts or test.format.parts(test)]


def file_above(name: str) -> str | None:
    """Returns the file that a name goes on from: `unit/MathTests` for `unit/MathTests/Fold/Bad`."""
    from pathlib import PurePath

    return next(filter(os.path.isfile, map(str, PurePath(name).parents)), None)


def find_named(name: str, tests: Sequence[Test]) -> Test | None:
    """Returns the test, or the part of a test, that has that id, path or printed name."""
    spellings = {name, os.path.normpath(name), os.path.abspath(name)}
    for test in tests:
        for each in (test, *parts_of(test)):
            paths = (each.id, each.path, os.path.join(each.suite.source_root, each.path))
            if each.plain_name == name or not spellings.isdisjoint(map(os.path.normpath, paths)):
                return each
    return None


def runner_of(name: str, tests: Sequence[Test]) -> Test | None:
    """Returns the test that has that name, or that has a part of that name."""
    found = find_named(name, tests)
    return found and (found.whole or found)


def narrow(tests: Sequence[Test], choose: Choose) -> tuple[list[Test], list[Record]]:
    """Returns the tests that still have something to run, and the records of the parts that are left out."""
    kept = []
    left_out: list[Record] = []
    for test in tests:
        parts = parts_of(test)
        chosen, records = choose(parts) if parts else ([], [])
        left_out += records
        if _choices(chosen) == _choices(parts):
            kept.append(test)
        elif chosen:
            kept.append(test._replace(parts=_choices(chosen)))
    return kept, left_out


def _choices(parts: Sequence[Test]) -> tuple[Part, ...]:
    return tuple(Part(part.path, part.leaf, part.xfail, part.blocking) for part in parts)
