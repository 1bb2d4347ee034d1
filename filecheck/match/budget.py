"""Runs a budget for `engine`: an `[[@EACH]]` directive with its `[[@EXCEPT]]` directives. LLVM has neither.

An EACH covers the same gap as a NOT would. Its pattern must match at least once, and every match must keep its
bounds, except on a line that an EXCEPT matches:

    CHECK: [[@EACH]] spills=[[#<=0]]            f spills=0
    CHECK: [[@EXCEPT]] big spills=[[#<=8]]      big spills=6    excused
                                                g spills=2      fails

An EXCEPT that matches no line is stale, and fails too.
"""

from __future__ import annotations

from filecheck.match.bounds import Bound
from filecheck.match.trace import MATCHED, MISSING, OVER_BUDGET, STALE, Offence
from filecheck.syntax.pattern import BOUND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from filecheck.match.state import MatchState
    from filecheck.match.trace import Match
    from filecheck.syntax.directives import Directive
    from filecheck.syntax.pattern import Values


def run_budget(state: MatchState, each: Directive, lo: int, hi: int) -> bool:
    """Runs an EACH and its exceptions on text[lo:hi], and returns whether they passed.

    One step of the trace lists all the numbers that are out of bounds. Each stale exception has a step of its own.
    """
    rules = []
    for directive in (each, *each.exceptions):
        rules.append(_BudgetRule(state, directive, lo, hi))
        if state.faults:
            state.record(MISSING, directive, lo, hi, None)
            return False
    budget, *exceptions = rules

    excused_lines: set[int] = set()
    unmatched = []
    for exception in exceptions:
        lines = exception.matching_lines()
        excused_lines |= lines
        if not lines:
            unmatched.append(exception)
    stale = {exception.directive: exception.offences() for exception in unmatched}

    # A number that breaks even the bound of its own exception is reported against that bound.
    against_exception = {offence.span: offence for offences in stale.values() for offence in offences}
    offences = []
    for offence in budget.offences():
        if _line_start(state.text, offence.span[0]) not in excused_lines:
            offences.append(against_exception.get(offence.span, offence))

    if not budget.has_match:
        state.record(MISSING, each, lo, hi, None)
    elif offences:
        step = state.record(OVER_BUDGET, each, lo, hi, offences[0].span)
        step.offences = offences
    for directive, broken_bounds in stale.items():
        step = state.record(STALE, directive, lo, hi, None)
        step.offences = broken_bounds
    return budget.has_match and not offences and not stale


def _line_start(text: bytes, pos: int) -> int:
    return text.rfind(b"\n", 0, pos) + 1


class _BudgetRule:
    """An EACH or an EXCEPT. Its pattern keeps the values that the variables have when the rule is made."""

    def __init__(self, state: MatchState, directive: Directive, lo: int, hi: int) -> None:
        assert directive.pattern
        self.state = state
        self.directive = directive
        self.pattern = directive.pattern
        self.lo = lo
        self.hi = hi
        self.finder = state.finder or state.load_finder()
        self.values = state.values(directive) or ()
        self.has_match = False
        if not state.faults:
            state.verdict.bounded_searches.append((directive, self.values, lo, hi))

    def matches(self, values: Values) -> Iterator[Match]:
        """Yields the matches that do not overlap, from left to right, and defines the variables of each."""
        state = self.state
        each_is_seen = state.tracing or state.options.reject_empty_vars  # if not, only the last definitions matter
        found = None
        for found in self.finder.find_all(self.pattern, values, self.lo, self.hi):
            if each_is_seen:
                state.define(self.directive, self.pattern.outputs, found[2])
            yield found
        if found:
            self.has_match = True
            if not each_is_seen:
                state.define(self.directive, self.pattern.outputs, found[2])

    def trace(self, start: int, end: int) -> None:
        if self.state.tracing:
            self.state.record(MATCHED, self.directive, self.lo, self.hi, (start, end))

    def matching_lines(self) -> set[int]:
        """Returns the start of each line that is touched by a match that keeps its bounds."""
        text = self.state.text
        lines = set()
        for start, end, _ in self.matches(self.values):
            self.trace(start, end)
            lines.add(_line_start(text, start))
            newline = text.find(b"\n", start, end - 1)
            while newline >= 0:
                lines.add(newline + 1)
                newline = text.find(b"\n", newline + 1, end - 1)
        return lines

    def offences(self) -> list[Offence]:
        """Matches the pattern as if it had no bounds, and returns each number that breaks one."""
        inputs = list(zip(self.pattern.inputs, self.values, strict=True))
        limits = {piece: value for piece, value in inputs if piece.kind == BOUND}
        without_limits = [None if piece in limits else value for piece, value in inputs]
        # The match has already settled what may stand before each number, so the laxer rule for that will do.
        bounds = [
            (index, piece, Bound(piece, limits[piece], self.finder.fold, after_text=True))
            for index, piece in enumerate(self.pattern.outputs)
            if piece in limits
        ]
        text = self.state.text
        offences: list[Offence] = []
        for start, end, spans in self.matches(without_limits):
            known_offences = len(offences)
            for index, piece, bound in bounds:
                span = spans[index]
                if bound.number_end(text, span[0]) != span[1]:
                    offences.append(Offence(self.directive, piece, limits[piece], span))
            if self.state.tracing and len(offences) == known_offences:
                self.trace(start, end)
        return offences
