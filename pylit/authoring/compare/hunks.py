"""Prints diffs so that a change which many tests or functions share is shown once, with its count.

Two hunks are the same change if they remove and add the same lines. The lines around those may differ.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pylit.system.wording import counted

_MOST_LINES = 200  # of one diff
_HEADING_LINES = 2  # the `---` and the `+++`

_Change = tuple[str, ...]


class Diff(NamedTuple):
    test: str
    lines: Sequence[str]  # a unified diff, with line ends
    function: str = ""  # if the functions are compared one by one
    note: str = ""  # what to say of that function


class RepeatedHunks:
    """Is given all the diffs first, and then asked for each in the order in which they are printed."""

    def __init__(self, diffs: Iterable[Diff]) -> None:
        self._places: dict[_Change, set[tuple[str, str]]] = defaultdict(set)
        for diff in diffs:
            for hunk in _hunks(diff):
                self._places[_change(hunk)].add((diff.test, diff.function))
        self._numbers: dict[_Change, int] = {}  # of the repeated changes that have been shown

    def shortened(self, diff: Diff) -> Iterator[str]:
        """Yields the diff without the changes that were shown before, and cuts it if it is still long."""
        lines: list[str] = []
        shown_before: set[int] = set()
        for hunk in _hunks(diff):
            change = _change(hunk)
            if change in self._numbers:
                shown_before.add(self._numbers[change])
                continue
            if not lines:
                lines += diff.lines[:_HEADING_LINES]
            is_in_view = len(lines) + 1 < _MOST_LINES
            if is_in_view and len(self._places[change]) > 1:
                self._numbers[change] = len(self._numbers) + 1
                lines.append(f"[change {len(self._numbers)}, the same in {_count(self._places[change])}]\n")
            lines += hunk
        yield from lines[:_MOST_LINES]
        if len(lines) > _MOST_LINES:
            yield f"[... {len(lines) - _MOST_LINES} more lines of this diff; -v shows them ...]\n"
        if shown_before:
            noun = "change" if len(shown_before) == 1 else "changes"
            yield f"[{noun} {', '.join(map(str, sorted(shown_before)))}, as above]\n"


def _hunks(diff: Diff) -> list[list[str]]:
    hunks: list[list[str]] = []
    for line in diff.lines[_HEADING_LINES:]:
        if line.startswith("@@"):
            hunks.append([])
        hunks[-1].append(line)
    return hunks


def _change(hunk: Sequence[str]) -> _Change:
    return tuple(line for line in hunk if line.startswith(("-", "+")))


def _count(places: set[tuple[str, str]]) -> str:
    tests = counted(len({test for test, _ in places}), "test")
    has_functions = any(function for _, function in places)
    return f"{counted(len(places), 'function')} of {tests}" if has_functions else tests
