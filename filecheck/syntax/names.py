"""Variable names: their spelling, and what the check file has said about each so far."""

from __future__ import annotations

from filecheck.syntax.source import DIGITS, WORD, CannotCheck, Source, block_fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.formats import Format


class Names:
    """A name is a string or a number for the whole file, and a number keeps one format."""

    __slots__ = ("numbers", "strings")

    def __init__(self) -> None:
        self.strings: set[bytes] = set()
        self.numbers: dict[bytes, tuple[Format, int]] = {}  # with the line that introduced it by a definition, or 0


def name_end(text: bytes, pos: int, end: int) -> int:
    """Where the name at `pos` ends, with its `$` or `@`. It is `pos` if no name starts there."""
    first = pos + 1 if pos < end and text[pos] in b"$@" else pos
    stop = end - len(text[first:end].lstrip(WORD))
    return stop if stop > first and text[first] not in DIGITS else pos


def read_name(source: Source, pos: int, end: int) -> bytes:
    """The name that must stand at `pos`."""
    stop = name_end(source.text, pos, end)
    if stop > pos:
        return source.text[pos:stop]
    hint = "to match `[[` itself, write `{{\\[\\[}}` or put `{LITERAL}` before the directive's colon"
    hint = hint if source.text.endswith(b"[[", 0, pos) else ""
    empty = {b"": "empty", b"$": "empty global", b"@": "empty pseudo"}.get(source.text[pos:end])
    if empty:
        raise CannotCheck(block_fault(f"{empty} variable name", source, end, hint))
    raise CannotCheck(block_fault("invalid variable name", source, pos, hint))
