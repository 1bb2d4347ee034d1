"""A bound such as `[[#<=512]]`: it matches a whole number, never a part of one, and only if the comparison holds."""

from __future__ import annotations

from filecheck.syntax.formats import HEX_DIGITS
from filecheck.syntax.source import DIGITS, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.pattern import Piece


def holds(value: int, comparison: str, limit: int) -> bool:
    if comparison == "!=":
        return value != limit
    return ("=" if value == limit else "<" if value < limit else ">") in comparison


class Bound:
    """With no limit, any whole number matches. `after` is the plain text that the pattern has just before it."""

    __slots__ = ("comparison", "digits", "format", "glue", "limit", "own_digits")

    def __init__(self, piece: Piece, limit: int | None, fold: bool, after: bytes) -> None:
        assert piece.number
        self.format = piece.number.format
        self.comparison = piece.number.bound
        self.limit = limit
        self.digits = HEX_DIGITS if self.format.is_hex else DIGITS
        other_case = b"" if fold else b"abcdef" if self.format.kind == "X" else b"ABCDEF"
        self.own_digits = self.digits.translate(None, other_case)
        # The bytes that, just before a number, make it the tail of another. The pattern's own `-` or `e` does not.
        self.glue = DIGITS if after else self.digits + b"-" * (self.format.kind == "d")

    def end(self, text: bytes, start: int) -> int:
        """Where the number that starts here ends, or -1."""
        number_format = self.format
        negative = number_format.kind == "d" and text.startswith(b"-", start)
        if start and not negative and text[start - 1] in self.glue:
            return -1
        if number_format.prefixed and not text.startswith(b"0x", start):
            return -1
        first = start + negative + 2 * number_format.prefixed
        end = skip(text, self.digits, first, len(text))
        digits = text[first:end]
        spare = len(digits) - (number_format.precision or 1)
        if spare < 0 or digits.strip(self.own_digits) or (spare and number_format.precision and digits[0] == 48):
            return -1
        if _starts_hex(text, end - 1) or (not number_format.is_hex and start > 1 and _starts_hex(text, start - 2)):
            return -1
        if self.limit is None or holds(number_format.read(text[start:end]), self.comparison, self.limit):
            return end
        return -1


def _starts_hex(text: bytes, pos: int) -> bool:
    """Whether a number such as `0x1f` starts here, so that neither its `0` nor its `1` is a number. `10x20` is two."""
    lone_zero = text.startswith((b"0x", b"0X"), pos) and not (pos and text[pos - 1] in DIGITS)
    return lone_zero and pos + 2 < len(text) and text[pos + 2] in HEX_DIGITS
