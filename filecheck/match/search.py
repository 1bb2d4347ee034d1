"""Finds the leftmost-longest match of a program.

`bytes.find` leads to the lines that hold the program's literals, and a backtracking walk tries them. The walk has
little fuel: when that runs out the automaton, which is slower to start but takes linear time, goes on from there.
"""

from __future__ import annotations

from filecheck.syntax.regex import (
    ACCEPT,
    ANCHOR,
    ANY_BYTE,
    ANY_IN_LINE,
    BACK_REFERENCES,
    BOUNDS,
    BRANCHES,
    EMPTY_BRANCHES,
    FORK,
    JUMP,
    LINE_ANCHORS,
    LOOP,
    MARK,
    NEWLINES,
    RUN,
    SAME_AS,
    TEXT,
    UNBOUNDED,
    WORD_ANCHORS,
)
from filecheck.syntax.source import WORD, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from filecheck.match.program import Program

    Marks = tuple[int, ...]
    Found = tuple[int, int, Marks]

FUEL = 120  # steps back, which take about as long as starting the automaton
_STRETCH = 1 << 16  # starts that the automaton tries before the literals get another turn
_IRREGULAR = BACK_REFERENCES | BOUNDS  # the automaton can only narrow these down
_QUIRKY = LINE_ANCHORS | WORD_ANCHORS | EMPTY_BRANCHES  # only the automaton follows LLVM's engine on these


