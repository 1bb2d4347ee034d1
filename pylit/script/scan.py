"""Finds the lines of a test that hold a keyword, in any comment style and among bytes of any encoding."""

import os
import sys
from collections.abc import Iterator, Sequence

from pylit.model.errors import PylitError

RUN = "RUN:"
RUN_EACH = "RUN-EACH:"
_LARGEST_TEXT = 1 << 24
# Under any other locale, bytes above ASCII are carried as escapes, so that programs are still given the file's bytes.
_ENCODING = "utf-8" if sys.getfilesystemencoding() == "utf-8" else "ascii"


def read_test(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            chunks = []
            while chunk := os.read(descriptor, 1 << 16):
                chunks.append(chunk)
        finally:
            os.close(descriptor)
    except OSError as error:
        hint = "Make it a readable file, or leave it out with `excludes`."
        raise PylitError(f"cannot read the test: {error.strerror}", path, hint=hint) from None
    return b"".join(chunks)


def read_text(path: str) -> bytes:
    """Returns a file's content, or nothing if it is not text that a person wrote."""
    try:
        is_small_file = os.path.isfile(path) and os.path.getsize(path) < _LARGEST_TEXT
        data = read_test(path) if is_small_file else b""
    except PylitError:
        return b""
    return b"" if b"\0" in data else data


def scan(data: bytes, keywords: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """For each line that holds a keyword: its number, the first keyword in it, and the rest of the line.

    As in lit, a keyword counts even in the middle of a word. `RUN-EACH:` does not, since lit's tests never meant it.
    """
    hits = []
    for rank, keyword in enumerate(keywords):
        needle = keyword.encode()
        at = data.find(needle)
        while at >= 0:
            if keyword != RUN_EACH or starts_word(data, at):
                hits.append((at, rank, at + len(needle)))
            at = data.find(needle, at + 1)
    hits.sort()
    number, end = 1, 0
    for at, rank, rest in hits:
        if at >= end:
            number += data.count(b"\n", end, at)
            end = data.find(b"\n", rest)
            if end < 0:
                end = len(data)
            yield number, keywords[rank], data[rest:end].decode(_ENCODING, "surrogateescape").rstrip("\r")


def starts_word(data: bytes, at: int) -> bool:
    """Whether a word starts there: it does in `//RUN` and `--RUN`, but not in `RERUN` or `DRY-RUN`."""
    if data[at - 1 : at] == b"-":
        at -= 1
    before = data[at - 1 : at] if at else b""
    return not (before.isalnum() or before == b"_")


def wide_encoding(data: bytes) -> str | None:
    """The name of the encoding, if the text has `RUN:` in one that is not a superset of ASCII."""
    for name, gap in (("UTF-16", b"\0"), ("UTF-32", b"\0\0\0")):
        if gap.join((b"R", b"U", b"N", b":")) in data:
            return name
    return None


def substitute_line_number(text: str, number: int) -> str:
    """Fills in `%(line)`, `%(line+N)` and `%(line-N)`."""
    if "%(line" not in text:
        return text
    import re

    text = text.replace("%(line)", str(number))
    return re.sub(r"%\(line *([-+]) *(\d{1,999})\)", lambda found: str(number + int(found[1] + found[2])), text)
