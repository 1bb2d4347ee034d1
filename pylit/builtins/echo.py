"""The builtin `echo`, in the two forms that it has under lit.

In a pipeline lit runs the system's echo, so `run` behaves as GNU's does. An `echo` that stands alone is lit's own,
which has other flags and escapes; `standalone_output` follows that one.
"""

import os
import re

from pylit.builtins.call import Call

_ESCAPE = (
    rb"\\x(?P<hex>[0-9a-fA-F]{1,2})"
    rb"|\\(?P<octal>0[0-7]{0,3}|[1-7][0-7]{0,2})"
    rb"|\\(?P<letter>[\\abefnrtv])"
    rb"|\\c(?s:.*)"  # ends the output
)
_BYTE_FOR_LETTER = dict(zip(b"\\abefnrtv", b"\\\a\b\x1b\f\n\r\t\v", strict=True))


def run(call: Call) -> int:
    words = call.args
    line_end = b"\n"
    expand_escapes = False
    while words and _is_gnu_flag(words[0]):
        for letter in words[0][1:]:
            if letter == "n":
                line_end = b""
            else:
                expand_escapes = letter == "e"  # -E turns them off again
        words = words[1:]
    text = os.fsencode(" ".join(words)) + line_end
    call.write(re.sub(_ESCAPE, _unescape, text) if expand_escapes else text)
    return 0


def _is_gnu_flag(word: str) -> bool:
    """Whether the word is made of -n, -e and -E. Any other word is printed, even `--`."""
    return len(word) > 1 and word[0] == "-" and not word[1:].strip("neE")


def _unescape(escape: re.Match[bytes]) -> bytes:
    if escape["hex"]:
        return b"%c" % int(escape["hex"], 16)
    if escape["octal"]:
        return b"%c" % (int(escape["octal"], 8) & 0xFF)
    if escape["letter"]:
        return b"%c" % _BYTE_FOR_LETTER[ord(escape["letter"])]
    return b""


def standalone_output(args: list[str]) -> bytes:
    """Returns what an `echo` outside a pipeline prints. Its escapes are Python's; a bad one raises `UnicodeError`."""
    flag_count = 0
    while flag_count < len(args) and args[flag_count] in ("-e", "-n"):
        flag_count += 1
    flags, words = args[:flag_count], args[flag_count:]
    if "-e" in flags:
        from warnings import catch_warnings

        with catch_warnings(action="ignore"):  # Python warns of an unknown escape, and leaves it as it is
            words = [os.fsencode(word).decode("unicode_escape") for word in words]
    line_end = "" if "-n" in flags else "\n"
    return (" ".join(words) + line_end).encode("utf-8", "surrogateescape")
