"""Matches a group of consecutive CHECK-DAG directives for `engine`.

Every directive searches from the start of the group, so the matches may come in any order:

    CHECK-DAG: mul          add
    CHECK-DAG: add          mul
    CHECK:     ret          ret         searches from the end of `mul`, the match that is furthest on

Each directive takes its first match that overlaps no earlier match of the group, and never gives it back:

    CHECK-DAG: add          add r1
    CHECK-DAG: add r1       add r2      fails: the first directive has taken the `add` of `add r1`
"""

from __future__ import annotations

from bisect import bisect_right

from filecheck.match.trace import DISCARDED, MATCHED, MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.state import MatchState
    from filecheck.match.trace import SearchStep, Span
    from filecheck.syntax.directives import Directive

_LARGE_GROUP = 8  # once a group has this many matches, it pays to remember each pattern's searches


def run_group(state: MatchState, directives: Sequence[Directive], lo: int, hi: int) -> Span | None:
    """Returns the span from the group's earliest match to its latest, or None if a directive has no match."""
    group = _DagGroup(state, lo, hi)
    for index, directive in enumerate(directives):
        if failure := group.place(directive):
            failure.also_missing = group.find_other_missing(directives[index + 1 :])
            return None
    return min(group.starts), max(group.ends)


class _DagGroup:
    """The matches that one group has taken so far."""

    def __init__(self, state: MatchState, lo: int, hi: int) -> None:
        self.state = state
        self.lo = lo
        self.hi = hi
        # Where the matches start and end, in the order of the input.
        self.starts: list[int] = []
        self.ends: list[int] = []
        # The starts again, in the order of the directives.
        self.placed: list[int] = []
        # For each pattern: where its searches began, and how many matches had been placed at the time.
        self.past_searches: dict[tuple[bytes, bytes], tuple[list[int], int]] = {}

    def search_starts(self, directive: Directive) -> list[int]:
        """Returns where this pattern's searches have begun. The caller resumes at the last, and appends its own.

        This is a fast path for a pattern that is repeated, which would otherwise take quadratic time:

            CHECK-DAG: add      add
            CHECK-DAG: add      add     finds line 1 taken, and searches again after it
            CHECK-DAG: add      add     resumes after line 1

        A match that was placed since may change where a search resumes, so the starts beyond it are dropped.
        """
        if len(self.placed) < _LARGE_GROUP or self.state.tracing:  # a trace must show every search
            return [self.lo]
        pattern = directive.pattern
        if pattern and pattern.inputs:  # with variables, it may mean something else each time
            return [self.lo]
        key = (directive.fixed, pattern.as_regex() if pattern else b"")
        search_starts, placed_then = self.past_searches.get(key, ([self.lo], len(self.placed)))
        earliest_since = min(self.placed[placed_then:], default=self.hi)
        del search_starts[bisect_right(search_starts, earliest_since) :]
        self.past_searches[key] = (search_starts, len(self.placed))
        return search_starts

    def place(self, directive: Directive) -> SearchStep | None:
        """Gives the directive a match of its own. Returns the failure if there is none."""
        state, starts, ends = self.state, self.starts, self.ends
        search_starts = self.search_starts(directive)
        lo = search_starts[-1]
        while span := state.search(directive, lo, self.hi):
            start, end = span
            index = bisect_right(ends, start)  # the first taken match that ends after this one starts
            overlaps = index < len(ends) and starts[index] < end
            if not overlaps or state.options.allow_dag_overlap:
                starts.insert(index, start)
                ends.insert(index, end)
                self.placed.append(start)
                if state.tracing:
                    state.record(MATCHED, directive, lo, self.hi, span)
                return None
            if state.tracing:
                discarded = state.record(DISCARDED, directive, lo, self.hi, span)
                discarded.overlap = (starts[index], ends[index])
            lo = ends[index]
            search_starts.append(lo)
        failure = state.record(MISSING, directive, lo, self.hi, None)
        failure.group_start = self.lo
        return failure

    def find_other_missing(self, directives: Sequence[Directive]) -> list[SearchStep]:
        """Tries the rest of a failed group, so that the explanation can list every directive with no match.

        LLVM stops at the first failure, so these searches must leave the variables and the trace as they were.
        """
        state = self.state
        saved = (state.strings, state.numbers, state.verdict.steps)
        state.strings = state.strings.copy()
        state.numbers = state.numbers.copy()
        state.verdict.steps = []
        failures = [self.place(directive) for directive in directives]
        state.strings, state.numbers, state.verdict.steps = saved
        return [failure for failure in failures if failure and failure.outcome == MISSING]
