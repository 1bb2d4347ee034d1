"""Adds a `[[skip]]` to a project's file, or changes its day. Every other byte of the file stays as it is."""

from __future__ import annotations

import codecs
import os
import re
import tomllib
from datetime import date
from typing import Any

from pylit.model.errors import PylitError
from pylit.model.project import LOCAL_FILE
from pylit.model.skip import Skip
from pylit.suite.project import CONFIG_FILE
from pylit.system.files import shown, with_lines_added
from pylit.system.toml_table import quoted

_DAY_OF_UNTIL = re.compile(rb"""until["']?\s*=["'\s]*([0-9]{4}[-/.][0-9]+[-/.][0-9]+)""")


def entry_lines(skip: Skip, path: str) -> list[str]:
    """Returns the entry as it is written in the file at that path."""
    heading = f"[[{'.'.join(_key_path(path))}]]"
    if len(skip.tests) == 1:
        tests = [f"tests = [{quoted(skip.tests[0])}]"]
    else:  # one on each line, so that taking a test out is a change of one line
        tests = ["tests = [", *(f"    {quoted(pattern)}," for pattern in skip.tests), "]"]
    lines = [heading, *tests, f"reason = {quoted(skip.reason)}"]
    if skip.until:
        lines.append(f"until = {skip.until}")
    if skip.lanes:
        lines.append(f"lanes = [{', '.join(map(quoted, skip.lanes))}]")
    return lines + [f"{key} = {quoted(text)}" for key, text in (("owner", skip.owner), ("link", skip.link)) if text]


def with_entry(data: bytes, skip: Skip, path: str) -> bytes:
    """Returns the file's content with the entry. Raises `PylitError` if the file is written so that none fits."""
    lines = entry_lines(skip, path)
    blank_line = [b""] if data.strip() else []
    appended = with_lines_added(data, [*blank_line, *(line.encode() for line in lines)])
    if _is_toml(appended):
        return appended
    try:
        return _with_inline_entry(data, lines[1:], _key_path(path))
    except (KeyError, ValueError):
        hint = "Add this to it by hand:\n    " + "\n    ".join(lines)
        raise PylitError(
            "has its settings in an inline table, which takes no [[skip]]", shown(path), hint=hint
        ) from None


def with_until(data: bytes, path: str, index: int, until: date) -> bytes:
    """Returns the file's content with another day in one of its entries.

    tomlkit would bring together the entries that stand apart. So each `until` in the text is tried in turn.
    """

    def entry_in(content: bytes) -> object:
        return _entries_in(tomllib.loads(content.decode("utf-8-sig")), _key_path(path))[index]

    old_entry = entry_in(data)
    for found in _DAY_OF_UNTIL.finditer(data):
        changed = data[: found.start(1)] + str(until).encode() + data[found.end(1) :]
        if entry_in(changed) != old_entry:
            return changed
    raise PylitError("the `until` of a skip is not a plain date", shown(path), hint=f"Change it to {until} by hand.")


def _entries_in(document: Any, key_path: tuple[str, ...]) -> Any:
    for key in key_path:
        document = document[key]
    return document


def _key_path(path: str) -> tuple[str, ...]:
    return ("skip",) if os.path.basename(path) in (CONFIG_FILE, LOCAL_FILE) else ("tool", "pylit", "skip")


def _is_toml(data: bytes) -> bool:
    try:
        tomllib.loads(data.decode("utf-8-sig"))
    except tomllib.TOMLDecodeError:
        return False
    return True


def _with_inline_entry(data: bytes, key_lines: list[str], key_path: tuple[str, ...]) -> bytes:
    """The user wrote `skip = [{...}]`, and TOML does not let a `[[skip]]` add to that."""
    import tomlkit

    document = tomlkit.parse(data.decode("utf-8-sig"))
    keys = "\n".join(key_lines).replace("\n    ", " ").replace(",\n]", " ]").split("\n")
    _entries_in(document, key_path).append(tomlkit.value(f"{{ {', '.join(keys)} }}"))

    text = tomlkit.dumps(document)
    if b"\r\n" in data and b"\n" not in data.replace(b"\r\n", b""):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    return (codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b"") + text.encode()
