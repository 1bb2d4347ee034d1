"""Decides whether a fit is the same check with new details, or has become a check of something else, or of nothing.

`placing` calls `is_credible` on each fit that `fit` finds. A fit that fails is dropped, and the search goes on with
other lines. The guards in `edit_guards` differ in that they run after the search, and end it.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from filecheck.update.atoms import ALTERNATIVES, NARROW, VALUE, WILDCARD, Atom
from filecheck.update.fit import InputLine, Part
from filecheck.update.tokens import (
    NUMBER,
    PUNCTUATION,
    SIGILS,
    SPACE,
    TERMS,
    WORD,
    are_related,
    are_unrelated,
    may_be_number,
    stem,
    terms,
)

# How much an atom of each kind says about which line is meant.
_WORTH = {WORD: 1.0, VALUE: 1.0, NUMBER: 0.5, NARROW: 0.5, ALTERNATIVES: 0.5, PUNCTUATION: 0.15, WILDCARD: 0, SPACE: 0}
_LOSS_PER_NEW_TERM = 0.02
_LOSS_FOR_A_RELATED_WORD = 0.3
_MOST_LOSS_PER_PART = 3.0  # a run of tokens is often one construct, such as a cast that has gone
_FREE_LOSS = 0.4  # what any pattern may lose, however little it keeps
_ANCHORED_ALLOWANCE = 1.5  # a CHECK-NEXT on its own line may lose this many times what it keeps
_TYPE = re.compile(rb"[iuf](?:8|16|32|64|128)")
_CROWDED = 160  # with this many unmatched bytes in a line, the token beside a match is likely to be there by chance


def is_credible(parts: Sequence[Part], line: InputLine, anchored: bool, taken: int = 0) -> bool:
    """Whether the fit passes every guard.

    `anchored` says that a -NEXT chose the line, and not the pattern's text. Earlier directives have used line[:taken].
    """
    if loses_too_much(parts, line, anchored):
        return False
    for index, part in enumerate(parts):
        if part.kept:
            continue
        if _renames_subject(parts, index, line) or _takes_a_word_by_chance(parts, index, line):
            return False
        if _parts_block_from_sigil(parts, index, line):
            return False
    for is_wildcard, stretch in groupby(parts, _is_wildcard):
        if not is_wildcard and _fits_twice(list(stretch), parts, line, taken):
            return False
    return True


def loses_too_much(parts: Sequence[Part], line: InputLine, anchored: bool) -> bool:
    """A fit must keep about as much of the pattern's meaning as it loses. Text that is repeated counts once.

    check:  CHECK: mov alpha, beta, gamma
    input:  mov one, two, three
    result: refused, since three words go and one stays
    """
    kept = [part.atoms[0] for part in parts if part.kept]
    losses = {part.old_text: _loss(part, line) for part in parts if not part.kept}
    lost = sum(losses.values())
    keeps_a_word = any(atom.kind in (WORD, VALUE) for atom in kept)
    if not keeps_a_word and not _is_just_a_new_number(parts, line, lost, anchored):
        return True
    worths = {atom.text: _worth(atom) for atom in kept}
    allowed = sum(worths.values())
    if anchored:
        allowed *= _ANCHORED_ALLOWANCE
    return lost > allowed + _FREE_LOSS


def _is_just_a_new_number(parts: Sequence[Part], line: InputLine, lost: float, anchored: bool) -> bool:
    """A fit that keeps no word may only change numbers, and needs some other sign that this is its line.

    It must be anchored, cover the whole line, or keep more numbers than it changes, as in a row of a hex dump.

    check:  CHECK: 42
    input:  took 17 ms
    result: refused, though the input `17` alone would do
    """
    has_content = any(atom.kind not in (PUNCTUATION, SPACE, WILDCARD) for part in parts for atom in part.atoms)
    covers_line = parts[0].start <= line.content_start and parts[-1].end >= line.content_end
    kept = {part.old_text for part in parts if part.kept and part.atoms[0].kind == NUMBER}
    keeps_most = len(kept) > sum(len(terms(part.old_text)) for part in parts if not part.kept)
    if covers_line and not any(part.atoms for part in parts if not part.kept):
        return lost < _WORTH[NUMBER]  # it loses nothing, as when the rule under a table's heading gains a column
    return lost < _WORTH[NUMBER] and has_content and (anchored or covers_line or keeps_most)


def _loss(part: Part, line: InputLine) -> float:
    """Returns how much of the check's meaning goes with a replaced part. One number for another is no loss."""
    new_terms = terms(_new_text(part, line))
    spare_numbers = sum(map(may_be_number, new_terms))
    loss = _LOSS_PER_NEW_TERM * len(new_terms)
    qualified = False  # whether the atom continues a name, as the `S` of `struct.S` or the `b` of `a::b` does
    for atom in part.atoms:
        if atom.kind in TERMS and spare_numbers and may_be_number(atom.text):
            spare_numbers -= 1
        elif atom.kind == WORD:
            has_relative = any(are_related(atom.text, term) for term in new_terms)
            name_is_counted = qualified and loss >= _WORTH[WORD]
            loss += _LOSS_FOR_A_RELATED_WORD if has_relative or name_is_counted else _worth(atom)
        elif atom.kind == NUMBER:
            loss += _WORTH[NUMBER]
        qualified = atom.text in (b".", b":")
    return min(loss, _MOST_LOSS_PER_PART)


