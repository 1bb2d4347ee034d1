"""`echo`. lit has two: its own for a command that stands alone, and the system's in a pipeline."""

import os
import re

from pylit.builtins.call import Call

_ESCAPE = rb"\\(?:x([0-9a-fA-F]{1,2})|(0[0-7]{0,3}|[1-7][0-7]{0,2})|([\\abefnrtv]))|\\c(?s:.*)"
_LETTERS = dict(zip(b"\\abefnrtv", b"\\\a\b\x1b\f\n\r\t\v", strict=True))


def run(call: Call) -> int:
    """In a pipeline: as GNU's echo."""
    words, end, escapes = call.args, b"\n", False
    while words and len(words[0]) > 1 and words[0][0] == "-" and not words[0][1:].strip("neE"):
        for letter in words[0][1:]:
            if letter == "n":
                end = b""
            else:
                escapes = letter == "e"
        words = words[1:]
    text = os.fsencode(" ".join(words)) + end
    call.write(re.sub(_ESCAPE, _unescape, text) if escapes else text)
    return 0


def _unescape(match: re.Match[bytes]) -> bytes:
    if match[1] or match[2]:
        return b"%c" % (int(match[1], 16) if match[1] else int(match[2], 8) & 255)
    return b"%c" % _LETTERS[match[3][0]] if match[3] else b""


def alone(args: list[str]) -> bytes:
    """What a lone `echo` prints. Its escapes are Python's, and a bad one is a `UnicodeError`."""
    flags = 0
    while flags < len(args) and args[flags] in ("-e", "-n"):
        flags += 1
    words = args[flags:]
    if "-e" in args[:flags]:
        from warnings import catch_warnings

        with catch_warnings(action="ignore"):  # of unknown escapes, which stay as they are
            words = [os.fsencode(word).decode("unicode_escape") for word in words]
    return (" ".join(words) + ("" if "-n" in args[:flags] else "\n")).encode("utf-8", "surrogateescape")
