"""Gives a later day to a `TIMEBOX:` line or a `[[skip]]`, for `pylit extend`. Only the day changes in the file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date

from pylit.model.errors import PylitError
from pylit.model.skip import Skip
from pylit.model.test import Test
from pylit.script.markers import TIMEBOX, read_markers
from pylit.suite import skips
from pylit.suite.parts import parts_of
from pylit.system.files import read_bytes, shown
from pylit.tiers import policy, skip_entry
from pylit.tiers.switched_off import texts_of

_DAY_OF_MARKER = re.compile(rb"(?<=%b)(\D*)[0-9]+[-/.][0-9]+[-/.][0-9]+" % TIMEBOX.encode())


class SwitchedOffExtension:
    """Collects the new content of each file. Nothing is written, so a refusal leaves every file as it was."""

    def __init__(self, today: date, end: date | int) -> None:
        self._today = today
        self._end = end  # the new day, or a number of days to add
        self.contents: dict[str, bytes] = {}  # by file
        self.summaries: list[str] = []

    def add(self, tests: Sequence[Test]) -> set[str]:
        """Extends the markers and the skips of those tests. Returns the files of the tests that have either."""
        return self._add_markers(tests) | self._add_skips(tests)

    def _add_markers(self, tests: Sequence[Test]) -> set[str]:
        files = set()
        for test, data in texts_of(tests):
            found = read_markers(data, shown(test.file))
            if found.errors:
                raise found.errors[0]
            lines = data.split(b"\n")
            for marker in found.markers:
                day = self._later_day(marker.until, test.file, marker.line)
                lines[marker.line - 1] = _DAY_OF_MARKER.sub(rb"\g<1>" + str(day).encode(), lines[marker.line - 1], 1)
                self.summaries.append(f"{shown(test.file)}:{marker.line} from {marker.until} to {day}")
            if found.markers:
                self.contents[test.file] = b"\n".join(lines)
                files.add(test.file)
        return files

    def _add_skips(self, tests: Sequence[Test]) -> set[str]:
        cases = [case for test in tests for case in parts_of(test) or [test]]
        files: set[str] = set()
        for project in {test.suite.project.root: test.suite.project for test in tests if test.suite.project}.values():
            own_cases = [case for case in cases if case.suite.project and case.suite.project.root == project.root]
            for index, skip in enumerate(project.skips):
                covered = [case for case in own_cases if skips.patterns_naming(skip, case)]
                if covered and skip.until:
                    _require_all_are_named(skip, covered)
                    self._add_skip(skip, [each.file for each in project.skips[:index]].count(skip.file))
                    files.update(case.file for case in covered)
        return files

    def _add_skip(self, skip: Skip, index_in_file: int) -> None:
        assert skip.file and skip.until
        day = self._later_day(skip.until, skip.file, skip.line)
        data = self.contents.get(skip.file) or read_bytes(skip.file)
        self.contents[skip.file] = skip_entry.with_until(data, skip.file, index_in_file, day)
        self.summaries.append(f"the skip of {', '.join(skip.tests)} from {skip.until} to {day}")

    def _later_day(self, day: date, file: str, line: int | None) -> date:
        try:
            return policy.extended_date(day, self._today, self._end)
        except PylitError as error:
            raise PylitError(error.cause, shown(file), line, "Give a later day.") from None


def _require_all_are_named(skip: Skip, tests: Sequence[Test]) -> None:
    """An entry has one day, so a later one would also keep its other tests off."""
    named = {pattern for test in tests for pattern in skips.patterns_naming(skip, test)}
    if others := [pattern for pattern in skip.tests if pattern not in named]:
        hint = "Name all of its tests, or their folder. For only some of them, add another entry with `pylit skip`."
        raise PylitError(f"this skip is also of {', '.join(others)}", shown(skip.file or ""), skip.line, hint)
