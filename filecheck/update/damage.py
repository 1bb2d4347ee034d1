"""Tests an edit as one would test a test: it damages the input, and sees whether the checks notice.

An edit weakens a check if some damage fails the old directive and passes the new one. The old directive fails on the
input as it is, so it gets the line with the edit undone, and with the same damage:

                    directive       line                damaged         verdict
    before          f(a, 4)         f(a, 4)             f(a, 45)        fails
    after           f(a, 4          f(a, 4 bytes)       f(a, 45 bytes)  passes, so this edit is weaker

`keep_strength` first tries to mend such an edit by pinning the pattern's ends, and refuses it if that does not help.
It knows nothing of how `fit` came to the edit, so it also stops the harm that no other guard foresees.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import NEXT, Directive
from filecheck.syntax.source import decode
from filecheck.update.align import Alignment, Placement
from filecheck.update.atoms import with_changes
from filecheck.update.edits import Change, Edit, NoEdit, as_block
from filecheck.update.input_index import InputIndex
from filecheck.update.placing import Placer, Variables
from filecheck.update.tokens import PUNCTUATION, SPACE, TERMS, TOKEN, WORD, common_start, kind_of, terms

_MOST_TERMS = 40  # of a longer line, only this many terms are damaged between two changes
_SHORTEST_NAME = 5  # a shorter word, such as `i32` or `ptr`, recurs in a line by chance
_SHOWN = 80  # bytes of a damaged line that a message quotes
# Each letter and digit becomes the next of its kind, so that an expression such as `[0-9a-f]+` still takes it.
_NEXT_OF_ITS_KIND = bytes.maketrans(
    b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_",
    b"1234567891bcdefahijklmnopqrstuvwxyzgBCDEFAHIJKLMNOPQRSTUVWXYZGx",
)


class _Stretch(NamedTuple):
    """A part of an input line, as the old directive expected it and as it is now."""

    old: bytes
    new: bytes


class _Damage(NamedTuple):
    """One damaged line, for the old directive and for the new."""

    old: bytes
    new: bytes


class BoundDirective(NamedTuple):
    """A directive, with the values that its variables have."""

    directive: Directive
    variables: Variables


class _MatchedLine(NamedTuple):
    """The line on which a match starts, and the columns of the match."""

    text: bytes
    start: int
    end: int


def keep_strength(checks: Checks, alignment: Alignment) -> Alignment:
    """Returns the alignment, with the ends of a pattern pinned where that is needed. Raises `NoEdit`."""
    placements = []
    for placement in alignment.placements:
        if placement.edit and placement.edit.changes:
            placement = _as_strong_as_before(checks, placement, _line_of(placement, alignment.placer.lines))
        placements.append(placement)
    return alignment._replace(placements=placements)


def check_successor(checks: Checks, line: bytes, old: BoundDirective, new: BoundDirective) -> None:
    """Raises `NoEdit` unless the new directive catches all the damage to a line that the old one does."""
    if damage := _first_missed(checks, list(_damages([_Stretch(line, line)])), old, new):
        raise _weaker(damage, line, old.directive)


def _as_strong_as_before(checks: Checks, placement: Placement, matched: _MatchedLine) -> Placement:
    """A changed directive must catch all the damage that it caught before.

    check:  CHECK: offset(4)
    input:  offset 4
    result: CHECK: offset 4{{$}}

    check:  CHECK: the result: 42
    input:  the result:
    result: refused, since the check would pass whatever the result is
    """
    assert placement.edit
    edit = placement.edit
    for tested in _lines_to_test(checks, placement, matched):
        damage = _first_let_through(checks, placement, tested, edit.changes)
        if damage is None:
            return placement
        for start, end in _pins(edit, *matched):
            tried = (*(pin.literal for pin in start), *edit.changes, *(pin.literal for pin in end))
            if _first_let_through(checks, placement, tested, tried) is None:
                written = (*(pin.written for pin in start), *edit.changes, *(pin.written for pin in end))
                return placement._replace(edit=edit._replace(changes=written))
    assert damage
    raise _weaker(damage, tested.text, placement.directive)


def _lines_to_test(checks: Checks, placement: Placement, matched: _MatchedLine) -> Iterator[_MatchedLine]:
    """Yields the line, and then the line cut short of any second match, which hides all damage to the first.

    The old directive may well have matched twice too, so that is no reason to refuse. `second_matches` warns of it.

        check:  CHECK: "-defsym"
        input:  "--defsym" "a=1" "--defsym" "b=2"
        result: CHECK: "--defsym"
    """
    yield matched
    assert placement.edit
    changes, variables = placement.edit.changes, placement.variables
    directive, placer = with_changes(placement.directive, changes), Placer(checks, matched.text)
    lo = max(changes[-1].column + len(changes[-1].new), matched.start + 1)
    end = len(matched.text)
    while end > lo and (second := placer.exact(directive, variables, lo, end)):
        end = max(second.span[1] - 1, lo)
    if end < len(matched.text) and placer.exact(directive, variables, 0, end):
        yield matched._replace(text=matched.text[:end])


def _first_let_through(
    checks: Checks, placement: Placement, matched: _MatchedLine, tried: Sequence[Change]
) -> _Damage | None:
    """`tried` are the changes of the placement's edit, with any pins."""
    assert placement.edit
    directive, changes = placement.directive, placement.edit.changes
    # A list such as `{{288|320}}` only ever gains a value, so both sides have that change.
    new_values = [each for each in changes if directive.source.text.startswith(b"{{", each.start, each.end)]
    old = BoundDirective(with_changes(directive, new_values), placement.variables)
    new = BoundDirective(with_changes(directive, tried), placement.variables)
    line, _, end = matched
    stretches = _stretches(line, [change for change in changes if change not in new_values])
    damages = list(_damages(stretches))
    if changes[-1].end == directive.end:
        damages += _damages_beyond(line, end, changes[-1].old)
    return _first_missed(checks, damages, old, new)


