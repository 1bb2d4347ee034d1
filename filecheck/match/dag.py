"""A group of DAG directives: each takes its first match that overlaps none of the group's earlier ones."""

from __future__ import annotations

from bisect import bisect_right

from filecheck.match.trace import DISCARDED, MATCHED, MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.state import MatchState
    from filecheck.match.trace import Span, Step
    from filecheck.syntax.directives import Directive

_MANY = 8  # matches in a group, from which on a pattern's searches are remembered


def run_group(state: MatchState, directives: Sequence[Directive], lo: int, hi: int) -> Span | None:
    """The span from the group's earliest match to its latest, or None if a directive has no match."""
    group = _Group(state, lo, hi)
    for index, directive in enumerate(directives):
        if failure := group.place(directive):
            failure.also_missing = group.rehearse(directives[index + 1 :])
            return None
    return min(group.starts), max(group.ends)


class _Group:
    def __init__(self, state: MatchState, lo: int, hi: int) -> None:
        self.state = state
        self.lo = lo
        self.hi = hi
        self.starts: list[int] = []  # of the matches so far, in the order of the input
        self.ends: list[int] = []
        self.history: list[int] = []  # the starts again, in the order of the directives
        # For a pattern: where each of its searches began, and how long the history was when it last matched.
        self.trails: dict[tuple[bytes, bytes], tuple[list[int], int]] = {}

    def trail(self, directive: Directive) -> list[int]:
        """A pattern that comes again would repeat its searches, up to the first match that was placed since."""
        pattern = directive.pattern
        if len(self.history) < _MANY or self.state.tracing or (pattern and pattern.inputs):
            return [self.lo]
        key = directive.fixed, pattern.as_regex() if pattern else b""
        trail, known = self.trails.get(key, ([self.lo], len(self.history)))
        del trail[bisect_right(trail, min(self.history[known:], default=self.hi)) :]
        self.trails[key] = trail, len(self.history)
        return trail

    def place(self, directive: Directive) -> Step | None:
        """Finds the directive a match of its own, or returns the failure."""
        state, starts, ends = self.state, self.starts, self.ends
        trail = self.trail(directive)
        lo = trail[-1]
        while span := state.search(directive, lo, self.hi):
            index = bisect_right(ends, span[0])
            if state.options.allow_dag_overlap or index == len(ends) or starts[index] >= span[1]:
                starts.insert(index, span[0])
                ends.insert(index, span[1])
                self.history.append(span[0])
                if state.tracing:
                    state.record(MATCHED, directive, lo, self.hi, span)
                return None
            if state.tracing:
                state.record(DISCARDED, directive, lo, self.hi, span).overlap = starts[index], ends[index]
            lo = ends[index]
            trail.append(lo)
        failure = state.record(MISSING, directive, lo, self.hi, None)
        failure.group_start = self.lo
        return failure

    def rehearse(self, directives: Sequence[Directive]) -> list[Step]:
        """Tries the rest of a failed group for the explanation's sake, and leaves the run as it was."""
        state = self.state
        kept = state.strings, state.numbers, state.verdict.steps
        state.strings, state.numbers, state.verdict.steps = state.strings.copy(), state.numbers.copy(), []
        failures = [self.place(directive) for directive in directives]
        state.strings, state.numbers, state.verdict.steps = kept
        return [failure for failure in failures if failure and failure.outcome == MISSING]
