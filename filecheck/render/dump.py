"""Draws the annotated input of --dump-input, laid out as LLVM lays it out.

`diagnostics` makes an `Annotation` for each result, and `report` passes them to `dump_input`. A row looks like this:

           2: size 288
    check:1'0 X~~~~~~~~ error: no match found
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from filecheck.render.printer import BLACK, BOLD, CYAN, GREEN, MAGENTA, RED, RESET, Lines, paint
from filecheck.syntax.directives import END
from filecheck.syntax.source import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from filecheck.match.trace import Span
    from filecheck.render.printer import PrintOptions
    from filecheck.syntax.directives import Directive


class Marker(NamedTuple):
    """How one kind of result is drawn."""

    lead: bytes  # the first character; the rest are `~`
    color: bytes
    note: str


GOOD = Marker(b"^", GREEN, "")
UNWANTED = Marker(b"!", RED, "error: no match expected")
MISPLACED = Marker(b"!", RED, "error: match on wrong line")
OVERLAPPING = Marker(b"!", CYAN, "discard: overlaps earlier match")
RIGHTLY_ABSENT = Marker(b"X", GREEN, "")
NOT_FOUND = Marker(b"X", RED, "error: no match found")
NOT_TRIED = Marker(b"X", RED, "error: match failed for invalid pattern")
OUT_OF_BOUNDS = Marker(b"!", RED, "error: out of bounds")
GUESS = Marker(b"?", MAGENTA, "possible intended match")

_UNMATCHED = b"\x1b[0;1;46m"  # a cyan background
_LINE_END = 1 << 62  # a column beyond the end of any line


class Annotation:
    """A mark under a span of the input. `note` replaces the marker's own."""

    label = b""
    is_point = False  # it starts and ends at one line and column
    first = last = column = end_column = 0  # lines and columns, from 1

    def __init__(self, directive: Directive, marker: Marker, span: Span, note: str = "") -> None:
        self.directive = directive
        self.marker = marker
        self.span = span
        self.note = note

    def columns(self, line: int) -> tuple[int, int]:
        """Returns the columns that the mark covers on one of its lines."""
        start = self.column if line == self.first else 1
        end = self.end_column if line == self.last else _LINE_END
        return start, end

    def draw(self, line: int, width: int) -> bytes:
        """Returns the mark under one input line of this width."""
        start, end = self.columns(line)
        lead, note = b"~", ""
        if line == self.first:
            lead = b" " if self.note and self.is_point else self.marker.lead
            note = self.note or self.marker.note
        mark = b" " * (start - 1) + lead + b"~" * (min(end, width + 1) - start - 1)
        return mark.ljust(width) + b" " + encode(note) if note else mark


def dump_input(
    text: bytes,
    annotations: Sequence[Annotation],
    implicit: Sequence[Directive],
    check_lines: Lines,
    options: PrintOptions,
) -> bytes:
    _label(annotations, implicit, check_lines)
    _locate(annotations, Lines(text))
    rows = b"".join(_Dump(text, annotations, options).rows())
    return b"Input was:\n<<<<<<\n" + paint(b"", BOLD, options.color) + rows + b">>>>>>\n"


def _label(annotations: Sequence[Annotation], implicit: Sequence[Directive], check_lines: Lines) -> None:
    """Gives each annotation a label such as `next:7`, or `next:7'0` if its pattern has several.

    They are counted by the place of the pattern, which a final -EMPTY shares with the end of the file.
    """
    totals = Counter((each.directive.source, each.directive.start) for each in annotations)
    seen: Counter[object] = Counter()
    for annotation in annotations:
        directive = annotation.directive
        place = directive.source, directive.start
        where = check_lines.number(directive.start) if directive.line else f"imp{implicit.index(directive) + 1}"
        ordinal = f"'{seen[place]}" if totals[place] > 1 else ""
        annotation.label = f"{_kind_label(directive)}:{where}{ordinal}".encode()
        seen[place] += 1


