"""Tests a number in the input against a bound such as `[[#<=512]]`. LLVM has no bounds.

`linker` puts a `Bound` into a program, and the search asks it at each position where the number could start. A bound
matches a whole number, never a part of one:

    CHECK: {{.*}}[[#<=512]]     120         matches
                                5120        does not, although `512` and `120` are in it
                                0x400       does not, although `0` and `400` are in it
"""

from __future__ import annotations

from filecheck.syntax.formats import HEX_DIGITS
from filecheck.syntax.source import DIGITS, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.pattern import Piece

_NO_MATCH = -1
_ZERO = ord("0")
_HEX_LOOKBACK = 256  # digits to look back over for a `0x`; the limit keeps a search of a hex dump linear


def holds(value: int, comparison: str, limit: int) -> bool:
    """Whether the comparison is true, as in `holds(3, "<=", 4)`."""
    if comparison == "!=":
        return value != limit
    if value < limit:
        return comparison in ("<", "<=")
    if value > limit:
        return comparison in (">", ">=")
    return comparison in ("==", "<=", ">=")


class Bound:
    """A comparison with its limit worked out. `after_text` says that the pattern has plain text just before it.

    With a limit of None it matches whatever its format would, even the `0` of `0x400`. A budget finds its numbers that
    way, so that it reports a number in the wrong format and does not pass over it.
    """

    __slots__ = ("comparison", "digits", "format", "limit", "not_after")

    def __init__(self, piece: Piece, limit: int | None, fold: bool, after_text: bool) -> None:
        assert piece.number
        self.format = piece.number.format
        self.comparison = piece.number.bound
        self.limit = limit

        any_case_digits = HEX_DIGITS if self.format.is_hex else DIGITS
        if fold or not self.format.is_hex:
            self.digits = any_case_digits
        elif self.format.kind == "X":
            self.digits = DIGITS + b"ABCDEF"
        else:
            self.digits = DIGITS + b"abcdef"

        # After one of these bytes, a number is only the tail of a longer one. A `-` or a hex letter does not count
        # if the pattern itself spells it out, as in `tile-[[#%d,>0]]`.
        if after_text:
            self.not_after = DIGITS
        elif self.format.kind == "d":
            self.not_after = DIGITS + b"-"
        else:
            self.not_after = any_case_digits

    def number_end(self, text: bytes, start: int) -> int:
        """Returns the end of the number at `start`, or -1 if there is none or it breaks the bound."""
        number_format = self.format
        first_digit = start
        if number_format.kind == "d" and text.startswith(b"-", start):
            first_digit += 1
        elif start > 0 and text[start - 1] in self.not_after:
            return _NO_MATCH
        if number_format.prefixed:
            if not text.startswith(b"0x", start):
                return _NO_MATCH
            first_digit += 2

        end = skip(text, self.digits, first_digit, len(text))
        extra_digits = end - first_digit - (number_format.precision or 1)
        if extra_digits < 0:
            return _NO_MATCH
        if self.limit is None:
            return end

        padded_too_far = number_format.precision and extra_digits and text[first_digit] == _ZERO
        if padded_too_far or _starts_hex(text, end - 1):
            return _NO_MATCH
        if number_format.is_hex:
            is_partial = skip(text, HEX_DIGITS, end, len(text)) > end  # the `1` of `1F`, for the format %x
        else:
            is_partial = _is_inside_hex(text, start)
        if is_partial:
            return _NO_MATCH
        value = number_format.read(text[start:end])
        return end if holds(value, self.comparison, self.limit) else _NO_MATCH


def _is_inside_hex(text: bytes, pos: int) -> bool:
    """Whether `pos` is among the digits of a number such as `0xf00`."""
    lookback = pos - _HEX_LOOKBACK if pos > _HEX_LOOKBACK else 0
    first_digit = lookback + len(text[lookback:pos].rstrip(HEX_DIGITS))
    return first_digit >= 2 and _starts_hex(text, first_digit - 2)


def _starts_hex(text: bytes, pos: int) -> bool:
    """Whether a number such as `0x1f` starts at `pos`. None starts inside `10x20`, which is two decimal numbers."""
    if not text.startswith((b"0x", b"0X"), pos):
        return False
    if pos > 0 and text[pos - 1] in DIGITS:
        return False
    return pos + 2 < len(text) and text[pos + 2] in HEX_DIGITS
