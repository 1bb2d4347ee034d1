"""What every part of the package shares: the options, a named text, the errors, and a few helpers for bytes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

DIGITS = b"0123456789"
LETTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
WORD = LETTERS + DIGITS + b"_"
BLANKS = b" \t"
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")  # the byte order marks

# Single bytes are numbers, because `NEWLINE in text` is several times faster than `b"\n" in text`.
NEWLINE = ord("\n")
CARRIAGE_RETURN = ord("\r")

_CHUNK = 1 << 16  # bytes; `canonical` splits a text into many small parts, so it takes only this much at a time


class Options:
    """Everything that a verdict depends on, besides the check file and the input.

    The class holds the defaults. A caller makes an instance, and sets what differs.
    """

    prefixes: Sequence[bytes] = ()  # if empty, CHECK
    comment_prefixes: Sequence[bytes] = ()  # if empty, COM and RUN
    defines: Sequence[bytes] = ()  # NAME=VALUE or #NAME=EXPRESSION
    implicit_not: Sequence[bytes] = ()
    strict_whitespace = False
    match_full_lines = False
    ignore_case = False
    enable_var_scope = False
    allow_empty = False
    allow_unused_prefixes = False
    allow_dag_overlap = False
    python_dialect = False
    reject_empty_vars = False


class Source:
    """A text, and the name that messages call it by."""

    __slots__ = ("name", "text")

    def __init__(self, name: str, text: bytes) -> None:
        self.name = name
        self.text = text

    def line_of(self, offset: int) -> int:
        return self.text.count(b"\n", 0, offset) + 1


class Fault:
    """One error, at an offset in a source. If it has no source, its message is printed as it stands."""

    blank_line_after = False  # whether LLVM prints an empty line after this error
    undefined_variable = b""  # the variable's name, if the fault is that a search used one that has no value
    overflowed = False  # whether the fault is that a search could not compute or write a numeric expression

    def __init__(
        self, message: str, source: Source | None = None, offset: int = 0, hint: str = "", cause: str = ""
    ) -> None:
        self.message = message
        self.cause = cause or message  # the message without what LLVM puts around it, such as "error: "
        self.source = source
        self.offset = offset
        self.hint = hint


class CannotCheck(Exception):
    """Raised when bad arguments, a bad check file or an empty input prevent a run. `code` is the exit code."""

    def __init__(self, *faults: Fault, code: int = 2) -> None:
        super().__init__(faults[0].message)
        self.faults = faults
        self.code = code


def block_fault(message: str, source: Source, offset: int, hint: str = "") -> Fault:
    """Makes a fault that LLVM follows with an empty line, as it does for variable names and numeric blocks."""
    fault = Fault(message, source, offset, hint)
    fault.blank_line_after = True
    return fault


def decode(data: bytes) -> str:
    """Turns any bytes into text for a message. `encode` gives the same bytes back."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def canonical(text: bytes, options: Options) -> bytes:
    """Returns the text as it is matched: CRLF becomes LF and, unless white space is strict, blanks become one space."""
    if CARRIAGE_RETURN in text:
        text = text.replace(b"\r\n", b"\n")
    if options.strict_whitespace or options.python_dialect:
        return text
    chunks = []
    start = 0
    while end := text.find(b"\n", start + _CHUNK) + 1:
        chunks.append(_with_single_spaces(text[start:end]))
        start = end
    chunks.append(_with_single_spaces(text[start:]))
    return b"".join(chunks)


def _with_single_spaces(text: bytes) -> bytes:
    # A run of spaces leaves empty parts and, if its length is odd, one space at the start of the next part.
    first, *others = text.replace(b"\t", b" ").split(b"  ")
    if not others:
        return first
    last = others.pop().removeprefix(b" ")
    return b" ".join([first, *[part.removeprefix(b" ") for part in filter(None, others)], last])


def skip(text: bytes, members: bytes, pos: int, end: int) -> int:
    """Returns the first position from `pos` whose byte is not one of `members`, or `end` if there is none before it.

    `lstrip` does the scanning. It needs a copy, so the text is taken in slices that start small and grow.
    """
    size = 48
    while pos < end:
        stop = pos + size if pos + size < end else end
        rest = text[pos:stop].lstrip(members)
        if rest:
            return stop - len(rest)
        pos = stop
        size *= 4
    return pos
