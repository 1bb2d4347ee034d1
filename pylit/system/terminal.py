"""Colours the output of pylit's commands, and escapes text from tests so that it is safe to show or to store."""

import os
import re
from typing import TextIO

_COLOUR_CODE = r"\x1b\[[0-9;]*[mK]"
# Control characters other than tab and newline, surrogates, and the two code points that XML forbids.
_UNSAFE = r"[^\t\n -~\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"
_SURROGATE_ESCAPE = 0xDC00  # Python decodes a byte that is not UTF-8 as this plus the byte


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Palette:
    """Colours text if the stream is a terminal and NO_COLOR is not set. Otherwise it returns text unchanged."""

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

        code = getattr(Fore, name, None) or getattr(Style, name)
        return f"{code}{text}{Style.RESET_ALL}"


def printable(text: str | bytes) -> str:
    r"""Returns text that cannot control a terminal, or make XML or JSON invalid.

    Colour codes are removed, and CRLF becomes LF. Other control characters, and bytes that are not UTF-8, are written
    out as in `\x07`. Tabs and newlines stay.
    """
    if isinstance(text, bytes):
        text = text.decode("utf-8", "surrogateescape")
    if text.isprintable():
        return text
    text = re.sub(_COLOUR_CODE, "", text)
    text = text.replace("\r\n", "\n")
    return re.sub(_UNSAFE, _escape, text)


def one_line(text: str) -> str:
    """Like `printable`, but escapes newlines too, so that a test's name cannot forge a line of a log."""
    return printable(text).replace("\n", "\\n")


def _escape(match: re.Match[str]) -> str:
    point = ord(match[0])
    if 0x80 <= point - _SURROGATE_ESCAPE <= 0xFF:
        point -= _SURROGATE_ESCAPE
    return f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}"
