"""The places in the input where one directive can stand, as it is or with changes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from filecheck.match.finder import resolve
from filecheck.match.python_finder import PythonState
from filecheck.match.state import MatchState
from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import Directive
from filecheck.syntax.source import Fault
from filecheck.update.atoms import BLOCKS, Atom, atoms_of, changed, has_bound
from filecheck.update.edits import OUT_OF_BOUNDS, Edit, NoEdit
from filecheck.update.fit import Fit
from filecheck.update.judge import changes_of, is_credible
from filecheck.update.lines import Lines
from filecheck.update.tokens import weight

_EFFORT = 700_000  # steps of fitting, which is several seconds
DEAREST = 20.0  # no fit costs more, however long the pattern
_SLACK = 1.6  # a line that costs this much more than the best is no rival

Span = tuple[int, int]


class Variables(NamedTuple):
    """Never changed in place, since readings share them."""

    strings: dict[bytes, bytes]
    numbers: dict[bytes, int]

    def globals(self) -> "Variables":
        return Variables(
            {name: text for name, text in self.strings.items() if name[:1] == b"$"},
            {name: number for name, number in self.numbers.items() if name[:1] == b"$"},
        )


class Place(NamedTuple):
    span: Span
    variables: Variables
    edit: Edit | None = None


class Placer:
    def __init__(self, checks: Checks, text: bytes) -> None:
        self.text = text
        self.lines = Lines(text, checks.options)
        self._state = (PythonState if checks.options.python_dialect else MatchState)(checks, text, False)
        self._effort = _EFFORT
        self._fits: dict[tuple[object, ...], tuple[float, Fit | None]] = {}

    def exact(self, directive: Directive, variables: Variables, lo: int, hi: int) -> Place | None:
        """Where the matcher would put the directive."""
        state = self._state
        defines = directive.pattern and directive.pattern.outputs
        state.strings = dict(variables.strings) if defines else variables.strings
        state.numbers = dict(variables.numbers)
        start = -1
        for _ in range(min(directive.count, hi - lo + 1)):
            if not (span := state.search(directive, lo, hi)):
                return None
            start, lo = span[0] if start < 0 else start, span[1]
        state.numbers.pop(b"@LINE", None)
        return Place((start, lo), Variables(state.strings, state.numbers) if defines else variables)

    def atoms(self, directive: Directive, variables: Variables) -> list[Atom]:
        """None of them, if a variable has no value."""
        faults: list[Fault] = []
        values = resolve(directive, variables.strings, {**variables.numbers, b"@LINE": directive.line}, faults)
        return [] if faults else atoms_of(directive, values)

    def anywhere(
        self, directive: Directive, variables: Variables, span: Span, last: int, limit: float = DEAREST
    ) -> Iterator[Place]:
        """The credible changes, up to a cost, that put the directive within the span, on a line up to `last`."""
        lines, first = self.lines, self.lines.at(span[0])
        if last < first or limit <= 0 or not (atoms := self.atoms(directive, variables)):
            return
        scores = lines.scores(atoms, first, last)
        self._effort -= len(scores) >> 3
        yield from self.on_lines(directive, variables, span, lines.likeliest(scores, first, last), limit=limit)

    def on_lines(
        self,
        directive: Directive,
        variables: Variables,
        span: Span,
        numbers: Sequence[int],
        anchored: bool = False,
        limit: float = DEAREST,
    ) -> Iterator[Place]:
        """The same for some lines. `anchored` says that the directive's kind asks for this very line."""
        atoms, (lo, hi) = self.atoms(directive, variables), span
        limit = widest = min(limit, 2.5 + 0.6 * sum(weight(atom.text) for atom in atoms if atom.kind not in BLOCKS))
        for number in numbers if atoms else ():
            line, offset = self.lines[number], self.lines.starts[number]
            fit = self.fit(directive, atoms, number, limit, max(lo - offset, 0))
            if not fit or not is_credible(fit.parts, line, anchored):
                continue
            changes = changes_of(fit.parts, line)
            place = self.exact(changed(directive, changes), variables, max(lo, offset), hi)
            if not place or self.lines.at(place.span[0]) != number:
                # The line is the directive's own, but for its bound: no other line may be taken in its place.
                if has_bound(directive) and limit == widest:
                    raise NoEdit(OUT_OF_BOUNDS, directive.line)
            elif changes:
                limit = min(limit, fit.cost + _SLACK)
                yield place._replace(edit=Edit(directive, changes, cost=fit.cost))

    def rivals(self, directive: Directive, variables: Variables, numbers: Sequence[int]) -> Iterator[Place]:
        """The places that the directive would have on each of these lines, were there no other directive."""
        for number in numbers:
            span = self.lines.starts[number], self.lines.end(number)
            exact = self.exact(directive, variables, *span)
            yield from [exact] if exact else self.on_lines(directive, variables, span, [number])

    def fit(self, directive: Directive, atoms: Sequence[Atom], number: int, limit: float, lo: int = 0) -> Fit | None:
        line = self.lines[number]
        key = directive, line.text, lo, *(atom.text for atom in atoms)
        tried, fit = self._fits.get(key, (0.0, None))
        if fit is None and tried < limit:
            before = line.work
            fit = line.fit(atoms, limit, lo)
            self._fits[key] = limit, fit
            self._effort -= line.work - before + len(atoms)
            if self._effort < 0:
                raise NoEdit("the input differs in too many places", directive.line)
        return fit if fit and fit.cost <= limit else None
