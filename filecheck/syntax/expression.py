"""Parses and evaluates the expression in a numeric block, such as the `max(N,1) + 8` of `[[#max(N,1) + 8]]`.

    expression = operand (("+" | "-") operand)*
    operand    = literal | variable | "(" expression ")" | function "(" expression "," expression ")"

`numeric` has the parser turn it into postfix order, `N 1 max 8 add`, and `evaluate` runs that before each search.
An expression has an implicit format, which is that of its variables. Variables with different formats conflict.
"""

from __future__ import annotations

from filecheck.syntax.formats import HEX_DIGITS, UNSIGNED, NumberFormat, integer, split_radix
from filecheck.syntax.names import Names, name_end, read_name
from filecheck.syntax.source import BLANKS, DIGITS, CannotCheck, Fault, Source, block_fault, decode, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    # In postfix order, each item is a literal, a function's name, or a variable's name with its offset in the source.
    Expression = list[int | str | tuple[bytes, int]]
    # Why an expression has no value: the name and offset of each undefined variable, or an empty name for an overflow.
    Problems = list[tuple[bytes, int]]

MAX_NESTING = 200
MAX_PRODUCT_BITS = 1 << 20


def _multiply(a: int, b: int) -> int | None:
    return a * b if a.bit_length() + b.bit_length() <= MAX_PRODUCT_BITS else None


def _divide(a: int, b: int) -> int | None:
    """Rounds toward zero, as C does and Python's `//` does not."""
    if b == 0:
        return None
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


# A result of None is reported as an overflow.
_FUNCTIONS: dict[str, Callable[[int, int], int | None]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": _multiply,
    "div": _divide,
    "min": min,
    "max": max,
}


def evaluate(expression: Expression, numbers: Mapping[bytes, int], problems: Problems) -> int | None:
    """Returns the expression's value. If it has none, returns None and adds the reasons to `problems`."""
    stack: list[int | None] = []
    value: int | None
    for item in expression:
        if isinstance(item, int):
            value = item
        elif isinstance(item, tuple):
            value = numbers.get(item[0])
            if value is None:
                problems.append(item)
        else:
            right = stack.pop()
            left = stack.pop()
            if left is None or right is None:
                value = None
            else:
                value = _FUNCTIONS[item](left, right)
                if value is None:
                    problems.append((b"", 0))
        stack.append(value)
    return stack[0]


class _Term:
    """A part of an expression: its implicit format, and the span that a message about a conflict quotes."""

    __slots__ = ("conflicted", "end", "format", "start")

    def __init__(self, start: int, end: int, implicit: NumberFormat | None = None, conflicted: bool = False) -> None:
        self.start = start
        self.end = end
        self.format = implicit
        self.conflicted = conflicted


class ExpressionParser:
    """A recursive descent parser, which reads source.text[pos:end] into `postfix`.

    Conflicts between formats are collected and not raised, because they are errors only if the block gives no format.
    """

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

    def parse(self, after_comparison: bool) -> NumberFormat | None:
        """Reads a whole expression, and returns its implicit format."""
        start = self.pos
        term = self.operand("" if after_comparison else "matching constraint or ")
        while self.peek():
            term = self.operation(start, term)
        return term.format

    def parse_legacy(self) -> NumberFormat | None:
        """Reads the older form, which has no `#`: `@LINE`, `@LINE+n` or `@LINE-n`."""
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
        while self.pos < self.end and self.text[self.pos] in BLANKS:
            self.pos += 1
        return self.text[self.pos : min(self.pos + 1, self.end)]

    def operand(self, also_expected: str = "") -> _Term:
        """Reads an operand. `also_expected` goes into the error message if there is none."""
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
        first = start + 1 if negative else start
        radix, prefix_length = (10, 0) if decimal else split_radix(self.text[first : min(first + 2, self.end)])
        first_digit = first + prefix_length
        self.pos = skip(self.text, HEX_DIGITS if radix == 16 else DIGITS[:radix], first_digit, self.end)
        if self.pos == first or first_digit == self.end:
            raise self.error(f"invalid {also_expected}operand format", start)
        value = integer(self.text[first_digit : self.pos], radix)
        self.postfix.append(-value if negative else value)
        return _Term(start, self.pos)

    def variable(self, name: bytes, start: int) -> _Term:
        if name.startswith(b"@") and name != b"@LINE":
            if name in (b"@EACH", b"@EXCEPT"):
                hint = f"`[[{decode(name)}]]` goes first in the pattern of a plain CHECK, with a pattern after it"
            else:
                hint = "`@LINE` is the only one"
            raise self.error(f"invalid pseudo numeric variable '{decode(name)}'", start, hint)
        implicit, defined_on = self.names.numbers.setdefault(name, (UNSIGNED, 0))
        if defined_on and defined_on == self.line:
            message = f"numeric variable '{decode(name)}' defined earlier in the same CHECK directive"
            raise self.error(message, start, "move the use to a -SAME directive on the next line")
        self.postfix.append((name, start))
        return _Term(start, start + len(name), implicit)

    def operation(self, start: int, left: _Term, legacy: bool = False) -> _Term:
        """Reads a `+` or `-` and the operand after it."""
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
        """Reads from just after a `(` to just after its `)`."""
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
        """Reads a function's arguments, from just after the `(` to just after the `)`."""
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
        """Emits a function of two terms, and notes a conflict if their formats differ.

        `start` and `end` are the span that LLVM quotes for the result, which is not always the text of the result.
        """
        self.postfix.append(function)
        conflicted = left.conflicted or right.conflicted
        if not conflicted and left.format and right.format and left.format.spelling != right.format.spelling:
            one = f"'{decode(self.text[left.start : left.end])}' (%{left.format.kind})"
            other = f"'{decode(self.text[right.start : right.end])}' (%{right.format.kind})"
            message = f"implicit format conflict between {one} and {other}, need an explicit format specifier"
            self.conflicts.append(block_fault(message, self.source, start))
            conflicted = True
        return _Term(start, end, left.format or right.format, conflicted)
