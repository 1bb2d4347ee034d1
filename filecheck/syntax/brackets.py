"""Parses a bracket expression such as `[^[:digit:]a-f]` for `regex`.

By POSIX's rules a backslash in one is an ordinary member, and so is a `]` that comes first, or a `-` at either end.
"""

from __future__ import annotations

from filecheck.syntax.instructions import ANCHOR, ANY_BYTE, ANY_IN_LINE, RUN, RegexError
from filecheck.syntax.source import DIGITS, LETTERS, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.instructions import Instruction

CLASSES = {
    b"alnum": LETTERS + DIGITS,
    b"alpha": LETTERS,
    b"blank": b" \t",
    b"cntrl": ANY_BYTE[1:32] + b"\x7f",
    b"digit": DIGITS,
    b"graph": ANY_BYTE[33:127],
    b"lower": LETTERS[:26],
    b"print": ANY_BYTE[32:127],
    b"punct": ANY_BYTE[33:127].translate(None, LETTERS + DIGITS),
    b"space": b" \t\n\v\f\r",
    b"upper": LETTERS[26:],
    b"xdigit": DIGITS + b"abcdefABCDEF",
}

# POSIX's names for characters, as in `[[.space.]]`. Each key is the code of the first character in its list, and the
# others follow in order. A `/` separates two names for one character.
_CHARACTER_NAMES = {
    0: b"NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab FF/form-feed "
    b"CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US space "
    b"exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis "
    b"right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two "
    b"three four five six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign "
    b"question-mark commercial-at",
    91: b"left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent "
    b"underscore/low-line grave-accent",
    123: b"left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL",
}

_SIGN_BIT = 0x80

_UNBALANCED = "brackets ([ ]) not balanced"
_BAD_CLASS = "invalid character class"
_BAD_ELEMENT = "invalid collating element"
_BAD_RANGE = "invalid character range"


def parse_bracket(source: bytes, pos: int, fold: bool) -> tuple[Instruction, int]:
    """Reads from just after the `[`. Returns the instruction and the position after the `]`."""
    if source.startswith((b"[:<:]]", b"[:>:]]"), pos):  # the start and the end of a word
        return (ANCHOR, chr(source[pos + 2])), pos + len(b"[:<:]]")
    negated = source.startswith(b"^", pos)
    if negated:
        pos += 1
    members = b""
    if source.startswith((b"]", b"-"), pos):
        members = source[pos : pos + 1]
        pos += 1
    while pos < len(source) and not source.startswith((b"]", b"-]"), pos):
        more, pos = _term(source, pos)
        members += more
    if source.startswith(b"-", pos):
        members += b"-"
        pos += 1
    if pos >= len(source):
        raise RegexError(_UNBALANCED)
    if fold:
        members += members.swapcase()
    # A negated set never matches a line break.
    members = ANY_IN_LINE.translate(None, members) if negated else bytes(sorted(set(members)))
    return (RUN, (members, 1, 1)), pos + 1


def _term(source: bytes, pos: int) -> tuple[bytes, int]:
    """Reads a character, a range, `[:class:]` or `[=c=]`. Returns its members, and the position after it."""
    if source.startswith(b"-", pos):
        raise RegexError(_BAD_RANGE)
    if source.startswith(b"[:", pos):
        return _named_class(source, pos + 2)
    if source.startswith(b"[=", pos):
        if source.startswith((b"-", b"]"), pos + 2):
            raise RegexError(_BAD_ELEMENT)
        code, pos = _named_character(source, pos + 2, b"=]")
        return bytes([code]), pos
    first, pos = _character(source, pos)
    last = first
    if source.startswith(b"-", pos) and source[pos + 1 : pos + 2] not in (b"", b"]"):
        last, pos = _character(source, pos + 1)
    # LLVM orders bytes as signed numbers, so 0x80 to 0xff come before 0. Flipping the sign bit gives that order.
    first ^= _SIGN_BIT
    last ^= _SIGN_BIT
    if first > last:
        raise RegexError(_BAD_RANGE)
    return bytes(code ^ _SIGN_BIT for code in range(first, last + 1)), pos


def _named_class(source: bytes, pos: int) -> tuple[bytes, int]:
    """Reads the `digit:]` of `[:digit:]`. Returns the members, and the position after it."""
    end = skip(source, LETTERS, pos, len(source))
    members = CLASSES.get(source[pos:end])
    if end == len(source) and (members or end == pos):
        raise RegexError(_UNBALANCED)
    if not members or not source.startswith(b":]", end):
        raise RegexError(_BAD_CLASS)
    return members, end + 2


def _character(source: bytes, pos: int) -> tuple[int, int]:
    """Reads one character, as itself or as `[.name.]`. Returns its code, and the position after it."""
    if source.startswith(b"[.", pos):
        return _named_character(source, pos + 2, b".]")
    return source[pos], pos + 1


def _named_character(source: bytes, pos: int, closer: bytes) -> tuple[int, int]:
    """Reads a character or its name, and then `closer`. Returns its code, and the position after `closer`."""
    end = source.find(closer, pos)
    if end < 0:
        raise RegexError(_UNBALANCED)
    name = source[pos:end]
    if len(name) == 1:
        return name[0], end + 2
    for first, names in _CHARACTER_NAMES.items():
        for code, synonyms in enumerate(names.split(), first):
            if name in synonyms.split(b"/"):
                return code, end + 2
    raise RegexError(_BAD_ELEMENT)
