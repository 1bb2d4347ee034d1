"""A directive's pattern as a row of atoms: tokens, which an edit may change, and blocks, which it keeps."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

from filecheck.match.finder import finder_for
from filecheck.syntax.directives import Directive
from filecheck.syntax.pattern import BOUND, LITERAL, REGEX, REUSE, Pattern, Piece
from filecheck.syntax.source import Options
from filecheck.update.edits import Change
from filecheck.update.tokens import TOKEN, kind_of

VALUE = "value"  # the use of a variable
SHAPE = "shape"  # an expression that stays within a word or two
WILD = "wild"  # one such as `.*`, which says nothing about where it ends
LIST = "list"  # plain alternatives, as in `{{288|320}}`
BLOCKS = (VALUE, SHAPE, WILD, LIST)

_PLAIN = rb"[^][\\()|*+?.{}^$]"
_OPEN_ENDED = re.compile(rb"(%s*)\.([*+])" % _PLAIN)
_ALTERNATIVES = re.compile(rb"(?:%s|\\.)+(?:\|(?:%s|\\.)+)+" % (_PLAIN, _PLAIN))


class Atom(NamedTuple):
    kind: str  # of a token or of a block
    text: bytes  # the token, the variable's value, or the expression
    start: int
    end: int
    piece: Piece | None = None  # what matches the expression


def pieces_of(directive: Directive) -> Sequence[Piece]:
    if directive.pattern:
        return directive.pattern.pieces
    return [Piece(LITERAL, directive.start, directive.end, directive.fixed)]


def has_blocks(directive: Directive) -> bool:
    return any(piece.kind != LITERAL for piece in pieces_of(directive))


def has_bound(directive: Directive) -> bool:
    return any(piece.kind == BOUND for piece in pieces_of(directive))


def atoms_of(directive: Directive, values: Sequence[Any]) -> list[Atom]:
    """`values` are those of the pattern's inputs. A bound is left out, so it matches any number."""
    atoms = []
    supply = iter(values)
    definitions: dict[int, Piece] = {}
    for piece in pieces_of(directive):
        span = piece.start, piece.end
        if piece.kind == LITERAL:
            for found in TOKEN.finditer(piece.text):
                atoms.append(Atom(kind_of(found[0]), found[0], piece.start + found.start(), piece.start + found.end()))
        elif piece.kind in (REGEX, REUSE):
            shape = definitions[piece.group] = definitions[piece.group] if piece.kind == REUSE else piece
            atoms.append(Atom(_kind_of_regex(shape), shape.text, *span, shape))
        elif piece.kind == BOUND:
            next(supply)
            atoms.append(Atom(SHAPE, piece.text, *span, piece))
        else:
            atoms.append(Atom(VALUE, next(supply), *span))
    return atoms


def _kind_of_regex(piece: Piece) -> str:
    if not piece.defines and _ALTERNATIVES.fullmatch(piece.text):
        return LIST
    return WILD if _is_wild(piece.text) else SHAPE


@lru_cache(maxsize=1024)
def _is_wild(expression: bytes) -> bool:
    return re.search(rb"(?<!\\)\.[*+]|\[\^[^] ]+\][*+]", expression) is not None


def ends_of(piece: Piece, line: bytes, start: int, options: Options) -> Iterator[int]:
    """Each place in the line at which a block that starts at `start` can end."""
    if piece.kind == REGEX and (simple := _OPEN_ENDED.fullmatch(piece.text)) and not options.ignore_case:
        if line.startswith(simple[1], start):
            yield from range(start + len(simple[1]) + (simple[2] == b"+"), len(line) + 1)
        return
    finder, pattern, end = finder_for(line, options), _alone(piece), len(line)
    while end >= start and (found := finder.find(pattern, [None] * len(pattern.inputs), start, end, 0)):
        if found[0] != start:
            return
        yield found[1]
        end = found[1] - 1


@lru_cache(maxsize=1024)
def _alone(piece: Piece) -> Pattern:
    pattern = Pattern()
    pattern.add(piece)
    return pattern


def changed(directive: Directive, changes: Sequence[Change]) -> Directive:
    """The directive as the matcher would read it after the changes."""
    pattern = Pattern(directive.pattern.margin if directive.pattern else None)
    pattern.entangled = bool(directive.pattern and directive.pattern.entangled)
    left = list(changes)
    for piece in pieces_of(directive):
        if piece.kind == LITERAL:
            text, pos = b"", piece.start
            while left and left[0].end <= piece.end:
                change = left.pop(0)
                text += piece.text[pos - piece.start : change.start - piece.start] + change.new
                pos = change.end
            _add_text(pattern, text + piece.text[pos - piece.start :])
            continue
        while left and left[0].end <= piece.start:
            _add_text(pattern, left.pop(0).new)
        if left and left[0].start == piece.start:
            _add_text(pattern, left.pop(0).new)
        else:
            pattern.add(piece)
    _add_text(pattern, b"".join(change.new for change in left))
    edited = copy(directive)
    edited.pattern, edited.fixed = pattern, b""
    return edited


def _add_text(pattern: Pattern, text: bytes) -> None:
    if text:
        pattern.add(Piece(LITERAL, 0, 0, text))
