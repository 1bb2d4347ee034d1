"""A time box, and its file."""

from __future__ import annotations

import os
from datetime import date
from typing import Any, NamedTuple

from pylit.model.errors import PylitError
from pylit.model.project import TIMEBOX
from pylit.system import toml_table
from pylit.system.files import read_bytes
from pylit.system.toml_table import Table

VERSION = 1
_KEYS = ("version", "from", "since", "until", "reason", "owner", "link", "extension")
_EXAMPLES = {"version": "1", "from": '"smoke"', "reason": '"field compilers give 257"'}
_ESCAPES = {**{n: f"\\u{n:04x}" for n in (*range(32), 127)}, 9: "\\t", 10: "\\n", 34: '\\"', 92: "\\\\"}


class Extension(NamedTuple):
    on: date
    until: date
    reason: str


class Box(NamedTuple):
    origin: str  # the tier that the test came from
    since: date
    until: date  # as it was first set
    reason: str
    owner: str | None = None
    link: str | None = None
    extensions: tuple[Extension, ...] = ()

    @property
    def end(self) -> date:
        """The day on which the test is due."""
        return max([self.until, *(extension.until for extension in self.extensions)])


def path_of(test_file: str) -> str:
    return test_file + TIMEBOX


def read(test_file: str) -> Box | None:
    """A test's time box, if it has one. Raises `PylitError`, with the line, for one that cannot be understood."""
    if not os.path.lexists(path_of(test_file)):
        return None
    table = toml_table.load(path_of(test_file))
    if (version := _needed(table, "version", table.count("version"))) != VERSION:
        hint = f"Upgrade pylit if a newer one wrote it, or else write version = {VERSION}."
        raise table.error("version", f"this time box is of version {version}, not {VERSION}", hint)
    table.only(*_KEYS)
    box = Box(
        _needed(table, "from", table.text("from")).rstrip("/"),
        _needed(table, "since", table.date("since")),
        _needed(table, "until", table.date("until")),
        _needed(table, "reason", table.text("reason")),
        table.text("owner"),
        table.text("link"),
        tuple(map(_read_extension, table.tables("extension"))),
    )
    if box.until < box.since:
        raise table.error("until", f"the box ends on {box.until}, before it starts", "Correct 'since' or 'until'.")
    return box


def render(box: Box, source: bytes = b"") -> bytes:
    """The file for a box. Given the file that it has now, whatever need not change stays, comments and all."""
    import tomlkit

    document = tomlkit.parse(source.decode("utf-8-sig").replace("\r\n", "\n"))
    values = (VERSION, box.origin, box.since, box.until, box.reason, box.owner, box.link)
    for key, value in zip(_KEYS, values, strict=False):
        if value is not None and document.get(key) != value:
            document[key] = _item(value)
    while len(document.get("extension", ())) > len(box.extensions):
        document.get("extension", []).pop()
    for extension in box.extensions[len(document.get("extension", ())) :]:
        table = tomlkit.inline_table() if _is_inline(document.get("extension")) else tomlkit.table()
        table.update({key: _item(value) for key, value in extension._asdict().items()})
        if not _is_inline(document.get("extension")):
            table.trivia.indent = "\n"
        document.setdefault("extension", tomlkit.aot()).append(table)
    text = tomlkit.dumps(document)
    return (text.replace("\n", "\r\n") if b"\r\n" in source else text).encode()


def revised(box: Box, test_file: str) -> bytes:
    """The file for a box, on the pattern of the one that the test has now, if it has one."""
    path = path_of(test_file)
    return render(box, read_bytes(path) if os.path.exists(path) else b"")


def _is_inline(extensions: object) -> bool:
    from tomlkit.items import Array

    return isinstance(extensions, Array)


def _item(value: object) -> Any:
    """A value for tomlkit, whose own escapes include some that tomllib does not read."""
    import tomlkit

    if not isinstance(value, str):
        return value
    try:
        text = value.encode(errors="surrogateescape").decode()  # UTF-8 that was typed under another locale
    except UnicodeError:
        raise PylitError(f"{value!a} is not UTF-8, as a time box must be", hint="Type it in a UTF-8 locale.") from None
    return tomlkit.value(f'"{text.translate(_ESCAPES)}"')


def _read_extension(table: Table) -> Extension:
    table.only("on", "until", "reason")
    on, until = (_needed(table, key, table.date(key)) for key in ("on", "until"))
    return Extension(on, until, _needed(table, "reason", table.text("reason")))


def _needed(table: Table, key: str, value: toml_table.T | None) -> toml_table.T:
    if value is None:
        table.only(*_KEYS, "on")  # a misspelling is the likelier fault
        raise table.error(key, f"'{key}' is missing", f"Add a line such as: {key} = {_EXAMPLES.get(key, '2027-03-19')}")
    return value
