"""The `[[skip]]` entries of a project, and the tests that they cover."""

import re

from pylit.model.project import Skip
from pylit.model.test import Test, split_case
from pylit.system.clock import today


def matches(skip: Skip, test_id: str) -> bool:
    """Whether a pattern names the test, its directory, or the file of which it is one case."""
    from fnmatch import fnmatchcase

    ids = {test_id, split_case(test_id)[0]}
    for pattern in skip.tests:
        glob = re.sub(r"\[(?=\w[\w-]*=)", "[[]", pattern.rstrip("/"))  # `[gpu=gfx90a]` is a case, not a set of letters
        if pattern in ids or any(fnmatchcase(each, glob) or fnmatchcase(each, f"{glob}/*") for each in ids):
            return True
    return False


def apply(test: Test) -> tuple[Test, str | None]:
    """The test as it is to run, and why it is left out, if it is. Past its skip's last day it runs without blocking."""
    project = test.suite.project
    for skip in project.skips if project else ():
        if (skip.lanes is None or test.lane in skip.lanes) and matches(skip, test.id):
            if skip.until is None or today() <= skip.until:
                until = f" until {skip.until}" if skip.until else ""
                return test, f"skipped{until}: {skip.reason or 'no reason given'}"
            test = test._replace(blocking=False)
    return test, None
