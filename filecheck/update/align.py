"""Decides which input line each directive stands for, by a beam search for the cheapest set of edits.

Taking each directive's first match is not enough, since that may be a wrong line far below the one that changed:

    check:  CHECK: one / CHECK: size 257 / CHECK: two / CHECK: size 257
    input:  one / size 288 / two / size 257
    result: CHECK: one / CHECK: size 288 / CHECK: two / CHECK: size 257

So the search keeps several hypotheses, each a way to place the directives so far, until later directives tell them
apart. `placing` offers the places for each directive, and `edit_guards` reviews the winner. A -NOT and a budget take
no part in the search, because an edit must not be chosen for getting round one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, log2
from typing import TYPE_CHECKING, NamedTuple

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import DAG, EMPTY, END, LABEL, NEXT, SAME, Directive
from filecheck.update.atoms import has_blocks, has_bound, variables_used
from filecheck.update.edits import AMBIGUOUS, NO_LINE, Edit, NoEdit, all_directives
from filecheck.update.placing import MAX_FIT_COST, Place, Placer, Variables

if TYPE_CHECKING:
    from filecheck.match.trace import Span

# The beam keeps the cheapest few hypotheses that are within a margin of the best.
_BEAM_WIDTH = 4
_BEAM_MARGIN = 4.5
# It also keeps a few dearer ones that have used up less of the input, since those may still win.
_RESERVE_WIDTH = 2
_RESERVE_MARGIN = 25.0

# What a hypothesis pays for each kind of edit.
_CHANGED_LINE = 1.0  # and half the cost of the fit
_GAINED_LINE = 1.1
_DELETED_LINE = 2.2
_REPLACED_BLOCK = 4.0  # added for a gained line in the place of a deleted directive that had a block
_TIE = 0.1  # hypotheses that are closer than this are equally good

_SMALL_FIT = 4.0  # the most that a fit may cost if an exact match lies further down, or if it follows a gained line
_CLOSE_FIT = 1.0  # a -NEXT that fits its own line for less is not fitted to the lines below
_MOST_GAINED = 24  # lines in one place
_SAME_REACH = 8  # lines that the match of a -SAME may run on for


class Placement(NamedTuple):
    """Where a directive was put. Placements form a linked list, whose tail hypotheses share."""

    directive: Directive
    span: Span
    edit: Edit | None
    variables: Variables  # before the match
    previous: Placement | None


class Alignment(NamedTuple):
    """The result of the search."""

    placer: Placer
    placements: list[Placement]  # in the order of the file

    @property
    def edits(self) -> list[Edit]:
        return [placement.edit for placement in self.placements if placement.edit]

    def room_of(self, index: int) -> Span:
        """Returns the input that a directive could move in, taking its -NEXTs and the like along."""
        lo, hi = 0, len(self.placer.text)
        for above in reversed(self.placements[:index]):
            if above.directive.kind != DAG:
                lo = above.span[1]
                break
        for below in self.placements[index + 1 :]:
            if below.directive.kind not in (NEXT, SAME, EMPTY, DAG):
                hi = below.span[0]
                break
        return lo, hi


class _Hypothesis(NamedTuple):
    """One way to place the directives so far."""

    cost: float
    pos: int  # the end of the furthest match
    variables: Variables
    latest: Placement | None = None
    search_start: int = 0  # this is `pos`, except within a group of -DAGs, where it is the group's start
    dag_matches: tuple[Span, ...] = ()  # of the present group of -DAGs
    pending_deletions: int = 0  # directives just deleted; the next one must confirm that by matching the next line
    ambiguous: Directive | None = None  # a directive that an equally good hypothesis edits in another way

    def placements(self) -> Iterator[Placement]:
        """Yields them from the latest back."""
        placement = self.latest
        while placement:
            yield placement
            placement = placement.previous


def align(checks: Checks, text: bytes) -> Alignment:
    """Places the labels first, as the matcher does, and then the directives between each two of them.

    Raises `NoEdit` if a directive has no credible place, or has two.
    """
    search = _BeamSearch(checks, text)
    variables = Variables(checks.strings, checks.numbers)
    labels, _ = search.run([each for each in checks.ordered if each.kind == LABEL], variables, 0, len(text))
    placements: list[Placement] = []
    block: list[Directive] = []
    lo = 0
    for directive in checks.ordered:
        block += [each for each in directive.before if each.kind == DAG]
        if directive.kind == LABEL:
            label = labels.pop(0)
            placed, variables = search.run(block, variables, lo, label.span[0])
            placements += [*placed, label]
            block = []
            lo = label.span[1]
            if checks.options.enable_var_scope:
                variables = variables.globals()
        elif directive.kind != END:
            block.append(directive)
    placed, _ = search.run(block, variables, lo, len(text))
    return Alignment(search.placer, placements + placed)


class _BeamSearch:
    def __init__(self, checks: Checks, text: bytes) -> None:
        self.placer = Placer(checks, text)
        self.lines = self.placer.lines
        self.dags_may_overlap = checks.options.allow_dag_overlap
        self.last_use = _last_uses(checks)
        self.starts_dag_group = {
            directive
            for ordered in checks.ordered
            for earlier, directive in pairwise([*ordered.before, ordered])
            if earlier.kind != DAG
        }
        self.hi = 0  # where the present block of the input ends
        self.may_edit = False
        self.fit_limit = MAX_FIT_COST  # for the hypothesis that is being extended

    def run(
        self, block: Sequence[Directive], variables: Variables, lo: int, hi: int
    ) -> tuple[list[Placement], Variables]:
        """Places a run of directives in lo:hi. Edits are tried only if the directives do not all match as they are."""
        self.hi = hi
        start = _Hypothesis(0.0, lo, variables, search_start=lo)
        try:
            best = self._best(block, start, may_edit=False)
        except NoEdit:
            best = self._best(block, start, may_edit=True)
        return list(best.placements())[::-1], best.variables

    def _best(self, block: Sequence[Directive], start: _Hypothesis, may_edit: bool) -> _Hypothesis:
        self.may_edit = may_edit
        beam = [start]
        for directive in block:
            extended: list[_Hypothesis] = []
            for hypothesis in beam:
                self.fit_limit = _fit_limit(hypothesis, beam[0], extended)
                extended += self._extensions(hypothesis, directive)
            if not extended:
                raise NoEdit(NO_LINE, directive.line)
            beam = _pruned(extended)
        finished = [each for each in beam if not each.pending_deletions or self._end_confirms_deletion(each)]
        if not finished:
            raise NoEdit(NO_LINE, block[-1].line)
        best = _cheapest(finished)
        if best.ambiguous:
            raise NoEdit(AMBIGUOUS, best.ambiguous.line)
        return best

    def _end_confirms_deletion(self, hypothesis: _Hypothesis) -> bool:
        """One last directive may be deleted if no input is left for it. Otherwise its line may just have changed.

        check:  CHECK: push / CHECK-NEXT: ret / CHECK-NEXT: nop
        input:  push / ret
        result: CHECK: push / CHECK-NEXT: ret
        """
        next_line = self.lines.at(hypothesis.pos) + 1
        at_the_end = next_line >= self.lines.count or next_line == self.lines.at(self.hi)
        return hypothesis.pending_deletions == 1 and at_the_end

    def _extensions(self, hypothesis: _Hypothesis, directive: Directive) -> list[_Hypothesis]:
        """Returns a new hypothesis for each place that the directive can take."""
        continues_group = directive.kind == DAG and hypothesis.dag_matches and directive not in self.starts_dag_group
        if not continues_group:
            hypothesis = hypothesis._replace(search_start=hypothesis.pos, dag_matches=())
        if directive.kind in (NEXT, EMPTY):
            places = self._on_next_line(hypothesis, directive)
        elif directive.kind == SAME:
            places = self._on_same_line(hypothesis, directive)
        else:
            places = self._further_down(hypothesis, directive)
        return [self._extended(hypothesis, directive, place) for place in places]

    def _on_next_line(self, hypothesis: _Hypothesis, directive: Directive) -> Iterator[Place]:
        """A -NEXT or -EMPTY that misses its line is changed, or deleted, or gets a new -NEXT for each line in its way.

        check:  CHECK: push / CHECK-NEXT: ret
        input:  push / nop / ret
        result: CHECK: push / CHECK-NEXT: nop / CHECK-NEXT: ret
        """
        lines, pos = self.lines, hypothesis.pos
        next_line = lines.at(pos) + 1
        reach = min(self.hi, lines.end(next_line + _MOST_GAINED) + 1)
        exact = self.placer.exact(directive, hypothesis.variables, pos, reach)
        if exact and lines.at(exact.span[0]) == next_line:
            yield exact
            return
        if not self.may_edit:
            return
        places = []
        last_line = min(lines.at(reach), lines.count - 1)
        if exact and lines.at(exact.span[0]) > next_line:
            places.append(exact)
            last_line = min(last_line, lines.at(exact.span[0]) - 1)
        if directive.kind == NEXT and next_line <= last_line:
            places += self._fits_of_next(directive, hypothesis.variables, next_line, last_line, reach)
        for place in places:
            gained = tuple(lines.texts[next_line : lines.at(place.span[0])])
            if not gained:
                yield place
            else:
                edit = place.edit or Edit(directive)
                yield place._replace(edit=edit._replace(gained=gained))
        if not has_bound(directive):
            yield Place((pos, pos), hypothesis.variables, Edit(directive, deleted=True))

    def _fits_of_next(
        self, directive: Directive, variables: Variables, next_line: int, last_line: int, reach: int
    ) -> list[Place]:
        """Fits a -NEXT to its own line and, unless that is a close fit, to the lines below."""
        span = self.lines.starts[next_line], reach
        places = list(self.placer.on_lines(directive, variables, span, [next_line], True, self.fit_limit))
        if not any(place.edit and place.edit.cost < _CLOSE_FIT for place in places):
            below = self.lines.starts[next_line + 1], reach
            limit = min(self.fit_limit - 2 * _GAINED_LINE, _SMALL_FIT)
            places += self.placer.on_likely_lines(directive, variables, below, last_line, limit)
        return places

    def _on_same_line(self, hypothesis: _Hypothesis, directive: Directive) -> Iterator[Place]:
        """A -SAME is only ever fitted to the rest of its line.

        check:  CHECK: f / CHECK-SAME: n=1
        input:  f n=2 / g n=1
        result: CHECK: f / CHECK-SAME: n=2
        """
        if hypothesis.pending_deletions:
            return
        pos, variables = hypothesis.pos, hypothesis.variables
        line = self.lines.at(pos)
        reach = min(self.hi, self.lines.end(line + _SAME_REACH))
        exact = self.placer.exact(directive, variables, pos, reach)
        if exact and self.lines.at(exact.span[0]) == line:
            yield exact
        elif self.may_edit and line < self.lines.count:
            yield from self.placer.on_lines(directive, variables, (pos, self.hi), [line])

    def _further_down(self, hypothesis: _Hypothesis, directive: Directive) -> Iterator[Place]:
        """Any other directive takes its exact match, or is fitted to a line above that. It is never deleted.

        check:  CHECK: one / CHECK: two / CHECK: three
        input:  one / three
        result: refused
        """
        lines, variables = self.lines, hypothesis.variables
        exact = self._first_free_match(hypothesis, directive)
        places = [exact] if exact else []
        span = hypothesis.search_start, self.hi
        if self.may_edit and not exact:
            last_line = min(lines.at(self.hi), lines.count - 1)
            places += self.placer.on_likely_lines(directive, variables, span, last_line, self.fit_limit)
        elif self.may_edit and exact and directive.kind != DAG:
            last_line = lines.at(exact.span[0]) - 1
            limit = min(self.fit_limit, _SMALL_FIT)
            places += self.placer.on_likely_lines(directive, variables, span, last_line, limit)
        for place in places:
            if hypothesis.pending_deletions and lines.at(place.span[0]) != lines.at(hypothesis.pos) + 1:
                continue
            if not self._end_of_overlap(hypothesis, place.span):
                yield place

    def _first_free_match(self, hypothesis: _Hypothesis, directive: Directive) -> Place | None:
        """Returns the first exact match that no earlier -DAG of the group has taken."""
        lo = hypothesis.search_start
        while exact := self.placer.exact(directive, hypothesis.variables, lo, self.hi):
            lo = self._end_of_overlap(hypothesis, exact.span)
            if not lo:
                return exact
        return None

    def _end_of_overlap(self, hypothesis: _Hypothesis, span: Span) -> int:
        """Returns the end of the match of an earlier -DAG that overlaps the span, or 0."""
        if not self.dags_may_overlap:
            for start, end in hypothesis.dag_matches:
                if start < span[1] and span[0] < end:
                    return end
        return 0

    def _extended(self, hypothesis: _Hypothesis, directive: Directive, place: Place) -> _Hypothesis:
        """Returns the hypothesis with one more directive placed, and its cost paid."""
        cost, edit = hypothesis.cost, place.edit
        deleted = edit is not None and edit.deleted
        if deleted:
            cost += _DELETED_LINE
        if edit and edit.changes:
            cost += _CHANGED_LINE + edit.cost / 2
        if edit and edit.gained:
            cost += _GAINED_LINE * len(edit.gained) ** 0.7  # lines that come together are cheaper
            if hypothesis.pending_deletions and hypothesis.latest and has_blocks(hypothesis.latest.directive):
                cost += _REPLACED_BLOCK
        if hypothesis.pos and directive.kind != DAG:
            distance = self.lines.at(place.span[0]) - self.lines.at(hypothesis.pos)
            cost += 0.1 * log2(max(distance, 1))  # a near line is a little likelier than a far one
        return hypothesis._replace(
            cost=cost,
            pos=max(hypothesis.pos, place.span[1]),
            variables=self._still_needed(place.variables, directive),
            latest=Placement(directive, place.span, edit, hypothesis.variables, hypothesis.latest),
            dag_matches=(*hypothesis.dag_matches, place.span) if directive.kind == DAG else (),
            pending_deletions=hypothesis.pending_deletions + 1 if deleted else 0,
        )

    def _still_needed(self, variables: Variables, directive: Directive) -> Variables:
        """Forgets the strings that no later directive uses, so that hypotheses that differ only in those can merge."""
        pattern = directive.pattern
        if not pattern or not (pattern.inputs or pattern.outputs):
            return variables
        live = {name: text for name, text in variables.strings.items() if self.last_use.get(name, 0) > directive.line}
        return variables._replace(strings=live)


def _last_uses(checks: Checks) -> dict[bytes, int]:
    """Returns the last check line that uses each variable."""
    return {name: directive.line for directive in all_directives(checks) for name in variables_used(directive)}


def _fit_limit(hypothesis: _Hypothesis, leader: _Hypothesis, extended: Sequence[_Hypothesis]) -> float:
    """Returns the cost above which a fit would put the hypothesis out of the beam, and so is not worth finding."""
    may_join_reserve = hypothesis.pos < leader.pos and not hypothesis.pending_deletions
    if may_join_reserve:
        return MAX_FIT_COST
    best_cost = min((each.cost for each in extended if not each.pending_deletions), default=inf)
    room = best_cost + _BEAM_MARGIN - hypothesis.cost - _CHANGED_LINE
    return min(2 * room, MAX_FIT_COST)  # a hypothesis pays half the cost of a fit


def _pruned(hypotheses: list[_Hypothesis]) -> list[_Hypothesis]:
    """Returns the next beam: the cheapest hypotheses, and then the reserve."""
    if len(hypotheses) == 1:
        return hypotheses
    # Hypotheses in the same state have the same future, so only the cheapest of them goes on.
    by_state: dict[object, list[_Hypothesis]] = {}
    for each in hypotheses:
        strings = frozenset(each.variables.strings.items())
        numbers = frozenset(each.variables.numbers.items())
        state = each.pos, each.pending_deletions, each.dag_matches, strings, numbers
        by_state.setdefault(state, []).append(each)
    ranked = sorted(map(_cheapest, by_state.values()), key=lambda each: (each.cost, each.pos))
    best = next((each for each in ranked if not each.pending_deletions), ranked[0])
    beam = [each for each in ranked[:_BEAM_WIDTH] if each.cost <= best.cost + _BEAM_MARGIN]
    earliest = min((each.pos for each in beam if not each.pending_deletions), default=inf)
    reserve = [
        each
        for each in ranked[len(beam) :]
        if not each.pending_deletions and each.pos < earliest and each.cost <= best.cost + _RESERVE_MARGIN
    ]
    return beam + reserve[:_RESERVE_WIDTH]


def _cheapest(hypotheses: list[_Hypothesis]) -> _Hypothesis:
    """Returns the cheapest hypothesis. It is marked as ambiguous if one that is as good asks for another edit.

    check:  CHECK: size 257
    input:  size 300 / size 320
    result: refused
    """
    best, *rivals = sorted(hypotheses, key=lambda each: each.cost)
    for rival in rivals:
        if rival.cost < best.cost + _TIE and not best.ambiguous:
            best = best._replace(ambiguous=_disputed(best, rival))
    return best


def _disputed(one: _Hypothesis, other: _Hypothesis) -> Directive | None:
    """Returns the first directive whose text the two hypotheses change in different ways."""
    lines_come_or_go = False
    disputed = None
    for ours, theirs in zip(one.placements(), other.placements(), strict=False):
        if ours is theirs:
            break
        our_edit = ours.edit or Edit(ours.directive)
        their_edit = theirs.edit or Edit(theirs.directive)
        if any(edit.deleted or edit.gained for edit in (our_edit, their_edit)):
            lines_come_or_go = True
        if our_edit.new_pattern != their_edit.new_pattern:
            disputed = ours.directive
    if lines_come_or_go and disputed and disputed.kind in (NEXT, EMPTY):
        return None  # where every line is checked, two ways to place a lost or gained line describe the same input
    return disputed
