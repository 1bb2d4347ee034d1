"""The matcher: one pure function from checks and input to a verdict with its trace."""

from __future__ import annotations

from filecheck.match.state import MatchState
from filecheck.match.trace import ABSENT, EXCLUDED, MATCHED, MISSING, WRONG_LINE, Verdict
from filecheck.syntax.directives import DAG, EACH, EMPTY, LABEL, NEXT, SAME
from filecheck.syntax.source import canonical

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.trace import Span
    from filecheck.syntax.checkfile import Checks
    from filecheck.syntax.directives import Directive

_LINES_DOWN = {NEXT: 1, EMPTY: 1, SAME: 0}


def match(checks: Checks, text: bytes, trace: bool = False) -> Verdict:
    """Runs the checks. Failures are always in the verdict's steps; with `trace`, so is every other search.

    Labels are found first and cut the input into blocks. A failure ends its block, and a missing label the run.
    """
    text = canonical(text, checks.options)
    if checks.options.python_dialect:
        from filecheck.match.python_finder import PythonState

        state: MatchState = PythonState(checks, text, trace)
    else:
        state = MatchState(checks, text, trace)
    ordered = checks.ordered
    labels = [index for index, directive in enumerate(ordered) if directive.kind == LABEL]
    first = lo = 0
    for label in (*labels, len(ordered)):
        hi = len(text)
        if label < len(ordered):
            span = _find(state, ordered[label], lo, hi)
            if span is None:
                break
            hi = span[1]
        if 0 < first < len(ordered) and checks.options.enable_var_scope:
            state.forget_locals()
        _run_block(state, ordered[first : label + 1], lo, hi)
        first, lo = label + 1, hi
    return state.verdict


def line_breaks(text: bytes, start: int, end: int) -> int:
    """How many lines end in text[start:end]. A lone CR ends one too, and so does a CR and an LF in either order."""
    if text.find(b"\r", start, end) < 0:
        return text.count(b"\n", start, end)
    count = unpaired = 0
    for byte in text[start:end]:
        if byte in b"\r\n" and unpaired in (0, byte):
            count += 1
            unpaired = byte
        else:
            unpaired = 0
    return count


def _run_block(state: MatchState, directives: Sequence[Directive], lo: int, hi: int) -> None:
    text = state.text
    absent: Sequence[Directive]
    for directive in directives:
        absent = directive.before
        if absent:
            lo, absent = _run_unordered(state, absent, lo, hi)
            if lo < 0:
                return
        span = _find(state, directive, lo, hi)
        if span is None:
            return
        down = _LINES_DOWN.get(directive.kind)
        if down is not None and line_breaks(text, lo, span[0]) != down and not state.forgives(directive, lo, span[0]):
            state.record(WRONG_LINE, directive, lo, hi, span)
            return
        if absent and not _run_absent(state, absent, lo, span[0]):
            return
        lo = span[1]


def _find(state: MatchState, directive: Directive, lo: int, hi: int) -> Span | None:
    """Finds an ordered directive as often as it asks for. The span runs from the first match to the last."""
    nth = 1
    start = -1
    while span := state.search(directive, lo, hi):
        if state.tracing:
            state.record(MATCHED, directive, lo, hi, span, nth)
        if nth == 1:
            start = span[0]
        if nth == directive.count or (
            span[1] == lo and nth > 100 and not (directive.pattern and directive.pattern.inputs)
        ):
            return start, span[1]  # an empty match would only be found again, however large the count
        nth += 1
        lo = span[1]
    state.record(MISSING, directive, lo, hi, None, nth)
    return None


def _run_unordered(
    state: MatchState, directives: Sequence[Directive], lo: int, hi: int
) -> tuple[int, Sequence[Directive]]:
    """Runs the DAG groups, and what must be absent before each. Returns where they end (-1: failed), and the rest."""
    absent: list[Directive] = []
    group: list[Directive] = []
    for index, directive in enumerate(directives, 1):
        (group if directive.kind == DAG else absent).append(directive)
        if group and (index == len(directives) or directives[index].kind != DAG):
            from filecheck.match.dag import run_group

            span = run_group(state, group, lo, hi)
            if span is None or not _run_absent(state, absent, lo, span[0]):
                return -1, ()
            lo, absent, group = span[1], [], []
    return lo, absent


def _run_absent(state: MatchState, directives: Sequence[Directive], lo: int, hi: int) -> bool:
    """Runs NOT and EACH directives on the stretch between two matches. All of them run, even after a failure."""
    passed = True
    for directive in directives:
        if directive.kind == EACH:
            from filecheck.match.budget import run_budget

            passed &= run_budget(state, directive, lo, hi)
        elif (span := state.search(directive, lo, hi)) or state.faults:
            state.record(EXCLUDED, directive, lo, hi, span)
            passed = False
        elif state.tracing:
            state.record(ABSENT, directive, lo, hi, None)
    return passed
