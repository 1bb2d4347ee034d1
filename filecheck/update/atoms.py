"""Cuts a directive's pattern into the atoms that `fit` works on, and puts a changed pattern together again.

An atom is a token of plain text, which an edit may change, or a `{{block}}` or `[[block]]`, which an edit keeps.
`add [[R]], {{.*}}` has the atoms `add`, a space, the value of R, a comma, a space and a wildcard.
"""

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
from filecheck.update.tokens import TOKEN, kind_of, words

# The kinds of block. `tokens` has the kinds of token.
VALUE = "value"  # the use of a variable
NARROW = "narrow"  # an expression that stays within a word or two, such as `[0-9]+`
WILDCARD = "wildcard"  # an expression that says nothing about where it ends, such as `.*`
ALTERNATIVES = "alternatives"  # a choice of plain texts, such as `288|320`
BLOCKS = (VALUE, NARROW, WILDCARD, ALTERNATIVES)

_PLAIN = rb"[^][\\()|*+?.{}^$]"  # a character that stands for itself in an expression
_OPEN_ENDED = re.compile(rb"(%s*)\.([*+])" % _PLAIN)  # plain text, and then `.*` or `.+`
_PLAIN_ALTERNATIVES = re.compile(rb"(?:%s|\\.)+(?:\|(?:%s|\\.)+)+" % (_PLAIN, _PLAIN))


class Atom(NamedTuple):
    kind: str  # of a token or of a block
    text: bytes  # the token, the variable's value, or the expression
    start: int  # in the check file
    end: int
    piece: Piece | None = None  # only an expression has one


def pieces_of(directive: Directive) -> Sequence[Piece]:
    if directive.pattern:
        return directive.pattern.pieces
    return [Piece(LITERAL, directive.start, directive.end, directive.fixed)]


def has_blocks(directive: Directive) -> bool:
    return any(piece.kind != LITERAL for piece in pieces_of(directive))


def has_bound(directive: Directive) -> bool:
    return any(piece.kind == BOUND for piece in pieces_of(directive))


def plain_words(directive: Directive) -> list[bytes]:
    return words(b" ".join(piece.text for piece in pieces_of(directive) if piece.kind == LITERAL))


def variables_used(directive: Directive) -> list[bytes]:
    """Returns the names of the variables that the pattern takes from other lines."""
    inputs = directive.pattern.inputs if directive.pattern else ()
    return [name for piece in inputs for name in (piece.number.variables() if piece.number else [piece.text])]


def atoms_of(directive: Directive, values: Sequence[Any]) -> list[Atom]:
    """Returns the atoms, given the values of the pattern's inputs. A bound becomes an atom for any number."""
    atoms = []
    unused_values = iter(values)
    definitions: dict[int, Piece] = {}
    for piece in pieces_of(directive):
        span = piece.start, piece.end
        if piece.kind == LITERAL:
            for found in TOKEN.finditer(piece.text):
                atoms.append(Atom(kind_of(found[0]), found[0], piece.start + found.start(), piece.start + found.end()))
        elif piece.kind in (REGEX, REUSE):
            if piece.kind == REGEX:
                definitions[piece.group] = piece
            regex = definitions[piece.group]  # the use of a variable from the same line repeats its expression
            atoms.append(Atom(_kind_of_regex(regex), regex.text, *span, regex))
        elif piece.kind == BOUND:
            next(unused_values)
            atoms.append(Atom(NARROW, piece.text, *span, piece))
        else:
            atoms.append(Atom(VALUE, next(unused_values), *span))
    return atoms


def _kind_of_regex(piece: Piece) -> str:
    if not piece.defines and _PLAIN_ALTERNATIVES.fullmatch(piece.text):
        return ALTERNATIVES
    return WILDCARD if _has_wildcard(piece.text) else NARROW


@lru_cache(maxsize=1024)
def _has_wildcard(expression: bytes) -> bool:
    """Whether it repeats a `.`, or a set such as `[^,]` that takes in blanks."""
    return re.search(rb"(?<!\\)\.[*+]|\[\^[^] ]+\][*+]", expression) is not None


def ends_of(piece: Piece, line: bytes, start: int, options: Options) -> Iterator[int]:
    """Yields each place in the line at which a block that starts at `start` can end."""
    open_ended = _OPEN_ENDED.fullmatch(piece.text)
    if piece.kind == REGEX and open_ended and not options.ignore_case:
        prefix, repeat = open_ended.groups()
        if line.startswith(prefix, start):
            shortest = len(prefix) + 1 if repeat == b"+" else len(prefix)
            yield from range(start + shortest, len(line) + 1)
        return
    # The matcher gives only the longest match, so ask again with the line cut just short of each answer.
    finder = finder_for(line, options)
    pattern = _pattern_of(piece)
    end = len(line)
    while end >= start and (found := finder.find(pattern, [None] * len(pattern.inputs), start, end, 0)):
        if found[0] != start:
            return
        yield found[1]
        end = found[1] - 1


@lru_cache(maxsize=1024)
def _pattern_of(piece: Piece) -> Pattern:
    pattern = Pattern()
    pattern.add(piece)
    return pattern


def with_changes(directive: Directive, changes: Sequence[Change]) -> Directive:
    """Returns the directive as the matcher would read it after the changes."""
    pattern = Pattern(directive.pattern.margin if directive.pattern else None)
    pattern.compile_whole = bool(directive.pattern and directive.pattern.compile_whole)
    pending = list(changes)
    for piece in pieces_of(directive):
        if piece.kind == LITERAL:
            text, pos = b"", piece.start
            while pending and pending[0].end <= piece.end:
                change = pending.pop(0)
                text += piece.text[pos - piece.start : change.start - piece.start] + change.new
                pos = change.end
            _add_text(pattern, text + piece.text[pos - piece.start :])
            continue
        while pending and pending[0].end <= piece.start:
            _add_text(pattern, pending.pop(0).new)  # an insertion before the block
        if pending and pending[0].start == piece.start:
            _add_text(pattern, pending.pop(0).new)  # a new value, in place of a list of alternatives
        else:
            pattern.add(piece)
    _add_text(pattern, b"".join(change.new for change in pending))
    edited = copy(directive)
    edited.pattern, edited.fixed = pattern, b""
    return edited


def _add_text(pattern: Pattern, text: bytes) -> None:
    if text:
        pattern.add(Piece(LITERAL, 0, 0, text))
