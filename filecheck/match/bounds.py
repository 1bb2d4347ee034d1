"""A bound such as `[[#<=512]]`: it matches a whole number, never a part of one, and only if the comparison holds."""

from __future__ import annotations

from filecheck.syntax.formats import HEX_DIGITS
from filecheck.syntax.source import DIGITS, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.pattern import Piece

_HEX_REACH = 256  # digits to look back over for a `0x`, so that a search of a hex dump stays linear


def holds(value: int, comparison: str, limit: int) -> bool:
    if comparison == "!=":
        return value != limit
    return ("=" if value == limit else "<" if value < limit else ">") in comparison


class Bound:
    """`after` is the plain text that the pattern has just before it.

    With no limit it matches what the bare format would, even the `0` of `0x400`, so that a budget cannot overlook that.
    """

    __slots__ = ("comparison", "format", "glue", "limit", "own_digits")

    def __init__(self, piece: Piece, limit: int | None, fold: bool, after: bytes) -> None:
        assert piece.number
        self.format = piece.number.format
        self.comparison = piece.number.bound
        self.limit = limit
        digits = HEX_DIGITS if self.format.is_hex else DIGITS
        other_case = b"" if fold else b"abcdef" if self.format.kind == "X" else b"ABCDEF"
        self.own_digits = digits.translate(None, other_case)
        # The bytes that, just before a number, make it the tail of another. The pattern's own `-` or `e` does not.
        self.glue = DIGITS if after else digits + b"-" * (self.format.kind == "d")

    def end(self, text: bytes, start: int) -> int:
        """Where the number that starts here ends, or -1."""
        number_format = self.format
        negative = number_format.kind == "d" and text.startswith(b"-", start)
        if start and not negative and text[start - 1] in self.glue:
            return -1
        if number_format.prefixed and not text.startswith(b"0x", start):
            return -1
        first = start + negative + 2 * number_format.prefixed
        end = skip(text, self.own_digits, first, len(text))
        spare = end - first - (number_format.precision or 1)
        if spare < 0:
            return -1
        if self.limit is None:
            return end
        if _starts_hex(text, end - 1) or (spare and number_format.precision and text[first] == 48):
            return -1
        if skip(text, HEX_DIGITS, end, len(text)) > end if number_format.is_hex else _is_in_hex(text, start):
            return -1
        return end if holds(number_format.read(text[start:end]), self.comparison, self.limit) else -1


def _is_in_hex(text: bytes, pos: int) -> bool:
    """Whether this is among the digits of a number such as `0xf00`."""
    first = pos - _HEX_REACH if pos > _HEX_REACH else 0
    first += len(text[first:pos].rstrip(HEX_DIGITS))
    return first > 1 and _starts_hex(text, first - 2)


def _starts_hex(text: bytes, pos: int) -> bool:
    """Whether a number such as `0x1f` starts here, so that neither its `0` nor its `1` is a number. `10x20` is two."""
    lone_zero = text.startswith((b"0x", b"0X"), pos) and not (pos and text[pos - 1] in DIGITS)
    return lone_zero and pos + 2 < len(text) and text[pos + 2] in HEX_DIGITS
