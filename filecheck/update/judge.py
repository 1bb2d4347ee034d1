"""Whether a fit is the same check with new details, and not a check of something else, or of nothing."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from filecheck.update.atoms import LIST, SHAPE, VALUE, WILD, Atom
from filecheck.update.edits import Change
from filecheck.update.fit import Line, Part
from filecheck.update.tokens import (
    MARK,
    NUMBER,
    SIGILS,
    SOLID,
    SPACE,
    WORD,
    likeness,
    may_be_number,
    solids,
    stem,
    words,
)

_KEPT = {WORD: 1.0, VALUE: 1.0, NUMBER: 0.5, SHAPE: 0.5, LIST: 0.5, MARK: 0.15, WILD: 0.0, SPACE: 0.0}
_ALIKE = 0.5
_ONE_CONSTRUCT = 3.0  # the most that a single run of tokens counts for, such as a cast that has gone
_CROWDED = 160  # bytes of a line beyond the match, from which the token beside it is likely to be a stranger
_PAIRS = ((b"<", b">"), (b"(", b")"), (b"[", b"]"), (b"'", b"'"), (b'"', b'"'))


def is_credible(parts: Sequence[Part], line: Line, anchored: bool) -> bool:
    """`anchored` says that the directive's kind, and not its text, has chosen the line."""
    kept = [part.atoms[0] for part in parts if part.kept]
    lost = sum({_text(part): _loss(part, line) for part in parts if not part.kept}.values())
    whole = parts[0].start <= line.first and parts[-1].end >= line.last
    if not any(atom.kind in (WORD, VALUE) for atom in kept):
        numeric = any(atom.kind not in (MARK, SPACE, WILD) for part in parts for atom in part.atoms)
        if lost >= 0.5 or not numeric or not (anchored or whole):
            return False
    if lost > sum({atom.text: _worth(atom) for atom in kept}.values()) * (1.5 if anchored else 1.0) + 0.4:
        return False
    for index, part in enumerate(parts):
        if not part.kept and any(fault(parts, index, line) for fault in (_renames, _gives_way, _displaces)):
            return False
    stretches = (list(group) for wild, group in groupby(parts, _is_wild) if not wild)
    return not any(_has_twin(stretch, parts, line) for stretch in stretches)


def changes_of(parts: Sequence[Part], line: Line) -> tuple[Change, ...]:
    """A bracket that comes in brings its partner from just outside the match: `f:` becomes `<f>:`, not `f>:`."""
    changes = list(_changes(parts, line))
    first, last = parts[0], parts[-1]
    added = b"".join(change.new for change in changes)
    for opener, closer in _PAIRS:
        surplus = added.count(closer) % 2 if opener == closer else added.count(closer) - added.count(opener)
        if surplus > 0 and first.kept and line.text.endswith(opener, 0, first.start):
            changes.insert(0, Change(first.atoms[0].start, first.atoms[0].start, b"", opener))
        elif surplus == (1 if opener == closer else -1) and last.kept and line.text.startswith(closer, last.end):
            changes.append(Change(last.atoms[0].end, last.atoms[0].end, b"", closer))
    return tuple(changes)


def _changes(parts: Sequence[Part], line: Line) -> Iterator[Change]:
    pos = next(part.atoms[0].start for part in parts if part.atoms)
    for part in parts:
        end = part.atoms[-1].end if part.atoms else pos
        if not part.kept:
            yield Change(pos, end, _text(part), line.text[part.start : part.end])
        pos = end


def _is_wild(part: Part) -> bool:
    return part.kept and part.atoms[0].kind == WILD


def _loss(part: Part, line: Line) -> float:
    """How much of the check's meaning goes with a replaced part."""
    new = solids(line.folded[part.start : part.end])
    numbers = sum(map(may_be_number, new))
    loss = 0.02 * len(new)
    joined = False  # to the word before it, as in `struct.S` or `a::b`
    for atom in part.atoms:
        if atom.kind in SOLID and numbers and may_be_number(atom.text):
            numbers -= 1
        elif atom.kind == WORD:
            loss += 0.3 if any(_is_kin(atom.text, word) for word in new) or (joined and loss >= 1) else _worth(atom)
        elif atom.kind == NUMBER:
            loss += 0.5
        joined = atom.text in (b".", b":")
    return min(loss, _ONE_CONSTRUCT)


