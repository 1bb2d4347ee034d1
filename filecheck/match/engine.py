"""The rules of the directives: where each one searches, and where its match may lie.

The command and the API call `match` with the `Checks` from `filecheck.syntax`, and hand the `Verdict` to
`filecheck.render`. In the examples here, the checks are on the left and the input is on the right.

A plain CHECK searches from the end of the previous match, which may be in the middle of a line:

    CHECK: load         load store
    CHECK: store
    CHECK: load                         fails: no `load` comes after `store`

NEXT, SAME and EMPTY search as a plain CHECK does. The first match must then be on the right line:

    CHECK:      add     add r1
    CHECK-NEXT: mul     mul r2          passes: one line break lies between the matches
    CHECK-NEXT: r2                      fails: the match is on the same line

    CHECK:      add     add r1
    CHECK-SAME: r1      mul r2          passes: no line break lies between the matches
    CHECK-SAME: r2                      fails: the match is on the next line

    CHECK: entry:       entry:
    CHECK-EMPTY:                        passes: the next line has nothing on it, not even a space
    CHECK-NEXT: ret     ret

The rules for LABEL, COUNT, DAG and NOT are shown on the functions that apply them.
"""

from __future__ import annotations

from filecheck.match.lines import BlockLines
from filecheck.match.state import MatchState
from filecheck.match.trace import ABSENT, EXCLUDED, MATCHED, MISSING, WRONG_LINE, Verdict
from filecheck.syntax.directives import DAG, EACH, LABEL, REQUIRED_BREAKS, Directive
from filecheck.syntax.source import CARRIAGE_RETURN, canonical

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.trace import Span
    from filecheck.syntax.checkfile import Checks
    from filecheck.syntax.next_lines import NextLines

# A COUNT that matches the empty string is repeated this often, for the trace, and is then taken as met.
_MAX_EMPTY_REPEATS = 100
_FAILED = -1  # in place of a position


def match(checks: Checks, text: bytes, trace: bool = False) -> Verdict:
    """Runs the checks. The verdict's steps are the failures or, with `trace`, every search.

    Each LABEL is found before the directives above it, and they cannot match beyond it:

        CHECK-LABEL: f:     f: nop
        CHECK: ret          g: ret      fails: this `ret` is outside the block of `f:`
        CHECK-LABEL: g:

    After a failure the run goes on with the next block. A label that is missing ends the run.
    """
    text = canonical(text, checks.options)
    state = _new_state(checks, text, trace)
    ordered = checks.sequence if state.tries_templates else checks.ordered
    labels = [(index, each) for index, each in enumerate(ordered) if each.kind == LABEL and isinstance(each, Directive)]
    first = 0  # the index of the block's first directive
    lo = 0
    for last, label in (*labels, (len(ordered), None)):
        if label:
            label_span = _find(state, label, lo, len(text))
            if label_span is None:
                break
            hi = label_span[1]
        else:
            hi = len(text)
        block = ordered[first : last + 1]
        if checks.options.enable_var_scope and first > 0 and block:
            state.forget_locals()
        _run_block(state, block, lo, hi)
        first = last + 1
        lo = hi
    return state.verdict


def _new_state(checks: Checks, text: bytes, trace: bool) -> MatchState:
    if checks.options.python_dialect:
        from filecheck.match.python_state import PythonState

        return PythonState(checks, text, trace)
    state = MatchState(checks, text, trace)
    # A template knows nothing of carriage returns, which count as line breaks, and it does not set @LINE.
    needs_last_line = any(b"@LINE" in pattern for pattern in checks.options.implicit_not)
    state.tries_templates = not (trace or needs_last_line or CARRIAGE_RETURN in text)
    return state


def line_breaks(text: bytes, start: int, end: int) -> int:
    """Counts the line breaks in text[start:end]. Each of LF, CR, CR LF and LF CR is one break."""
    if text.find(b"\r", start, end) < 0:
        return text.count(b"\n", start, end)
    count = 0
    unpaired = None  # the previous byte, if it began a line break
    for byte in text[start:end]:
        completes_pair = unpaired is not None and byte != unpaired
        if byte in b"\r\n" and not completes_pair:
            count += 1
            unpaired = byte
        else:
            unpaired = None
    return count


def _run_block(state: MatchState, block: Sequence[Directive | NextLines], lo: int, hi: int) -> None:
    """Runs the ordered directives of one block until one fails."""
    lines = None
    for item in block:
        if isinstance(item, Directive):
            lo = _run_ordered(state, item, lo, hi)
        else:
            lines = lines or BlockLines(state.text, lo, hi)
            lo = _run_next_lines(state, item, lines, lo, hi)
        if lo == _FAILED:
            return


