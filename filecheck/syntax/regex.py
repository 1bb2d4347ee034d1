"""Compiles a POSIX extended regular expression, with LLVM's rules and error messages.

`pattern` calls `parse_regex` for each `{{...}}` and `[[NAME:...]]`. The result is a `Regex`, whose code is described in
`instructions`. The parser keeps a stack of open groups and does not recurse, so deep nesting cannot overflow.
"""

from __future__ import annotations

from filecheck.syntax.instructions import (
    ANCHOR,
    ANY_IN_LINE,
    EMPTY_BRANCHES,
    FORK,
    JUMP,
    LOOP,
    MARK,
    RUN,
    SAME_AS,
    TEXT,
    UNBOUNDED,
    Regex,
    RegexError,
    RegexLimit,
    top_level_items,
    traits_of,
)
from filecheck.syntax.source import DIGITS, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.instructions import Instruction

MAX_REPEAT = 255
MAX_NESTING = 1000
MAX_SIZE = 200_000  # states, with every counted repeat written out
MANY_EXPRESSIONS = 200  # after so many different ones, `shapes` is worth loading

_BAD_REPEAT = "repetition-operator operand invalid"
_BAD_COUNT = "invalid repetition count(s)"
_UNBALANCED = "parentheses not balanced"
_REPEATS = {b"*": (0, UNBOUNDED), b"+": (1, UNBOUNDED), b"?": (0, 1)}

_REPEAT_STARTS = {*_REPEATS, b"{"}
_SPECIAL = ord("*")
_MARK_SPECIALS = bytes.maketrans(b"^.[$()|+?{\\", b"*" * 11)  # any other byte stands for itself

_MAX_CACHED = 4096
_cache: dict[tuple[bytes, bool, bool], Regex] = {}
_bracket_cache: dict[tuple[bytes, bool], Instruction] = {}


def parse_regex(source: bytes, fold: bool, mark_groups: bool = False) -> Regex:
    """Compiles an expression, or raises RegexError. Results are cached, so the caller must not change them.

    With `fold`, the code is for text in lower case. With `mark_groups`, it marks where each group starts and ends.
    """
    key = (source, fold, mark_groups)
    regex = _cache.get(key)
    if regex is None:
        if len(_cache) >= MANY_EXPRESSIONS and not mark_groups:
            import filecheck.syntax.shapes as shapes  # this form of import is the cheapest to repeat

            regex = shapes.from_shape(source, fold, parse_anew)
        regex = regex or parse_anew(source, fold, mark_groups)
        if len(_cache) > _MAX_CACHED:
            _cache.clear()
        _cache[key] = regex
    return regex


def parse_anew(source: bytes, fold: bool, mark_groups: bool = False) -> Regex:
    """Does what `parse_regex` does, with no help from earlier expressions."""
    return _RegexParser(source, fold, mark_groups).parse()


def escape(text: bytes) -> bytes:
    """Returns an expression that matches exactly this text."""
    for special in b"\\()^$|*+?.[]{}\0":
        if special in text:
            text = text.replace(b"%c" % special, b"\\%c" % special)
    return text


