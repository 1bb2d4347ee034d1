"""Reads the numbers that the bounds of a run were tested against, so that pylit can show the room that each has left.

The matcher only notes where it searched for a pattern with a bound (`Verdict.bounded_searches`). This module repeats
those searches, so a check file with no bound pays nothing.

    CHECK: vgprs: [[#<=64]]                 the number that matched or, if none did, the first that is out of bounds
    CHECK: [[@EACH]] spills=[[#<=0]]        every number, but for those on the lines that an [[@EXCEPT]] takes over
    CHECK-NOT: spills: [[#>0]]              the largest number, against `<= 0`
"""

from __future__ import annotations

from bisect import bisect_right
from itertools import islice

from filecheck.match.bounds import Bound, holds
from filecheck.match.finder import finder_for
from filecheck.match.state import MatchState
from filecheck.match.trace import WRONG_LINE
from filecheck.syntax.directives import DAG, EACH, EXCEPT, LABEL, NOT
from filecheck.syntax.pattern import BOUND, LITERAL
from filecheck.syntax.source import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from filecheck.match.trace import BoundedSearch, Match, Span, Verdict
    from filecheck.syntax.directives import Directive
    from filecheck.syntax.pattern import Pattern, Piece

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "!=": "=="}
_STRICT_MARGINS = {"<": 1, ">": -1, "!=": 1}  # added to a value, these give a limit that it keeps
_LARGEST = 1 << 128  # a longer row of digits is a dump and not a quantity, and JSON's readers may refuse it


class Reading:
    """One number in the input, which must be `comparison` `limit`.

    `subject` is the text of the string variables that the directive defines, or else all that it matched. `name` is
    for following the number from one input to another, so it has no numbers that were matched, and it starts with the
    CHECK-LABEL that the number is under:

        CHECK-LABEL: gemm:                          subject             name
        CHECK: vgprs: [[#<=64]]                     vgprs: 40           gemm: vgprs: #
        CHECK: tile [[T:.*]] lds=[[#<=512]]         wide                gemm: wide lds=#
    """

    __slots__ = ("comparison", "limit", "line", "name", "subject", "value")

    def __init__(self, subject: str, name: str, value: int, comparison: str, limit: int, line: int) -> None:
        self.subject = subject
        self.name = name
        self.value = value
        self.comparison = comparison
        self.limit = limit
        self.line = line  # of the directive; 0 for --implicit-check-not

    @property
    def is_within_bound(self) -> bool:
        return holds(self.value, self.comparison, self.limit)


def readings_of(verdict: Verdict, most_matches: int | None = None) -> list[Reading]:
    """Returns the numbers in the order of the searches. Of each directive, only the first `most_matches` are read."""
    reader = _Reader(verdict, most_matches)
    searches = verdict.bounded_searches
    latest = {search[0]: search for search in searches}
    counts = dict.fromkeys(latest, 0)  # of the searches read so far; a COUNT has one for each match
    readings: list[Reading] = []
    for search in searches:
        directive = search[0]
        if directive.kind == EACH:
            exceptions = [latest[exception] for exception in directive.exceptions if exception in latest]
            readings += reader.read_budget(search, exceptions)
        elif directive.kind == NOT:
            readings += reader.read_excluded(search)
        elif directive.kind in (DAG, LABEL) and search is not latest[directive]:
            continue  # a DAG whose match overlapped another's is searched for again, and so is every LABEL
        elif directive.kind != EXCEPT and counts[directive] != most_matches:
            counts[directive] += 1
            readings += reader.read_first(search)
    return readings