def _kind_label(directive: Directive) -> str:
    if directive.kind == END:
        return "eof"
    if directive.count > 1:
        return "count"
    return directive.kind.lower() or "check"


def _locate(annotations: Sequence[Annotation], lines: Lines) -> None:
    """Turns each span into lines and columns. One that ends just after a line break ends on the line before."""
    for annotation in annotations:
        annotation.first, annotation.column = lines.place(annotation.span[0])
        annotation.last, annotation.end_column = lines.place(annotation.span[1])
        if annotation.first == annotation.last:
            annotation.is_point = annotation.column == annotation.end_column
            annotation.end_column = max(annotation.end_column, annotation.column + 1)
        elif annotation.end_column == 1:
            annotation.last, annotation.end_column = annotation.last - 1, _LINE_END


class _Dump:
    """Goes down the input once. An annotation is `waiting` until its first line, and then `active` until its last."""

    def __init__(self, text: bytes, annotations: Sequence[Annotation], options: PrintOptions) -> None:
        self.options = options
        self.annotations = annotations
        self.lines = text.split(b"\n")
        count = len(self.lines) if self.lines[-1] else len(self.lines) - 1
        self.last = max([count, *(annotation.last for annotation in annotations)])
        self.margin = max([len(str(count)), *(len(annotation.label) for annotation in annotations)]) + 3
        self.waiting = sorted(enumerate(annotations), key=lambda pair: -pair[1].first)
        self.active: list[tuple[int, Annotation]] = []

    def wanted(self) -> list[Span]:
        """Returns the ranges of lines that pass the filter, in order, without their context."""
        chosen = self.options.dump_filter
        if chosen == "all":
            return [(1, self.last)]
        return sorted(
            (each.first, each.last if chosen == "annotation-full" else each.first)
            for each in self.annotations
            if chosen != "error" or each.marker.color in (RED, MAGENTA)
        )

    def rows(self) -> Iterator[bytes]:
        done = 0
        context = self.options.dump_context
        for first, last in self.wanted():
            yield from self.elided(range(done + 1, first - context))
            for number in range(max(done + 1, first - context), min(last + context, self.last) + 1):
                yield from self.line(number)
            done = max(done, last + context)
        yield from self.elided(range(done + 1, self.last + 1))

    def elided(self, numbers: range) -> list[bytes]:
        """Returns three rows of dots in place of the lines, unless the lines themselves take no more room."""
        rows = [row for number in numbers[:4] for row in self.line(number)]
        return rows if len(rows) <= 3 else [paint(b".".rjust(self.margin), BLACK, self.options.color) + b"\n"] * 3

    def line(self, number: int) -> list[bytes]:
        while self.waiting and self.waiting[-1][1].first <= number:
            self.active.append(self.waiting.pop())
        self.active = sorted(pair for pair in self.active if pair[1].last >= number)
        text = self.lines[number - 1]
        if number < len(self.lines):
            text += b" "  # stands for the line break, which a mark can cover
        color = self.options.color
        shown = self.highlighted(text, number) if color else text
        rows = [paint(b"%*d: " % (self.margin, number), BLACK, color) + shown + b"\n"]
        for _, annotation in self.active:
            row = annotation.label.ljust(self.margin + 2) + annotation.draw(number, len(text)) + b"\n"
            rows.append(paint(row, annotation.marker.color, color))
        return rows

    def highlighted(self, text: bytes, number: int) -> bytes:
        """With -v, what no directive matched gets a background."""
        if not self.options.verbosity:
            return BOLD + text + RESET
        good = [annotation.columns(number) for _, annotation in self.active if annotation.marker is GOOD]
        parts = [BOLD, _UNMATCHED]
        inside = False
        for column, byte in enumerate(text, 1):
            if inside != any(start <= column < end for start, end in good):
                inside = not inside
                parts.append(RESET if inside else _UNMATCHED)
            parts.append(bytes([byte]))
        return b"".join(parts) + RESET