class _RegexParser:
    """Reads one expression. Beside the code, it works out the size that LLVM's engine would have (`Regex.size`)."""

    def __init__(self, source: bytes, fold: bool, mark_groups: bool) -> None:
        self.source = source
        self.specials = source.translate(_MARK_SPECIALS) + b"*"  # has a `*` wherever plain text ends
        self.fold = fold
        self.mark_groups = mark_groups
        self.pos = 0
        self.group_count = 0
        self.open_groups = [_OpenGroup(0, 0)]  # group 0 is the whole expression
        self.closed_sizes: dict[int, int] = {}  # the size of each closed group, by its number
        self.traits = 0
        self.carets = 0
        self.dollars = 0

    def parse(self) -> Regex:
        source = self.source
        size = len(source)
        while (pos := self.pos) < size:
            if self.specials[pos] != _SPECIAL and self.add_text():
                continue
            char = source[pos : pos + 1]
            if char in _REPEAT_STARTS and self.at_repeat():  # one in its right place was read with its item
                raise RegexError(_BAD_REPEAT)
            self.pos += 1
            if char == b"|":
                self.next_branch()
            elif char == b"(":
                self.open_group()
            elif char == b")":
                self.close_group()
            elif char == b"^":  # the one item that cannot be repeated
                self.carets += 1
                self.open_groups[-1].add([(ANCHOR, "^")], 1)
            else:
                self.add_atom(char)
        code = self.open_groups[-1].close()
        if len(self.open_groups) > 1:
            raise RegexError(_UNBALANCED)
        regex = Regex(code, traits_of(code) | self.traits)
        regex.groups = self.group_count
        regex.size = self.open_groups[0].size + 2  # LLVM adds a state at each end
        regex.line_anchors = (self.carets, self.dollars)
        return regex

    def take(self) -> bytes:
        """Reads the next byte, which is empty at the end."""
        self.pos += 1
        return self.source[self.pos - 1 : self.pos]

    def add_text(self) -> bool:
        """Adds the ordinary bytes ahead, except for one that may be repeated. Returns False if that leaves none."""
        source, start = self.source, self.pos
        end = self.specials.find(_SPECIAL, start)
        if source[end : end + 1] in _REPEAT_STARTS:
            end -= 1
        if end == start:
            return False
        text = source[start:end]
        self.open_groups[-1].add([(TEXT, text.lower() if self.fold else text)], end - start)
        self.pos = end
        return True

    def next_branch(self) -> None:
        group = self.open_groups[-1]
        starts_with_text = group.code and group.code[0][0] == TEXT
        if not starts_with_text and _may_be_empty(group.code):
            self.traits |= EMPTY_BRANCHES
        group.end_branch()

    def open_group(self) -> None:
        if self.pos == len(self.source):
            raise RegexError(_UNBALANCED)
        if len(self.open_groups) > MAX_NESTING:
            raise RegexLimit(f"groups nested more than {MAX_NESTING:,} deep")
        self.group_count += 1
        outer = self.open_groups[-1]
        group = _OpenGroup(self.group_count, outer.outer_size + outer.size)
        group.has_item = self.source.startswith(b")", self.pos)  # `()` is allowed, although `(|a)` is not
        self.open_groups.append(group)

    def close_group(self) -> None:
        if len(self.open_groups) == 1:
            raise RegexError(_UNBALANCED)
        group = self.open_groups.pop()
        code = group.close()
        if self.mark_groups:
            slot = 2 * (group.number - 1)
            code = [(MARK, slot), *code, (MARK, slot + 1)]
        self.closed_sizes[group.number] = group.size
        self.add_item(code, group.size + 2)

    def add_atom(self, char: bytes) -> None:
        """Adds the item that starts with `char` and is not a group."""
        instruction: Instruction
        size = 1
        if char == b".":
            instruction = (RUN, (ANY_IN_LINE, 1, 1))
        elif char == b"$":
            self.dollars += 1
            instruction = (ANCHOR, "$")
        elif char == b"[":
            instruction = self.read_bracket()
        elif char == b"\\" and self.at_group_number():
            number = int(self.take())
            if number not in self.closed_sizes:
                raise RegexError("invalid backreference number")
            instruction = (SAME_AS, 2 * (number - 1))
            size = self.closed_sizes[number] + 2
        else:
            if char == b"\\":
                char = self.take()
                if not char:
                    raise RegexError("trailing backslash (\\)")
            instruction = (TEXT, char.lower() if self.fold else char)
        self.add_item([instruction], size)

    def read_bracket(self) -> Instruction:
        """Reads from just after a `[`. Different expressions mostly have the same few sets, so those are cached."""
        source, start = self.source, self.pos
        likely_end = source.find(b"]", start) + 1
        key = (source[start:likely_end], self.fold)
        if key in _bracket_cache:
            self.pos = likely_end
            return _bracket_cache[key]
        from filecheck.syntax.brackets import parse_bracket

        instruction, self.pos = parse_bracket(source, start, self.fold)
        if self.pos == likely_end and len(_bracket_cache) < _MAX_CACHED:
            _bracket_cache[key] = instruction
        return instruction

    def add_item(self, code: list[Instruction], size: int) -> None:
        """Adds an item to the open branch, with the repeat that follows it, if any."""
        if self.at_repeat():
            is_star = self.source.startswith(b"*", self.pos)
            least, most = self.read_repeat()
            if most == 0:
                return
            size = _repeated_size(size, least, most, is_star)
            total_size = size + self.open_groups[-1].size + self.open_groups[-1].outer_size
            # A whole pattern (`mark_groups`) is made of expressions that have each passed this test already.
            if total_size > MAX_SIZE and not self.mark_groups:
                raise RegexLimit(f"more than {MAX_SIZE:,} states once its repeats are written out")
            code = _repeated(code, least, most)
        self.open_groups[-1].add(code, size)

    def at_group_number(self) -> bool:
        return b"1" <= self.source[self.pos : self.pos + 1] <= b"9"

    def at_repeat(self) -> bool:
        """Whether a repeat comes next. A `{` that no digit follows is plain text."""
        char = self.source[self.pos : self.pos + 1]
        return char in _REPEATS or (char == b"{" and self.source[self.pos + 1 : self.pos + 2].isdigit())

    def read_repeat(self) -> tuple[int, int]:
        """Reads `*`, `+`, `?`, `{n}`, `{n,}` or `{n,m}`. Returns the least and the most repetitions."""
        char = self.take()
        if char != b"{":
            return _REPEATS[char]
        least = most = self.read_count()
        if self.source.startswith(b",", self.pos):
            self.pos += 1
            most = self.read_count() if self.source[self.pos : self.pos + 1].isdigit() else UNBOUNDED
        if least > most:
            raise RegexError(_BAD_COUNT)
        if not self.source.startswith(b"}", self.pos):
            raise RegexError(_BAD_COUNT if b"}" in self.source[self.pos :] else "braces not balanced")
        self.pos += 1
        return least, most

    def read_count(self) -> int:
        start = self.pos
        self.pos = skip(self.source, DIGITS, start, len(self.source))
        digits = self.source[start : self.pos].lstrip(b"0")
        count = int(digits[:4] or b"0")  # four digits are enough to tell that it is too large
        if count > MAX_REPEAT:
            raise RegexError(_BAD_COUNT)
        return count


