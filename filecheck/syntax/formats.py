"""Number formats such as `%#.8x`: what text each one matches, and how it reads and writes a value of any size.

`numeric` makes a format from the start of a `[[#%x,...]]` block. The matcher uses it to write the value that it looks
for, and to read a number that it captures.
"""

from __future__ import annotations

from filecheck.syntax.source import DIGITS

HEX_DIGITS = DIGITS + b"abcdefABCDEF"
# Python may refuse to convert a decimal number of more than 640 digits, so longer ones are converted in halves.
_SAFE_DIGITS = 600
_SAFE_BITS = 3 * _SAFE_DIGITS  # a decimal digit holds a little more than three bits
_HEX_LETTERS = {"x": b"a-f", "X": b"A-F"}


class NumberFormat:
    """`kind` is "u", "d", "x" or "X", as in printf. `precision` is the least number of digits; `prefixed` adds `0x`."""

    __slots__ = ("is_hex", "kind", "precision", "prefixed", "spelling", "wildcard")

    def __init__(self, kind: str, precision: int = 0, prefixed: bool = False) -> None:
        self.kind = kind
        self.precision = precision
        self.prefixed = prefixed
        self.is_hex = kind in "xX"
        flag = "#" if prefixed else ""
        self.spelling = f"%{flag}.{precision}{kind}" if precision else f"%{flag}{kind}"
        self.wildcard = self._wildcard()

    def _wildcard(self) -> bytes:
        """Returns LLVM's regular expression for any number in this format. `%.3u` matches `007` and `1234`."""
        letters = _HEX_LETTERS.get(self.kind, b"")
        digit = b"[0-9%s]" % letters
        digits = b"([1-9%s]%s*)?%s{%d}" % (letters, digit, digit, self.precision) if self.precision else digit + b"+"
        if self.kind == "d":
            return b"-?" + digits
        return b"0x" + digits if self.prefixed else digits

    def write(self, value: int) -> bytes | None:
        """Returns the value as text, or None if it is negative and the format has no sign."""
        if value < 0 and self.kind != "d":
            return None
        digits = format(value, self.kind).encode() if self.is_hex else _decimal(abs(value))
        digits = digits.zfill(self.precision)
        if value < 0:
            return b"-" + digits
        return b"0x" + digits if self.prefixed else digits

    def read(self, text: bytes) -> int:
        """Returns the value of text that the format matched."""
        if text.startswith(b"-"):
            return -integer(text[1:], 10)
        return integer(text, 16 if self.is_hex else 10)


UNSIGNED = NumberFormat("u")


def integer(digits: bytes, radix: int) -> int:
    """Returns the value of any number of digits. No digits at all are 0."""
    if radix != 10 or len(digits) <= _SAFE_DIGITS:
        return int(digits or b"0", radix)
    half = len(digits) // 2
    scale: int = 10**half
    return integer(digits[:-half], 10) * scale + integer(digits[-half:], 10)


def _decimal(value: int) -> bytes:
    if value.bit_length() <= _SAFE_BITS:
        return b"%d" % value
    half = value.bit_length() // 7  # about half of its decimal digits
    high, low = divmod(value, 10**half)
    return _decimal(high) + _decimal(low).zfill(half)


def split_radix(text: bytes) -> tuple[int, int]:
    """Returns the radix that a literal's prefix asks for, and the length of that prefix. As in C, `010` is octal."""
    if text[:2] in (b"0x", b"0X"):
        return 16, 2
    if text[:2] in (b"0b", b"0B"):
        return 2, 2
    if text[:2] == b"0o":
        return 8, 2
    if text[:1] == b"0" and text[1:2].isdigit():
        return 8, 1
    return 10, 0
