"""Refuses to delete a directive if the checks would then notice less, although its own line seems to have gone.

`align` finds the cheapest way to explain the input, and that may be to delete a strict directive and let a loose
neighbour or a new line stand for its line. These guards run on its result, after `value_names`.
"""

from collections.abc import Sequence
from copy import copy
from itertools import filterfalse, islice

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import EMPTY, NEXT, Directive
from filecheck.syntax.pattern import USE, Pattern, Piece
from filecheck.syntax.source import decode
from filecheck.update.align import Alignment, Placement
from filecheck.update.atoms import has_blocks, pieces_of, plain_words, variables_used, with_changes
from filecheck.update.damage import BoundDirective, check_successor
from filecheck.update.edits import BLOCK_MARK, NoEdit, all_directives, pattern_text
from filecheck.update.input_index import InputIndex
from filecheck.update.placing import Placer
from filecheck.update.tokens import terms, words

_NEIGHBOURS = 4  # the line of a deleted directive may have gone to one of this many directives on either side


def check_deletions(checks: Checks, alignment: Alignment) -> None:
    """Raises `NoEdit` unless every deletion passes every guard."""
    placements = alignment.placements
    lost: dict[bytes, Piece] = {}  # the definitions that have gone with their directives
    for index, deleted in enumerate(placements):
        if not _is_deleted(deleted):
            continue
        _check_end_of_list(deleted, placements[index + 1 : index + 2])
        loosened = _defining_what_it_uses(deleted.directive, lost)
        lost |= {piece.defines: piece for piece in pieces_of(loosened) if piece.defines}
        for neighbour in _neighbours(placements, index):
            _check_neighbour(checks, alignment.placer, deleted, loosened, neighbour)
            _check_gained_lines(deleted, neighbour, alignment.placer.lines)
    if lost:
        _check_lost_definitions(checks, alignment)


def _check_neighbour(
    checks: Checks, placer: Placer, deleted: Placement, loosened: Directive, neighbour: Placement
) -> None:
    """If the deleted directive fits a neighbour's line, the neighbour must catch all that it would catch there.

    check:  CHECK: a / CHECK-NEXT: .set x, / CHECK-NEXT: .long / CHECK-NEXT: .long 8 / CHECK-NEXT: b
    input:  a / .set x, / .long 8 / b
    result: refused, since `.long` alone would stand for `.long 8`
    """
    if not deleted.directive.kind == neighbour.directive.kind == NEXT:
        return
    number = placer.lines.at(neighbour.span[0])
    if place := placer.if_similar(loosened, deleted.variables, number):
        old = with_changes(deleted.directive, place.edit.changes if place.edit else ())
        new = with_changes(neighbour.directive, neighbour.edit.changes if neighbour.edit else ())
        line = placer.lines.texts[number]
        check_successor(checks, line, BoundDirective(old, place.variables), BoundDirective(new, neighbour.variables))


def _check_lost_definitions(checks: Checks, alignment: Alignment) -> None:
    """A definition is not deleted while its variable is in use, since an older value of it may match by chance.

    check:  CHECK: def [[X:r.]] / CHECK: f: / CHECK-NEXT: ld [[X:r.]] / CHECK-NEXT: use [[X]]
    input:  def r1 / f: / use r1
    result: refused
    """
    deleted = {edit.directive for edit in alignment.edits if edit.deleted}
    lost: dict[bytes, Directive] = {}
    for directive in all_directives(checks):
        if not directive.pattern:
            continue
        defined = [piece.defines for piece in directive.pattern.outputs]
        if directive in deleted:
            lost |= dict.fromkeys(defined, directive)
            continue
        for name in variables_used(directive):
            if name in lost:
                reason = f"the input has lost this line, and line {directive.line} needs its variable {decode(name)}"
                raise NoEdit(reason, lost[name].line)
        for name in defined:
            lost.pop(name, None)


def _is_deleted(placement: Placement) -> bool:
    return placement.edit is not None and placement.edit.deleted


def _neighbours(placements: Sequence[Placement], index: int) -> list[Placement]:
    """Returns the nearest directives that stay, above and below."""
    above = (placements[at] for at in range(index - 1, -1, -1))
    below = (placements[at] for at in range(index + 1, len(placements)))
    return [each for side in (above, below) for each in islice(filterfalse(_is_deleted, side), _NEIGHBOURS)]


def _check_end_of_list(deleted: Placement, following: Sequence[Placement]) -> None:
    """The `]` or the -EMPTY that ends a run of -NEXTs says that there is no further item. It must stay.

    check:  CHECK: flags [ / CHECK-NEXT: read / CHECK-NEXT: ] / CHECK: size
    input:  flags [ / read / size
    result: refused
    """
    is_last = not any(each.directive.kind in (NEXT, EMPTY) for each in following)
    if is_last and not terms(pattern_text(deleted.directive)):
        reason = "the edit would check less: it would accept more lines where this directive ends a list"
        raise NoEdit(reason, deleted.directive.line)


def _check_gained_lines(deleted: Placement, neighbour: Placement, lines: InputIndex) -> None:
    """A directive with a block must not come back as plain text: in its own place, or nearby with half of its words.

    check:  CHECK: def [[X:r[0-9]]] / CHECK-NEXT: use [[X]] / CHECK-NEXT: ret
    input:  def r1 / use r2 / ret
    result: refused, though a new line with `use r2` would pass
    """
    directive = deleted.directive
    gained = neighbour.edit.gained if neighbour.edit and has_blocks(directive) else ()
    own_line, own_words = lines.at(deleted.span[0]) + 1, set(plain_words(directive))
    uses = [b"[[%s]]" % name for name in variables_used(directive)]
    for number, pattern in enumerate(gained, lines.at(neighbour.span[0]) - len(gained)):
        is_similar = 2 * len(own_words & set(words(pattern))) >= len(own_words)
        keeps_blocks = BLOCK_MARK in pattern and all(use in pattern for use in uses)
        if (number == own_line or is_similar) and not keeps_blocks:
            reason = f"line {number + 1} of the input fits only without this directive's variables or expressions"
            raise NoEdit(reason, directive.line)


def _defining_what_it_uses(directive: Directive, definitions: dict[bytes, Piece]) -> Directive:
    """Returns the directive with each of these variables defined where it was used, so that any value will do."""
    if not directive.pattern or not any(piece.text in definitions for piece in directive.pattern.inputs):
        return directive
    changed = copy(directive)
    changed.pattern = Pattern(directive.pattern.margin)
    for piece in directive.pattern.pieces:
        if piece.kind == USE and piece.text in definitions:
            definition = copy(definitions[piece.text])
            definition.start, definition.end = piece.start, piece.end
            piece = definition
        changed.pattern.add(piece)
    return changed
