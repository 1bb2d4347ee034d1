"""Variable names: how one is spelled, and which names the check file has introduced so far.

A name is letters, digits and underscores, and does not start with a digit. A leading `$` makes it global, so that it
outlives a label under --enable-var-scope. A leading `@` marks a pseudo variable such as `@LINE`.
"""

from __future__ import annotations

from filecheck.syntax.source import DIGITS, WORD, CannotCheck, Source, block_fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.formats import NumberFormat


class Names:
    """The names seen so far. A name is a string or a number for the whole file, and a number keeps one format."""

    __slots__ = ("numbers", "strings")

    def __init__(self) -> None:
        self.strings: set[bytes] = set()
        # For each number: its format, and the line that first defined it (0 if it came from -D, or was used first).
        self.numbers: dict[bytes, tuple[NumberFormat, int]] = {}


def name_end(text: bytes, pos: int, end: int) -> int:
    """Returns the end of the name at `pos`, or `pos` itself if no name starts there."""
    first = pos + 1 if pos < end and text[pos] in b"$@" else pos
    stop = end - len(text[first:end].lstrip(WORD))
    return stop if stop > first and text[first] not in DIGITS else pos


def read_name(source: Source, pos: int, end: int) -> bytes:
    """Returns the name at `pos`. Raises CannotCheck if there is none."""
    stop = name_end(source.text, pos, end)
    if stop > pos:
        return source.text[pos:stop]
    hint = ""
    if source.text.endswith(b"[[", 0, pos):
        hint = "to match `[[` itself, write `{{\\[\\[}}` or put `{LITERAL}` before the directive's colon"
    empty_names = {b"": "empty", b"$": "empty global", b"@": "empty pseudo"}
    if adjective := empty_names.get(source.text[pos:end]):
        raise CannotCheck(block_fault(f"{adjective} variable name", source, end, hint))
    raise CannotCheck(block_fault("invalid variable name", source, pos, hint))
