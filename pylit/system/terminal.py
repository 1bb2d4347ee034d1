"""Colour where it is wanted, and text that is safe to show."""

import os
import re
from typing import TextIO

_COLOUR_CODE = r"\x1b\[[0-9;]*[mK]"
_UNSAFE = r"[^\t\n -~\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Palette:
    """Colours text for a stream, or leaves it alone: in a pipe, and under NO_COLOR."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self.enabled = stream is not None and is_terminal(stream) and not os.environ.get("NO_COLOR")

    def red(self, text: str) -> str:
        return self._paint("RED", text)

    def green(self, text: str) -> str:
        return self._paint("GREEN", text)

    def yellow(self, text: str) -> str:
        return self._paint("YELLOW", text)

    def cyan(self, text: str) -> str:
        return self._paint("CYAN", text)

    def bold(self, text: str) -> str:
        return self._paint("BRIGHT", text)

    def dim(self, text: str) -> str:
        return self._paint("DIM", text)

    def _paint(self, name: str, text: str) -> str:
        if not self.enabled:
            return text
        from colorama import Fore, Style

        return f"{getattr(Fore, name, None) or getattr(Style, name)}{text}{Style.RESET_ALL}"


def printable(text: str | bytes) -> str:
    """Text that cannot steer a terminal or spoil XML or JSON: colours go, and controls and bad bytes are spelled."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "surrogateescape")
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, _spell, re.sub(_COLOUR_CODE, "", text).replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """A name or a remark that cannot pass for more than one line of a log."""
    return printable(text).replace("\n", "\\n")


def _spell(match: re.Match[str]) -> str:
    point = ord(match[0])
    if 0xDC80 <= point <= 0xDCFF:  # a byte that was not UTF-8
        point -= 0xDC00
    return f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}"
