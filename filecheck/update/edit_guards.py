"""The reasons to refuse the cheapest edits. They come after the search, so that it seeks no way round them."""

import re
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import DAG, EACH, EMPTY, NEXT, NOT, SAME, Directive
from filecheck.syntax.pattern import LITERAL, REUSE, USE
from filecheck.update.align import Alignment, Trail
from filecheck.update.atoms import pieces_of
from filecheck.update.bad_output import objection
from filecheck.update.edits import AMBIGUOUS, NO_LINE, Edit, NoEdit
from filecheck.update.judge import are_strangers, is_credible
from filecheck.update.placing import Span
from filecheck.update.tokens import may_be_number, words

_CLEARLY = 0.4  # less than the cost of an edit: a fit that is this much better is the line that was meant
_SIBLING = 1.0
_RIVALS = 8
_SIGN = re.compile(rb"""(?<![^ "'])[-+](?=-?[A-Za-z])""")
_RARE = 3  # lines
_MOVED = "line {} of the input is closer to this directive, but out of order"


def check_edits(checks: Checks, alignment: Alignment) -> None:
    """Raises `NoEdit`."""
    trail, lines = alignment.trail, alignment.placer.lines
    _check_extent(trail)
    spans = (_covered(link, alignment) for link in trail)
    claimed = {number for lo, hi in spans for number in range(lines.at(lo), lines.at(hi) + 1)}
    guards = _guards(checks)
    for index, link in enumerate(trail):
        if edit := link.place.edit:
            _check_wording(edit)
            _check_variables(edit)
            _check_anchors(index, edit, trail)
            _check_guards(link, edit, guards.get(link.directive, ()), alignment)
            _check_name_is_gone(link, edit, claimed, alignment)
            if edit.deleted:
                _check_is_gone(link, alignment)
            if edit.changes and link.directive.kind not in (NEXT, SAME):
                _check_subject(edit)
                _check_not_moved(link, edit, claimed, alignment)
                _check_no_sibling(index, edit, claimed, alignment)


def _check_extent(trail: Sequence[Trail]) -> None:
    edits = [link.place.edit for link in trail if link.place.edit]
    lost = [edit for edit in edits if edit.deleted]
    if lost and (len(lost) * 2 > len(trail) or len(trail) == 2):
        raise NoEdit("the input has lost too much of what is checked", lost[0].directive.line)
    if sum(len(edit.gained) for edit in edits) > max(8, len(trail)):
        line = next(edit.directive.line for edit in edits if edit.gained)
        raise NoEdit("the input has gained more lines than the checks describe", line)


def _check_wording(edit: Edit) -> None:
    directive = edit.directive
    old = directive.source.text[directive.start : directive.end]
    cases = [(b"", line, line) for line in edit.gained]
    if edit.deleted:
        cases.append((old, b"", b""))
    elif edit.changes:
        cases.append((old, edit.spelling, b"".join(change.new for change in edit.changes)))
    for case in cases:
        if reason := objection(*case):
            raise NoEdit(reason, directive.line)


def _check_variables(edit: Edit) -> None:
    """A variable that loses the text in front of it, or has some glued to it, no longer holds what it did."""
    pieces = [piece for piece in pieces_of(edit.directive) if piece.defines or piece.kind in (USE, REUSE)]
    for change in edit.changes:
        for piece in pieces:
            bared = piece.defines and change.end == piece.start and change.old.strip() and not change.new
            glued = (change.start == piece.end and change.new[:1].isalnum() and not change.old[:1].isalnum()) or (
                change.end == piece.start and change.new[-1:].isalnum() and not change.old[-1:].isalnum()
            )
            if bared or glued:
                raise NoEdit(NO_LINE, edit.directive.line)


def _check_anchors(index: int, edit: Edit, trail: Sequence[Trail]) -> None:
    """A -NEXT that becomes another instruction is believed only between two that stay, and confirms no deletion."""
    if edit.directive.kind == NEXT and _changes_opcode(edit):
        earlier = trail[index - 1].place.edit
        if (earlier and earlier.deleted) or all(each.directive.kind != NEXT for each in trail[index + 1 : index + 2]):
            raise NoEdit(NO_LINE, edit.directive.line)


def _changes_opcode(edit: Edit) -> bool:
    first = _plain_words(edit.directive)[:1]
    return any([change.old] == first and are_strangers(change.old, change.new) for change in edit.changes)


def _check_subject(edit: Edit) -> None:
    """Text that found its line alone must keep its subject: its opcode, its options with their signs, whole strings."""
    old, new = edit.directive.source.text[edit.directive.start : edit.directive.end], edit.spelling
    options = Counter(_SIGN.findall(old)) - Counter(_SIGN.findall(new))
    halved = old.count(b'"') % 2 < new.count(b'"') % 2
    if (_changes_opcode(edit) and len(edit.changes) > 1) or options or halved:
        raise NoEdit(NO_LINE, edit.directive.line)


def _plain_words(directive: Directive) -> list[bytes]:
    return words(b" ".join(piece.text for piece in pieces_of(directive) if piece.kind == LITERAL))


