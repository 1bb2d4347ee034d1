"""Finds the places in the input where one directive can match, as it is or with changes to its text.

`align` asks a `Placer` about each directive, and chooses among the answers. To place a directive with changes, the
placer takes likely lines from `input_index`, fits the pattern to each with `fit`, drops the fits that `fit_guards`
rejects, and has the real matcher confirm the rest.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from filecheck.match.finder import resolve
from filecheck.match.python_state import PythonState
from filecheck.match.state import MatchState
from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import Directive
from filecheck.syntax.source import Fault
from filecheck.update.atoms import BLOCKS, WILDCARD, Atom, atoms_of, has_bound, with_changes
from filecheck.update.edits import OUT_OF_BOUNDS, Change, Edit, NoEdit
from filecheck.update.fit import Fit, InputLine, Part
from filecheck.update.fit_guards import is_credible, loses_too_much
from filecheck.update.input_index import InputIndex
from filecheck.update.tokens import PUNCTUATION, SPACE, drop_cost

if TYPE_CHECKING:
    from filecheck.match.trace import Span

MAX_FIT_COST = 20.0  # no fit costs more, however long the pattern
_MAX_WORK = 700_000  # steps of fitting for one input, which is several seconds
_RIVAL_MARGIN = 1.6  # a line that costs this much more than the best so far is not offered
_SIMILAR = 3.0  # the most that a fit costs to a line that resembles the pattern
_BRACKETS = ((b"<", b">"), (b"(", b")"), (b"[", b"]"), (b"'", b"'"), (b'"', b'"'))


class Variables(NamedTuple):
    """The variables at one point of the check file. They are shared, and so never changed in place."""

    strings: dict[bytes, bytes]
    numbers: dict[bytes, int]

    def globals(self) -> Variables:
        """Returns the variables that --enable-var-scope keeps at a label."""
        return Variables(
            {name: text for name, text in self.strings.items() if name.startswith(b"$")},
            {name: number for name, number in self.numbers.items() if name.startswith(b"$")},
        )


class Place(NamedTuple):
    """Somewhere that a directive could match, with the edit that it needs to match there."""

    span: Span
    variables: Variables  # after the match
    edit: Edit | None = None


class Placer:
    """Places directives in one input. It raises `NoEdit` once it has done too much work."""

    def __init__(self, checks: Checks, text: bytes) -> None:
        self.text = text
        self.lines = InputIndex(text, checks.options)
        state_class = PythonState if checks.options.python_dialect else MatchState
        self._state = state_class(checks, text, False)
        self._work_left = _MAX_WORK
        self._fits: dict[tuple[object, ...], tuple[float, Fit | None]] = {}  # each with the limit that was tried

    def exact(self, directive: Directive, variables: Variables, lo: int, hi: int) -> Place | None:
        """Returns the place in lo:hi where the matcher would put the directive as it is."""
        state = self._state
        defines = directive.pattern and directive.pattern.outputs
        state.strings = dict(variables.strings) if defines else variables.strings
        state.numbers = dict(variables.numbers)
        start, end = -1, lo
        for repeat in range(min(directive.count, hi - lo + 1)):
            span = state.search(directive, end, hi)
            if not span:
                return None
            if repeat == 0:
                start = span[0]
            end = span[1]
        state.numbers.pop(b"@LINE", None)
        return Place((start, end), Variables(state.strings, state.numbers) if defines else variables)

    def atoms(self, directive: Directive, variables: Variables) -> list[Atom]:
        """Returns the pattern's atoms, or none at all if it uses a variable that has no value."""
        faults: list[Fault] = []
        numbers = {**variables.numbers, b"@LINE": directive.line}
        values = resolve(directive, variables.strings, numbers, faults)
        return [] if faults else atoms_of(directive, values)

    def on_likely_lines(
        self, directive: Directive, variables: Variables, span: Span, last_line: int, limit: float = MAX_FIT_COST
    ) -> Iterator[Place]:
        """Does what `on_lines` does, for the likeliest lines from the start of the span to `last_line`."""
        first_line = self.lines.at(span[0])
        if last_line < first_line or limit <= 0:
            return
        atoms = self.atoms(directive, variables)
        if not atoms:
            return
        scores = self.lines.scores(atoms, first_line, last_line)
        self._work_left -= len(scores) // 8
        numbers = self.lines.likeliest(scores, first_line, last_line)
        yield from self.on_lines(directive, variables, span, numbers, limit=limit)

    def on_lines(
        self,
        directive: Directive,
        variables: Variables,
        span: Span,
        numbers: Sequence[int],
        anchored: bool = False,
        limit: float = MAX_FIT_COST,
    ) -> Iterator[Place]:
        """Yields a place on each of these lines where a credible change, up to a cost, makes the directive match.

        `anchored` says that a -NEXT asks for this very line. If a line fails only a bound, and no better line was
        found before it, it is the directive's own line and no other may be taken instead:

            check:  CHECK: k1 scratch=[[#<=0]]
            input:  k2 scratch=0 / k1 scratch=8
            result: refused, and not changed to k2
        """
        atoms = self.atoms(directive, variables)
        if not atoms:
            return
        lo, hi = span
        limit = first_limit = min(limit, _cost_limit(atoms))
        for number in numbers:
            line, line_start = self.lines[number], self.lines.starts[number]
            taken = max(lo - line_start, 0)
            fit = self.fit(directive, atoms, number, limit, taken)
            if not fit or not is_credible(fit.parts, line, anchored, taken):
                continue
            parts = fit.parts if line.options.match_full_lines else _without_outer_blanks(fit.parts)
            changes = _with_partner_brackets(_changes(parts, line), parts, line)
            place = self.exact(with_changes(directive, changes), variables, max(lo, line_start), hi)
            if not place or self.lines.at(place.span[0]) != number:
                if has_bound(directive) and limit == first_limit:
                    raise NoEdit(OUT_OF_BOUNDS, directive.line)
            elif changes:
                limit = min(limit, fit.cost + _RIVAL_MARGIN)
                yield place._replace(edit=Edit(directive, changes, cost=fit.cost))

    def ignoring_order(self, directive: Directive, variables: Variables, numbers: Sequence[int]) -> Iterator[Place]:
        """Yields the place that the directive would have on each of these lines, were there no other directive."""
        for number in numbers:
            span = self.lines.starts[number], self.lines.end(number)
            if exact := self.exact(directive, variables, *span):
                yield exact
            else:
                yield from self.on_lines(directive, variables, span, [number])

    def if_similar(self, directive: Directive, variables: Variables, number: int) -> Place | None:
        """Returns the directive's place on a line that it resembles, even if `fit_guards` would not allow the edit."""
        span = self.lines.starts[number], self.lines.end(number)
        if exact := self.exact(directive, variables, *span):
            return exact
        line, atoms = self.lines[number], self.atoms(directive, variables)
        fit = self.fit(directive, atoms, number, _SIMILAR) if atoms else None
        if not fit or loses_too_much(fit.parts, line, anchored=False):
            return None
        changes = tuple(_changes(fit.parts, line))
        place = self.exact(with_changes(directive, changes), variables, *span)
        return place and place._replace(edit=Edit(directive, changes, cost=fit.cost))

    def fit(self, directive: Directive, atoms: Sequence[Atom], number: int, limit: float, lo: int = 0) -> Fit | None:
        """Returns the best fit to a line, up to a cost. Results are kept, and lines with the same text share them."""
        line = self.lines[number]
        key = directive, line.text, lo, *(atom.text for atom in atoms)
        limit_tried, fit = self._fits.get(key, (0.0, None))
        if fit is None and limit_tried < limit:
            work_before = line.work
            fit = line.fit(atoms, limit, lo)
            self._fits[key] = limit, fit
            self._work_left -= line.work - work_before + len(atoms)
            if self._work_left < 0:
                raise NoEdit("the input differs in too many places", directive.line)
        return fit if fit and fit.cost <= limit else None


