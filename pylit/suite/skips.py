"""Applies a project's `[[skip]]` entries, and --run-skipped. `selection.py` loads this only if it is needed."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache

from pylit.model.errors import PylitError
from pylit.model.events import Record
from pylit.model.outcome import EXCLUDED, Outcome
from pylit.model.skip import Skip
from pylit.model.test import Test, split_case
from pylit.script.directives import UNSUPPORTED, parse
from pylit.script.eligibility import conditions_that_hold
from pylit.system.clock import today
from pylit.system.files import shown

_CASE_BRACKET = r"\[(?=\w[\w-]*=)"  # the `[` of `[gpu=gfx90a]`


def apply(tests: Sequence[Test], run_skipped: bool) -> tuple[list[Test], list[Record]]:
    """Returns the tests to run, and a record for each one that is left out.

    Once a skip is past its `until` day, its tests run again, but their failures do not block. With `run_skipped`, so
    do those of every skip, and those that a time-boxed `UNSUPPORTED:` leaves out.
    """
    kept = []
    skipped = []
    day = today()
    for test in tests:
        skips = covering(test)
        in_force = next((skip for skip in skips if skip.holds_on(day)), None)
        if in_force and not run_skipped:
            skipped.append(Record(test, _outcome(in_force)))
            continue
        if skips:
            test = test._replace(blocking=False, switched_off=True)
        if run_skipped and _is_unsupported_for_a_time(test):
            test = test._replace(blocking=False, switched_off=True, unsupported=False)
        kept.append(test)
    return kept, skipped


def covering(test: Test) -> list[Skip]:
    """Returns the skips that name a test on its lane, also those that have ended."""
    project = test.suite.project
    on_lane = [skip for skip in (project.skips if project else ()) if skip.lanes is None or test.lane in skip.lanes]
    return [skip for skip in on_lane if patterns_naming(skip, test)]


def patterns_naming(skip: Skip, test: Test) -> list[str]:
    """Returns those of a skip's patterns that give the test's id or its name, whatever its lane."""
    by_name = [test.plain_name] if test.plain_name in skip.tests else []
    return by_name + matching_patterns(skip.tests, test.id)


def place(skip: Skip) -> str:
    """Returns where a skip is written, as in `pylit.toml:12`."""
    return f"{shown(skip.file or '')}:{skip.line}"


def _is_unsupported_for_a_time(test: Test) -> bool:
    """Whether the test has a `TIMEBOX:`, and an `UNSUPPORTED:` that holds here. If none holds, it must still block."""
    from pylit.script.markers import content_of, read_markers

    is_decided_by_flag = test.unsupported is not None
    data = b"" if is_decided_by_flag or not test.format.has_directives(test) else content_of(test.file)
    if not read_markers(data, test.file).markers:
        return False
    try:
        return any(conditions_that_hold(parse(data, test.file), UNSUPPORTED, test))
    except PylitError:
        return False  # running the test reports what is wrong with it


def matching_patterns(patterns: tuple[str, ...], test_id: str) -> list[str]:
    """Returns the patterns that name the test, a directory above it, or the file that it is a case of."""
    by_name, globs = _index(patterns)
    file_id, _ = split_case(test_id)
    folders = [file_id[:index] for index, character in enumerate(file_id) if character == "/"]
    found = [pattern for name in (test_id, file_id, *folders) for pattern in by_name.get(name, ())]
    for pattern, glob in globs:
        if any(fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}/*") for name in {test_id, file_id}):
            found.append(pattern)
    return found


@cache
def _index(patterns: tuple[str, ...]) -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """Returns the patterns by the name that they spell, and those that are globs. A skip may list hundreds of ids."""
    by_name: dict[str, list[str]] = {}
    globs = []
    for pattern in patterns:
        name = pattern.rstrip("/")
        by_name.setdefault(name, []).append(pattern)
        if re.search(r"[*?[]", re.sub(_CASE_BRACKET, "", name)):
            globs.append((pattern, re.sub(_CASE_BRACKET, "[[]", name)))  # a case is text, and not a set of letters
    return by_name, globs


def _outcome(skip: Skip) -> Outcome:
    until = f" until {skip.until}" if skip.until else ""
    return Outcome(EXCLUDED, message=f"skipped{until}: {skip.reason or 'no reason given'}", reason="skip entry")