def _run_ordered(state: MatchState, directive: Directive, lo: int, hi: int) -> int:
    """Runs an ordered directive, with the DAGs and NOTs above it. Returns the end of its match, or _FAILED."""
    gap_checks: Sequence[Directive] = ()
    if directive.before:
        lo, gap_checks = _run_dag_groups(state, directive.before, lo, hi)
        if lo == _FAILED:
            return _FAILED
    span = _find(state, directive, lo, hi)
    if span is None:
        return _FAILED
    start, end = span
    required = REQUIRED_BREAKS.get(directive.kind)
    on_wrong_line = required is not None and line_breaks(state.text, lo, start) != required
    if on_wrong_line and not state.allows_any_line(directive, lo):
        state.record(WRONG_LINE, directive, lo, hi, span)
        return _FAILED
    if gap_checks and not _run_gap_checks(state, gap_checks, lo, start):
        return _FAILED
    return end


def _run_next_lines(state: MatchState, run: NextLines, lines: BlockLines, lo: int, hi: int) -> int:
    """Runs consecutive NEXT lines, each on its own line of the input. One that is in doubt there is run as usual."""
    index = 0
    while lo != _FAILED and index < len(run.templates):
        index, lo = lines.match(run.templates, index, state.strings, lo)
        if index < len(run.templates):
            lo = _run_ordered(state, run.directives()[index], lo, hi)
            index += 1
    return lo


def _find(state: MatchState, directive: Directive, lo: int, hi: int) -> Span | None:
    """Finds an ordered directive as often as its count says. Returns the span from the first match to the last.

    A COUNT is that many plain CHECKs, so it does not forbid further matches:

        CHECK-COUNT-2: nop      nop nop     passes
                                nop
        CHECK-NOT: nop                      fails: this is how to ask for exactly two
    """
    nth = 1
    start = -1
    while span := state.search(directive, lo, hi):
        if state.tracing:
            state.record(MATCHED, directive, lo, hi, span, nth)
        if nth == 1:
            start = span[0]
        end = span[1]
        if nth == directive.count:
            return start, end
        if end == lo and nth > _MAX_EMPTY_REPEATS:
            uses_variables = directive.pattern and directive.pattern.inputs
            if not uses_variables:  # the same empty match would be found every time
                return start, end
        nth += 1
        lo = end
    state.record(MISSING, directive, lo, hi, None, nth)
    return None


def _run_dag_groups(
    state: MatchState, directives: Sequence[Directive], lo: int, hi: int
) -> tuple[int, Sequence[Directive]]:
    """Runs the directives between two ordered ones, as far as the last DAG.

    Returns where the last DAG group ends (or _FAILED), and the NOTs and EACHes after it, which cannot run until the
    next ordered directive has matched. A NOT between two DAGs splits them into groups that must match in order:

        CHECK-DAG: a        b
        CHECK-NOT: x        a
        CHECK-DAG: b                    fails: the search for `b` starts after `a`
    """
    gap_checks: list[Directive] = []
    group: list[Directive] = []
    for following, directive in enumerate(directives, 1):
        if directive.kind != DAG:
            gap_checks.append(directive)
            continue
        group.append(directive)
        if following < len(directives) and directives[following].kind == DAG:
            continue
        from filecheck.match.dag import run_group

        span = run_group(state, group, lo, hi)
        if span is None or not _run_gap_checks(state, gap_checks, lo, span[0]):
            return _FAILED, ()
        lo = span[1]
        gap_checks = []
        group = []
    return lo, gap_checks


def _run_gap_checks(state: MatchState, directives: Sequence[Directive], lo: int, hi: int) -> bool:
    """Runs NOTs and EACHes on the gap between two matches, and returns whether all passed. A failure stops none.

    A NOT sees only that gap:

        CHECK:     push     call push
        CHECK-NOT: call     nop         passes: neither `call` is between `push` and `pop`
        CHECK:     pop      pop call
    """
    passed = True
    for directive in directives:
        if directive.kind == EACH:
            from filecheck.match.budget import run_budget

            if not run_budget(state, directive, lo, hi):
                passed = False
            continue
        span = state.search(directive, lo, hi)
        if span or state.faults:
            state.record(EXCLUDED, directive, lo, hi, span)
            passed = False
        elif state.tracing:
            state.record(ABSENT, directive, lo, hi, None)
    return passed