def _line_of(placement: Placement, lines: InputIndex) -> _MatchedLine:
    number = lines.at(placement.span[0])
    start, end = (offset - lines.starts[number] for offset in placement.span)
    return _MatchedLine(lines.texts[number], start, end)


def _first_missed(
    checks: Checks, damages: Sequence[_Damage], old: BoundDirective, new: BoundDirective
) -> _Damage | None:
    missed = [damages[index] for index in _accepted(checks, new, [damage.new for damage in damages])]
    missed_before = set(_accepted(checks, old, [damage.old for damage in missed]))
    return next((damage for index, damage in enumerate(missed) if index not in missed_before), None)


def _accepted(checks: Checks, reader: BoundDirective, lines: Sequence[bytes]) -> Iterator[int]:
    """Yields the index of each line that the directive matches."""
    once = copy(reader.directive)
    once.count = 1
    # One search of all the lines together is much faster than a search of each.
    placer = Placer(checks, b"\n".join([b"", *lines, b""]))
    index = placer.lines
    lo = 0
    while place := placer.exact(once, reader.variables, lo, len(placer.text)):
        number = index.at(place.span[0] + 1)  # a pinned start matches the line break above
        if number > len(lines):
            return
        lo = index.end(number)
        stays_in_line = place.span[1] <= lo + 1
        if stays_in_line or placer.exact(once, reader.variables, index.starts[number] - 1, lo + 1):
            yield number - 1


