"""Reading a TOML file key by key, so that every complaint names its line."""

from __future__ import annotations

import datetime
import re
import tomllib
from collections.abc import Callable
from typing import Any, TypeVar

from pylit.model.errors import PylitError, did_you_mean
from pylit.system import clock
from pylit.system.files import read_bytes, shown

T = TypeVar("T")
Trail = tuple[str | int, ...]


def load(path: str) -> Table:
    name = shown(path)
    try:
        source = _decode(read_bytes(path), name)
        return Table(name, source, (), tomllib.loads(source))
    except OSError as error:
        raise PylitError(f"cannot be read: {error.strerror}", name, hint="Check the file's permissions.") from None
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(str(error), source, name) from None
    except (RecursionError, ValueError):
        raise PylitError("holds a value too large or too deeply nested", name, hint="Simplify it.") from None


def _decode(data: bytes, name: str) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:4]:
        raise PylitError("is in UTF-16, and TOML must be in UTF-8", name, 1, "Save it as UTF-8.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PylitError("is not in UTF-8, as TOML must be", name, line, "Save it as UTF-8.") from None


def _syntax_error(message: str, source: str, name: str) -> PylitError:
    lines = source.split("\n")
    for number, line in enumerate(lines, 1):
        if line.startswith(("<<<<<<<", ">>>>>>>")):
            return PylitError(
                "has an unresolved merge conflict", name, number, "Keep one side, and delete the markers."
            )
    cause, _, place = message.rpartition(" (at ")
    found = re.match(r"line (\d+)", place)
    number = int(found[1]) if found else source.rstrip().count("\n") + 1
    hint = 'Text goes in straight quotes and dates do not, as in reason = "slow" and until = 2027-03-19.'
    if "overwrite" in cause or "twice" in cause:
        hint = "A key or a table may be given only once."
    elif "\r" in lines[number - 1].rstrip():
        hint = "Its lines end in CR alone: save it with LF or CRLF ends."
    elif odd := re.search(r"[^\S \t\r]|[\u200b\ufeff]", lines[number - 1]):
        hint = f"Column {odd.start() + 1} holds U+{ord(odd[0]):04X}, which TOML does not take for a space: retype it."
    return PylitError(f"is not valid TOML ({cause.lower()}): {lines[number - 1].strip()[:200]}", name, number, hint)


class Table:
    """One table of a file. Each getter gives None, or something empty, for a key that is absent."""

    def __init__(self, file: str, source: str, trail: Trail, values: dict[str, Any]) -> None:
        self.file = file
        self.source = source
        self.values = values
        self._trail = trail

    def error(self, key: str | None, cause: str, hint: str | None = None) -> PylitError:
        """A complaint at the key's line, or at the table's own if the key is absent."""
        trail = (*self._trail, key) if key is not None and key in self.values else self._trail
        return PylitError(cause, self.file, _line_of(self.source, trail), hint)

    def only(self, *keys: str) -> None:
        for key in self.values:
            if key not in keys:
                table = ".".join(part for part in self._trail if isinstance(part, str))
                hint = did_you_mean(key.lower(), keys) or f"The keys here are {', '.join(keys)}."
                raise self.error(key, f"unknown key '{key}'" + (f" in [{table}]" if table else ""), hint)

    def text(self, key: str) -> str | None:
        return self._typed(key, str, 'text in quotes, as in {} = "..."')

    def flag(self, key: str) -> bool | None:
        return self._typed(key, bool, "true or false, without quotes, as in {} = true")

    def count(self, key: str, least: int = 1) -> int | None:
        digits = re.fullmatch(r"\s*([1-9][0-9]{0,8})(?:\.0)?\s*", str(self.values.get(key)))
        value = self._typed(key, int, f"a whole number, without quotes, as in {{}} = {digits[1] if digits else least}")
        if value is not None and value < least:
            raise self.error(key, f"'{key}' is {value}", f"Make it {least} or more.")
        return value

    def date(self, key: str) -> datetime.date | None:
        value = self.values.get(key)
        if isinstance(value, datetime.date):
            return datetime.date(value.year, value.month, value.day)
        return self._parsed(key, clock.parse_date)

    def days(self, key: str) -> int | None:
        return self._parsed(key, clock.parse_days)

    def seconds(self, key: str) -> float | None:
        return self._parsed(key, clock.parse_seconds)

    def texts(self, key: str) -> tuple[str, ...] | None:
        """A list of texts. One text alone stands for a list of one."""
        value = self.values.get(key)
        if value is None:
            return None
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise self._wrong(key, 'a list of texts in quotes, as in {} = ["a", "b"]')
        return tuple(items)

    def mapping(self, key: str) -> dict[str, str]:
        """A table of texts. A whole number stands for its digits."""
        table = self.table(key)
        for name, value in table.values.items():
            if type(value) not in (str, int):
                raise table._wrong(name, 'text in quotes, as in "{}" = "..."')
            if "\0" in f"{name}{value}":
                raise table.error(name, f"'{key}' holds a NUL character", "Remove it: no program can be given one.")
        return {name: str(value) for name, value in table.values.items()}

    def table(self, key: str) -> Table:
        values = self._typed(key, dict, "a table, as in [{}]")
        return Table(self.file, self.source, (*self._trail, key), values or {})

    def tables(self, key: str) -> list[Table]:
        items = self.values.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self._wrong(key, "a list of tables, each under a heading with double brackets: [[{}]]")
        return [Table(self.file, self.source, (*self._trail, key, n), item) for n, item in enumerate(items)]

    def _typed(self, key: str, kind: type[T], wanted: str) -> T | None:
        value = self.values.get(key)
        if value is None or type(value) is kind:
            return value
        raise self._wrong(key, wanted)

    def _wrong(self, key: str, wanted: str) -> PylitError:
        return self.error(key, f"'{key}' has the wrong kind of value", f"Give it {wanted.format(key)}")

    def _parsed(self, key: str, parse: Callable[[str], T]) -> T | None:
        try:
            return parse(str(self.values[key])) if key in self.values else None
        except PylitError as error:
            raise self.error(key, f"{key}: {error.cause}", error.hint) from None


def _line_of(source: str, trail: Trail) -> int:
    """tomllib keeps no positions. A key starts just after the longest stretch of whole lines that parses without it."""
    lines = source.split("\n")
    low, high = 0, len(lines)  # `low` lines parse without the key, and no stretch of `high` or more does
    while trail and high - low > 1:
        middle = (low + high) // 2
        for count in range(middle, high):
            try:
                values = tomllib.loads("\n".join(lines[:count]) + "\n")
            except tomllib.TOMLDecodeError:
                continue
            low, high = (low, middle) if _holds(values, trail) else (count, high)
            break
        else:
            high = middle
    return low + 1


def _holds(values: Any, trail: Trail) -> bool:
    try:
        for key in trail:
            values = values[key]
    except (KeyError, IndexError, TypeError):
        return False
    return True
