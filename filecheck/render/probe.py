"""Asks what a failed directive, or a part of it, would have matched somewhere else or under other rules.

`explain` makes one `Probe` for a failed step, and `nearmiss` and `hints` search with it. It has the variables' values
as they were at the failure, and it never changes them.
"""

from __future__ import annotations

import re
from copy import copy

from filecheck.match.finder import PatternFinder, finder_for, resolve
from filecheck.syntax.instructions import BACK_REFERENCES
from filecheck.syntax.pattern import BOUND, LITERAL, REGEX, Pattern, Piece, plain_pattern
from filecheck.syntax.regex import parse_regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.trace import SearchStep, Span, Verdict

TOKEN = re.compile(rb"[\w\x80-\xff]+|[^\n]")


def regex_piece(expression: bytes, start: int = 0, end: int = 0) -> Piece:
    piece = Piece(REGEX, start, end, expression)
    piece.regex = parse_regex(expression, fold=False)
    return piece


class Probe:
    """A failed directive, ready to be searched for again.

    `units` is its pattern in small parts that can each be matched alone: words, signs, expressions, and the values of
    variables. `limits` has the limit of each bound, or None where any number will do.
    """

    def __init__(self, verdict: Verdict, step: SearchStep) -> None:
        self.step = step
        self.directive = directive = step.directive
        self.options = verdict.checks.options
        self.text = verdict.text
        self.finder = finder_for(verdict.text, self.options)
        self.pattern = directive.pattern or plain_pattern(directive.fixed, start=directive.start)
        self.values = resolve(directive, step.strings, step.numbers, [])
        self.limits: dict[Piece, int | None] = {}
        self.units: list[Piece] = []
        values = dict(zip(self.pattern.inputs, self.values, strict=True))
        for piece in self.pattern.pieces:
            if piece.kind == LITERAL:
                tokens = TOKEN.finditer(piece.text)
                self.units += [Piece(LITERAL, piece.start + at.start(), piece.start + at.end(), at[0]) for at in tokens]
            elif piece.kind == BOUND:
                self.limits[piece] = values[piece]
                self.units.append(piece)
            elif values.get(piece) is not None:
                self.units.append(Piece(LITERAL, piece.start, piece.end, values[piece]))
            elif piece.kind != REGEX or (piece.regex and piece.regex.traits & BACK_REFERENCES):
                # A repeat of captured text, or a value that the misplaced match itself has since put out of range.
                self.units.append(regex_piece(b".*", piece.start, piece.end))
            else:
                self.units.append(copy(piece))
                self.units[-1].defines = b""

    def drop_bounds(self) -> None:
        """Makes every bound accept any whole number from now on."""
        self.limits = dict.fromkeys(self.limits)
        self.values = [None if isinstance(value, int) else value for value in self.values]

    def find(self, lo: int, hi: int) -> Span | None:
        """Returns where in lo:hi the directive itself matches."""
        found = self.finder.find(self.pattern, self.values, lo, hi)
        return found[:2] if found else None

    def find_units(self, units: Sequence[Piece], lo: int, hi: int, finder: PatternFinder | None = None) -> Span | None:
        """Returns where these units match, whether or not they fill a line."""
        pattern = Pattern()
        for unit in units:
            pattern.add(unit)
        limits = [self.limits[unit] for unit in pattern.inputs]
        found = (finder or self.finder).find(pattern, limits, lo, hi, min(lo, self.step.lo))
        return found[:2] if found else None
