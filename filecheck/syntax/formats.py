"""Number formats such as `%#.8x`: what text one matches, and how it reads and writes a value of any size."""

from __future__ import annotations

from filecheck.syntax.source import DIGITS

HEX_DIGITS = DIGITS + b"abcdefABCDEF"
_CHUNK = 600  # Python may refuse to convert a decimal number of more than 640 digits at once


class Format:
    """`kind` is one of "udxX", `precision` the least number of digits, and `prefixed` asks for `0x`."""

    __slots__ = ("is_hex", "kind", "precision", "prefixed", "spelling", "wildcard")

    def __init__(self, kind: str, precision: int = 0, prefixed: bool = False) -> None:
        self.kind = kind
        self.precision = precision
        self.prefixed = prefixed
        self.is_hex = kind in "xX"
        self.spelling = "%" + "#" * prefixed + (f".{precision}" if precision else "") + kind
        letters = b"a-f" if kind == "x" else b"A-F" if kind == "X" else b""
        digits = b"([1-9%s][0-9%s]*)?[0-9%s]{%d}" % (letters, letters, letters, precision)
        # A regular expression for any number in this format.
        self.wildcard = (b"-?" if kind == "d" else b"0x" * prefixed) + (digits if precision else b"[0-9%s]+" % letters)

    def write(self, value: int) -> bytes | None:
        """None if the value is negative and the format has no sign."""
        if value < 0 and self.kind != "d":
            return None
        digits = format(value, self.kind).encode() if self.is_hex else _decimal(abs(value))
        return b"-" * (value < 0) + b"0x" * self.prefixed + digits.zfill(self.precision)

    def read(self, text: bytes) -> int:
        """The value of text that the format matched."""
        if text.startswith(b"-"):
            return -integer(text[1:], 10)
        return integer(text, 16 if self.is_hex else 10)


UNSIGNED = Format("u")


def integer(digits: bytes, radix: int) -> int:
    if radix != 10 or len(digits) <= _CHUNK:
        return int(digits or b"0", radix)
    half = len(digits) // 2
    scale: int = 10**half
    return integer(digits[:-half], 10) * scale + integer(digits[-half:], 10)


def _decimal(value: int) -> bytes:
    if value.bit_length() <= 3 * _CHUNK:
        return b"%d" % value
    half = value.bit_length() // 7
    high, low = divmod(value, 10**half)
    return _decimal(high) + _decimal(low).zfill(half)


def split_radix(text: bytes) -> tuple[int, int]:
    """The radix that a literal's prefix asks for, and the length of that prefix."""
    if text[:2] in (b"0x", b"0X"):
        return 16, 2
    if text[:2] in (b"0b", b"0B"):
        return 2, 2
    if text[:2] == b"0o":
        return 8, 2
    return (8, 1) if text[:1] == b"0" and text[1:2].isdigit() else (10, 0)
