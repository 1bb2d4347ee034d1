"""Draws numbered lines with marks under them, clipped to the screen and with control characters made visible."""

from __future__ import annotations

from collections.abc import Sequence

from filecheck.render.printer import RED, WIDTH, Lines, paint

Span = tuple[int, int]

_PICTURES = {code: 0x2400 + code for code in range(32)} | {127: 0x2421}


def visible(text: bytes) -> str:
    return text.decode(errors="replace").translate(_PICTURES)


def quote(text: bytes, limit: int = 60) -> str:
    shown = visible(text)
    return f"`{shown[:limit]}{'...' * (len(shown) > limit)}`"


def draw(label: str, text: bytes, line: Span, marks: Sequence[Span], color: bool) -> list[bytes]:
    """One line, and under it a caret for each marked character. An empty mark points to where text is lacking."""
    start, end = line
    if end - start > WIDTH:
        start = max(start, min(marks[0][0] - WIDTH // 3, end - WIDTH)) if marks else start
        end = start + WIDTH
    lead = "..." * (start > line[0])
    rows = [f"{label:>8} | {lead}{visible(text[start:end])}{'...' * (end < line[1])}".rstrip(" ").encode() + b"\n"]
    carets = ""
    for first, last in marks:
        if start <= first <= end:
            column = len(lead + visible(text[start:first]))
            carets = carets[:column].ljust(column) + "^" * max(1, len(visible(text[first : min(last, end)])))
    if carets:
        rows.append(b"         | " + paint(carets.encode(), RED, color) + b"\n")
    return rows


def draw_input(lines: Lines, at: int, marks: Sequence[Span], before: int, after: int, color: bool) -> list[bytes]:
    """The input line at offset `at`, with its marks, among its neighbours."""
    text = lines.text
    number = lines.number(at)
    spans = [lines.around(at)]
    while len(spans) <= before and spans[0][0]:
        spans.insert(0, lines.around(spans[0][0] - 1))
    index = len(spans) - 1
    while len(spans) <= index + after and spans[-1][1] + 1 < len(text):
        spans.append(lines.around(spans[-1][1] + 1))
    return [
        row
        for offset, span in enumerate(spans, -index)
        for row in draw(str(number + offset), text, span, () if offset else marks, color)
    ]
