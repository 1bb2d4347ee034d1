"""What a run leaves behind: a verdict, and a step for each search."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from filecheck.syntax.checkfile import Checks
    from filecheck.syntax.directives import Directive
    from filecheck.syntax.pattern import Piece
    from filecheck.syntax.source import Fault

    Span = tuple[int, int]

# The outcomes of a step that do not fail the run.
MATCHED = "matched"
ABSENT = "absent"  # a NOT found nothing
DISCARDED = "discarded"  # a DAG's match overlaps the earlier one at `overlap`
# Those that do.
MISSING = "missing"
INVALID = "invalid"  # a variable has no value, or an expression overflowed: see `faults`
WRONG_LINE = "wrong line"
EXCLUDED = "excluded"  # a NOT found something
OVER_BUDGET = "over budget"  # an EACH found `offences`
STALE = "stale"  # an EXCEPT matches no line; `offences` has the lines that miss only its bounds


class Offence:
    """A number at `span` that breaks the bound `piece` of `directive`, whose limit came to `limit`."""

    __slots__ = ("directive", "limit", "piece", "span")

    def __init__(self, directive: Directive, piece: Piece, limit: int, span: Span) -> None:
        self.directive = directive
        self.piece = piece
        self.limit = limit
        self.span = span


class Step:
    """One search, of text[lo:hi]. `span` is the match, and is (lo, lo) if there was none."""

    nth = 1  # which repeat of a COUNT
    values: Sequence[
        tuple[Piece, bytes]
    ] = ()  # of the pattern's inputs, after the search; those with none are left out
    captures: Sequence[tuple[bytes, Span]] = ()
    overlap: Span = (0, 0)
    group_start = 0  # of a failed DAG: where its group starts, which is before `lo` if a match was discarded
    faults: Sequence[Fault] = ()
    offences: Sequence[Offence] = ()
    also_missing: Sequence[Step] = ()  # the later directives of a failed DAG group that have no match either
    # The variables after the search. Only a failure has them.
    strings: Mapping[bytes, bytes] = {}
    numbers: Mapping[bytes, int] = {}

    def __init__(self, outcome: str, directive: Directive, lo: int, hi: int, span: Span) -> None:
        self.outcome = outcome
        self.directive = directive
        self.lo = lo
        self.hi = hi
        self.span = span

    @property
    def failed(self) -> bool:
        return self.outcome not in (MATCHED, ABSENT, DISCARDED)


class Verdict:
    """`text` is the canonical input, which all spans refer to. Without tracing, `steps` holds only the failures."""

    __slots__ = ("checks", "numbers", "passed", "steps", "strings", "text")

    def __init__(self, checks: Checks, text: bytes) -> None:
        self.checks = checks
        self.text = text
        self.passed = True
        self.steps: list[Step] = []
        self.strings = checks.strings.copy()
        self.numbers = checks.numbers.copy()

    @property
    def failures(self) -> list[Step]:
        return [step for step in self.steps if step.failed]
