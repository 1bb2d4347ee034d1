"""Joins the pieces of a pattern, and the values of its variables, into one list of instructions."""

from __future__ import annotations

from filecheck.syntax.pattern import BOUND, LITERAL, REGEX, REUSE, USE, VALUE, Pattern, Piece
from filecheck.syntax.regex import (
    ACCEPT,
    ANCHOR,
    BACK_REFERENCES,
    BOUNDS,
    MARK,
    NEWLINES,
    NUMBER,
    RUN,
    SAME_AS,
    TEXT,
    UNBOUNDED,
    WORD_ANCHORS,
    RegexError,
    parse_regex,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from filecheck.syntax.regex import Instruction, Regex

    # For each of a pattern's inputs: its text or, for a bound, the limit (None to leave the bound out).
    Values = Sequence[Any]

_LAST = Piece(REGEX, 0, 0, b"")  # matches nothing more, and ends the last run of text


class Program:
    """`literals` are in every match, longest first. Output N of the pattern starts in slot `slots[N]`."""

    whole: Regex | None = None  # the pattern as one expression, where that is how it was linked
    automaton: Any = None

    def __init__(
        self, code: list[Instruction], literals: list[bytes], traits: int, slots: list[int], groups: int
    ) -> None:
        self.code = code
        self.literals = literals
        self.traits = traits
        self.slots = slots
        self.blank_marks = (-1, -1) * groups
        code.append((ACCEPT, None))
        literals.sort(key=len, reverse=True)


def link(pattern: Pattern, values: Values, fold: bool) -> Program:
    """With `fold` the program is for text in lower case."""
    if pattern.entangled:
        return _as_a_whole(pattern, values, fold)
    code: list[Instruction] = []
    literals: list[bytes] = []
    slots: list[int] = []
    traits = 0
    supply = iter(values)
    run = b""  # text that is not in the code yet
    for piece in (*pattern.pieces, _LAST):
        kind = piece.kind
        if kind == LITERAL:
            run += piece.text
            continue
        if kind in (USE, VALUE) and not piece.defines:
            run += next(supply)
            continue
        if run:
            literals.append(run.lower() if fold else run)
            code.append((TEXT, literals[-1]))
            traits |= NEWLINES if 10 in run else 0
        if piece.regex:
            body = piece.regex.code
            literals += piece.regex.literals
            traits |= piece.regex.traits
        elif kind == REGEX:
            body = []
        else:
            body, more = _unusual(pattern, piece, None if kind == REUSE else next(supply), fold, run)
            traits |= more
        if piece.defines or kind == BOUND:
            slots.append(2 * len(slots))
            body = [(MARK, slots[-1]), *body, (MARK, slots[-1] + 1)]
        code += body
        run = b""
    code = code if pattern.margin is None else _whole_line(code, pattern.margin)
    if traits & WORD_ANCHORS and not traits & BOUNDS and _anchors_can_meet(code):
        return _as_a_whole(pattern, values, fold)
    if not code and not any(piece.regex for piece in pattern.pieces):
        return _impossible()
    return Program(code, literals, traits, slots, len(slots))


def _unusual(pattern: Pattern, piece: Piece, value: Any, fold: bool, after: bytes) -> tuple[list[Instruction], int]:
    """The code and traits of a reused variable, a bound, or a number that is both computed and captured."""
    if piece.kind == REUSE:
        index = [output.group for output in pattern.outputs].index(piece.group)
        return [(SAME_AS, 2 * index)], BACK_REFERENCES
    if piece.kind == BOUND:
        from filecheck.match.bounds import Bound

        return [(NUMBER, Bound(piece, value, fold, after))], BOUNDS
    return [(TEXT, value.lower() if fold else value)], 0


def _whole_line(code: list[Instruction], margin: bytes) -> list[Instruction]:
    blanks = [(RUN, (margin, 0, UNBOUNDED))] if margin else []
    return [(ANCHOR, "^"), *blanks, *code, *blanks, (ANCHOR, "$")]


def _anchors_can_meet(code: list[Instruction]) -> bool:
    """False if every word boundary is plainly followed by text, and so not by another anchor at the same position."""
    after_boundary = False
    for op, arg in code:
        if op == TEXT or (op == RUN and arg[1]):
            after_boundary = False
        elif op not in (RUN, MARK):
            if after_boundary:
                return True
            after_boundary = op == ANCHOR and arg in "<>"
    return False


def _impossible() -> Program:
    """For a pattern that is no valid expression once it is put together, as when it is one empty variable."""
    return Program([(RUN, (b"", 1, 1))], [], 0, [], 0)


def _as_a_whole(pattern: Pattern, values: Values, fold: bool) -> Program:
    """LLVM numbers groups across the whole pattern, and reads `{{a{}}2` as the start of a count."""
    try:
        regex = parse_regex(pattern.as_regex(values), fold, mark_groups=True)
    except RegexError:
        return _impossible()
    slots = [2 * piece.group - 2 for piece in pattern.outputs]
    program = Program(regex.code.copy(), regex.literals.copy(), regex.traits, slots, regex.groups)
    program.whole = regex
    return program
