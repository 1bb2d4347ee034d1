"""Parses a bracket expression such as `[^[:digit:]a-f]`. A backslash in one is an ordinary member."""

from __future__ import annotations

from filecheck.syntax.regex import ANCHOR, ANY_BYTE, ANY_IN_LINE, RUN, RegexError
from filecheck.syntax.source import DIGITS, LETTERS, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.regex import Instruction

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

# POSIX's names for characters, as in `[[.space.]]`: from each code on, one entry a character; `/` parts synonyms.
_NAMES = {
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

_UNBALANCED = "brackets ([ ]) not balanced"
_BAD_CLASS = "invalid character class"
_BAD_ELEMENT = "invalid collating element"
_BAD_RANGE = "invalid character range"


def parse_bracket(source: bytes, pos: int, fold: bool) -> tuple[Instruction, int]:
    """Reads from just after the `[`. Returns the instruction and the position after the `]`."""
    if source.startswith((b"[:<:]]", b"[:>:]]"), pos):
        return (ANCHOR, chr(source[pos + 2])), pos + 6
    negated = source.startswith(b"^", pos)
    pos += negated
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
    members = ANY_IN_LINE.translate(None, members) if negated else bytes(sorted(set(members)))
    return (RUN, (members, 1, 1)), pos + 1


def _term(source: bytes, pos: int) -> tuple[bytes, int]:
    if source.startswith(b"-", pos):
        raise RegexError(_BAD_RANGE)
    if source.startswith(b"[:", pos):
        return _named_class(source, pos + 2)
    if source.startswith(b"[=", pos):
        if source.startswith((b"-", b"]"), pos + 2):
            raise RegexError(_BAD_ELEMENT)
        code, pos = _element(source, pos + 2, b"=]")
        return bytes([code]), pos
    first, pos = _symbol(source, pos)
    last = first
    if source.startswith(b"-", pos) and source[pos + 1 : pos + 2] not in (b"", b"]"):
        last, pos = _symbol(source, pos + 1)
    first, last = first ^ 128, last ^ 128  # LLVM orders bytes as signed numbers
    if first > last:
        raise RegexError(_BAD_RANGE)
    return bytes(code ^ 128 for code in range(first, last + 1)), pos


def _named_class(source: bytes, pos: int) -> tuple[bytes, int]:
    end = skip(source, LETTERS, pos, len(source))
    members = CLASSES.get(source[pos:end])
    if end == len(source) and (members or end == pos):
        raise RegexError(_UNBALANCED)
    if not members or not source.startswith(b":]", end):
        raise RegexError(_BAD_CLASS)
    return members, end + 2


def _symbol(source: bytes, pos: int) -> tuple[int, int]:
    if source.startswith(b"[.", pos):
        return _element(source, pos + 2, b".]")
    return source[pos], pos + 1


def _element(source: bytes, pos: int, closer: bytes) -> tuple[int, int]:
    end = source.find(closer, pos)
    if end < 0:
        raise RegexError(_UNBALANCED)
    name = source[pos:end]
    if len(name) == 1:
        return name[0], end + 2
    for first, names in _NAMES.items():
        for code, synonyms in enumerate(names.split(), first):
            if name in synonyms.split(b"/"):
                return code, end + 2
    raise RegexError(_BAD_ELEMENT)
