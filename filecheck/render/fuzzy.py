"""Finds LLVM's "possible intended match": the place, in the next 4096 bytes, that is fewest edits from the pattern.

LLVM measures the distance at every start, which would be too slow in Python. Here, one pass gives a lower bound for
every start, and only the starts that could still win are measured, side by side in one big integer. The bits that one
of them takes up are a *lane*, as in SIMD. Both steps use Myers's bit-parallel algorithm for the edit distance.

`diagnostics` calls `intended_match`, and `nearmiss` borrows `distances`.
"""

from __future__ import annotations

from itertools import accumulate
from operator import sub

_REACH = 4096
_EFFORT = 1 << 30  # cells of edit tables: every start for a pattern of 512 bytes, the likeliest for a longer one
_EDIT = 100  # a start's score is this much for each edit, and 1 for each line down; the lowest wins
_MOST_EDITS = 50


def intended_match(wanted: bytes, text: bytes, lo: int, hi: int) -> int | None:
    """Returns the offset that LLVM points to, if it points to any."""
    size = len(wanted)
    window = text[lo : min(hi, lo + _REACH + size)]
    lines = window.split(b"\n")
    affordable = _EFFORT // max(1, size * size)  # how many starts may be measured
    if size - max(map(len, lines)) >= _MOST_EDITS or not affordable:
        return None
    least_edits = _lower_bounds(wanted, window)

    candidates: list[tuple[int, int, int]] = []  # the least possible score, the start, and the end of its line
    start = 0
    for lines_down, line in enumerate(lines):
        end = start + len(line)
        if end < min(len(window), _REACH):  # the line break is a start too, and counts as being on the next line
            candidates.append((_EDIT * size + lines_down + 1, end, end))
        candidates += [
            (_EDIT * least_edits[at] + lines_down, at, end)
            for at in range(start, min(end, _REACH, end - size + _MOST_EDITS))
            if least_edits[at] <= _MOST_EDITS and window[at] not in b" \t"
        ]
        start = end + 1
    candidates = sorted(candidates, reverse=True)[-affordable:]

    # Measure the most promising first, in growing batches, until none that is left could win.
    best = (_EDIT * _MOST_EDITS, -1)  # a score and a start
    batch = 8
    while chosen := [each for each in candidates[-batch:] if each[:2] < best]:
        del candidates[-batch:]
        measured = distances(wanted, [window[at : min(end, at + size)] for _, at, end in chosen])
        for (least_score, at, end), edits in zip(chosen, measured, strict=True):
            edits_assumed = size if at == end else least_edits[at]
            score = least_score + _EDIT * (edits - edits_assumed)
            best = min(best, (score, at))
        batch *= 4
    _, best_start = best
    return lo + best_start if best_start > 0 else None


def _deltas(wanted: bytes, text: bytes, valid: int, carry_in: int) -> tuple[str, str]:
    """Returns where the last row of the edit table rises by one, and where it falls by one.

    Each is a string of 0s and 1s, one for each byte of `text`, which holds the text to compare with, last byte first.
    `valid` masks out the spare bit of each lane.

    With `carry_in` at the lowest bit of each lane, a match begins at that lane's start; with none, anywhere.
    """
    equal = {byte: int(text.translate(b"0" * byte + b"1" + b"0" * (255 - byte)), 2) & valid for byte in set(wanted)}
    rises = valid if carry_in else 0
    falls = 0
    for byte in wanted:
        same = equal[byte] | falls
        same = ((((same & rises) + rises) ^ rises) | same) & valid
        up = (falls | valid ^ (same | rises)) << 1 & valid | (carry_in or 1)
        rises = ((rises & same) << 1 & valid) | valid ^ (same | up)
        falls = same & up
    return f"{rises:0{len(text)}b}", f"{falls:0{len(text)}b}"


def _lower_bounds(wanted: bytes, window: bytes) -> list[int]:
    """Returns, for each start, the least distance from the pattern to any text that begins there."""
    if not window:
        return []
    rises, falls = _deltas(wanted[::-1], window, (1 << len(window)) - 1, 0)
    # Both were compared backwards, so the row runs from the window's end to its start.
    steps = map(sub, rises[::-1].encode(), falls[::-1].encode())
    row = list(accumulate(steps, initial=len(wanted)))
    return row[:0:-1]


def distances(wanted: bytes, texts: list[bytes]) -> list[int]:
    """Returns the edit distance from the pattern to each text. No text may be longer than the pattern."""
    width = len(wanted) + 1  # one spare bit keeps a lane's carries out of the next
    lanes = b"".join(text[::-1].rjust(width) for text in texts)
    lowest = ((1 << len(lanes)) - 1) // ((1 << width) - 1)  # the lowest bit of each lane
    rises, falls = _deltas(wanted, lanes, (lowest << len(wanted)) - lowest, lowest)
    return [
        len(wanted) + rises.count("1", end - len(text), end) - falls.count("1", end - len(text), end)
        for end, text in zip(range(width, len(lanes) + 1, width), texts, strict=True)
    ]