def _weaker(damage: _Damage, line: bytes, directive: Directive) -> NoEdit:
    """Returns a refusal that quotes the line, with and without the damage, around the place where they differ."""
    start = max(common_start(line, damage.new) - _SHOWN // 2, 0)
    wrong, right = (decode(text[start : start + _SHOWN].strip()) for text in (damage.new, line))
    return NoEdit(f"the edit would check less: it would accept '{wrong}' in place of '{right}'", directive.line)


# The kinds of damage.


def _stretches(line: bytes, changes: Sequence[Change]) -> list[_Stretch]:
    """Cuts the line at each change."""
    stretches, pos = [], 0
    for change in changes:
        same = line[pos : change.column]
        stretches += [_Stretch(same, same), _Stretch(change.old, change.new)]
        pos = change.column + len(change.new)
    return [*stretches, _Stretch(line[pos:], line[pos:])]


def _damages(stretches: Sequence[_Stretch]) -> Iterator[_Damage]:
    """Yields the line with one thing wrong in it."""
    olds, news = [each.old for each in stretches], [each.new for each in stretches]
    for index, (old, new) in enumerate(stretches):
        if old == new:
            damaged = [_Stretch(text, text) for text in _damaged_texts(new)]
        else:
            damaged = list(_damaged_changes(old, new))
        for each in damaged:
            yield _Damage(
                b"".join([*olds[:index], each.old, *olds[index + 1 :]]),
                b"".join([*news[:index], each.new, *news[index + 1 :]]),
            )


def _damaged_texts(text: bytes) -> Iterator[bytes]:
    """Yields the text with one term changed, or made longer: `r1` becomes `r2` and `r15`, and `4` also becomes `54`."""
    found = [each for each in TOKEN.finditer(text) if kind_of(each[0]) in TERMS]
    if len(found) > _MOST_TERMS:
        found = found[: _MOST_TERMS // 2] + found[-_MOST_TERMS // 2 :]
    cuts = [(text[: each.start()], each[0], text[each.end() :]) for each in found]
    yield from (before + _another(term) + after for before, term, after in cuts)
    yield from (before + term + b"5" + after for before, term, after in cuts)
    yield from (before + b"5" + term + after for before, term, after in cuts if term[:1].isdigit())


def _damaged_changes(old: bytes, new: bytes) -> Iterator[_Stretch]:
    """Yields wrong texts for a place where the old directive had other text than the new one has."""
    if not terms(old):
        return  # the old directive said nothing of what has been added here
    wrong = TOKEN.sub(lambda found: _another(found[0]) if kind_of(found[0]) in TERMS else found[0], old)
    if not terms(new):
        yield _Stretch(wrong, wrong)  # something else stands where the text has gone
    for found in TOKEN.finditer(new):
        if kind_of(found[0]) in TERMS:
            yield _Stretch(wrong, new[: found.start()] + _another(found[0]) + new[found.end() :])
    if new[-1:].isdigit():
        yield _Stretch(old + b"5" if old[-1:].isalnum() else wrong, new + b"5")


def _damages_beyond(line: bytes, end: int, lost: bytes) -> Iterator[_Damage]:
    """Yields damage to a name that the pattern has lost at its end, and that the line still has after the match.

    check:  CHECK: error: undefined symbol: __imp_start
    input:  error: undefined symbol: __declspec(dllimport) start
    result: refused, and not changed to `__declspec`
    """
    for found in TOKEN.finditer(line, end):
        if kind_of(found[0]) == WORD and len(found[0]) >= _SHORTEST_NAME and found[0] in lost:
            yield _Damage(b"", line[: found.start()] + _another(found[0]) + line[found.end() :])


def _another(term: bytes) -> bytes:
    return term[:-1] + term[-1:].translate(_NEXT_OF_ITS_KIND) if term.isascii() else b"x"


# Mending an edit.


class _Pin(NamedTuple):
    """An addition at one end of a pattern: as plain text for the trial, and as it is written."""

    literal: Change
    written: Change


def _pins(edit: Edit, line: bytes, start: int, end: int) -> Iterator[tuple[list[_Pin], list[_Pin]]]:
    """Yields what may be added at the start and the end of a pattern that matches line[start:end], the least first."""
    directive = edit.directive
    if directive.literal or directive.count > 1:
        return

    def pin(offset: int, text: bytes, block: bytes = b"") -> list[_Pin]:
        return [
            _Pin(Change(offset, offset, b"", text), Change(offset, offset, b"", as_block(block) if block else text))
        ]

    at_start, at_end = [], []
    if edit.changes[0].start == directive.start:
        if not line[:start].strip():
            at_start = pin(directive.start, b"\n" + line[:start], b"{{^ *}}" if start else b"{{^}}")
        elif kind_of(line[start - 1 : start]) == PUNCTUATION:
            at_start = pin(directive.start, line[start - 1 : start])
    if edit.changes[-1].end == directive.end:
        following = line[end : end + 1]
        if not line[end:].strip():
            if not _may_be_cut_short(edit, line.rstrip()):
                at_end = pin(directive.end, line[end:] + b"\n", b"{{ *$}}" if following else b"{{$}}")
        elif kind_of(following) == SPACE:
            at_end = pin(directive.end, following, b"{{ }}")
        elif kind_of(following) == PUNCTUATION:
            at_end = pin(directive.end, following)
    yield from [([], at_end), (at_start, []), (at_start, at_end)]


def _may_be_cut_short(edit: Edit, line: bytes) -> bool:
    """Whether the line has lost its value, as in `result:`. A row in a run of -NEXTs may just have lost a column."""
    last = edit.changes[-1]
    is_a_row = edit.directive.kind == NEXT and len(terms(line)) > 1 and not line.endswith((b":", b"="))
    return bool(terms(last.old)) and not terms(last.new) and not is_a_row
