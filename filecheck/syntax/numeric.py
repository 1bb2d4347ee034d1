"""Parses a numeric block, `[[#%FORMAT, NAME: COMPARISON EXPRESSION]]`, for `pattern` and for `-D#`.

Every part is optional:

    [[#%x,ADDR:]]       matches any hex number, and defines ADDR
    [[#ADDR+8]]         matches that value, in the format of ADDR
    [[#<=512]]          matches any number up to 512 (a bound, which LLVM does not have)
"""

from __future__ import annotations

from filecheck.syntax.expression import ExpressionParser, evaluate
from filecheck.syntax.formats import UNSIGNED, NumberFormat
from filecheck.syntax.names import Names, read_name
from filecheck.syntax.source import BLANKS, DIGITS, CannotCheck, Source, block_fault, decode, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from filecheck.syntax.expression import Expression, Problems

MAX_PRECISION = 1_000_000
_COMPARISONS = (b"==", b"<=", b">=", b"!=", b"<", b">")  # `<=` must be tried before `<`


class NumericBlock:
    """A parsed block. Its name (`defines`), its comparison (`bound`) and its expression may each be empty."""

    __slots__ = ("bound", "defines", "expression", "format")

    def __init__(self, number_format: NumberFormat, defines: bytes, bound: str, expression: Expression) -> None:
        self.format = number_format
        self.defines = defines
        self.bound = bound
        self.expression = expression

    def evaluate(self, numbers: Mapping[bytes, int], problems: Problems) -> int | None:
        return evaluate(self.expression, numbers, problems)

    def variables(self) -> list[bytes]:
        """Returns the names that the expression uses."""
        return [item[0] for item in self.expression if isinstance(item, tuple)]


def parse_block(source: Source, pos: int, end: int, names: Names, line: int, legacy: bool = False) -> NumericBlock:
    """Reads the text between `[[#` and `]]`. `legacy` is the form `[[@LINE+1]]`. `line` is 0 on the command line."""
    text = source.text
    explicit_format = None
    precision = 0
    comma = text.find(b",", pos, end)
    if comma >= 0 and text.find(b"(", pos, comma) < 0:  # a comma after `(` belongs to a call
        explicit_format, precision = _parse_format(source, pos, comma)
        pos = comma + 1

    colon = text.find(b":", pos, end)
    start = skip(text, BLANKS, colon + 1 if colon >= 0 else pos, end)
    comparison = b""
    if text.startswith(_COMPARISONS, start, end):
        comparison = next(sign for sign in _COMPARISONS if text.startswith(sign, start, end))
        start = skip(text, BLANKS, start + len(comparison), end)

    implicit_format = None
    expression: Expression = []
    if start < end:
        expression_end = start + len(text[start:end].rstrip(BLANKS))
        parser = ExpressionParser(source, start, expression_end, names, line)
        implicit_format = parser.parse_legacy() if legacy else parser.parse(after_comparison=bool(comparison))
        if parser.conflicts and not explicit_format:
            raise CannotCheck(*parser.conflicts)
        expression = parser.postfix
    elif comparison:
        raise CannotCheck(block_fault("empty numeric expression should not have a constraint", source, start))

    number_format = explicit_format or implicit_format
    if number_format is None:
        number_format = NumberFormat("u", precision) if precision else UNSIGNED

    # The name is read last, because the variable takes its format from the rest.
    name = b""
    if colon >= 0:
        name_start = skip(text, BLANKS, pos, colon)
        name = _define(source, name_start, colon, names, number_format, line)
    return NumericBlock(number_format, name, comparison.decode(), expression)


def _parse_format(source: Source, pos: int, end: int) -> tuple[NumberFormat | None, int]:
    """Reads a format such as `%#.8x`. Returns it and its precision. The format is None if it has no letter: `%.8`."""
    text = source.text
    pos = skip(text, BLANKS, pos, end)
    end = pos + len(text[pos:end].rstrip(BLANKS))
    malformed = "invalid matching format specification in expression"
    if not text.startswith(b"%", pos, end):
        raise CannotCheck(block_fault(malformed, source, pos))
    flag = pos + 1
    prefixed = text.startswith(b"#", flag, end)
    pos = flag + 1 if prefixed else flag
    precision = 0
    if text.startswith(b".", pos, end):
        first = pos + 1
        pos = skip(text, DIGITS, first, end)
        digits = text[first:pos].lstrip(b"0")
        precision = int(digits[:12] or b"0")  # twelve digits are enough to tell that it is too large
        if pos == first or precision > MAX_PRECISION:
            raise CannotCheck(block_fault("invalid precision in format specifier", source, first))
    kind = chr(text[pos]) if pos < end else ""
    if kind not in ("", "u", "d", "x", "X"):
        raise CannotCheck(block_fault("invalid format specifier in expression", source, pos, "use %u, %d, %x or %X"))
    if prefixed and kind not in ("x", "X"):
        raise CannotCheck(block_fault("alternate form only supported for hex values", source, flag))
    if pos + 1 < end:
        raise CannotCheck(block_fault(malformed, source, skip(text, BLANKS, pos + 1, end)))
    number_format = NumberFormat(kind, precision, prefixed) if kind else None
    return number_format, precision


def _define(source: Source, pos: int, end: int, names: Names, number_format: NumberFormat, line: int) -> bytes:
    """Reads the name before a block's colon, adds it to `names`, and returns it."""
    name = read_name(source, pos, end)
    if name.startswith(b"@"):
        raise CannotCheck(block_fault("definition of pseudo numeric variable unsupported", source, pos))
    if name in names.strings:
        raise CannotCheck(block_fault(f"string variable with name '{decode(name)}' already exists", source, pos))
    rest = skip(source.text, BLANKS, pos + len(name), end)
    if rest < end:
        raise CannotCheck(block_fault("unexpected characters after numeric variable name", source, rest))
    known, _ = names.numbers.setdefault(name, (number_format, line))
    if known.spelling != number_format.spelling:
        hint = f"`{decode(name)}` has the format {known.spelling}, and here {number_format.spelling}: use another name"
        raise CannotCheck(block_fault("format different from previous variable definition", source, end, hint))
    return name