def _cost_limit(atoms: Sequence[Atom]) -> float:
    """Returns the most that a fit may cost: a little over half of what it costs to drop all the plain text."""
    return 2.5 + 0.6 * sum(drop_cost(atom.text) for atom in atoms if atom.kind not in BLOCKS)


def _without_outer_blanks(parts: list[Part]) -> list[Part]:
    """A blank that a dropped end leaves outermost goes too. FileCheck would ignore it, so it cannot end a number.

    check:  CHECK: the size is 4 ;
    input:  the size is 4 bytes
    result: CHECK: the size is 4{{ }}
    """
    if len(parts) > 2 and _is_dropped(parts[-1]) and _is_blank(parts[-2]):
        *parts, blank, dropped = parts
        parts.append(Part(False, blank.atoms + dropped.atoms, blank.start, blank.start))
    if len(parts) > 2 and _is_dropped(parts[0]) and _is_blank(parts[1]):
        dropped, blank, *parts = parts
        parts.insert(0, Part(False, dropped.atoms + blank.atoms, blank.end, blank.end))
    return parts


def _is_dropped(part: Part) -> bool:
    return not part.kept and part.start == part.end


def _is_blank(part: Part) -> bool:
    return part.kept and part.atoms[0].kind == SPACE


def _changes(parts: Sequence[Part], line: InputLine) -> list[Change]:
    """Returns a change to the check file for each part that is replaced."""
    changes = []
    pos = next(part.atoms[0].start for part in parts if part.atoms)
    for previous, part in zip([None, *parts], parts, strict=False):
        end = part.atoms[-1].end if part.atoms else pos
        if not part.kept:
            start = part.start + _taken_from_wildcard(previous, part, line)
            changes.append(Change(pos, end, part.old_text, line.text[start : part.end], start))
        pos = end
    return changes


