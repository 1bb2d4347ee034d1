"""What every reader starts from: the options, a named text, and a fault at a place in one."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

DIGITS = b"0123456789"
LETTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
WORD = LETTERS + DIGITS + b"_"


class Options:
    """Everything besides the check file and the input that a verdict depends on. An instance overrides the defaults."""

    prefixes: Sequence[bytes] = ()  # none: CHECK
    comment_prefixes: Sequence[bytes] = ()  # none: COM and RUN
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
    """One thing that is wrong. With no source it has no place, and its message is printed as it stands."""

    spaced = False  # LLVM prints an empty line after it
    undefined_variable = b""  # the variable's name, if the fault is that a search used one that has no value
    overflowed = False  # whether the fault is that a search could not compute or write a numeric expression

    def __init__(self, message: str, source: Source | None = None, offset: int = 0, hint: str = "") -> None:
        self.message = message
        self.source = source
        self.offset = offset
        self.hint = hint


class CannotCheck(Exception):
    """The checks cannot be run. `code` is the exit code."""

    def __init__(self, *faults: Fault, code: int = 2) -> None:
        super().__init__(faults[0].message)
        self.faults = faults
        self.code = code


def block_fault(message: str, source: Source, offset: int, hint: str = "") -> Fault:
    """A fault in a variable's name or in a numeric block."""
    fault = Fault(message, source, offset, hint)
    fault.spaced = True
    return fault


def decode(data: bytes) -> str:
    """Bytes as part of a message. `encode` gives them back unchanged."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def canonical(text: bytes, options: Options) -> bytes:
    """The text as it is matched: CRLF is LF and, unless white space is strict, a run of blanks is one space."""
    if 13 in text:
        text = text.replace(b"\r\n", b"\n")
    if options.strict_whitespace or options.python_dialect:
        return text
    text = text.replace(b"\t", b" ")
    while len(shorter := text.replace(b"        ", b" ")) < len(text):
        text = shorter
    while len(shorter := text.replace(b"  ", b" ")) < len(text):
        text = shorter
    return text


def skip(text: bytes, members: bytes, pos: int, end: int) -> int:
    """The end of the run of `members` that starts at `pos`, which is no further than `end`."""
    size = 48
    while pos < end:
        stop = pos + size if pos + size < end else end
        rest = text[pos:stop].lstrip(members)
        if rest:
            return stop - len(rest)
        pos = stop
        size *= 4
    return pos
