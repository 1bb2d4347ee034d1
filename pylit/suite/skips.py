"""Applies a project's `[[skip]]` entries to its tests. `selection.py` loads this only if there are some."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from pylit.model.events import Record
from pylit.model.outcome import EXCLUDED, Outcome
from pylit.model.skip import Skip
from pylit.model.test import Test, split_case
from pylit.system.clock import today

_CASE_BRACKET = r"\[(?=\w[\w-]*=)"  # the `[` of `[gpu=gfx90a]`


def apply(tests: Sequence[Test]) -> tuple[list[Test], list[Record]]:
    """Returns the tests to run, and a record for each one that is left out.

    Once a skip is past its `until` day, its tests run again, but their failures do not block.
    """
    kept = []
    skipped = []
    for test in tests:
        project = test.suite.project
        for skip in project.skips if project else ():
            applies_to_lane = skip.lanes is None or test.lane in skip.lanes
            if not applies_to_lane or not matches(skip, test.id):
                continue
            if skip.until is None or today() <= skip.until:
                skipped.append(Record(test, _outcome(skip)))
                break
            test = test._replace(blocking=False)
        else:
            kept.append(test)
    return kept, skipped


def matches(skip: Skip, test_id: str) -> bool:
    """Whether one of the skip's patterns names the test, a directory above it, or the file that it is a case of."""
    file_id, _ = split_case(test_id)
    ids = {test_id, file_id}
    for pattern in skip.tests:
        if pattern in ids:
            return True
        glob = re.sub(_CASE_BRACKET, "[[]", pattern.rstrip("/"))  # a case is text, and not a set of letters
        if any(fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}/*") for name in ids):
            return True
    return False


def _outcome(skip: Skip) -> Outcome:
    until = f" until {skip.until}" if skip.until else ""
    return Outcome(EXCLUDED, message=f"skipped{until}: {skip.reason or 'no reason given'}", reason="skip entry")
