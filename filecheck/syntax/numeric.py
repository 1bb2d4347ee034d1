"""Parses a numeric block, `[[#%FORMAT, NAME: COMPARISON EXPRESSION]]`, every part of which is optional."""

from __future__ import annotations

from filecheck.syntax.expression import ExpressionParser, evaluate
from filecheck.syntax.formats import UNSIGNED, Format
from filecheck.syntax.names import Names, read_name
from filecheck.syntax.source import DIGITS, CannotCheck, Source, block_fault, decode, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from filecheck.syntax.expression import Expression

MAX_PRECISION = 1_000_000
_BLANKS = b" \t"
_COMPARISONS = (b"==", b"<=", b">=", b"!=", b"<", b">")


class NumericBlock:
    """`bound` is its comparison, if it has one. With no expression, any number matches."""

    __slots__ = ("bound", "defines", "expression", "format")

    def __init__(self, number_format: Format, defines: bytes, bound: str, expression: Expression) -> None:
        self.format = number_format
        self.defines = defines
        self.bound = bound
        self.expression = expression

    def evaluate(self, numbers: Mapping[bytes, int], problems: list[tuple[bytes, int]]) -> int | None:
        return evaluate(self.expression, numbers, problems)


def parse_block(source: Source, pos: int, end: int, names: Names, line: int, legacy: bool = False) -> NumericBlock:
    """Reads the text between `[[#` and `]]`. `legacy` is the form `[[@LINE+1]]`. `line` is 0 on the command line."""
    text = source.text
    explicit, precision = None, 0
    comma = text.find(b",", pos, end)
    if comma >= 0 and text.find(b"(", pos, comma) < 0:
        explicit, precision = _parse_format(source, pos, comma)
        pos = comma + 1
    colon = text.find(b":", pos, end)
    start = skip(text, _BLANKS, max(pos, colon + 1), end)
    comparison = b""
    if text.startswith(_COMPARISONS, start, end):
        comparison = next(sign for sign in _COMPARISONS if text.startswith(sign, start, end))
        start = skip(text, _BLANKS, start + len(comparison), end)
    implicit = None
    expression: Expression = []
    if start < end:
        parser = ExpressionParser(source, start, start + len(text[start:end].rstrip(_BLANKS)), names, line)
        implicit = parser.parse_legacy() if legacy else parser.parse(bool(comparison))
        if parser.conflicts and not explicit:
            raise CannotCheck(*parser.conflicts)
        expression = parser.postfix
    elif comparison:
        raise CannotCheck(block_fault("empty numeric expression should not have a constraint", source, start))
    number_format = explicit or implicit or (Format("u", precision) if precision else UNSIGNED)
    name = _define(source, skip(text, _BLANKS, pos, colon), colon, names, number_format, line) if colon >= 0 else b""
    return NumericBlock(number_format, name, comparison.decode(), expression)


def _parse_format(source: Source, pos: int, end: int) -> tuple[Format | None, int]:
    """The format, if its letter is given, and the precision."""
    text = source.text
    pos = skip(text, _BLANKS, pos, end)
    end = pos + len(text[pos:end].rstrip(_BLANKS))
    malformed = "invalid matching format specification in expression"
    if not text.startswith(b"%", pos, end):
        raise CannotCheck(block_fault(malformed, source, pos))
    flag = pos + 1
    prefixed = text.startswith(b"#", flag, end)
    pos = flag + prefixed
    precision = 0
    if text.startswith(b".", pos, end):
        first, pos = pos + 1, skip(text, DIGITS, pos + 1, end)
        precision = int(text[first:pos].lstrip(b"0")[:12] or b"0")
        if pos == first or precision > MAX_PRECISION:
            raise CannotCheck(block_fault("invalid precision in format specifier", source, first))
    kind = chr(text[pos]) if pos < end else ""
    if kind not in "udxX":
        raise CannotCheck(block_fault("invalid format specifier in expression", source, pos, "use %u, %d, %x or %X"))
    if prefixed and kind not in ("x", "X"):
        raise CannotCheck(block_fault("alternate form only supported for hex values", source, flag))
    if pos + 1 < end:
        raise CannotCheck(block_fault(malformed, source, skip(text, _BLANKS, pos + 1, end)))
    return Format(kind, precision, prefixed) if kind else None, precision


def _define(source: Source, pos: int, end: int, names: Names, number_format: Format, line: int) -> bytes:
    name = read_name(source, pos, end)
    if name.startswith(b"@"):
        raise CannotCheck(block_fault("definition of pseudo numeric variable unsupported", source, pos))
    if name in names.strings:
        raise CannotCheck(block_fault(f"string variable with name '{decode(name)}' already exists", source, pos))
    rest = skip(source.text, _BLANKS, pos + len(name), end)
    if rest < end:
        raise CannotCheck(block_fault("unexpected characters after numeric variable name", source, rest))
    known, _ = names.numbers.setdefault(name, (number_format, line))
    if known.spelling != number_format.spelling:
        hint = f"`{decode(name)}` has the format {known.spelling}, and here {number_format.spelling}: use another name"
        raise CannotCheck(block_fault("format different from previous variable definition", source, end, hint))
    return name
