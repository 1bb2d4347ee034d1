"""Parses a POSIX extended regular expression, with LLVM's rules and error texts, into a list of instructions.

Jumps are relative, so the lists of several expressions can be joined as they are.
"""

from __future__ import annotations

from filecheck.syntax.source import DIGITS, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Instruction = tuple[int, Any]

TEXT = 0  # these bytes
RUN = 1  # (members, least, most): that many bytes of a set, as many as can be
MARK = 2  # note the position in this slot
ANCHOR = 3  # "^", "$", or the word boundaries "<" and ">"
FORK = 4  # go on, or else jump this far forward
LOOP = 5  # jump this far (a negative number), or else go on
JUMP = 6
SAME_AS = 7  # the bytes between this slot and the next
NUMBER = 8  # a whole number that a Bound admits
ACCEPT = 9

# What a list of instructions contains.
BRANCHES = 1
NEWLINES = 2
BACK_REFERENCES = 4
LINE_ANCHORS = 8
WORD_ANCHORS = 16
BOUNDS = 32
EMPTY_BRANCHES = 64  # a branch that can match nothing comes before another, as in `a*|b`

UNBOUNDED = 1 << 62
MAX_REPEAT = 255
MAX_NESTING = 1000
MAX_SIZE = 200_000  # states, with every counted repeat written out

ANY_BYTE = bytes(range(256))
ANY_IN_LINE = ANY_BYTE.replace(b"\n", b"")

_BAD_REPEAT = "repetition-operator operand invalid"
_BAD_COUNT = "invalid repetition count(s)"
_UNBALANCED = "parentheses not balanced"
_REPEATS = {b"*": (0, UNBOUNDED), b"+": (1, UNBOUNDED), b"?": (0, 1)}


class RegexError(Exception):
    """The expression is not valid."""


class RegexLimit(RegexError):
    """The expression is valid, but past a limit."""


class Regex:
    """A parsed expression. `literals` are in every match."""

    groups = 0
    size = 0  # the states that LLVM's engine would have for it
    line_anchors = (0, 0)  # how many `^` and how many `$` are written in it

    def __init__(self, code: list[Instruction]) -> None:
        self.code = code
        self.traits = _traits(code)
        self.literals: list[bytes] = [code[pc][1] for pc in junctions(code) if code[pc][0] == TEXT]


_cache: dict[tuple[bytes, bool, bool], Regex] = {}


def parse_regex(source: bytes, fold: bool, mark_groups: bool = False) -> Regex:
    """With `fold` the code is for text in lower case. With `mark_groups`, group N is between slots 2N-2 and 2N-1."""
    key = (source, fold, mark_groups)
    regex = _cache.get(key)
    if regex is None:
        regex = _Parser(source, fold, mark_groups).parse()
        if len(_cache) > 4096:
            _cache.clear()
        _cache[key] = regex
    return regex


def junctions(code: list[Instruction]) -> list[int]:
    """The instructions that every match passes through in order: each starts an item of the outermost sequence."""
    found: list[int] = []
    covered = 0
    for pc, (op, arg) in enumerate(code):
        if pc >= covered:
            found.append(pc)
        if op in (FORK, JUMP):
            covered = max(covered, pc + arg)
        elif op == LOOP:
            while found and found[-1] > pc + arg:
                found.pop()
    return found


def escape(text: bytes) -> bytes:
    """An expression that matches just this text."""
    for special in b"\\()^$|*+?.[]{}\0":
        if special in text:
            text = text.replace(bytes([special]), bytes([92, special]))
    return text