def _guards(checks: Checks) -> dict[Directive, list[Directive]]:
    """For each directive, the -NOTs and budgets whose stretch of the input its match borders on."""
    guards: dict[Directive, list[Directive]] = {}
    groups: list[list[Directive]] = []
    for ordered in checks.ordered:
        groups += [[*group] for _, group in groupby(ordered.before, lambda each: each.kind == DAG)]
        groups.append([ordered])
    for index, group in enumerate(groups):
        if group[0].kind in (NOT, EACH):
            for neighbour in (*(groups[index - 1] if index else ()), *groups[index + 1]):
                guards.setdefault(neighbour, []).extend(group)
    return guards


def _check_guards(link: Trail, edit: Edit, guards: Sequence[Directive], alignment: Alignment) -> None:
    """Text that a directive matches is hidden from the -NOT beside it, so no edit may take in what that forbids."""
    placer, directive = alignment.placer, link.directive
    lo, hi = _covered(link, alignment)
    for guard in guards:
        if guard.line and (edit.gained or edit.deleted):
            raise NoEdit(f"a line has come or gone beside the directive on line {guard.line}", directive.line)
        old = directive.source.text[directive.start : directive.end]
        found = placer.exact(guard, link.place.variables, lo, hi)
        if found and (edit.gained or guard.kind == EACH or placer.text[slice(*found.span)] not in old):
            raise NoEdit("the edit would expect what a -NOT forbids", directive.line)


def _check_is_gone(link: Trail, alignment: Alignment) -> None:
    """A deleted line that the input has once, where nothing checks it, has moved."""
    placer, directive = alignment.placer, link.directive
    first = placer.exact(directive, link.place.variables, 0, len(placer.text)) if directive.kind == NEXT else None
    if first and not placer.exact(directive, link.place.variables, first.span[1], len(placer.text)):
        spans = (_covered(each, alignment) for each in alignment.trail)
        if not any(lo < first.span[1] <= hi for lo, hi in spans):
            raise NoEdit(_MOVED.format(placer.lines.at(first.span[0]) + 1), directive.line)


def _check_name_is_gone(link: Trail, edit: Edit, claimed: set[int], alignment: Alignment) -> None:
    """A rare word is what its check is about. If it stands in a line of the same shape, that is the check's line.

    A run of -NEXTs may take a new order, as long as that line is still among them.
    """
    placer, directive, lines = alignment.placer, link.directive, alignment.placer.lines
    lost = {word for change in edit.changes for word in words(change.old)} - {*words(edit.spelling)}
    kept = {*_plain_words(directive)} - lost
    for word in sorted(word for word in lost if not may_be_number(word)):
        holders = lines.holding(word)
        others = [n for n in holders if n not in claimed or directive.kind != NEXT] if len(holders) <= _RARE else []
        for number in others if directive.kind != NEXT and kept else ():
            if number != lines.at(link.place.span[0]) and {word, *kept} <= {*words(lines.texts[number])}:
                raise NoEdit(_MOVED.format(number + 1), directive.line)
        for place in placer.rivals(directive, link.place.variables, others):
            if not place.edit or word in words(place.edit.spelling):
                raise NoEdit(_MOVED.format(lines.at(place.span[0]) + 1), directive.line)


def _covered(link: Trail, alignment: Alignment) -> Span:
    """The input that a directive matches, with the lines that were added in front of it."""
    (lo, hi), edit, lines = link.place.span, link.place.edit, alignment.placer.lines
    return lines.starts[lines.at(lo) - len(edit.gained)] if edit and edit.gained else lo, hi


def _check_not_moved(link: Trail, edit: Edit, claimed: set[int], alignment: Alignment) -> None:
    """If a line that no directive stands for is closer to the pattern, the input has changed its order."""
    placer, directive = alignment.placer, link.directive
    atoms, lines = placer.atoms(directive, link.place.variables), placer.lines
    scores = {n: score for n, score in lines.scores(atoms, 0, lines.count).items() if n not in claimed}
    for number in nlargest(_RIVALS, scores, key=scores.__getitem__):
        fit = placer.fit(directive, atoms, number, max(edit.cost - _CLEARLY, 0.01))
        if fit and is_credible(fit.parts, lines[number], anchored=False):
            raise NoEdit(_MOVED.format(number + 1), directive.line)


def _check_no_sibling(index: int, edit: Edit, claimed: set[int], alignment: Alignment) -> None:
    """`Type: A` does not become `Type: B` if `Type: C` stands there too: A has gone, and B is just another entry."""
    placer, trail, lines = alignment.placer, alignment.trail, alignment.placer.lines
    strange = [change for change in edit.changes if change.old.replace(b"_", b"").isalnum()]
    if not (strange := [change for change in strange if are_strangers(change.old, change.new)]):
        return
    link, loose = trail[index], (NEXT, SAME, EMPTY, DAG)
    earlier = (each for each in reversed(trail[:index]) if each.directive.kind != DAG)
    lo = next((each.place.span[1] for each in earlier), 0)
    hi = next((each.place.span[0] for each in trail[index + 1 :] if each.directive.kind not in loose), len(placer.text))
    for place in placer.anywhere(edit.directive, link.place.variables, (lo, hi), min(lines.at(hi), lines.count - 1)):
        if place.edit and lines.at(place.span[0]) not in claimed and place.edit.cost < edit.cost + _SIBLING:
            theirs = {(change.start, change.end): change.new for change in place.edit.changes}
            if any(theirs.get((change.start, change.end), change.new) != change.new for change in strange):
                raise NoEdit(AMBIGUOUS, edit.directive.line)