class _OpenGroup:
    """A group that is being read. `branches` are its finished alternatives, and `code` is the current one."""

    __slots__ = ("branches", "code", "ends_in_text", "has_item", "number", "outer_size", "size")

    def __init__(self, number: int, outer_size: int) -> None:
        self.number = number
        self.outer_size = outer_size  # of the open groups around it
        self.branches: list[list[Instruction]] = []
        self.code: list[Instruction] = []
        self.has_item = False
        self.ends_in_text = False  # if so, more text joins the last TEXT instruction
        self.size = 0

    def add(self, code: list[Instruction], size: int) -> None:
        is_text = len(code) == 1 and code[0][0] == TEXT
        if is_text and self.ends_in_text:
            self.code[-1] = (TEXT, self.code[-1][1] + code[0][1])
        else:
            self.code += code
        self.ends_in_text = is_text
        self.has_item = True
        self.size += size

    def end_branch(self) -> None:
        if not self.has_item:
            raise RegexError("empty (sub)expression")
        self.branches.append(self.code)
        self.code = []
        self.has_item = False
        self.ends_in_text = False

    def close(self) -> list[Instruction]:
        """Returns the code for the whole group."""
        if self.has_item and not self.branches:
            return self.code
        self.end_branch()
        self.size += 2 * len(self.branches)
        if all(map(_single_byte_set, self.branches)):  # `a|b|[0-9]` is `[ab0-9]`, which needs no backtracking
            members = bytes(sorted(set(b"".join(map(_single_byte_set, self.branches)))))
            return [(RUN, (members, 1, 1))]
        # Each branch but the last has a FORK to the next branch before it, and a JUMP to the end after it.
        *leading, last = self.branches
        end = sum(map(len, self.branches)) + 2 * len(leading)
        code: list[Instruction] = []
        for branch in leading:
            code += [(FORK, len(branch) + 2), *branch]
            code.append((JUMP, end - len(code)))
        return code + last


def _may_be_empty(code: list[Instruction]) -> bool:
    """Whether the code might match the empty string with no anchor to pass. In doubt, the answer is yes."""
    required = (code[pc] for pc in top_level_items(code))
    return not any(op in (TEXT, ANCHOR) or (op == RUN and arg[1] > 0) for op, arg in required)


def _single_byte_set(code: list[Instruction]) -> bytes:
    """Returns the bytes that the code can match if it always matches exactly one byte, and otherwise nothing."""
    if len(code) == 1:
        op, arg = code[0]
        if op == TEXT and len(arg) == 1:
            return bytes(arg)
        if op == RUN and arg[1:] == (1, 1):
            return bytes(arg[0])
    return b""


def _repeated(code: list[Instruction], least: int, most: int) -> list[Instruction]:
    """Writes out a repeat. `(ab){2,3}` becomes `(ab)(ab)?(ab)`, as in LLVM: the order decides what is captured."""
    if members := _single_byte_set(code):
        return [(RUN, (members, least, most))]
    if least == 0:
        body = _repeated(code, 1, most)
        return [(FORK, len(body) + 1), *body]
    if most == UNBOUNDED:
        return [*code * least, (LOOP, -len(code))]
    optional = [(FORK, len(code) + 1), *code]
    return code * (least - 1) + optional * (most - least) + code


def _repeated_size(size: int, least: int, most: int, is_star: bool) -> int:
    """Returns how many states LLVM uses to repeat an item. A loop adds two, and making a copy optional adds four."""
    required_copies = max(least, 1)
    total = required_copies * size
    if most == UNBOUNDED:
        total += 2
    else:
        total += (most - required_copies) * (size + 4)
    if least == 0:
        total += 2 if is_star else 4  # LLVM has a shorter form for `*` than for `{0,}`
    return total
