"""Reads the `TIMEBOX:` lines of a test. Such a marker says until when the test is switched off, and why:

    // XFAIL: *
    // TIMEBOX: 2027-03-19 the scheduler drops a wait (owner: runtime-team)

It is no directive: lit does not know it, and it changes no verdict. So a plain run never looks for one. `status`,
`lint` and `--run-skipped` do, and `tiers/marker_adoption.py` writes them.
"""

import os
import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.script.directives import END, KEYWORDS, UNSUPPORTED, XFAIL
from pylit.script.scan import scan
from pylit.system.clock import parse_date
from pylit.system.files import read_bytes

TIMEBOX = "TIMEBOX:"
_SWITCHES = (XFAIL, UNSUPPORTED)
_LARGEST_FILE = 64 * 1024 * 1024  # in bytes
_EXAMPLE = f"Write it as in '{TIMEBOX} 2027-03-19 the scheduler drops a wait'."

# The keyword as a word of its own, or a slip such as `Timebox:` or `TIME-BOX :` in front of a year.
_KEYWORD = re.compile(r"(?<!\w)(?<!\w-)(?:TIMEBOX:|(?i:time[-_ ]?box)\s*:?(?=\s*[0-9]{4}[-/.]))")
_MAY_HAVE_KEYWORD = re.compile(rb"time[-_ ]?box(?::|\s*:?\s*[0-9]{4})")
_OTHER_DIRECTIVE = re.compile(r"RUN:|DEFINE:|CHECK[-\w]*:")  # in `RUN: echo TIMEBOX: x`, it is only text
_END_OF_COMMENT = re.compile(r"\s*(\*/|\*\)|-->)\s*$")
_OWNER = re.compile(r"\((?i:owner):\s*(.*)\)$")


class Marker(NamedTuple):
    """One `TIMEBOX:` line."""

    line: int
    until: date  # the day on which the test is due to be switched on
    reason: str
    owner: str | None = None


class Switch(NamedTuple):
    """An `XFAIL:` or `UNSUPPORTED:` line."""

    keyword: str
    line: int
    conditions: str


class Markers(NamedTuple):
    """What one file says of its time boxes. All three are empty if it has no `TIMEBOX:`."""

    markers: tuple[Marker, ...] = ()
    switches: tuple[Switch, ...] = ()  # what the markers are about
    errors: tuple[PylitError, ...] = ()  # one for each `TIMEBOX:` that cannot be read, or has nothing to time


def content_of(path: str) -> bytes:
    """Returns a file to look for markers in, or no bytes if it is unreadable or huge. A test may hold a NUL."""
    try:
        return read_bytes(path) if os.path.isfile(path) and os.path.getsize(path) < _LARGEST_FILE else b""
    except OSError:
        return b""


def read_markers(data: bytes, file: str) -> Markers:
    """Returns the markers in a test's content. It never raises. `file` is the name for the errors."""
    if not may_have_marker(data):
        return Markers()
    if b"\n" not in data and b"\r" in data.strip():
        error = PylitError("the lines end in CR alone, so they read as one", file, 1, "Save it with LF or CRLF ends.")
        return Markers(errors=(error,))
    switches = tuple(_switches(data))
    markers = []
    errors = []
    for number, line in enumerate(data.decode(errors="replace").split("\n"), 1):
        try:
            marker = _marker_in(line, number)
            if marker and not switches:
                hint = "Delete it if the test is switched on again."
                raise PylitError(f"{TIMEBOX} has nothing to time: the test has no {XFAIL} or {UNSUPPORTED}", hint=hint)
        except PylitError as error:
            errors.append(PylitError(error.cause, file, number, error.hint))
            continue
        if marker:
            markers.append(marker)
    return Markers(tuple(markers), switches, tuple(errors)) if markers or errors else Markers()


def may_have_marker(data: bytes) -> bool:
    """A quick search, which also finds a keyword that is misspelt."""
    return _MAY_HAVE_KEYWORD.search(data.lower()) is not None


def _switches(data: bytes) -> Iterator[Switch]:
    for line, keyword, text in scan(data, KEYWORDS):
        if keyword == END and not text.strip():
            return
        if keyword in _SWITCHES and text.strip():
            yield Switch(keyword, line, text.strip())


def _marker_in(line: str, number: int) -> Marker | None:
    keyword = _KEYWORD.search(line)
    if keyword is None:
        return None
    before, text = line[: keyword.start()], line[keyword.end() :]
    if any(switch in before for switch in _SWITCHES):
        raise PylitError(f"lit takes this {TIMEBOX} for a part of the condition", hint="Give it a line of its own.")
    if _OTHER_DIRECTIVE.search(before):
        return None
    if keyword[0] != TIMEBOX:
        raise PylitError(f"'{keyword[0]}' is not spelled {TIMEBOX}", hint=_EXAMPLE)

    # A marker may share the line of what it times, if it comes first: `TIMEBOX: 2027-03-19 slow; XFAIL: *`.
    text = re.split("|".join(_SWITCHES), text)[0]
    if directive := next((each for each in KEYWORDS if each != END and each in text), None):
        raise PylitError(f"lit takes the '{directive}' in this reason for a directive", hint="Leave out its colon.")
    words = _END_OF_COMMENT.sub("", text).split()
    if not words:
        raise PylitError(f"{TIMEBOX} has no date", hint=_EXAMPLE)
    try:
        until = parse_date(words[0].rstrip(":,;"))
    except PylitError as error:
        raise PylitError(f"{TIMEBOX} {error.cause}", hint=_EXAMPLE) from None

    reason = " ".join(words[1:]).removeprefix("- ").rstrip("; ")
    if owner := _OWNER.search(reason):
        return Marker(number, until, reason[: owner.start()].rstrip(), owner[1].strip() or None)
    return Marker(number, until, reason)
