"""Lines up two sequences, in about linear time even when their items repeat."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from filecheck.line_diff import LineMatcher

_SMALL = 40_000  # the product of two lengths up to which every pair of items may be compared


def in_order(values: Sequence[int]) -> list[int]:
    """Returns the indices of a longest subsequence that never decreases. Of two such, it has the earlier items."""
    tails: list[int] = []  # for each length, minus the largest value that starts a subsequence of that length
    starts: list[int] = []  # and the index of that value
    following: dict[int, int | None] = {}
    for index in reversed(range(len(values))):
        length = bisect_right(tails, -values[index])
        following[index] = starts[length - 1] if length else None
        tails[length : length + 1] = [-values[index]]
        starts[length : length + 1] = [index]
    indices = []
    at = starts[-1] if starts else None
    while at is not None:
        indices.append(at)
        at = following[at]
    return indices


def equal_pairs(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Returns the indices of the items that a diff would leave as they are, in order."""
    return list(_pairs(left, right, range(len(left)), range(len(right))))


def _pairs(
    left: Sequence[Hashable], right: Sequence[Hashable], lefts: range, rights: range
) -> Iterator[tuple[int, int]]:
    shorter = min(len(lefts), len(rights))
    head = next((count for count in range(shorter) if left[lefts[count]] != right[rights[count]]), shorter)
    yield from zip(lefts[:head], rights[:head], strict=True)
    lefts, rights, shorter = lefts[head:], rights[head:], shorter - head
    tail = next((count for count in range(shorter) if left[lefts[~count]] != right[rights[~count]]), shorter)
    if shorter > tail:
        yield from _middle_pairs(left, right, lefts[: len(lefts) - tail], rights[: len(rights) - tail])
    yield from zip(lefts[len(lefts) - tail :], rights[len(rights) - tail :], strict=True)


def _middle_pairs(
    left: Sequence[Hashable], right: Sequence[Hashable], lefts: range, rights: range
) -> Iterator[tuple[int, int]]:
    """A large part is cut at the items that each side has once, or in half if there are none."""
    left_items, right_items = left[lefts.start : lefts.stop], right[rights.start : rights.stop]
    if len(lefts) * len(rights) <= _SMALL:
        for at_left, at_right, size in LineMatcher(left_items, right_items, autojunk=False).get_matching_blocks():
            yield from zip(lefts[at_left : at_left + size], rights[at_right : at_right + size], strict=True)
        return
    left_counts, right_counts = Counter(left_items), Counter(right_items)
    at_right_by_item = {right[index]: index for index in rights if right_counts[right[index]] == 1}
    unique = [
        (index, at_right_by_item[left[index]])
        for index in lefts
        if left_counts[left[index]] == 1 and left[index] in at_right_by_item
    ]
    cuts = [unique[index] for index in in_order([at_right for _, at_right in unique])]
    cuts = cuts or [(lefts[len(lefts) // 2], rights[len(rights) // 2])]
    left_start, right_start = lefts.start, rights.start
    for left_end, right_end in (*cuts, (lefts.stop, rights.stop)):
        yield from _pairs(left, right, range(left_start, left_end), range(right_start, right_end))
        left_start, right_start = left_end, right_end
