"""The instructions that a regular expression is compiled to.

`regex` writes them, and `filecheck.match` joins and runs them. An instruction is a plain pair of an opcode and an
argument, for speed. `x(ab|c)[0-9]+` becomes:

    0  TEXT  "x"
    1  FORK  3                          try the next instruction; if that fails, try 4
    2  TEXT  "ab"
    3  JUMP  2                          go to 5
    4  TEXT  "c"
    5  RUN   (digits, 1, UNBOUNDED)

Jumps are relative, so the code of several expressions can be joined as it is.
"""

from __future__ import annotations

from filecheck.syntax.source import NEWLINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Instruction = tuple[int, Any]

# The opcodes, and what each does with its argument.
TEXT = 0  # match these bytes
RUN = 1  # (members, least, most): match from `least` to `most` bytes of a set, as many as possible
MARK = 2  # note the position in this slot; a group is marked by an even slot and the one after it
ANCHOR = 3  # require "^", "$", or the start ("<") or end (">") of a word
FORK = 4  # go on; if that fails, jump this far forward
LOOP = 5  # jump this far back (the argument is negative); if that fails, go on
JUMP = 6  # jump this far forward
SAME_AS = 7  # match the text of the group that starts at this slot
NUMBER = 8  # match a whole number that keeps this Bound
ACCEPT = 9  # the match is complete

# Traits are bit flags that say what some code contains. The search uses them to choose its fast paths.
BRANCHES = 1  # a FORK or a LOOP
NEWLINES = 2  # something that can match a line break
BACK_REFERENCES = 4
LINE_ANCHORS = 8
WORD_ANCHORS = 16
BOUNDS = 32
EMPTY_BRANCHES = 64  # a branch that can match nothing comes before another, as in `a*|b`

UNBOUNDED = 1 << 62  # the `most` of `*` and `+`
ANY_BYTE = bytes(range(256))
ANY_IN_LINE = ANY_BYTE.replace(b"\n", b"")


class RegexError(Exception):
    """The expression is not valid."""


class RegexLimit(RegexError):
    """The expression is valid, but too large or too deeply nested."""


class Regex:
    """A compiled regular expression."""

    groups = 0  # how many pairs of parentheses it has
    # LLVM's handling of anchors depends on these two.
    size = 0  # how many states LLVM's engine would have for it
    line_anchors = (0, 0)  # how many `^` and how many `$` are written in it

    def __init__(self, code: list[Instruction], traits: int = 0) -> None:
        self.code = code
        self.traits = traits
        required = [code[pc] for pc in top_level_items(code)] if traits & BRANCHES else code
        self.literals: list[bytes] = [arg for op, arg in required if op == TEXT]  # the texts that every match contains


def top_level_items(code: list[Instruction]) -> list[int]:
    """Returns the index at which each item of the outermost sequence starts. Every match passes through all of them.

    For the example at the top of this module, the items start at 0, 1 and 5.
    """
    items: list[int] = []
    branches_end = 0  # the instructions before this index may be jumped over
    for pc, (op, arg) in enumerate(code):
        if pc >= branches_end:
            items.append(pc)
        if op in (FORK, JUMP) and pc + arg > branches_end:
            branches_end = pc + arg
        elif op == LOOP:  # the body of a loop is one item
            while items and items[-1] > pc + arg:
                items.pop()
    return items


def traits_of(code: list[Instruction]) -> int:
    traits = 0
    for op, arg in code:
        if op in (FORK, LOOP):
            traits |= BRANCHES
        elif (op == TEXT and NEWLINE in arg) or (op == RUN and NEWLINE in arg[0]):
            traits |= NEWLINES
        elif op == ANCHOR:
            traits |= LINE_ANCHORS if arg in "^$" else WORD_ANCHORS
        elif op == SAME_AS:
            traits |= BACK_REFERENCES
    return traits
