"""Finds the lines of a test that hold a keyword, in any comment style and among bytes of any encoding.

The file is searched as bytes, and only the text after a keyword is decoded. `directives.parse` then gives that text its
meaning. Lint and the content hash call `scan` too, so all three agree on which lines are directives.
"""

import os
import sys
from collections.abc import Iterator, Sequence

from pylit.model.errors import PylitError

RUN = "RUN:"
RUN_EACH = "RUN-EACH:"
_CHUNK_SIZE = 64 * 1024
_LARGEST_TEXT = 16 * 1024 * 1024  # in bytes; a larger file is taken to be data
# Under any other locale, bytes above ASCII are carried as escapes, so that programs are still given the file's bytes.
_ENCODING = "utf-8" if sys.getfilesystemencoding() == "utf-8" else "ascii"


def read_test(path: str) -> bytes:
    """Returns the content of a test's file. Raises `PylitError` if it cannot be read."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a named pipe must not hang the run
        try:
            chunks = []
            while chunk := os.read(descriptor, _CHUNK_SIZE):
                chunks.append(chunk)
        finally:
            os.close(descriptor)
    except OSError as error:
        hint = "Make it a readable file, or leave it out with `excludes`."
        raise PylitError(f"cannot read the test: {error.strerror}", path, hint=hint) from None
    return b"".join(chunks)


def read_text(path: str) -> bytes:
    """Returns a file's content, or no bytes if the file is unreadable, binary or huge."""
    try:
        is_small_file = os.path.isfile(path) and os.path.getsize(path) < _LARGEST_TEXT
        data = read_test(path) if is_small_file else b""
    except PylitError:
        return b""
    return b"" if b"\0" in data else data


def scan(data: bytes, keywords: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Yields the number, the first keyword and the remaining text of each line that holds a keyword.

    As in lit, a keyword counts even in the middle of a word, so `NORUN: x` runs `x`. `RUN-EACH:` is the exception. It
    is pylit's own, and a test that was written for lit may hold it inside a word by chance.
    """
    hits = []
    for keyword_index, keyword in enumerate(keywords):
        needle = keyword.encode()
        start = data.find(needle)
        while start >= 0:
            if keyword != RUN_EACH or starts_word(data, start):
                hits.append((start, keyword_index, start + len(needle)))
            start = data.find(needle, start + 1)
    hits.sort()

    line_number = 1
    line_end = 0
    for start, keyword_index, text_start in hits:
        if start < line_end:
            continue  # a second keyword on a line is only text
        line_number += data.count(b"\n", line_end, start)
        line_end = data.find(b"\n", text_start)
        if line_end < 0:
            line_end = len(data)
        text = data[text_start:line_end].decode(_ENCODING, "surrogateescape")
        yield line_number, keywords[keyword_index], text.rstrip("\r")


def starts_word(data: bytes, at: int) -> bool:
    """Whether a word starts at that offset. `RUN` does in `//RUN` and `--RUN`, but not in `RERUN` or `DRY-RUN`."""
    if data[at - 1 : at] == b"-":
        at -= 1
    before = data[at - 1 : at] if at else b""
    return not (before.isalnum() or before == b"_")


def wide_encoding(data: bytes) -> str | None:
    """Returns "UTF-16" or "UTF-32" if the data has `RUN:` in that encoding, where `scan` cannot see it."""
    for name, padding in (("UTF-16", b"\0"), ("UTF-32", b"\0\0\0")):
        if padding.join((b"R", b"U", b"N", b":")) in data:
            return name
    return None


def substitute_line_number(text: str, number: int) -> str:
    """Fills in `%(line)`, `%(line+N)` and `%(line-N)`."""
    if "%(line" not in text:
        return text
    import re

    text = text.replace("%(line)", str(number))
    with_offset = r"%\(line *(?P<sign>[-+]) *(?P<digits>\d{1,999})\)"  # `int` refuses a number of endless length
    return re.sub(with_offset, lambda found: str(number + int(found["sign"] + found["digits"])), text)