def _worth(atom: Atom) -> float:
    """A word is worth one more for every twelve letters, since a long name all but settles which line is meant."""
    if atom.kind == WORD:
        return _WORTH[WORD] + min(len(atom.text) // 12, 2)
    return _WORTH[atom.kind]


def _renames_subject(parts: Sequence[Part], index: int, line: InputLine) -> bool:
    """A fit must not replace the name that the check is about: the `f` of `@f` or `f(`, or the key of `key: value`.

    The name may be respelled, but not just renumbered, since `test2` is another function than `test1`.

        check:  CHECK-LABEL: define void @foo()
        input:  define void @bar()
        result: refused
    """
    part = parts[index]
    nearby = [atom for each in parts[max(index - 1, 0) : index + 2] for atom in each.atoms]
    new_terms = terms(_new_text(part, line))
    for at, atom in enumerate(nearby):
        if atom.kind != WORD or atom not in part.atoms or atom.text in new_terms:
            continue
        before = nearby[at - 1].text if at else b""
        after = b"".join(each.text for each in nearby[at + 1 : at + 3])
        is_callee_or_key = after.startswith((b"(", b":", b"=")) and after != b"::"
        if before != b"@" and not is_callee_or_key:
            continue
        # A new number may be only a new type, as in `llvm.abs.v2i64(` and `array<i64: 1>`.
        is_type = before == b"." or (before != b"@" and _TYPE.fullmatch(atom.text))
        renumbered = not is_type and any(stem(atom.text) == stem(term) for term in new_terms)
        respelled = any(are_related(atom.text, term) for term in new_terms)
        if renumbered or not respelled:
            return True
    return False


def _parts_block_from_sigil(parts: Sequence[Part], index: int, line: InputLine) -> bool:
    """A fit must not put words between a sigil and its block, which would then match some other text.

    check:  CHECK: sel %{{[0-9]+}}, <8 x i8> 0
    input:  sel %pop, <8 x i8> 0
    result: refused, since the block would match the 8 of a type
    """
    if index + 1 == len(parts):
        return False
    part, following = parts[index], parts[index + 1]
    if not following.kept or following.atoms[0].kind not in (NARROW, ALTERNATIVES, VALUE):
        return False
    earlier = [atom for each in parts[max(index - 1, 0) : index + 1] for atom in each.atoms]
    if not earlier or earlier[-1].text not in SIGILS:
        return False
    adds_terms = bool(terms(_new_text(part, line)))
    still_has_sigil = line.text.endswith(earlier[-1].text, 0, part.end)
    return adds_terms and not still_has_sigil


def _takes_a_word_by_chance(parts: Sequence[Part], index: int, line: InputLine) -> bool:
    """A word must not give way to an unrelated one beside a wildcard or in a crowded line, where any word would do.

    check:  CHECK: clang {{.*}} -fpic
    input:  clang -O2 -c
    result: refused
    """
    part = parts[index]
    if line.options.match_full_lines or not are_unrelated(part.old_text, _new_text(part, line)):
        return False
    sides = parts[:index][::-1], parts[index + 1 :]  # each leads away from the part
    is_one_word = len(part.atoms) == 1
    open_sides = [side for side in sides if _is_open(side)]
    if is_one_word and any(_is_wildcard(each) for side in open_sides for each in side):
        return True  # any word that the wildcard took in could move up to take its place
    matched = sum(each.end - each.start for each in parts if not _is_wildcard(each))
    crowded = len(line.text) - matched > _CROWDED
    return crowded and (is_one_word or bool(open_sides))


def _is_open(side: Sequence[Part]) -> bool:
    """Whether the next term that is kept on this side is the pattern's end, or a wildcard that captures nothing."""
    for part in side:
        if part.kept and part.atoms[0].kind not in (SPACE, PUNCTUATION):
            piece = part.atoms[0].piece
            return _is_wildcard(part) and not (piece and piece.defines)
    return True


def _fits_twice(stretch: Sequence[Part], parts: Sequence[Part], line: InputLine, taken: int) -> bool:
    """A changed stretch between wildcards must not fit a second place in the line as well, with other words.

    check:  CHECK: align 4
    input:  load align 8, store align 16
    result: refused, since either number could be meant

    check:  CHECK: f / CHECK-SAME: align 4 / CHECK-SAME: align 4
    input:  f(align 4, align 8)
    result: CHECK: f / CHECK-SAME: align 4 / CHECK-SAME: align 8
    """
    if not any(map(_replaces_a_term, stretch)):
        return False
    start, end = stretch[0].start, stretch[-1].end
    # The stretch could be anywhere in what the wildcards beside it took in.
    wildcards = [part for part in parts if _is_wildcard(part)]
    lo = max((part.start for part in wildcards if part.end <= start), default=taken)
    hi = min((part.end for part in wildcards if part.start >= end), default=len(line.text))
    if stretch[0] is not parts[0] and (lo, hi) == (start, end):
        return False
    outline = rb"(?<!\w)" if _replaces_a_term(stretch[0]) else b""
    for part in stretch:
        text = re.escape(line.text[part.start : part.end])
        outline += re.sub(rb"\w+", _regex_for_any_such, text) if _replaces_a_term(part) else text
    return len(set(re.compile(outline).findall(line.text, lo, hi))) > 1


def _regex_for_any_such(term: re.Match[bytes]) -> bytes:
    return rb"[0-9]\w*" if term[0][:1].isdigit() else rb"\w+"


def _replaces_a_term(part: Part) -> bool:
    return not part.kept and any(atom.kind in TERMS for atom in part.atoms)


def _is_wildcard(part: Part) -> bool:
    return part.kept and part.atoms[0].kind == WILDCARD


def _new_text(part: Part, line: InputLine) -> bytes:
    return line.folded[part.start : part.end]
