"""Links the pieces of a pattern, and the values of its variables, into one program for `search`.

LLVM pastes a pattern into one regular expression, and compiles that anew for each search. Here each `{{regex}}` was
compiled when the file was read, and the fast path only joins the instructions. With REG set to `r1`:

    CHECK: add [[REG]], [[N:[0-9]+]]

    TEXT "add r1, "   MARK 0   RUN [0-9]+   MARK 1   ACCEPT

The few patterns for which that could differ from LLVM are pasted together and compiled, as LLVM does.
"""

from __future__ import annotations

from filecheck.syntax.instructions import (
    ACCEPT,
    ANCHOR,
    ANY_IN_LINE,
    BACK_REFERENCES,
    BOUNDS,
    BRANCHES,
    MARK,
    NEWLINES,
    NUMBER,
    RUN,
    SAME_AS,
    TEXT,
    UNBOUNDED,
    WORD_ANCHORS,
    Regex,
    RegexError,
)
from filecheck.syntax.pattern import BOUND, LITERAL, REGEX, REUSE, USE, VALUE, Pattern, Piece
from filecheck.syntax.regex import parse_regex
from filecheck.syntax.source import NEWLINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

    from filecheck.syntax.instructions import Instruction
    from filecheck.syntax.pattern import Values

_SENTINEL = Piece(REGEX, 0, 0, b"")  # an empty last piece, which makes `link` emit the text that is still pending


class Program:
    """The instructions for one whole pattern, and what the search needs to know about them."""

    whole: Regex | None = None  # the pattern as one regular expression, if it was compiled that way
    automaton: Any = None  # `search` builds it on first need
    repeated_groups: Container[int] = ()  # see `_repeated_groups`

    def __init__(
        self, code: list[Instruction], literals: list[bytes], traits: int, slots: list[int], groups: int
    ) -> None:
        code.append((ACCEPT, None))
        literals.sort(key=len, reverse=True)
        self.code = code
        self.literals = literals  # texts that every match contains, longest first
        self.traits = traits
        self.slots = slots  # for each output of the pattern, the slot that marks its start; the next marks its end
        self.blank_marks = (-1, -1) * groups
        if traits & BACK_REFERENCES and not traits & (BRANCHES | NEWLINES):
            self.repeated_groups = _repeated_groups(code)


def link(pattern: Pattern, values: Values, fold: bool) -> Program:
    """Returns the program for a pattern with these values. With `fold`, the program is for text in lower case."""
    if pattern.compile_whole:
        return _compile_whole(pattern, values, fold)
    code: list[Instruction] = []
    literals: list[bytes] = []
    slots: list[int] = []
    traits = 0
    remaining_values = iter(values)
    pending = b""  # plain text and values, which become one TEXT instruction
    for piece in (*pattern.pieces, _SENTINEL):
        kind = piece.kind
        if kind == LITERAL:
            pending += piece.text
            continue
        if kind in (USE, VALUE) and not piece.defines:
            pending += next(remaining_values)
            continue
        if pending:
            literal = pending.lower() if fold else pending
            literals.append(literal)
            code.append((TEXT, literal))
            if NEWLINE in literal:
                traits |= NEWLINES
        if piece.regex:
            body = piece.regex.code
            literals += piece.regex.literals
            traits |= piece.regex.traits
        elif kind == REGEX:
            body = []
        else:
            value = None if kind == REUSE else next(remaining_values)
            body, body_traits = _link_piece(pattern, piece, value, fold, after_text=bool(pending))
            traits |= body_traits
        if piece.defines or kind == BOUND:
            slot = 2 * len(slots)
            slots.append(slot)
            body = [(MARK, slot), *body, (MARK, slot + 1)]
        code += body
        pending = b""
    if pattern.margin is not None:
        code = _whole_line(code, pattern.margin)
    if traits & WORD_ANCHORS and not traits & BOUNDS and _anchors_can_meet(code):
        return _compile_whole(pattern, values, fold)
    if not code and not any(piece.regex for piece in pattern.pieces):
        return _never_matches()
    return Program(code, literals, traits, slots, len(slots))


def _link_piece(
    pattern: Pattern, piece: Piece, value: Any, fold: bool, after_text: bool
) -> tuple[list[Instruction], int]:
    """Returns the code and traits for a variable used in the pattern that defines it, a bound, or `[[#M:N+1]]`."""
    if piece.kind == REUSE:
        index = [output.group for output in pattern.outputs].index(piece.group)
        return [(SAME_AS, 2 * index)], BACK_REFERENCES
    if piece.kind == BOUND:
        from filecheck.match.bounds import Bound

        return [(NUMBER, Bound(piece, value, fold, after_text))], BOUNDS
    return [(TEXT, value.lower() if fold else value)], 0


def _whole_line(code: list[Instruction], margin: bytes) -> list[Instruction]:
    """Wraps the code in `^ *` and ` *$`, for --match-full-lines."""
    blanks = [(RUN, (margin, 0, UNBOUNDED))] if margin else []
    return [(ANCHOR, "^"), *blanks, *code, *blanks, (ANCHOR, "$")]


def _anchors_can_meet(code: list[Instruction]) -> bool:
    """Whether another anchor might follow a word boundary at the same position, as in `[[:>:]] *$`.

    LLVM fails to match some of those (see `edges.limit_anchors`). In doubt, the answer is yes.
    """
    after_boundary = False
    for op, arg in code:
        always_consumes = op == TEXT or (op == RUN and arg[1] > 0)
        if always_consumes:
            after_boundary = False
        elif op not in (RUN, MARK):
            if after_boundary:
                return True
            after_boundary = op == ANCHOR and arg in "<>"
    return False


def _repeated_groups(code: list[Instruction]) -> set[int]:
    """Returns the end slot of each group that is worth checking early, because a `.*` comes before its text must.

    In `[[A:.*]], [[B:.*]] = [[A]]`, no B need be tried for an A that does not come again on the line.
    """
    closed: set[int] = set()
    passed: set[int] = set()  # the groups that a `.*` has followed
    repeated = set()
    for op, arg in code:
        if op == MARK and arg % 2:
            closed.add(arg)
        elif op == RUN and arg[0] is ANY_IN_LINE and arg[2] == UNBOUNDED:
            passed |= closed
        elif op == SAME_AS and arg + 1 in passed:
            repeated.add(arg + 1)
    return repeated


def _never_matches() -> Program:
    """Returns the program for a pattern that LLVM cannot compile, such as `[[X]]` when X is empty."""
    one_byte_of_no_set = (RUN, (b"", 1, 1))
    return Program([one_byte_of_no_set], [], 0, [], 0)


def _compile_whole(pattern: Pattern, values: Values, fold: bool) -> Program:
    """Pastes the pattern into one regular expression and compiles that. `Pattern` says when this is needed."""
    try:
        regex = parse_regex(pattern.as_regex(values), fold, mark_groups=True)
    except RegexError:
        return _never_matches()
    slots = [2 * (piece.group - 1) for piece in pattern.outputs]
    program = Program(regex.code.copy(), regex.literals.copy(), regex.traits, slots, regex.groups)
    program.whole = regex
    return program
