"""Decides which input line each directive stands for, by a beam search for the cheapest edits.

A directive that matches may be matching the wrong line, far below the one that changed, so several readings are kept
until later directives tell them apart. Labels are placed first, as the matcher does. A -NOT and a budget take no
part: an edit must not be chosen for getting round one.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf, log2
from typing import NamedTuple

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import DAG, EMPTY, END, LABEL, NEXT, SAME, Directive
from filecheck.update.atoms import has_blocks, has_bound
from filecheck.update.edits import AMBIGUOUS, NO_LINE, Edit, NoEdit
from filecheck.update.placing import DEAREST, Place, Placer, Span, Variables

_WIDTH, _WITHIN = 4, 4.5  # the cheapest readings that are kept, and how much dearer than the best they may be
_EARLIEST, _HOPELESS = 2, 25.0  # the same for those that are further up the input than all of them
_EDIT, _GAINED, _LOST = 1.0, 1.1, 2.2
_MOST_GAINED = 24  # lines in one place
_SLIGHT = 4.0  # the most that a fit may cost which passes over a line that matches, or follows a gained one
_TIE = 0.1


class Trail(NamedTuple):
    """Where a directive was put, with the trail of those before it."""

    directive: Directive
    place: Place
    earlier: "Trail | None"


def _links(trail: Trail | None) -> Iterator[Trail]:
    while trail:
        yield trail
        trail = trail.earlier


class Reading(NamedTuple):
    cost: float
    pos: int  # where the next ordered directive starts looking
    variables: Variables
    trail: Trail | None = None
    floor: int = 0  # where a -DAG starts looking
    taken: tuple[Span, ...] = ()  # by the present group of -DAGs
    lost: int = 0  # directives that were just deleted: the next one has to confirm it by standing on the next line
    doubt: Directive | None = None  # one that another edit serves about as well


class Alignment(NamedTuple):
    placer: Placer
    trail: list[Trail]  # in the order of the file

    @property
    def edits(self) -> list[Edit]:
        return [link.place.edit for link in self.trail if link.place.edit]


def align(checks: Checks, text: bytes) -> Alignment:
    """Raises `NoEdit` if a directive has no credible place, or two."""
    search = _Search(checks, text)
    variables = Variables(checks.strings, checks.numbers)
    labels, _ = search.run([each for each in checks.ordered if each.kind == LABEL], variables, 0, len(text))
    trail: list[Trail] = []
    block: list[Directive] = []
    lo = 0
    for directive in checks.ordered:
        block += [each for each in directive.before if each.kind == DAG]
        if directive.kind == LABEL:
            label = labels.pop(0)
            placed, variables = search.run(block, variables, lo, label.place.span[0])
            trail += [*placed, label]
            block, lo = [], label.place.span[1]
            if checks.options.enable_var_scope:
                variables = variables.globals()
        elif directive.kind != END:
            block.append(directive)
    return Alignment(search.placer, trail + search.run(block, variables, lo, len(text))[0])


class _Search:
    def __init__(self, checks: Checks, text: bytes) -> None:
        self.placer = Placer(checks, text)
        self.lines = self.placer.lines
        self.limit = DEAREST  # on the cost of a fit, for the present reading
        self.overlap = checks.options.allow_dag_overlap
        self.last_use: dict[bytes, int] = {}
        self.after_not: set[Directive] = set()  # the -DAGs that start a new group
        for ordered in checks.ordered:
            for earlier, directive in zip([None, *ordered.before], [*ordered.before, ordered], strict=True):
                if earlier and earlier.kind != DAG:
                    self.after_not.add(directive)
                for piece in directive.pattern.inputs if directive.pattern else ():
                    self.last_use.update(dict.fromkeys(re.findall(rb"\$?\w+", piece.text), directive.line))

    def run(self, block: Sequence[Directive], variables: Variables, lo: int, hi: int) -> tuple[list[Trail], Variables]:
        """Places a run of directives in lo:hi. If they all hold as they are, that is the answer."""
        start = Reading(0.0, lo, variables, floor=lo)
        try:
            best = self._best(block, start, hi, edits=False)
        except NoEdit:
            best = self._best(block, start, hi, edits=True)
        return [*_links(best.trail)][::-1], best.variables

    def _best(self, block: Sequence[Directive], start: Reading, hi: int, edits: bool) -> Reading:
        beam = [start]
        for directive in block:
            following: list[Reading] = []
            for reading in beam:
                # Of the readings that trail, only one that is further up the input can make good a dear fit.
                behind = reading.pos < beam[0].pos and not reading.lost
                lead = min((new.cost for new in following if not new.lost), default=inf)
                self.limit = min(DEAREST if behind else 2 * (lead + _WITHIN - reading.cost - _EDIT), DEAREST)
                following += self._steps(reading, directive, hi, edits)
            if not following:
                raise NoEdit(NO_LINE, directive.line)
            beam = _pruned(following)
        ended = [reading for reading in beam if not reading.lost or self._is_last(reading, hi)]
        if not ended:
            raise NoEdit(NO_LINE, block[-1].line)
        best = _winner(ended)
        if best.doubt:
            raise NoEdit(AMBIGUOUS, best.doubt.line)
        return best

    def _is_last(self, reading: Reading, hi: int) -> bool:
        """Whether nothing of the block is left after a deletion, so that the line is lost and not just changed."""
        following = self.lines.at(reading.pos) + 1
        return reading.lost == 1 and (following >= self.lines.count or following == self.lines.at(hi))

    def _steps(self, reading: Reading, directive: Directive, hi: int, edits: bool) -> Iterator[Reading]:
        if directive.kind != DAG or not reading.taken or directive in self.after_not:
            reading = reading._replace(floor=reading.pos, taken=())
        if directive.kind in (NEXT, EMPTY):
            places = self._on_next_line(reading, directive, hi, edits)
        elif directive.kind == SAME:
            places = self._on_same_line(reading, directive, hi, edits)
        else:
            places = self._below(reading, directive, hi, edits)
        for place in places:
            yield self._advanced(reading, directive, place)

    def _on_next_line(self, reading: Reading, directive: Directive, hi: int, edits: bool) -> Iterator[Place]:
        placer, lines, variables = self.placer, self.lines, reading.variables
        wanted = lines.at(reading.pos) + 1
        reach = min(hi, lines.end(wanted + _MOST_GAINED) + 1)
        exact = placer.exact(directive, variables, reading.pos, reach)
        found = lines.at(exact.span[0]) if exact else -1
        if exact and found == wanted:
            yield exact
            return
        if not edits:
            return
        last = min(lines.at(reach), lines.count - 1, found - 1 if found > wanted else lines.count)
        places = [exact] if exact and found > wanted else []
        if directive.kind == NEXT and wanted <= last:
            start = lines.starts[wanted]
            places += placer.on_lines(directive, variables, (start, reach), [wanted], True, self.limit)
            slight = min(self.limit - 2 * _GAINED, _SLIGHT)
            if not any(place.edit and place.edit.cost < 1 for place in places):
                places += placer.anywhere(directive, variables, (lines.starts[wanted + 1], reach), last, slight)
        for place in places:
            gained = tuple(lines.texts[wanted : lines.at(place.span[0])])
            if not gained:
                yield place
            elif not any(has_blocks(link.directive) for link in islice(_links(reading.trail), reading.lost)):
                yield place._replace(edit=(place.edit or Edit(directive))._replace(gained=gained))
        if not has_bound(directive):
            yield Place((reading.pos, reading.pos), variables, Edit(directive, deleted=True))

    def _on_same_line(self, reading: Reading, directive: Directive, hi: int, edits: bool) -> Iterator[Place]:
        if reading.lost:
            return
        number = self.lines.at(reading.pos)
        exact = self.placer.exact(directive, reading.variables, reading.pos, min(hi, self.lines.end(number + 8)))
        if exact and self.lines.at(exact.span[0]) == number:
            yield exact
        elif edits and number < self.lines.count:
            yield from self.placer.on_lines(directive, reading.variables, (reading.pos, hi), [number])

    def _below(self, reading: Reading, directive: Directive, hi: int, edits: bool) -> Iterator[Place]:
        placer, lines, variables = self.placer, self.lines, reading.variables
        lo = reading.floor
        while (exact := placer.exact(directive, variables, lo, hi)) and (end := self._clash(reading, exact.span)):
            lo = end
        places = [exact] if exact else []
        if edits and not (exact and directive.kind == DAG):
            span = reading.floor, hi
            if exact:
                places += placer.anywhere(
                    directive, variables, span, lines.at(exact.span[0]) - 1, min(self.limit, _SLIGHT)
                )
            else:
                places += placer.anywhere(directive, variables, span, min(lines.at(hi), lines.count - 1), self.limit)
        for place in places:
            confirms = not reading.lost or lines.at(place.span[0]) == lines.at(reading.pos) + 1
            if confirms and not self._clash(reading, place.span):
                yield place

    def _clash(self, reading: Reading, span: Span) -> int:
        """The end of the match of an earlier -DAG that overlaps the span, or 0."""
        return 0 if self.overlap else next((hi for lo, hi in reading.taken if lo < span[1] and span[0] < hi), 0)

    def _advanced(self, reading: Reading, directive: Directive, place: Place) -> Reading:
        cost, edit = reading.cost, place.edit
        if edit:
            cost += _LOST * edit.deleted + bool(edit.changes) * (_EDIT + edit.cost / 2)
            cost += _GAINED * len(edit.gained) ** 0.7
        if reading.pos and directive.kind != DAG:
            cost += 0.1 * log2(max(self.lines.at(place.span[0]) - self.lines.at(reading.pos), 1))
        variables = place.variables
        if directive.pattern and (directive.pattern.inputs or directive.pattern.outputs):
            live = (item for item in variables.strings.items() if self.last_use.get(item[0], 0) > directive.line)
            variables = variables._replace(strings=dict(live))
        return reading._replace(
            cost=cost,
            pos=max(reading.pos, place.span[1]),
            variables=variables,
            trail=Trail(directive, place._replace(variables=reading.variables), reading.trail),
            taken=(*reading.taken, place.span) if directive.kind == DAG else (),
            lost=reading.lost + 1 if edit and edit.deleted else 0,
        )


def _pruned(readings: list[Reading]) -> list[Reading]:
    if len(readings) == 1:
        return readings
    alike: dict[object, list[Reading]] = {}
    for reading in readings:
        tables = (frozenset(table.items()) for table in (reading.variables.strings, reading.variables.numbers))
        alike.setdefault((reading.pos, reading.lost, reading.taken, *tables), []).append(reading)
    ranked = sorted(map(_winner, alike.values()), key=lambda reading: (reading.cost, reading.pos))
    best = next((reading for reading in ranked if not reading.lost), ranked[0])
    near = [reading for reading in ranked[:_WIDTH] if reading.cost <= best.cost + _WITHIN]
    earliest = min((reading.pos for reading in near if not reading.lost), default=inf)
    behind = [each for each in ranked[len(near) :] if not each.lost and each.pos < earliest]
    return near + [each for each in behind if each.cost <= best.cost + _HOPELESS][:_EARLIEST]


def _winner(readings: list[Reading]) -> Reading:
    """The cheapest of readings that nothing more can tell apart."""
    best, *rivals = sorted(readings, key=lambda reading: reading.cost)
    for rival in rivals:
        if rival.cost < best.cost + _TIE and not best.doubt:
            best = best._replace(doubt=_disputed(best.trail, rival.trail))
    return best


def _disputed(one: Trail | None, other: Trail | None) -> Directive | None:
    """A directive whose text the two trails change in different ways."""
    moved = False
    disputed = None
    while one and other and one is not other:
        edits = [link.place.edit or Edit(link.directive) for link in (one, other)]
        moved |= any(edit.deleted or edit.gained for edit in edits)
        if edits[0].spelling != edits[1].spelling:
            disputed = one.directive
        one, other = one.earlier, other.earlier
    # Where every line is checked, two ways to place a lost or gained line describe the same input.
    return None if moved and disputed and disputed.kind in (NEXT, EMPTY) else disputed