class _Reader:
    """Repeats the searches of one verdict."""

    def __init__(self, verdict: Verdict, most_matches: int | None) -> None:
        self.text = verdict.text
        self.most_matches = most_matches
        self.finder = finder_for(verdict.text, verdict.checks.options)
        self.on_wrong_line = {(step.directive, step.lo) for step in verdict.steps if step.outcome == WRONG_LINE}
        self.labels = _label_spans(verdict)

    def read_first(self, search: BoundedSearch) -> list[Reading]:
        """Reads a directive that takes one match."""
        directive, values, lo, hi = search
        found = self.finder.find(_pattern_of(directive), values, lo, hi)
        if found is None or (directive, lo) in self.on_wrong_line:
            found = next(self.matches_of_any_number(search), None)
        return self.read_match(search, found) if found else []

    def read_excluded(self, search: BoundedSearch) -> list[Reading]:
        """Reads a NOT. With two bounds it forbids only both at once, so that neither number has a limit."""
        if len(_bounds(search)) > 1:
            return []
        worst: dict[str, Reading] = {}
        for count, found in enumerate(self.matches_of_any_number(search)):
            if count == self.most_matches:
                return []  # the worst may be yet to come
            for reading in self.read_match(search, found):
                excluded = reading.comparison
                reading.comparison = _OPPOSITES[excluded]
                before = worst.setdefault(reading.name, reading)
                if holds(reading.value, excluded, reading.limit if excluded == "!=" else before.value):
                    worst[reading.name] = reading
        return list(worst.values())

    def read_budget(self, each: BoundedSearch, exceptions: Sequence[BoundedSearch]) -> list[Reading]:
        """Reads an EACH and its exceptions. Each line is read against the bounds that decide it in `match.budget`."""
        readings: list[Reading] = []
        excused_lines: set[int] = set()
        for search in exceptions:
            for count, found in enumerate(self.matches(search)):
                if count == self.most_matches:
                    return readings  # without all the excused lines, the EACH cannot be read
                excused_lines.update(self.line_starts(found))
                readings += self.read_match(search, found)

        over_exception: dict[int, list[Reading]] = {}
        for search in exceptions:
            for found in islice(self.matches_of_any_number(search), self.most_matches):
                over_exception[self.line_starts(found)[-1]] = self.read_match(search, found)

        for found in islice(self.matches_of_any_number(each), self.most_matches):
            line = self.line_starts(found)[-1]
            if line in excused_lines:
                continue
            against_each = self.read_match(each, found)
            breaks_budget = not all(reading.is_within_bound for reading in against_each)
            readings += over_exception.pop(line, against_each) if breaks_budget else against_each
        return readings

    def matches(self, search: BoundedSearch) -> Iterator[Match]:
        """Yields the matches that do not overlap, from left to right."""
        directive, values, lo, hi = search
        pos = lo
        while pos <= hi and (found := self.finder.find(_pattern_of(directive), values, pos, hi, lo)):
            yield found
            start, end, _ = found
            pos = max(end, start + 1)

    def matches_of_any_number(self, search: BoundedSearch) -> Iterator[Match]:
        directive, values, lo, hi = search
        inputs = zip(_pattern_of(directive).inputs, values, strict=True)
        return self.matches((directive, [None if piece.kind == BOUND else value for piece, value in inputs], lo, hi))

    def line_starts(self, found: Match) -> list[int]:
        """Returns the start of each line that a match touches."""
        start, end, _ = found
        starts = [self.text.rfind(b"\n", 0, start) + 1]
        while (newline := self.text.find(b"\n", starts[-1], end - 1)) >= 0:
            starts.append(newline + 1)
        return starts

    def read_match(self, search: BoundedSearch, found: Match) -> list[Reading]:
        """Returns a reading for each bound of the pattern."""
        directive = search[0]
        pattern = _pattern_of(directive)
        start, end, output_spans = found
        spans = dict(zip(pattern.outputs, output_spans, strict=True))
        captured = [self.text[lo:hi] for piece, (lo, hi) in spans.items() if not piece.number]
        variables = b" ".join(captured).strip()
        numbers = [span for piece, span in spans.items() if piece.number]
        readings = []
        for piece, limit in _bounds(search).items():
            assert piece.number
            value = self.number_at(spans[piece], piece)
            if value is None or max(abs(value), abs(limit)) >= _LARGEST:
                continue
            if variables:
                subject = variables
                name = b"%s %s#" % (variables, _word_before(piece, pattern))
            else:
                subject = self.text[start:end]
                name = self.without_numbers((start, end), numbers, spans[piece])
            if directive.kind != LABEL:
                name = b"%s %s" % (self.label_above(start), name)
            comparison = piece.number.bound
            readings.append(Reading(_one_line(subject), _one_line(name), value, comparison, limit, directive.line))
        return readings

    def number_at(self, span: Span, piece: Piece) -> int | None:
        """Returns None if no limit would let the bound match there, as with the `0` of `0x400` for `[[#<=512]]`."""
        assert piece.number
        start, end = span
        value = piece.number.format.read(self.text[start:end])
        easy_limit = value + _STRICT_MARGINS.get(piece.number.bound, 0)
        bound = Bound(piece, easy_limit, self.finder.fold, after_text=True)
        return value if bound.number_end(self.text, start) == end else None

    def without_numbers(self, span: Span, numbers: Sequence[Span], measured: Span) -> bytes:
        """Returns the text with `#` for the measured number, and `_` for the others: `vgprs=# sgprs=_`."""
        pos, end = span
        parts = []
        for number in numbers:
            parts += [self.text[pos : number[0]], b"#" if number == measured else b"_"]
            pos = number[1]
        return b"".join(parts) + self.text[pos:end]

    def label_above(self, pos: int) -> bytes:
        count = bisect_right(self.labels, pos, key=lambda label: label[1])
        if count == 0:
            return b""
        start, end = self.labels[count - 1]
        return self.text[start:end]


def _label_spans(verdict: Verdict) -> list[Span]:
    state = MatchState(verdict.checks, verdict.text, False)
    spans = [(0, 0)]
    for directive in verdict.checks.ordered:
        if directive.kind == LABEL:
            span = state.search(directive, spans[-1][1], len(verdict.text))
            if span is None:
                break
            spans.append(span)
    return spans[1:]


def _pattern_of(directive: Directive) -> Pattern:
    assert directive.pattern
    return directive.pattern


def _bounds(search: BoundedSearch) -> dict[Piece, int]:
    """Returns each bound of the pattern with its limit."""
    directive, values, _, _ = search
    inputs = zip(_pattern_of(directive).inputs, values, strict=True)
    return {piece: limit for piece, limit in inputs if piece.kind == BOUND}


def _word_before(bound: Piece, pattern: Pattern) -> bytes:
    """Returns the last word of plain text before a bound, which usually says what is counted: `lds=` or `vgprs: `."""
    for piece in reversed(pattern.pieces[: pattern.pieces.index(bound)]):
        if piece.kind == LITERAL and piece.text.strip():
            word = piece.text.split()[-1]
            return piece.text[piece.text.rindex(word) :]
    return b""


def _one_line(text: bytes) -> str:
    return decode(b" ".join(text.split()))
