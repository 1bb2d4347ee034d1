"""Runs a program from `linker` over a range of the input, and finds its leftmost-longest match.

That is the POSIX rule, which LLVM follows and Python's `re` does not. The match that starts first wins, and of the
matches that start there, the longest:

    CHECK: [[X:add|addi]]       addi        X is `addi`; `re` would stop at `add`
    CHECK: [[X:r1|mov]]         mov r1      X is `mov`, which starts first
    CHECK: [[X:.*]],            a,b,c       X is `a,b`

A search has three stages:

1. `run` uses `bytes.find` to skip to a line that holds text which every match must contain.
2. `try_starts` and `backtrack` try the program on that line. Almost every search ends here.
3. Backtracking can take exponential time, so it has limited fuel. When that runs out, `run_automaton` takes over.
   The automaton is slower to start, but takes linear time.

The automaton cannot test a back-reference or a bound, so `confirm` backtracks from the candidates that it finds. If
thousands of them fail, `bulk` skips the rest.
"""

from __future__ import annotations

from filecheck.syntax.instructions import (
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
from filecheck.syntax.source import NEWLINE, WORD, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from filecheck.match.bulk import BulkSearch
    from filecheck.match.linker import Program

    Marks = tuple[int, ...]  # for each slot, the position that a MARK instruction noted, or -1
    Found = tuple[int, int, Marks]  # a match's start, end and marks

# One unit of fuel pays for one step back. This many take about as long as starting the automaton.
FUEL = 120
_INSTRUCTIONS_PER_FUEL = 32  # a program gets FUEL again for every so many instructions
_SKIPPED_BYTES_PER_UNIT = 32  # skipping input earns fuel, since the automaton would have had to read it
_SCANNED_BYTES_PER_UNIT = 1024  # scanning a long run of bytes costs fuel

_AUTOMATON_STARTS = 1 << 16  # how many starts the automaton tries before the search goes back to stage 1
_CANDIDATE_STARTS = 512  # how many starts backtracking tries from a candidate that the automaton found
PATIENCE = 5000  # the fuel to spend on candidates before loading `bulk`, which takes about as long

# With these traits the automaton can only find candidates, and backtracking must confirm them.
_NOT_REGULAR = BACK_REFERENCES | BOUNDS
# With these, LLVM departs from POSIX in a pattern that is compiled whole, and only the automaton copies that.
_LLVM_QUIRKS = LINE_ANCHORS | WORD_ANCHORS | EMPTY_BRANCHES


class Search:
    """One search of text[lo:hi], whose two ends count as the ends of lines.

    When case is ignored, `text` is in lower case. Back-references still tell case apart, so they read `original`.
    """

    __slots__ = ("bulk", "fuel", "full_fuel", "hi", "lo", "original", "patience", "program", "text", "tried")

    def __init__(self, program: Program, text: bytes, original: bytes, lo: int, hi: int) -> None:
        self.program = program
        self.text = text
        self.original = original
        self.lo = lo
        self.hi = hi
        self.fuel = self.full_fuel = FUEL * (1 + len(program.code) // _INSTRUCTIONS_PER_FUEL)
        # The choices that `backtrack` has met, from any start. One that led to no match need not be tried again.
        self.tried: dict[object, int] = {}
        self.patience = PATIENCE
        self.bulk: BulkSearch | None = None

    def run(self, pos: int) -> Found | None:
        """Returns the first match that starts at `pos` or later.

        The program's literals take turns to rule lines out, so that a rare one helps even if it is not the longest:

            CHECK: {{%.*}} = call {{.*}}@g      %1 = add        skipped: it has no ` = call `
                                                %2 = call @f    tried, and fails
                                                %3 = call @h    skipped: it has no `@g`
        """
        program, text, hi = self.program, self.text, self.hi
        literals, traits = program.literals, program.traits
        can_backtrack = not (program.whole and traits & _LLVM_QUIRKS)
        automaton_starts = _AUTOMATON_STARTS
        if traits & EMPTY_BRANCHES:
            # Where LLVM starts such a match depends on all the text before it, so nothing may be skipped.
            literals = []
            automaton_starts = UNBOUNDED
        turn = 0
        while pos <= hi:
            last = hi  # the last start worth trying in this turn
            if literals:
                last = text.find(literals[turn % len(literals)], pos, hi)
                if last < 0:
                    return None
                turn += 1
                if not traits & NEWLINES:  # the match starts on the line of the literal
                    self.fuel += (last - pos) // _SKIPPED_BYTES_PER_UNIT
                    newline = text.rfind(b"\n", pos, last)
                    if newline >= 0:
                        pos = newline + 1
            if can_backtrack:
                found, pos = self.try_starts(pos, last)
                if found:
                    return found
            if pos <= last or self.fuel < 0:  # backtracking did not settle all the starts
                found, pos = self.run_automaton(pos, min(pos + automaton_starts, hi), can_backtrack)
                if found:
                    return found
        return None

    def run_automaton(self, pos: int, last: int, can_backtrack: bool) -> tuple[Found | None, int]:
        """Has the automaton try the starts from `pos` to `last`. Returns the match, if any, and the next start to try.

        It rules out in one pass what would take backtracking billions of steps:

            CHECK: {{(a+)+b}}       aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa b
        """
        from filecheck.match.automaton import Automaton, Window

        program = self.program
        if program.automaton is None:
            program.automaton = Automaton(program.code, program.whole)
        automaton = program.automaton
        window = Window(self.text, self.lo, self.hi)
        start = automaton.leftmost(window, pos, last)
        self.tried = {}  # running out of fuel left some of these choices unfinished
        self.fuel = UNBOUNDED  # nothing but backtracking can confirm a candidate
        found: Found | None = None
        if start < 0:
            pos = last + 1
        elif not program.traits & _NOT_REGULAR:
            end = automaton.longest(window, start)
            marks = automaton.marks(window, start, end, program.blank_marks) if program.slots else ()
            found = (start, end, marks)
        elif can_backtrack:
            found, pos = self.confirm(start)
        else:
            found = self.backtrack(start, automaton.ends(window, start))
            pos = start + 1
        self.fuel = self.full_fuel
        return found, pos

    def confirm(self, pos: int) -> tuple[Found | None, int]:
        """Backtracks from a candidate and the starts after it. Returns any match, and the next start to try."""
        if self.patience > 0:
            self.fuel = self.patience
            found, pos = self.try_starts(pos, min(pos + _CANDIDATE_STARTS, self.hi))
            self.patience = self.fuel - FUEL
            if found or self.fuel >= 0:
                return found, pos
            self.tried = {}
            self.fuel = UNBOUNDED
        if self.bulk is None:
            from filecheck.match.bulk import BulkSearch

            self.bulk = BulkSearch(self.program, self.text, self.lo, self.hi)
        pos = self.bulk.skip(pos)
        return self.try_starts(pos, min(pos + _CANDIDATE_STARTS, self.hi))

    def try_starts(self, pos: int, last: int) -> tuple[Found | None, int]:
        """Backtracks from each start up to `last` while there is fuel. Returns any match, and the next start to try.

        The first instruction shows which starts are worth trying:

            CHECK: add {{.*}}       only where `add ` is
            CHECK: {{[0-9]+}}:      only at the first digit of each number
            CHECK: {{^}}ret         only at the start of a line
        """
        text, code = self.text, self.program.code
        op, arg = code[0] if code[0][0] != MARK else code[1]
        while pos <= last:
            if op == TEXT:
                pos = text.find(arg, pos, min(last + len(arg), self.hi))
            elif op == RUN:
                members, least, _ = arg
                if least and members is not ANY_IN_LINE and text[pos : pos + 1] not in members:
                    others = ANY_BYTE.translate(None, members)
                    pos = skip(text, others, pos, min(last + 1, self.hi))
            elif op == ANCHOR and arg == "^" and pos > self.lo:
                newline = text.find(b"\n", pos - 1, last)
                pos = newline + 1 if newline >= 0 else -1
            if not 0 <= pos <= last:
                return None, last + 1
            found = self.backtrack(pos)
            if found or self.fuel < 0:
                return found, pos
            if op == RUN and arg[2] == UNBOUNDED and not self.program.traits & BACK_REFERENCES:
                # If `[0-9]+:` failed at the `1` of `123`, it will fail at the `2` and the `3` as well.
                pos = skip(text, arg[0], pos, last)
            pos += 1
        return None, pos

    def backtrack(self, start: int, ends: Container[int] | None = None) -> Found | None:  # noqa: C901 (the hot loop)
        """Returns the longest match from `start`, or None if there is none or the fuel runs out.

        If `ends` is given, the match must end at one of them. Repeats are tried longest first, so for most programs
        the first match met is the longest, and the search stops there:

            CHECK: {{a*}}{{b*}}         stops at the first match
            CHECK: {{a|ab}}             has branches, so every way is tried
            CHECK: [[X:a*]]{{.}}[[X]]   has a back-reference, so every way is tried
        """
        program, text, hi, tried = self.program, self.text, self.hi, self.tried
        code, marks, traits = program.code, program.blank_marks, program.traits
        try_every_way = traits & (BRANCHES | _NOT_REGULAR)
        # Two visits to a choice differ by their marks if a back-reference reads the marks, or if ACCEPT compares them.
        marks_matter = traits & BACK_REFERENCES or (traits & BRANCHES and not traits & BOUNDS)
        # What is left to try: an instruction, the lowest and highest position to try it at, and the marks so far.
        choices: list[tuple[int, int, int, Marks]] = []
        best: Found | None = None
        pos = start
        pc = 0
        while True:
            # An instruction that succeeds does `continue`. Any other falls through to take the latest choice.
            op, arg = code[pc]
            pc += 1
            if op == TEXT:
                if text.startswith(arg, pos, hi):
                    pos += len(arg)
                    continue
            elif op == RUN:
                # All the places where the run can end become one choice, which is taken at once.
                members, least, most = arg
                end = hi if pos + most > hi else pos + most
                if members is not ANY_IN_LINE:
                    end = skip(text, members, pos, end)
                elif (newline := text.find(b"\n", pos, end)) >= 0:
                    end = newline
                self.fuel -= (end - pos) // _SCANNED_BYTES_PER_UNIT
                pos += least
                key: object = (pc, end, marks) if marks_matter else (pc, end)
                lowest_tried = tried.get(key, end + 1)
                if pos < lowest_tried:
                    tried[key] = pos
                    choices.append((pc, pos, lowest_tried - 1, marks))
            elif op == MARK:
                marks = (*marks[:arg], pos, *marks[arg + 1 :])
                if arg not in program.repeated_groups:
                    continue
                longest = self.end_that_comes_again(marks[arg - 1], pos)
                if longest == pos:
                    continue
                if choices and choices[-1][0] == pc - 1:  # the group ends with a run, which can skip ends too
                    _, lowest, highest, earlier_marks = choices.pop()
                    if lowest <= longest:
                        choices.append((pc - 1, lowest, min(highest, longest), earlier_marks))
            elif op == ACCEPT:
                is_longer = best is None or pos > best[1]
                if is_longer and (ends is None or pos in ends):
                    best = (start, pos, marks)
                    ties_matter = marks and not traits & _NOT_REGULAR  # see below
                    if not try_every_way or (not ties_matter and self.ends_line(pos)):
                        return best
                elif best and pos == best[1] and marks != best[2] and not traits & _NOT_REGULAR:
                    # The same text can be captured in two ways. Give up: the automaton knows which one LLVM takes.
                    self.fuel = 0
            elif op == ANCHOR:
                if self.is_at(arg, pos, start):
                    continue
            elif op == JUMP:
                pc += arg - 1
                continue
            elif op in (FORK, LOOP):
                key = (pc, pos, marks) if marks_matter else (pc, pos)
                if key not in tried:
                    tried[key] = pos
                    target = pc - 1 + arg
                    if op == FORK:
                        choices.append((target, pos, pos, marks))
                    else:
                        choices.append((pc, pos, pos, marks))
                        pc = target
                    continue
            elif op == SAME_AS:
                group_end = marks[arg + 1]
                captured = self.original[marks[arg] : group_end]
                if group_end >= 0 and self.original.startswith(captured, pos, hi):
                    pos += len(captured)
                    continue
            else:  # NUMBER
                pos = arg.number_end(text, pos)
                if 0 <= pos <= hi:
                    continue

            self.fuel -= 1
            if self.fuel < 0:
                return None
            while choices:
                pc, lowest, pos, marks = choices.pop()
                op, arg = code[pc] if code[pc][0] != MARK else code[pc + 1]
                if op == TEXT:
                    # For `{{.*}}, r1`, go straight to the last `, r1`, and not back one byte at a time.
                    text_end = pos + len(arg)
                    pos = text.rfind(arg, lowest, text_end if text_end < hi else hi)
                if pos > lowest:
                    choices.append((pc, lowest, pos - 1, marks))
                if pos >= 0:
                    break
            else:
                return best

    def end_that_comes_again(self, start: int, end: int) -> int:
        """Returns the end of the longest start of text[start:end] that comes again, after itself, on its line."""
        text = self.original
        line_end = text.find(b"\n", end, self.hi)
        if line_end < 0:
            line_end = self.hi
        found = start
        trial = end
        while found < end:  # a binary search
            if text.find(text[start:trial], trial, line_end) >= 0:
                found = trial
            else:
                end = trial - 1
            trial = (found + end + 1) // 2
        return found

    def ends_line(self, pos: int) -> bool:
        """Whether a match that ends here cannot be any longer."""
        return pos == self.hi or (self.text[pos] == NEWLINE and not self.program.traits & NEWLINES)

    def is_at(self, anchor: str, pos: int, start: int) -> bool:
        """Whether the anchor holds at `pos`, in a match that began at `start`."""
        left = self.text[pos - 1] if pos > self.lo else NEWLINE
        right = self.text[pos] if pos < self.hi else NEWLINE
        if anchor == "^":
            # With a back-reference, LLVM sees no line after the last line break, unless the whole match is there.
            if start < pos == self.hi and self.program.traits & BACK_REFERENCES:
                return False
            return left == NEWLINE
        if anchor == "$":
            return right == NEWLINE
        if anchor == "<":
            return left not in WORD and right in WORD
        return left in WORD and right not in WORD