def _worth(atom: Atom) -> float:
    """A long name all but settles which line is meant."""
    return _KEPT[atom.kind] + (min(len(atom.text), 32) // 12 if atom.kind == WORD else 0)


def _text(part: Part) -> bytes:
    return b"".join(atom.text for atom in part.atoms)


def _is_kin(old: bytes, new: bytes) -> bool:
    return stem(old) == stem(new) or likeness(old, new) >= _ALIKE


def are_strangers(old: bytes, new: bytes) -> bool:
    """Whether a word has given way to others that are nothing like it."""
    pairs = [(one, other) for one in words(old) for other in solids(new)]
    return bool(pairs) and not any(_is_kin(*pair) or all(map(may_be_number, pair)) for pair in pairs)


def _renames(parts: Sequence[Part], index: int, line: Line) -> bool:
    """Whether the part replaces what the check is about: the `f` of `@f` or `f(`, or the key of `key: value`."""
    part = parts[index]
    atoms = [atom for each in parts[max(index - 1, 0) : index + 2] for atom in each.atoms]
    new = solids(line.folded[part.start : part.end])
    for at, atom in enumerate(atoms):
        if atom.kind != WORD or atom not in part.atoms or atom.text in new:
            continue
        before = atoms[at - 1].text if at else b""
        after = b"".join(each.text for each in atoms[at + 1 : at + 3])
        if before == b"@" or (after.startswith((b"(", b":", b"=")) and after != b"::"):
            siblings = before != b"." and any(stem(atom.text) == stem(word) for word in new)  # `test1` is not `test2`
            if siblings or not any(_is_kin(atom.text, word) for word in new):
                return True
    return False


def _displaces(parts: Sequence[Part], index: int, line: Line) -> bool:
    """Whether the part comes between a block and its sigil, as in `%{{[0-9]+}}`, and sets it to match other text."""
    part = parts[index]
    before = [atom for each in parts[max(index - 1, 0) : index + 1] for atom in each.atoms][-1:]
    block = parts[index + 1].atoms[0] if index + 1 < len(parts) and parts[index + 1].kept else None
    if not (before and block and block.kind in (SHAPE, LIST, VALUE)) or before[0].text not in SIGILS:
        return False
    return bool(solids(line.text[part.start : part.end])) and not line.text.endswith(before[0].text, 0, part.end)


def _gives_way(parts: Sequence[Part], index: int, line: Line) -> bool:
    """Whether the part drops a word where nothing holds the pattern in place, so that the check only gets weaker."""
    part = parts[index]
    old = [atom.text for atom in part.atoms if atom.kind in SOLID]
    new = solids(line.folded[part.start : part.end])
    if not old or line.options.match_full_lines:
        return False
    sides = parts[:index][::-1], parts[index + 1 :]
    if not new:
        return any(_is_open(side, (SPACE,)) for side in sides)
    if not are_strangers(_text(part), line.folded[part.start : part.end]):
        return False
    if len(part.atoms) == 1 and any(_is_open(side, (SPACE, MARK)) for side in sides if any(map(_is_wild, side))):
        return True  # any word that the wildcard took in could move up to take its place
    crowded = len(line.text) - sum(each.end - each.start for each in parts if not _is_wild(each)) > _CROWDED
    return crowded and (len(part.atoms) == 1 or any(_is_open(side, (SPACE, MARK)) for side in sides))


def _is_open(side: Sequence[Part], passed: Sequence[str]) -> bool:
    """Whether the next thing on this side is a wildcard or the pattern's end."""
    for part in side:
        if part.kept and part.atoms[0].kind not in passed:
            return _is_wild(part) and not (part.atoms[0].piece and part.atoms[0].piece.defines)
    return True


def _any_such(word: re.Match[bytes]) -> bytes:
    return rb"[0-9]\w*" if word[0][:1].isdigit() else rb"\w+"


def _has_twin(stretch: Sequence[Part], parts: Sequence[Part], line: Line) -> bool:
    """Whether a stretch between wildcards would fit another place in the line as well, with other words."""
    holes = [not part.kept and any(atom.kind in SOLID for atom in part.atoms) for part in stretch]
    if not any(holes):
        return False
    texts = [line.text[part.start : part.end] for part in stretch]
    outline = b"".join(
        re.sub(rb"\w+", _any_such, re.escape(text)) if hole else re.escape(text)
        for text, hole in zip(texts, holes, strict=True)
    )
    lo = max((part.start for part in parts if _is_wild(part) and part.end <= stretch[0].start), default=0)
    hi = min((part.end for part in parts if _is_wild(part) and part.start >= stretch[-1].end), default=len(line.text))
    if stretch[0] is not parts[0] and lo == stretch[0].start and hi == stretch[-1].end:
        return False
    found = re.compile(rb"(?<!\w)" * holes[0] + outline).findall(line.text, lo, hi)
    return len(set(found)) > 1