class Search:
    """One search of text[lo:hi], whose ends count as the ends of lines. `cased` is the text before any folding."""

    __slots__ = ("cased", "fuel", "hi", "lo", "program", "tank", "text", "tried")

    def __init__(self, program: Program, text: bytes, cased: bytes, lo: int, hi: int) -> None:
        self.program = program
        self.text = text
        self.cased = cased
        self.lo = lo
        self.hi = hi
        self.fuel = self.tank = FUEL * (1 + len(program.code) // 32)
        self.tried: dict[object, int] = {}

    def run(self, pos: int) -> Found | None:
        """The first match that starts at `pos` or later."""
        program, text, hi = self.program, self.text, self.hi
        literals, traits = program.literals, program.traits
        walkable = not (program.whole and traits & _QUIRKY)
        if traits & EMPTY_BRANCHES:  # where LLVM starts such a match depends on all the text before it
            literals, stretch = [], UNBOUNDED
        else:
            stretch = _STRETCH
        turn = 0
        while pos <= hi:
            last = hi  # the last start worth trying in this turn
            if literals:
                last = text.find(literals[turn % len(literals)], pos, hi)
                if last < 0:
                    return None
                turn += 1
                if not traits & NEWLINES:
                    self.fuel += (last - pos) >> 5
                    pos = text.rfind(b"\n", pos, last) + 1 or pos
            found, pos = self.try_starts(pos, last) if walkable else (None, pos)
            if found is None and (pos <= last or self.fuel < 0):
                found, pos = self.sweep(pos, min(pos + stretch, hi), walkable)
            if found:
                return found
        return None

    def sweep(self, pos: int, last: int, walkable: bool) -> tuple[Found | None, int]:
        """Lets the automaton try the starts from `pos` to `last`. Returns the match, and the next start to try."""
        from filecheck.match.automaton import Automaton, Window

        program = self.program
        automaton = program.automaton = program.automaton or Automaton(program.code, program.whole)
        window = Window(self.text, self.lo, self.hi)
        start = automaton.leftmost(window, pos, last)
        self.tried = {}
        self.fuel = UNBOUNDED
        found: Found | None = None
        if start < 0:
            pos = last + 1
        elif not program.traits & _IRREGULAR:
            end = automaton.longest(window, start)
            found = start, end, automaton.marks(window, start, end, program.blank_marks) if program.slots else ()
        elif walkable:
            found, pos = self.try_starts(start, min(start + 512, self.hi))
        else:
            found, pos = self.walk(start, automaton.ends(window, start)), start + 1
        self.fuel = self.tank
        return found, pos

    def try_starts(self, pos: int, last: int) -> tuple[Found | None, int]:
        """Walks from each start up to `last`, while there is fuel. Returns the match, and the next start to try."""
        text, code = self.text, self.program.code
        op, arg = code[0] if code[0][0] != MARK else code[1]
        while pos <= last:
            if op == TEXT:
                pos = text.find(arg, pos, min(last + len(arg), self.hi))
            elif op == RUN and arg[1] and arg[0] is not ANY_IN_LINE:
                if text[pos : pos + 1] not in arg[0]:
                    pos = skip(text, ANY_BYTE.translate(None, arg[0]), pos, min(last + 1, self.hi))
            elif op == ANCHOR and arg == "^" and pos > self.lo:
                pos = text.find(b"\n", pos - 1, last) + 1 or -1
            if not 0 <= pos <= last:
                return None, last + 1
            found = self.walk(pos)
            if found or self.fuel < 0:
                return found, pos
            if op == RUN and arg[2] == UNBOUNDED and not self.program.traits & BACK_REFERENCES:
                pos = skip(text, arg[0], pos, last)  # a later start in the same run has no new way to go on
            pos += 1
        return None, pos

    def walk(self, start: int, ends: Container[int] | None = None) -> Found | None:  # noqa: C901 (the hot loop)
        """The longest match from `start`; of those, the one that a greedy reader meets first.

        Without branches or back-references that is the very first match met, because the later of two ways to end each
        instruction is a way to match too.
        """
        program, text, hi, tried = self.program, self.text, self.hi, self.tried
        code, marks = program.code, program.blank_marks
        exhaustive = program.traits & (BRANCHES | _IRREGULAR)
        remembers = program.traits & BACK_REFERENCES or program.traits & (BRANCHES | BOUNDS) == BRANCHES
        choices: list[tuple[int, int, int, Marks]] = []  # an instruction, and the range of positions left to try it at
        best: Found | None = None
        pos = start
        pc = 0
        while True:
            op, arg = code[pc]
            pc += 1
            if op == TEXT:
                if text.startswith(arg, pos, hi):
                    pos += len(arg)
                    continue
            elif op == RUN:
                members, least, most = arg
                end = hi if pos + most > hi else pos + most
                if members is not ANY_IN_LINE:
                    end = skip(text, members, pos, end)
                elif (newline := text.find(b"\n", pos, end)) >= 0:
                    end = newline
                self.fuel -= (end - pos) >> 10
                pos += least
                key: object = (pc, end, marks) if remembers else (pc, end)
                end = tried.get(key, end + 1) - 1
                if pos <= end:
                    tried[key] = pos
                    choices.append((pc, pos, end, marks))
            elif op == MARK:
                marks = (*marks[:arg], pos, *marks[arg + 1 :])
                continue
            elif op == ACCEPT:
                if (best is None or pos > best[1]) and (ends is None or pos in ends):
                    best = start, pos, marks
                    if not exhaustive:
                        return best
                elif best and pos == best[1] and marks != best[2] and not program.traits & _IRREGULAR:
                    self.fuel = 0  # two ways to divide one match: the automaton knows which LLVM takes
            elif op == ANCHOR:
                if self.is_at(arg, pos):
                    continue
            elif op == JUMP:
                pc += arg - 1
                continue
            elif op in (FORK, LOOP):
                key = (pc, pos, marks) if remembers else (pc, pos)
                if key not in tried:
                    tried[key] = pos
                    choices.append((pc + arg - 1 if op == FORK else pc, pos, pos, marks))
                    pc += 0 if op == FORK else arg - 1
                    continue
            elif op == SAME_AS:
                earlier = self.cased[marks[arg] : marks[arg + 1]]
                if marks[arg + 1] >= 0 and self.cased.startswith(earlier, pos, hi):
                    pos += len(earlier)
                    continue
            elif 0 <= (pos := arg.end(text, pos)) <= hi:
                continue
            self.fuel -= 1
            if self.fuel < 0:
                return None
            while choices:
                pc, floor, pos, marks = choices.pop()
                op, arg = code[pc] if code[pc][0] != MARK else code[pc + 1]
                if op == TEXT:
                    pos += len(arg)
                    pos = text.rfind(arg, floor, pos if pos < hi else hi)
                if pos > floor:
                    choices.append((pc, floor, pos - 1, marks))
                if pos >= 0:
                    break
            else:
                return best

    def is_at(self, anchor: str, pos: int) -> bool:
        left = self.text[pos - 1] if pos > self.lo else 10
        right = self.text[pos] if pos < self.hi else 10
        if anchor == "^" and self.lo < pos == self.hi and self.program.traits & BACK_REFERENCES:
            return False  # LLVM's engine for back-references sees no line after the last line break
        if anchor in "^$":
            return (left if anchor == "^" else right) == 10
        return (left in WORD, right in WORD) == (anchor == ">", anchor == "<")
