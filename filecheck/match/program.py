"""Joins the pieces of a pattern, and the values of its variables, into one list of instructions."""

from __future__ import annotations

from filecheck.syntax.pattern import BOUND, LITERAL, REGEX, REUSE, Pattern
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
    RegexError,
    parse_regex,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from filecheck.syntax.regex import Instruction

    # For each of a pattern's inputs: its text or, for a bound, the limit (None to leave the bound out).
    Values = Sequence[Any]


class Program:
    """`literals` are in every match, longest first. Output N of the pattern starts in slot `slots[N]`."""

    __slots__ = ("automaton", "blank_marks", "code", "literals", "slots", "traits")

    def __init__(
        self, code: list[Instruction], literals: list[bytes], traits: int, slots: list[int], groups: int
    ) -> None:
        self.code = code
        self.literals = literals
        self.traits = traits
        self.slots = slots
        self.blank_marks = (-1, -1) * groups
        self.automaton: Any = None
        code.append((ACCEPT, None))
        literals.sort(key=len, reverse=True)


def link(pattern: Pattern, values: Values, fold: bool) -> Program:
    """With `fold` the program is for text in lower case."""
    if pattern.entangled:
        return _as_a_whole(pattern, values, fold)
    code: list[Instruction] = []
    literals: list[bytes] = []
    slots: dict[int, int] = {}
    traits = used = marks = 0
    run = b""  # text that is not in the code yet
    for piece in pattern.pieces:
        kind = piece.kind
        marked = piece.defines or kind == BOUND
        if kind == LITERAL:
            run += piece.text
            continue
        if kind != REGEX and kind != REUSE:
            value = values[used]
            used += 1
            if not marked:
                run += value
                continue
        if run:
            literals.append(run.lower() if fold else run)
            code.append((TEXT, literals[-1]))
        if marked:
            slots[piece.group] = marks
            code.append((MARK, marks))
        if piece.regex:
            code += piece.regex.code
            literals += piece.regex.literals
            traits |= piece.regex.traits
        elif kind == REUSE:
            code.append((SAME_AS, slots[piece.group]))
            traits |= BACK_REFERENCES
        elif kind == BOUND:
            from filecheck.match.bounds import Bound

            code.append((NUMBER, Bound(piece, value, fold, after=run)))
            traits |= BOUNDS
        elif kind != REGEX:
            code.append((TEXT, value.lower() if fold else value))
        if marked:
            code.append((MARK, marks + 1))
            marks += 2
        run = b""
    if run:
        literals.append(run.lower() if fold else run)
        code.append((TEXT, literals[-1]))
    if 10 in b"".join(literals):
        traits |= NEWLINES
    if pattern.margin is not None:
        blanks = [(RUN, (pattern.margin, 0, UNBOUNDED))] if pattern.margin else []
        code = [(ANCHOR, "^"), *blanks, *code, *blanks, (ANCHOR, "$")]
    return Program(code, literals, traits, list(range(0, marks, 2)), marks // 2)


def _as_a_whole(pattern: Pattern, values: Values, fold: bool) -> Program:
    """LLVM numbers groups across the whole pattern, and reads `{{a{}}2` as the start of a count, which never matches."""
    try:
        regex = parse_regex(pattern.as_regex(values), fold, mark_groups=True)
    except RegexError:
        return Program([(RUN, (b"", 1, 1))], [], 0, [], 0)
    slots = [2 * piece.group - 2 for piece in pattern.outputs]
    return Program(regex.code.copy(), regex.literals.copy(), regex.traits, slots, regex.groups)
