"""Numeric expressions: parses one into postfix order, works out its implicit format, and evaluates it."""

from __future__ import annotations

from filecheck.syntax.formats import HEX_DIGITS, UNSIGNED, Format, integer, split_radix
from filecheck.syntax.names import Names, name_end, read_name
from filecheck.syntax.source import DIGITS, CannotCheck, Fault, Source, block_fault, decode, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    # A literal, a function's name, or a variable's name with its offset.
    Expression = list[int | str | tuple[bytes, int]]

MAX_NESTING = 200
MAX_BITS = 1 << 20  # of a product

_FUNCTIONS: dict[str, Callable[[int, int], int | None]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b if a.bit_length() + b.bit_length() <= MAX_BITS else None,
    "div": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else None,
    "min": min,
    "max": max,
}


def evaluate(expression: Expression, numbers: Mapping[bytes, int], problems: list[tuple[bytes, int]]) -> int | None:
    """The value, or else None, with each undefined variable added to `problems`. An overflow adds a nameless one."""
    stack: list[int | None] = []
    for item in expression:
        if isinstance(item, int):
            stack.append(item)
        elif isinstance(item, tuple):
            stack.append(numbers.get(item[0]))
            if stack[-1] is None:
                problems.append(item)
        else:
            right, left = stack.pop(), stack.pop()
            if left is None or right is None:
                stack.append(None)
                continue
            stack.append(_FUNCTIONS[item](left, right))
            if stack[-1] is None:
                problems.append((b"", 0))
    return stack[0]


class _Term:
    """A part of an expression: its implicit format, and the span that a message about a conflict quotes."""

    __slots__ = ("conflicted", "end", "format", "start")

    def __init__(self, start: int, end: int, implicit: Format | None = None, conflicted: bool = False) -> None:
        self.start = start
        self.end = end
        self.format = implicit
        self.conflicted = conflicted


