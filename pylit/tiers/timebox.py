"""Reads and writes the time box of a test, which is the TOML file `TEST.timebox` beside it.

    version = 1
    from = "smoke"
    since = 2026-12-25
    until = 2027-03-19
    reason = "field compilers give 257"

Users edit these files too, so a rewrite keeps their comments and layout. `policy.py` decides what a box should say,
and `journal.py` puts the bytes on disk.
"""

from __future__ import annotations

import os
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from pylit.model.project import TIMEBOX
from pylit.system import toml_table
from pylit.system.files import read_bytes
from pylit.system.toml_table import TomlTable

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

VERSION = 1
_KEYS = ("version", "from", "since", "until", "reason", "owner", "link", "extension")
_EXTENSION_KEYS = ("on", "until", "reason")

# The values that the hint about a missing key suggests. Every other required key is a date.
_EXAMPLE_VALUES = {"version": "1", "from": '"smoke"', "reason": '"field compilers give 257"'}
_EXAMPLE_DATE = "2027-03-19"


class Extension(NamedTuple):
    """The record of one `pylit extend`."""

    on: date  # the day on which it was given
    until: date
    reason: str


class Timebox(NamedTuple):
    origin: str  # the tier that the test came from: `from` in the file
    since: date
    until: date  # as it was first set, before any extension
    reason: str
    owner: str | None = None
    link: str | None = None
    extensions: tuple[Extension, ...] = ()

    @property
    def due_date(self) -> date:
        """The day on which the test is due back, after all extensions."""
        return max([self.until, *(extension.until for extension in self.extensions)])


def path_of(test_file: str) -> str:
    return test_file + TIMEBOX


# Reading.


def read(test_file: str) -> Timebox | None:
    """Returns a test's time box, if it has one. Raises `PylitError`, with the line, if the box cannot be understood."""
    path = path_of(test_file)
    if not os.path.lexists(path):
        return None
    table = toml_table.load(path)

    # The version comes first, since a newer one may have keys that this one does not know.
    version = _required(table, "version", table.count("version"))
    if version != VERSION:
        hint = f"Upgrade pylit if a newer one wrote it, or else write version = {VERSION}."
        raise table.error("version", f"this time box is of version {version}, not {VERSION}", hint)
    table.allow_only(*_KEYS)

    box = Timebox(
        origin=_required(table, "from", table.text("from")).rstrip("/"),
        since=_required(table, "since", table.date("since")),
        until=_required(table, "until", table.date("until")),
        reason=_required(table, "reason", table.text("reason")),
        owner=table.text("owner"),
        link=table.text("link"),
        extensions=tuple(map(_read_extension, table.tables("extension"))),
    )
    if box.until < box.since:
        raise table.error("until", f"the box ends on {box.until}, before it starts", "Correct 'since' or 'until'.")
    return box


def _read_extension(table: TomlTable) -> Extension:
    table.allow_only(*_EXTENSION_KEYS)
    return Extension(
        on=_required(table, "on", table.date("on")),
        until=_required(table, "until", table.date("until")),
        reason=_required(table, "reason", table.text("reason")),
    )


def _required(table: TomlTable, key: str, value: toml_table.T | None) -> toml_table.T:
    """Returns the value that was read for a key. Raises `PylitError` if there was none."""
    if value is None:
        table.allow_only(*_KEYS, *_EXTENSION_KEYS)  # the key may be there but misspelt, and that is the better message
        example = _EXAMPLE_VALUES.get(key, _EXAMPLE_DATE)
        raise table.error(key, f"'{key}' is missing", f"Add a line such as: {key} = {example}")
    return value


# Writing. tomlkit is slow to import, and most commands only read.


def render_for_test(box: Timebox, test_file: str) -> bytes:
    """Returns the file for a test's new box, with the comments and layout of the box that it has now, if any."""
    path = path_of(test_file)
    old_file = read_bytes(path) if os.path.exists(path) else b""
    return render(box, old_file)


def render(box: Timebox, old_file: bytes = b"") -> bytes:
    """Returns the file for a box. It is `old_file` with as few changes as possible."""
    import tomlkit

    document = tomlkit.parse(old_file.decode("utf-8-sig").replace("\r\n", "\n"))
    values = {
        "version": VERSION,
        "from": box.origin,
        "since": box.since,
        "until": box.until,
        "reason": box.reason,
        "owner": box.owner,
        "link": box.link,
    }
    for key, value in values.items():
        if value is not None and document.get(key) != value:
            document[key] = _toml_value(value)
    _set_extensions(document, box.extensions)

    text = tomlkit.dumps(document)
    if b"\r\n" in old_file:
        text = text.replace("\n", "\r\n")
    return text.encode()


def _set_extensions(document: TOMLDocument, extensions: tuple[Extension, ...]) -> None:
    """Makes the document list those extensions. A box only gains or loses them at the end, so the rest can stay."""
    import tomlkit
    from tomlkit.items import Array

    written = document.get("extension", [])
    while len(written) > len(extensions):
        written.pop()

    is_inline = isinstance(written, Array)  # the user wrote `extension = [...]`, and not `[[extension]]`
    for extension in extensions[len(written) :]:
        table = tomlkit.inline_table() if is_inline else tomlkit.table()
        table.update({key: _toml_value(value) for key, value in extension._asdict().items()})
        if not is_inline:
            table.trivia.indent = "\n"  # a blank line above `[[extension]]`
        document.setdefault("extension", tomlkit.aot()).append(table)


def _toml_value(value: object) -> Any:
    import tomlkit

    return tomlkit.value(toml_table.quoted(value)) if isinstance(value, str) else value
