"""LLVM's "possible intended match": the start, among the next 4096 bytes, with the least edit distance to the pattern.

Distances come from Myers's bit-parallel algorithm. One pass gives a lower bound for every start, and the few starts
that the bounds leave are then measured side by side, in lanes of one integer.
"""

from __future__ import annotations

from itertools import accumulate
from operator import sub

_REACH = 4096
_EFFORT = 1 << 30  # cells of edit tables: every start for a pattern of 512 bytes, the likeliest for a longer one
_WORST = 50 * 100  # a score is 100 for each edit, and 1 for each line down


def intended_match(wanted: bytes, text: bytes, lo: int, hi: int) -> int | None:
    """The offset that LLVM points to, if it points to any."""
    size = len(wanted)
    window = text[lo : min(hi, lo + _REACH + size)]
    lines = window.split(b"\n")
    affordable = _EFFORT // max(1, size * size)
    if size - max(map(len, lines)) >= 50 or not affordable:
        return None
    floors = _lower_bounds(wanted, window)
    candidates: list[tuple[int, int, int]] = []  # the least possible score, the start, and the end of its line
    start = 0
    for down, line in enumerate(lines):
        end = start + len(line)
        down += 1  # the break at the end of a line is a start too, and counts as being on the next
        candidates += [(100 * size + down, end, end)] if end < min(len(window), _REACH) else ()
        candidates += [
            (100 * floors[at] + down - 1, at, end)
            for at in range(start, min(end, _REACH, end - size + 50))
            if floors[at] <= 50 and window[at] not in b" \t"
        ]
        start = end + 1
    candidates = sorted(candidates, reverse=True)[-affordable:]
    best = (_WORST, -1)
    batch = 8
    while chosen := [each for each in candidates[-batch:] if each[:2] < best]:
        del candidates[-batch:]
        measured = distances(wanted, [window[at : min(end, at + size)] for _, at, end in chosen])
        for (floor, at, _), distance in zip(chosen, measured, strict=True):
            best = min(best, (floor + 100 * (distance - (floors[at] if window[at] != 10 else size)), at))
        batch *= 4
    return lo + best[1] if best[1] > 0 else None


def _deltas(wanted: bytes, digits: bytes, valid: int, carry_in: int) -> tuple[str, str]:
    """Where the last row of the edit table rises, and where it falls: a digit for each byte, the last byte first.

    With `carry_in` at the lowest bit of each lane, a match begins at that lane's start; with none, anywhere.
    """
    equal = {byte: int(digits.translate(b"0" * byte + b"1" + b"0" * (255 - byte)), 2) & valid for byte in set(wanted)}
    rises, falls = valid if carry_in else 0, 0
    for byte in wanted:
        same = equal[byte] | falls
        same = ((((same & rises) + rises) ^ rises) | same) & valid
        up = (falls | valid ^ (same | rises)) << 1 & valid | (carry_in or 1)
        rises = ((rises & same) << 1 & valid) | valid ^ (same | up)
        falls = same & up
    return f"{rises:0{len(digits)}b}", f"{falls:0{len(digits)}b}"


def _lower_bounds(wanted: bytes, window: bytes) -> list[int]:
    """For each start, the least distance from the pattern to any text that begins there."""
    if not window:
        return []
    rises, falls = _deltas(wanted[::-1], window, (1 << len(window)) - 1, 0)
    return list(accumulate(map(sub, rises[::-1].encode(), falls[::-1].encode()), initial=len(wanted)))[:0:-1]


def distances(wanted: bytes, texts: list[bytes]) -> list[int]:
    """The edit distance from the pattern to each text. None may be longer than the pattern."""
    width = len(wanted) + 1  # one spare bit keeps a lane's carries out of the next
    lanes = b"".join(text[::-1].rjust(width) for text in texts)
    lowest = ((1 << len(lanes)) - 1) // ((1 << width) - 1)
    rises, falls = _deltas(wanted, lanes, (lowest << len(wanted)) - lowest, lowest)
    return [
        len(wanted) + rises.count("1", end - len(text), end) - falls.count("1", end - len(text), end)
        for end, text in zip(range(width, len(lanes) + 1, width), texts, strict=True)
    ]