class _Group:
    """A group that is being read: its finished branches, and the open one."""

    __slots__ = ("branches", "code", "filled", "number", "plain", "size")

    def __init__(self, number: int) -> None:
        self.number = number
        self.branches: list[list[Instruction]] = []
        self.code: list[Instruction] = []
        self.filled = False
        self.plain = False  # the branch ends in text that more text may join
        self.size = 0

    def add(self, code: list[Instruction], size: int) -> None:
        plain = len(code) == 1 and code[0][0] == TEXT
        if plain and self.plain:
            self.code[-1] = (TEXT, self.code[-1][1] + code[0][1])
        else:
            self.code += code
        self.plain = plain
        self.filled = True
        self.size += size

    def end_branch(self) -> None:
        if not self.filled:
            raise RegexError("empty (sub)expression")
        self.branches.append(self.code)
        self.code = []
        self.filled = self.plain = False

    def close(self) -> list[Instruction]:
        self.end_branch()
        if len(self.branches) == 1:
            return self.branches[0]
        self.size += 2 * len(self.branches)
        sets = [_one_byte(branch) for branch in self.branches]
        if all(sets):
            return [(RUN, (bytes(sorted(set(b"".join(sets)))), 1, 1))]
        total = sum(len(branch) + 2 for branch in self.branches) - 2
        code: list[Instruction] = []
        for branch in self.branches[:-1]:
            code += [(FORK, len(branch) + 2), *branch]
            code.append((JUMP, total - len(code)))
        return code + self.branches[-1]


def _can_be_empty(code: list[Instruction]) -> bool:
    """It may say so wrongly, but is right whenever it says not."""
    required = (code[pc] for pc in junctions(code))
    return not any(op in (TEXT, ANCHOR) or (op == RUN and arg[1]) for op, arg in required)


def _repeated_size(size: int, least: int, most: int, star: bool) -> int:
    extra = 2 if most == UNBOUNDED else (most - max(least, 1)) * (size + 4)
    return max(least, 1) * size + extra + (0 if least else 2 if star else 4)


def _one_byte(code: list[Instruction]) -> bytes:
    """The bytes that the code matches, if it matches exactly one byte."""
    if len(code) == 1:
        op, arg = code[0]
        if op == TEXT and len(arg) == 1:
            return bytes(arg)
        if op == RUN and arg[1:] == (1, 1):
            return bytes(arg[0])
    return b""


def _repeated(code: list[Instruction], least: int, most: int) -> list[Instruction]:
    """Optional copies come before the last required one, since that order decides what LLVM captures."""
    if members := _one_byte(code):
        return [(RUN, (members, least, most))]
    if least == 0:
        body = _repeated(code, 1, most)
        return [(FORK, len(body) + 1), *body]
    if most == UNBOUNDED:
        return [*code * least, (LOOP, -len(code))]
    return code * (least - 1) + [(FORK, len(code) + 1), *code] * (most - least) + code


def _traits(code: list[Instruction]) -> int:
    traits = 0
    for op, arg in code:
        if op in (FORK, LOOP):
            traits |= BRANCHES
        elif (op == TEXT and 10 in arg) or (op == RUN and 10 in arg[0]):
            traits |= NEWLINES
        elif op == ANCHOR:
            traits |= LINE_ANCHORS if arg in "^$" else WORD_ANCHORS
        elif op == SAME_AS:
            traits |= BACK_REFERENCES
    return traits