def _taken_from_wildcard(previous: Part | None, part: Part, line: InputLine) -> int:
    """Returns how much of a part's new text belongs to the wildcard before it. A fit takes that if it is cheaper.

    check:  CHECK: store {{%.*}}, <4 x float>* %p
    input:  store %3, ptr %p
    result: CHECK: store {{%.*}}, ptr %p
    """
    follows_wildcard = previous is not None and previous.kept and previous.atoms[0].kind == WILDCARD
    if not follows_wildcard or not part.atoms or part.atoms[0].kind != PUNCTUATION:
        return 0
    stray, found, _ = line.text[part.start : part.end].partition(part.atoms[0].text)
    return len(stray) if found and stray.isalnum() else 0


def _with_partner_brackets(changes: list[Change], parts: Sequence[Part], line: InputLine) -> tuple[Change, ...]:
    """A bracket or quote that a change brings in takes its partner along, if that is just outside the match.

    check:  CHECK: _start:
    input:  0010 <_start>:
    result: CHECK: <_start>:
    """
    first, last = parts[0], parts[-1]
    added = b"".join(change.new for change in changes)
    for opener, closer in _BRACKETS:
        if opener == closer:
            lacks_opener = lacks_closer = added.count(closer) % 2 == 1
        else:
            lacks_opener = added.count(closer) > added.count(opener)
            lacks_closer = added.count(opener) == added.count(closer) + 1
        if lacks_opener and first.kept and line.text.endswith(opener, 0, first.start):
            start = first.atoms[0].start
            changes = [Change(start, start, b"", opener, first.start - 1), *changes]
        elif lacks_closer and last.kept and line.text.startswith(closer, last.end):
            end = last.atoms[0].end
            changes = [*changes, Change(end, end, b"", closer, last.end)]
    return tuple(changes)
