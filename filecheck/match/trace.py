"""The result of a run: a verdict, and a step for each search.

`state` records the steps. Everything that explains a failure or repairs a check file (`filecheck.render` and
`filecheck.update`) starts from them.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from filecheck.syntax.checkfile import Checks
    from filecheck.syntax.directives import Directive
    from filecheck.syntax.pattern import Piece, Values
    from filecheck.syntax.source import Fault

    Span = tuple[int, int]  # a start and an end
    Match = tuple[int, int, Sequence[Span]]  # a start, an end, and a span for each of the pattern's outputs
    BoundedSearch = tuple[Directive, Values, int, int]  # a directive, the values of its inputs, `lo` and `hi`

# The outcomes of a step that do not fail the run.
MATCHED = "matched"
ABSENT = "absent"  # a NOT found nothing
DISCARDED = "discarded"  # a DAG's match overlaps the earlier one at `overlap`
# The outcomes that fail it.
MISSING = "missing"  # the pattern was not found
INVALID = "invalid"  # a variable has no value, or an expression overflowed: see `faults`
WRONG_LINE = "wrong line"  # a NEXT, SAME or EMPTY matched on another line
EXCLUDED = "excluded"  # a NOT found something
OVER_BUDGET = "over budget"  # an EACH found `offences`
STALE = "stale"  # an EXCEPT matches no line; `offences` has the numbers whose bounds kept it from matching


class Offence:
    """A number that breaks a bound. `span` is the number in the input, and `piece` is the bound in `directive`."""

    __slots__ = ("directive", "limit", "piece", "span")

    def __init__(self, directive: Directive, piece: Piece, limit: int, span: Span) -> None:
        self.directive = directive
        self.piece = piece
        self.limit = limit
        self.span = span


class SearchStep:
    """One search of text[lo:hi] for a directive. `span` is the match, or (lo, lo) if there was none."""

    nth = 1  # which repeat of a COUNT
    values: Sequence[tuple[Piece, bytes]] = ()  # each input of the pattern that has a value after the search
    captures: Sequence[tuple[bytes, Span]] = ()  # each variable that the match defined, and where its text is
    overlap: Span = (0, 0)  # for DISCARDED: the earlier match that was in the way
    faults: Sequence[Fault] = ()  # for INVALID
    offences: Sequence[Offence] = ()  # for OVER_BUDGET and STALE

    # Only a failed DAG has these.
    group_start = 0  # where its group starts, which is before `lo` if a match was discarded
    also_missing: Sequence[SearchStep] = ()  # the later directives of its group that have no match either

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
    """Whether the input passed, with the steps taken and the final variables.

    `text` is the input in canonical form, and all spans refer to it. Without tracing, `steps` holds only the failures.
    """

    __slots__ = ("bounded_searches", "checks", "numbers", "passed", "steps", "strings", "text")

    def __init__(self, checks: Checks, text: bytes) -> None:
        self.checks = checks
        self.text = text
        self.passed = True
        self.steps: list[SearchStep] = []
        self.bounded_searches: list[BoundedSearch] = []  # each search for a bound or a budget, even without tracing
        self.strings = checks.strings.copy()
        self.numbers = checks.numbers.copy()

    @property
    def failures(self) -> list[SearchStep]:
        return [step for step in self.steps if step.failed]
