"""`[[@EACH]]` and `[[@EXCEPT]]`: every match in a stretch keeps its bounds, except on the lines that are excused."""

from __future__ import annotations

from filecheck.match.bounds import Bound
from filecheck.match.trace import MATCHED, MISSING, OVER_BUDGET, STALE, Offence
from filecheck.syntax.pattern import BOUND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from filecheck.match.finder import Match
    from filecheck.match.program import Values
    from filecheck.match.state import MatchState
    from filecheck.syntax.directives import Directive


def run_budget(state: MatchState, each: Directive, lo: int, hi: int) -> bool:
    """Runs an EACH and its exceptions on text[lo:hi]. One step lists the offenders; a stale exception has its own."""
    rules = []
    for directive in (each, *each.exceptions):
        rule = _Rule(state, directive, lo, hi)
        if state.faults:
            state.record(MISSING, directive, lo, hi, None)
            return False
        rules.append(rule)
    budget, *exceptions = rules
    excuses = [exception.matching_lines() for exception in exceptions]
    excused = set().union(*excuses)
    stale = {rule.directive: rule.offences() for rule, lines in zip(exceptions, excuses, strict=True) if not lines}
    # A number that breaks the looser bound of its own exception is reported against that one.
    nearer = {offence.span: offence for offences in stale.values() for offence in offences}
    offences = [
        nearer.get(offence.span, offence)
        for offence in budget.offences()
        if _line_start(state.text, offence.span[0]) not in excused
    ]
    if not budget.count:
        state.record(MISSING, each, lo, hi, None)
    elif offences:
        state.record(OVER_BUDGET, each, lo, hi, offences[0].span).offences = offences
    for directive, misses in stale.items():
        state.record(STALE, directive, lo, hi, None).offences = misses
    return bool(budget.count and not offences and not stale)


def _line_start(text: bytes, pos: int) -> int:
    return text.rfind(b"\n", 0, pos) + 1


class _Rule:
    """An EACH or an EXCEPT, with the values that its pattern has on entering the stretch."""

    def __init__(self, state: MatchState, directive: Directive, lo: int, hi: int) -> None:
        assert directive.pattern
        self.state = state
        self.directive = directive
        self.pattern = directive.pattern
        self.lo = lo
        self.hi = hi
        self.finder = state.finder or state.load_finder()
        self.values = state.values(directive) or ()
        self.count = 0  # of matches so far

    def matches(self, values: Values) -> Iterator[Match]:
        """The matches that do not overlap, from left to right."""
        text = self.state.text
        pos = self.lo
        while pos <= self.hi and (found := self.finder.find(self.pattern, values, pos, self.hi, self.lo)):
            start, end, spans = found
            if start == self.hi and text.endswith(b"\n", 0, start):
                return
            self.count += 1
            self.state.define(self.directive, self.pattern.outputs, spans)
            yield found
            pos = max(end, start + 1)

    def trace(self, start: int, end: int) -> None:
        if self.state.tracing:
            self.state.record(MATCHED, self.directive, self.lo, self.hi, (start, end))

    def matching_lines(self) -> set[int]:
        """The start of each line that a match, bounds and all, touches."""
        text = self.state.text
        lines = set()
        for start, end, _ in self.matches(self.values):
            self.trace(start, end)
            lines.add(_line_start(text, start))
            while start := text.find(b"\n", start, end - 1) + 1:
                lines.add(start)
        return lines

    def offences(self) -> list[Offence]:
        """Matches with the bounds left out, and returns each number that breaks one."""
        inputs = list(zip(self.pattern.inputs, self.values, strict=True))
        limits = {piece: value for piece, value in inputs if piece.kind == BOUND}
        # What may stand before a number was settled by the match, so each is tested as if after plain text.
        bounds = {piece: Bound(piece, limit, self.finder.fold, b" ") for piece, limit in limits.items()}
        offences: list[Offence] = []
        for start, end, spans in self.matches([None if piece in limits else value for piece, value in inputs]):
            before = len(offences)
            for piece, span in zip(self.pattern.outputs, spans, strict=True):
                if piece in bounds and bounds[piece].end(self.state.text, span[0]) != span[1]:
                    offences.append(Offence(self.directive, piece, limits[piece], span))
            if len(offences) == before:
                self.trace(start, end)
        return offences
