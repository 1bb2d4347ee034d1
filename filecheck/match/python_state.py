"""The rules of the directives that differ under `--dialect=python`, which follows PyPI's `filecheck` 1.x.

`engine` uses a `PythonState` in place of a `MatchState`. A NEXT skips the rest of the current line:

    CHECK:      a       a b
    CHECK-NEXT: b       b       passes; LLVM would find the first `b`, and fail

A NEXT may also be the first directive, and then looks at the first line. An EMPTY also matches the end of the input.
"""

from __future__ import annotations

from filecheck.match.state import MatchState
from filecheck.syntax.directives import EMPTY, NEXT, NOT
from filecheck.syntax.pattern import plain_pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.match.trace import Span
    from filecheck.syntax.directives import Directive


class PythonState(MatchState):
    def search(self, directive: Directive, lo: int, hi: int) -> Span | None:
        if directive.kind == NEXT:
            lo, hi = self.range_for_next(lo, hi)
        if directive.kind == EMPTY and self.on_last_line(lo):
            return hi, hi
        if directive.fixed:
            # Even plain text needs `re` here, because a space in it matches any run of blanks.
            pattern = plain_pattern(directive.fixed, self.margin(directive))
            return self.search_pattern(directive, pattern, lo, hi)
        return super().search(directive, lo, hi)

    def allows_any_line(self, directive: Directive, lo: int) -> bool:
        if directive.kind == NEXT:
            return lo == 0
        return directive.kind == EMPTY and self.on_last_line(lo)

    def range_for_next(self, lo: int, hi: int) -> Span:
        """Returns the range in which a NEXT searches."""
        newline = self.text.find(b"\n", lo, hi)
        if newline < 0:
            return (hi, hi) if lo > 0 else (lo, hi)
        if lo > 0:
            return newline + 1, hi
        # Nothing has matched yet, so the range is the first line, or the second if the first is empty.
        if newline == 0:
            newline = self.text.find(b"\n", 1, hi)
        return lo, newline if newline >= 0 else len(self.text)

    def margin(self, directive: Directive) -> bytes | None:
        """Returns the `Pattern.margin` for a directive of plain text."""
        if not self.options.match_full_lines or directive.kind == NOT:
            return None
        return b"" if self.options.strict_whitespace else b" "

    def on_last_line(self, pos: int) -> bool:
        """Whether nothing but line breaks follows the line that `pos` is on."""
        content_end = len(self.text.rstrip(b"\n"))
        return self.text.find(b"\n", pos, content_end) < 0
