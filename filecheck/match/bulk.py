"""Hands a long stretch of a search to Python's `re`, which backtracks some thirty times as fast as `search` does.

That pays only after thousands of steps, since `re` is slow to import and to compile. Its rule for choosing a match is
not POSIX's, so it is asked only what both rules agree on:

- Where can the first match start? `search` asks that for a back-reference or a bound, which the automaton cannot test.
- What are all the matches? `finder` asks that for a program with no branch, whose first match is also its longest.

`re` does not remember what it has tried, so it is given only lines short enough for it to try everything.
"""

from __future__ import annotations

import re

from filecheck.syntax.instructions import (
    ACCEPT,
    ANCHOR,
    ANY_IN_LINE,
    BACK_REFERENCES,
    FORK,
    JUMP,
    LOOP,
    MARK,
    NEWLINES,
    NUMBER,
    RUN,
    SAME_AS,
    TEXT,
    UNBOUNDED,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.match.bounds import Bound
    from filecheck.match.linker import Program
    from filecheck.match.trace import Match
    from filecheck.syntax.instructions import Instruction

STRETCH = 1 << 16  # bytes; after so many, the caller goes back to skipping with `bytes.find`
_MAX_WAYS = 10_000_000  # in which `re` may have to try one line
_SHORT_LINE = 120  # on a longer one, `search` gains more by checking its `repeated_groups` than `re` does by speed
_MAX_LIMIT_BITS = 128  # a larger limit is not written as an expression

_ANCHORS = {"^": rb"^", "$": rb"$", "<": rb"\b(?=\w)", ">": rb"\b(?!\w)"}


class BulkSearch:
    """A program as an expression for `re`, to be run on whole lines of text[lo:hi]."""

    def __init__(self, program: Program, text: bytes, lo: int, hi: int) -> None:
        self.program = program
        self.text = text
        self.lo = lo
        self.hi = hi
        self.view = memoryview(text)[lo:hi]  # so that anchors see a line break beyond each end
        self.refused_to = -1  # the end of the last stretch that had too long a line
        self.longest_line = _longest_safe_line(program)
        if self.longest_line:
            self.regex = re.compile(_line_start_if_enough(program) + _translate(program.code), re.MULTILINE)

    @property
    def is_exact(self) -> bool:
        """Whether `matches` may be used. A limit rules that out, since its expression accepts a little too much."""
        return not self.program.whole and not any(
            op in (FORK, SAME_AS) or (op == NUMBER and arg.limit is not None) for op, arg in self.program.code
        )

    def stretch_end(self, start: int) -> int:
        """Returns the end of some lines from `start` that `re` may be given, or -1 if there are none."""
        if not self.longest_line:
            return -1
        end = self.text.find(b"\n", start + STRETCH, self.hi)
        if end < 0:
            end = self.hi
        if max(map(len, self.text[start:end].split(b"\n"))) > self.longest_line:
            self.refused_to = end
            return -1
        return end

    def skip(self, pos: int) -> int:
        """Returns a position from `pos` on, before which no match starts."""
        if pos <= self.refused_to or not self.longest_line:
            return pos
        line_start = self.text.rfind(b"\n", self.lo, pos) + 1 or self.lo
        end = self.stretch_end(line_start)
        if end < 0:
            return pos
        start = line_start if _line_start_if_enough(self.program) else pos
        found = self.regex.search(self.view, start - self.lo, end - self.lo)
        return max(pos, self.lo + found.start()) if found else end + 1

    def matches(self, start: int, end: int) -> list[Match]:
        """Returns the matches that do not overlap. `start` follows a line break, and `end` is at one."""
        groups = [self.regex.groupindex[f"g{slot}"] for slot in self.program.slots]
        return [
            (found.start(), found.end(), list(map(found.span, groups)))
            for found in self.regex.finditer(self.text, start, end)
        ]


def _longest_safe_line(program: Program) -> int:
    """Returns the length of the longest line that `re` may be given, or 0 if it cannot run this program at all.

    Each run that can end in several places multiplies the ways to try by the length of the line. With a back-reference,
    `search` too must try every start and every capture, so only the other runs count.
    """
    code = program.code
    slots = [arg for op, arg in code if op == MARK]
    has_empty_branch = (JUMP, 1) in code
    has_loop = any(op == LOOP for op, _ in code)
    has_odd_group = len(set(slots)) < len(slots) or any(op == SAME_AS and arg not in slots for op, arg in code)
    if program.traits & NEWLINES or has_empty_branch or has_loop or has_odd_group:
        return 0
    has_back_reference = program.traits & BACK_REFERENCES
    ways = _MAX_WAYS
    power = 0 if has_back_reference else 1
    open_groups = 0
    for pc, (op, arg) in enumerate(code):
        if op == FORK:
            ways //= 2
        elif op == MARK:
            open_groups += -1 if arg % 2 else 1
        elif op == RUN and not (has_back_reference and open_groups) and _can_end_early(code, pc):
            power += 1
    longest = int(ways ** (1 / max(power, 1 if has_back_reference else 2)))
    return min(longest, _SHORT_LINE) if program.repeated_groups else longest


def _can_end_early(code: list[Instruction], pc: int) -> bool:
    """Whether what follows this run can start with a byte that the run could take. In doubt, the answer is yes."""
    members, least, most = code[pc][1]
    op, arg = next(instruction for instruction in code[pc + 1 :] if instruction[0] != MARK)
    if least == most or op == ACCEPT or (op, arg) == (ANCHOR, "$"):
        return False
    if op == TEXT:
        return arg[0] in members
    if op == NUMBER:
        return not set(members).isdisjoint(arg.digits + b"-")
    return not (op == RUN and arg[1] and set(members).isdisjoint(arg[0]))


def _line_start_if_enough(program: Program) -> bytes:
    """Returns `^` if the program starts with `.*`. If that fails at the start of a line, it fails all along it."""
    op, arg = next(instruction for instruction in program.code if instruction[0] != MARK)
    starts_with_anything = op == RUN and arg == (ANY_IN_LINE, 0, UNBOUNDED)
    return b"^" if starts_with_anything and program.literals and not program.traits & BACK_REFERENCES else b""


def _translate(code: list[Instruction]) -> bytes:
    """Writes code that has no LOOP in the syntax of `re`. The group that starts at slot N is named `gN`."""
    parts = []
    pc = 0
    while pc < len(code):
        op, arg = code[pc]
        pc += 1
        if op == TEXT:
            parts.append(re.escape(arg))
        elif op == RUN:
            members, least, most = arg
            parts.append(_one_of(members) + (b"{%d,}" % least if most == UNBOUNDED else b"{%d,%d}" % (least, most)))
        elif op == MARK:
            parts.append(b")" if arg % 2 else b"(?P<g%d>" % arg)
        elif op == ANCHOR:
            parts.append(_ANCHORS[arg])
        elif op == SAME_AS:
            parts.append(b"(?P=g%d)" % arg)
        elif op == NUMBER:
            parts.append(_number(arg))
        elif op == FORK:
            first = code[pc : pc + arg - 1]
            pc += len(first)
            second_size = first.pop()[1] - 1 if first and first[-1][0] == JUMP else 0
            parts.append(b"(?:%s|%s)" % (_translate(first), _translate(code[pc : pc + second_size])))
            pc += second_size
    return b"".join(parts)


def _one_of(members: bytes) -> bytes:
    if members == ANY_IN_LINE:
        return b"."
    return b"[%s]" % b"".join(b"\\x%02x" % byte for byte in members) if members else b"(?:(?!))"


def _number(bound: Bound) -> bytes:
    """Returns an expression for every number that keeps the bound. With a limit, it also takes any negative number."""
    prefix = b"0x" if bound.format.prefixed else b""
    digits = _one_of(bound.digits) + b"{%d,}+" % (bound.format.precision or 1)
    unsigned = b"(?<!%s)%s%s%s" % (_one_of(bound.not_after), prefix, _comparison(bound), digits)
    return b"(?:-%s|%s)" % (digits, unsigned) if bound.format.kind == "d" else unsigned


def _comparison(bound: Bound) -> bytes:
    """Returns a test, which consumes nothing, of whether the digits ahead keep the bound."""
    if bound.limit is None or bound.limit.bit_length() > _MAX_LIMIT_BITS:
        return b""
    reaches = _at_least(bound.limit, bound)
    exceeds = _at_least(bound.limit + 1, bound)
    tests = {
        ">=": b"(?=%s)" % reaches,
        ">": b"(?=%s)" % exceeds,
        "<": b"(?!%s)" % reaches,
        "<=": b"(?!%s)" % exceeds,
        "==": b"(?=%s)(?!%s)" % (reaches, exceeds),
        "!=": b"(?!(?=%s)(?!%s))" % (reaches, exceeds),
    }
    return tests[bound.comparison]


def _at_least(value: int, bound: Bound) -> bytes:
    """Returns an expression that matches at digits whose value is at least this.

    After any zeros, 256 or more is four digits, or three that start with `[3-9]`, `2[6-9]`, `25[7-9]` or `256`.
    """
    if value <= 0:
        return b""
    worth = {digit: int(chr(digit), 16) for digit in bound.digits}
    written = b"%x" % value if bound.format.is_hex else b"%d" % value
    rest = b""
    for digit in reversed(written):
        greater = bytes(each for each in worth if worth[each] > int(chr(digit), 16))
        equal = bytes(each for each in worth if worth[each] == int(chr(digit), 16))
        rest = b"(?:%s|%s%s)" % (_one_of(greater), _one_of(equal), rest)
    any_digit = _one_of(bound.digits)
    return b"0*+(?=%s{%d})(?:%s{%d}|%s)" % (any_digit, len(written), any_digit, len(written) + 1, rest)
