"""Compares two lists of lines, for the builtin `diff` and for the diffs that `update` and `compare` print.

The result is exactly that of `difflib`, which lit's `diff` prints and which a test may therefore check. But `difflib`
takes quadratic time when the texts differ in many places, and this does not.
"""

from collections.abc import Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher

_CONTEXT_MARKS = {"equal": "  ", "replace": "! ", "delete": "- ", "insert": "+ "}


class LineMatcher(SequenceMatcher[Hashable]):
    """A `SequenceMatcher` that stops searching as soon as it has a match that cannot be beaten.

    The base class finds the first of the longest runs of equal lines, and then searches the parts before and after it
    in the same way. Neither part can hold a longer run. So if every other line differs, the first equal line of a
    part is the answer, and the rest of that part need not be read.
    """

    bpopular: set[Hashable]  # the lines so frequent that the base class lets them extend a run, but not count in it

    def __init__(self, left: Sequence[Hashable], right: Sequence[Hashable], autojunk: bool = True) -> None:
        super().__init__(None, left, right, autojunk)
        self._left = left
        self._right = right
        self._longest_possible: dict[tuple[int, int], int] = {}  # for each part of `left` still to be searched

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        ahi = len(self._left) if ahi is None else ahi
        bhi = len(self._right) if bhi is None else bhi
        longest_possible = self._longest_possible.pop((alo, ahi), ahi)
        window = 4 * (longest_possible + 1)
        while True:
            window_end = min(alo + window, ahi)
            left_start, right_start, size = super().find_longest_match(alo, window_end, blo, bhi)
            longest = self._longest_counted_run(left_start, size)
            if longest == longest_possible or window_end == ahi:
                break
            window *= 4

        room = min(ahi - left_start, bhi - right_start)
        while size < room and self._left[left_start + size] == self._right[right_start + size]:
            size += 1  # the window has cut the match short
        self._longest_possible[alo, left_start] = longest
        self._longest_possible[left_start + size, ahi] = longest
        return Match(left_start, right_start, size)

    def _longest_counted_run(self, start: int, size: int) -> int:
        longest = run = 0
        for line in self._left[start : start + size]:
            run = 0 if line in self.bpopular else run + 1
            longest = max(longest, run)
        return longest


def unified_diff(left: list[str], right: list[str], left_name: str, right_name: str, context: int = 3) -> Iterator[str]:
    """Yields the lines of a diff as `diff -u` writes it. The lines that it is given have their line ends."""
    hunks = list(LineMatcher(left, right).get_grouped_opcodes(context))
    if hunks:
        yield f"--- {left_name}\n"
        yield f"+++ {right_name}\n"
    for hunk in hunks:
        _, left_start, _, right_start, _ = hunk[0]
        _, _, left_end, _, right_end = hunk[-1]
        yield f"@@ -{_first_and_count(left_start, left_end)} +{_first_and_count(right_start, right_end)} @@\n"
        for change, left_start, left_end, right_start, right_end in hunk:
            mark = " " if change == "equal" else "-"
            yield from (mark + line for line in left[left_start:left_end])
            if change != "equal":
                yield from ("+" + line for line in right[right_start:right_end])


def context_diff(left: list[str], right: list[str], left_name: str, right_name: str, context: int = 3) -> Iterator[str]:
    """Yields the lines of a diff as `diff -c` writes it. A hunk lists a side's lines only if some of them changed."""
    hunks = list(LineMatcher(left, right).get_grouped_opcodes(context))
    if hunks:
        yield f"*** {left_name}\n"
        yield f"--- {right_name}\n"
    for hunk in hunks:
        _, left_start, _, right_start, _ = hunk[0]
        _, _, left_end, _, right_end = hunk[-1]
        yield "***************\n"
        yield f"*** {_first_and_last(left_start, left_end)} ****\n"
        yield from _marked_side([(change, left[start:end]) for change, start, end, _, _ in hunk])
        yield f"--- {_first_and_last(right_start, right_end)} ----\n"
        yield from _marked_side([(change, right[start:end]) for change, _, _, start, end in hunk])


def _marked_side(parts: list[tuple[str, list[str]]]) -> list[str]:
    if not any(lines for change, lines in parts if change != "equal"):
        return []
    return [_CONTEXT_MARKS[change] + line for change, lines in parts for line in lines]


def _first_and_count(start: int, end: int) -> str:
    """Lines 4 to 6 are `4,3`, line 4 alone is `4`, and the gap after line 4 is `4,0`."""
    count = end - start
    if count == 1:
        return str(end)
    return f"{start + 1},{count}" if count else f"{start},0"


def _first_and_last(start: int, end: int) -> str:
    """Lines 4 to 6 are `4,6`. Both line 4 alone and the gap after it are `4`."""
    return f"{start + 1},{end}" if end - start > 1 else str(end)
