"""Draws numbered lines with marks under them for `explain`, clipped to the screen and with controls made visible."""

from __future__ import annotations

from collections.abc import Sequence

from filecheck.render.printer import RED, WIDTH, Lines, paint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.match.trace import Span

# Unicode has a picture for each control character.
_PICTURES = {code: 0x2400 + code for code in range(32)} | {127: 0x2421}


def visible(text: bytes) -> str:
    return text.decode(errors="replace").translate(_PICTURES)


def quote(text: bytes, limit: int = 60) -> str:
    shown = visible(text)
    if len(shown) > limit:
        shown = shown[:limit] + "..."
    return f"`{shown}`"


def draw(label: str, text: bytes, line: Span, marks: Sequence[Span], color: bool) -> list[bytes]:
    """Draws one line, and a caret under each marked character. An empty mark points to where text is lacking."""
    start, end = line
    if end - start > WIDTH:
        if marks:  # show the first mark a third of the way across
            start = max(start, min(marks[0][0] - WIDTH // 3, end - WIDTH))
        end = start + WIDTH
    lead = "..." if start > line[0] else ""
    tail = "..." if end < line[1] else ""
    row = f"{label:>8} | {lead}{visible(text[start:end])}{tail}"
    rows = [row.rstrip(" ").encode() + b"\n"]
    carets = ""
    for first, last in marks:
        if start <= first <= end:
            column = len(lead + visible(text[start:first]))
            carets = carets[:column].ljust(column) + "^" * max(1, len(visible(text[first : min(last, end)])))
    if carets:
        rows.append(b"         | " + paint(carets.encode(), RED, color) + b"\n")
    return rows


def draw_input(lines: Lines, at: int, marks: Sequence[Span], before: int, after: int, color: bool) -> list[bytes]:
    """Draws the input line at offset `at`, with its marks, among its neighbours."""
    text = lines.text
    number = lines.number(at)
    spans = [lines.around(at)]
    while len(spans) <= before and spans[0][0]:
        spans.insert(0, lines.around(spans[0][0] - 1))
    marked = len(spans) - 1
    while len(spans) <= marked + after and spans[-1][1] + 1 < len(text):
        spans.append(lines.around(spans[-1][1] + 1))
    rows = []
    for index, span in enumerate(spans):
        label = str(number + index - marked)
        rows += draw(label, text, span, marks if index == marked else (), color)
    return rows