class ExpressionParser:
    """Reads source[pos:end] into `postfix`. `conflicts` matter only where no format is given."""

    def __init__(self, source: Source, pos: int, end: int, names: Names, line: int) -> None:
        self.source = source
        self.text = source.text
        self.pos = pos
        self.end = end
        self.names = names
        self.line = line
        self.depth = 0
        self.postfix: Expression = []
        self.conflicts: list[Fault] = []

    def parse(self, after_comparison: bool) -> Format | None:
        """Reads a whole expression, and returns its implicit format."""
        start = self.pos
        term = self.operand("" if after_comparison else "matching constraint or ")
        while self.peek():
            term = self.operation(start, term)
        return term.format

    def parse_legacy(self) -> Format | None:
        """Reads `@LINE`, `@LINE+n` or `@LINE-n`."""
        start = self.pos
        name = read_name(self.source, start, self.end)
        self.pos += len(name)
        if self.peek() == b"(":
            raise self.error("unexpected function call", start)
        term = self.variable(name, start)
        if self.peek():
            self.operation(start, term, legacy=True)
        if self.pos < self.end:
            raise self.error(f"unexpected characters at end of expression '{decode(self.text[self.pos : self.end])}'")
        return term.format

    def error(self, message: str, offset: int | None = None, hint: str = "") -> CannotCheck:
        return CannotCheck(block_fault(message, self.source, self.pos if offset is None else offset, hint))

    def peek(self) -> bytes:
        """Skips blanks, and returns the next byte, or nothing at the end."""
        while self.pos < self.end and self.text[self.pos] in b" \t":
            self.pos += 1
        return self.text[self.pos : min(self.pos + 1, self.end)]

    def operand(self, also_expected: str = "") -> _Term:
        start = self.pos
        self.pos = name_end(self.text, start, self.end)
        name = self.text[start : self.pos]
        after_name = self.pos
        if self.peek() != b"(":
            self.pos = after_name
            return self.variable(name, start) if name else self.literal(also_expected)
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"expression nested more than {MAX_NESTING} deep", hint="split it with variables")
        self.pos += 1
        term = self.call(decode(name), start) if name else self.parenthesized()
        self.depth -= 1
        return term

    def literal(self, also_expected: str = "", decimal: bool = False) -> _Term:
        start = self.pos
        negative = self.text.startswith(b"-", start, self.end)
        first = start + negative
        radix, prefix = (10, 0) if decimal else split_radix(self.text[first : min(first + 2, self.end)])
        self.pos = skip(self.text, HEX_DIGITS if radix == 16 else DIGITS[:radix], first + prefix, self.end)
        if self.pos == first or first + prefix == self.end:
            raise self.error(f"invalid {also_expected}operand format", start)
        value = integer(self.text[first + prefix : self.pos], radix)
        self.postfix.append(-value if negative else value)
        return _Term(start, self.pos)

    def variable(self, name: bytes, start: int) -> _Term:
        if name.startswith(b"@") and name != b"@LINE":
            hint = f"`[[{decode(name)}]]` goes first in the pattern of a plain CHECK, with a pattern after it"
            hint = hint if name in (b"@EACH", b"@EXCEPT") else "`@LINE` is the only one"
            raise self.error(f"invalid pseudo numeric variable '{decode(name)}'", start, hint)
        implicit, defined_on = self.names.numbers.setdefault(name, (UNSIGNED, 0))
        if defined_on and defined_on == self.line:
            message = f"numeric variable '{decode(name)}' defined earlier in the same CHECK directive"
            raise self.error(message, start, "move the use to a -SAME directive on the next line")
        self.postfix.append((name, start))
        return _Term(start, start + len(name), implicit)

    def operation(self, start: int, left: _Term, legacy: bool = False) -> _Term:
        sign = self.peek()
        if sign not in (b"+", b"-"):
            hint = "only + and - are operators: write mul(a, b) and div(a, b)" if sign in b"*/" else ""
            raise self.error(f"unsupported operation '{decode(sign)}'", hint=hint)
        self.pos += 1
        if not self.peek():
            raise self.error("missing operand in expression")
        if legacy and self.peek() == b"(":
            raise self.error("parenthesized expression not permitted here")
        right = self.literal(decimal=True) if legacy else self.operand()
        return self.apply("add" if sign == b"+" else "sub", left, right, start, self.pos)

    def parenthesized(self) -> _Term:
        if not self.peek():
            raise self.error("missing operand in expression")
        term = self.operand()
        while self.peek() not in (b"", b")"):
            term = self.operation(self.pos, term)
        if not self.peek():
            raise self.error("missing ')' at end of nested expression")
        self.pos += 1
        return term

    def call(self, function: str, start: int) -> _Term:
        if function not in _FUNCTIONS:
            raise self.error(f"call to undefined function '{function}'", start, "there are " + ", ".join(_FUNCTIONS))
        arguments = []
        while self.peek() not in (b"", b")"):
            if self.peek() == b",":
                raise self.error("missing argument")
            first = self.pos
            term = self.operand()
            while self.peek() not in (b"", b",", b")"):
                term = self.operation(first, term)
            arguments.append(term)
            if self.peek() == b",":
                self.pos += 1
                if self.peek() == b")":
                    raise self.error("missing argument")
        if not self.peek():
            raise self.error("missing ')' at end of call expression")
        self.pos += 1
        if len(arguments) != 2:
            raise self.error(f"function '{function}' takes 2 arguments but {len(arguments)} given", start)
        return self.apply(function, arguments[0], arguments[1], self.pos, self.end)

    def apply(self, function: str, left: _Term, right: _Term, start: int, end: int) -> _Term:
        self.postfix.append(function)
        conflicted = left.conflicted or right.conflicted
        if not conflicted and left.format and right.format and left.format.spelling != right.format.spelling:
            one, other = (
                f"'{decode(self.text[term.start : term.end])}' (%{kind})"
                for term, kind in ((left, left.format.kind), (right, right.format.kind))
            )
            message = f"implicit format conflict between {one} and {other}, need an explicit format specifier"
            self.conflicts.append(block_fault(message, self.source, start))
            conflicted = True
        return _Term(start, end, left.format or right.format, conflicted)