class _Parser:
    def __init__(self, source: bytes, fold: bool, mark_groups: bool) -> None:
        self.source = source
        self.fold = fold
        self.mark_groups = mark_groups
        self.pos = 0
        self.groups = 0
        self.closed: dict[int, int] = {}  # the size of each
        self.traits = 0
        self.carets = self.dollars = 0
        self.open = [_Group(0)]

    def parse(self) -> Regex:
        source = self.source
        while self.pos < len(source):
            char = source[self.pos : self.pos + 1]
            if self.at_repeat():
                raise RegexError(_BAD_REPEAT)
            self.pos += 1
            if char == b"|":
                self.traits |= EMPTY_BRANCHES if _can_be_empty(self.open[-1].code) else 0
                self.open[-1].end_branch()
            elif char == b"(":
                self.open_group()
            elif char == b")":
                self.close_group()
            elif char == b"^":
                self.carets += 1
                self.open[-1].add([(ANCHOR, "^")], 1)
            else:
                op, arg = self.atom(char)
                self.add([(op, arg)], 2 + self.closed[arg // 2 + 1] if op == SAME_AS else 1)
        code = self.open[-1].close()
        if len(self.open) > 1:
            raise RegexError(_UNBALANCED)
        regex = Regex(code)
        regex.traits |= self.traits
        regex.groups, regex.size, regex.line_anchors = self.groups, self.open[0].size + 2, (self.carets, self.dollars)
        return regex

    def open_group(self) -> None:
        if self.pos == len(self.source):
            raise RegexError(_UNBALANCED)
        if len(self.open) > MAX_NESTING:
            raise RegexLimit(f"groups nested more than {MAX_NESTING:,} deep")
        self.groups += 1
        self.open.append(_Group(self.groups))
        self.open[-1].filled = self.source.startswith(b")", self.pos)  # `()` is allowed, unlike `(|a)`

    def close_group(self) -> None:
        if len(self.open) == 1:
            raise RegexError(_UNBALANCED)
        group = self.open.pop()
        code = group.close()
        if self.mark_groups:
            code = [(MARK, 2 * group.number - 2), *code, (MARK, 2 * group.number - 1)]
        self.closed[group.number] = group.size
        self.add(code, group.size + 2)

    def atom(self, char: bytes) -> Instruction:
        if char == b".":
            return RUN, (ANY_IN_LINE, 1, 1)
        if char == b"$":
            self.dollars += 1
            return ANCHOR, "$"
        if char == b"[":
            from filecheck.syntax.brackets import parse_bracket

            instruction, self.pos = parse_bracket(self.source, self.pos, self.fold)
            return instruction
        if char == b"\\":
            char = self.source[self.pos : self.pos + 1]
            self.pos += 1
            if not char:
                raise RegexError("trailing backslash (\\)")
            if char in b"123456789":
                if int(char) not in self.closed:
                    raise RegexError("invalid backreference number")
                return SAME_AS, 2 * int(char) - 2
        return TEXT, char.lower() if self.fold else char

    def add(self, code: list[Instruction], size: int) -> None:
        """Adds an item to the open branch, with the repeat that follows it."""
        if self.at_repeat():
            star = self.source.startswith(b"*", self.pos)
            least, most = self.repeat()
            if most == 0:
                return
            size = _repeated_size(size, least, most, star)
            if size + sum(group.size for group in self.open) > MAX_SIZE and not self.mark_groups:
                raise RegexLimit(f"more than {MAX_SIZE:,} states once its repeats are written out")
            code = _repeated(code, least, most)
        self.open[-1].add(code, size)

    def at_repeat(self) -> bool:
        char = self.source[self.pos : self.pos + 1]
        return char in _REPEATS or (char == b"{" and self.source[self.pos + 1 : self.pos + 2].isdigit())

    def repeat(self) -> tuple[int, int]:
        char = self.source[self.pos : self.pos + 1]
        self.pos += 1
        if char != b"{":
            return _REPEATS[char]
        least = most = self.count()
        if self.source.startswith(b",", self.pos):
            self.pos += 1
            most = self.count() if self.source[self.pos : self.pos + 1].isdigit() else UNBOUNDED
        if least > most:
            raise RegexError(_BAD_COUNT)
        if not self.source.startswith(b"}", self.pos):
            raise RegexError(_BAD_COUNT if b"}" in self.source[self.pos :] else "braces not balanced")
        self.pos += 1
        return least, most

    def count(self) -> int:
        start = self.pos
        self.pos = skip(self.source, DIGITS, start, len(self.source))
        count = int(self.source[start : self.pos].lstrip(b"0")[:4] or b"0")
        if count > MAX_REPEAT:
            raise RegexError(_BAD_COUNT)
        return count
