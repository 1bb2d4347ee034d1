"""Reads pylit.toml and .timebox files, so that every error names the file, the line and what to write instead.

`load` parses a file with tomllib and returns its top `TomlTable`. The caller then asks for each key by its type:

    table = load(path)
    table.allow_only("reason", "until")     # any other key is an error
    until = table.date("until")             # None if it is absent, and an error if it is not a date
"""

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
KeyPath = tuple[str | int, ...]  # the keys and list indexes that lead to a value, as in ("skip", 0, "until")

_CONTROL_ESCAPES = {chr(code): f"\\u{code:04x}" for code in (*range(0x20), 0x7F)}
_STRING_ESCAPES = str.maketrans(_CONTROL_ESCAPES | {"\t": "\\t", "\n": "\\n", '"': '\\"', "\\": "\\\\"})


def quoted(text: str) -> str:
    """Returns a text as a TOML string. tomlkit is not asked, since tomllib cannot read all of its escapes."""
    try:
        # In a locale that is not UTF-8, Python hands over the bytes of a UTF-8 argument as surrogates.
        text = text.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise PylitError(f"{text!a} is not UTF-8, as TOML must be", hint="Type it in a UTF-8 locale.") from None
    return f'"{text.translate(_STRING_ESCAPES)}"'


def load(path: str) -> TomlTable:
    """Returns the file's top table. Raises `PylitError` if the file cannot be read, or is not TOML."""
    name = shown(path)
    try:
        source = _decode(read_bytes(path), name)
        return TomlTable(name, source, (), tomllib.loads(source))
    except OSError as error:
        raise PylitError(f"cannot be read: {error.strerror}", name, hint="Check the file's permissions.") from None
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(str(error), source, name) from None
    except (RecursionError, ValueError):
        raise PylitError("holds a value too large or too deeply nested", name, hint="Simplify it.") from None


def _decode(data: bytes, name: str) -> str:
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:4]
    if is_utf16:
        raise PylitError("is in UTF-16, and TOML must be in UTF-8", name, 1, "Save it as UTF-8.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PylitError("is not in UTF-8, as TOML must be", name, line, "Save it as UTF-8.") from None


def _syntax_error(message: str, source: str, name: str) -> PylitError:
    """Turns tomllib's message, such as "Invalid value (at line 3, column 9)", into an error with a hint."""
    lines = source.split("\n")
    for number, line in enumerate(lines, 1):
        if line.startswith(("<<<<<<<", ">>>>>>>")):
            hint = "Keep one side, and delete the markers."
            return PylitError("has an unresolved merge conflict", name, number, hint)
    cause, _, place = message.rpartition(" (at ")
    found = re.match(r"line (\d+)", place)
    last_line = source.rstrip().count("\n") + 1
    number = int(found[1]) if found else last_line  # without a line, the place is "end of document"
    line = lines[number - 1]
    hint = _syntax_hint(cause, line)
    return PylitError(f"is not valid TOML ({cause.lower()}): {line.strip()[:200]}", name, number, hint)


def _syntax_hint(cause: str, line: str) -> str:
    if "overwrite" in cause or "twice" in cause:
        return "A key or a table may be given only once."
    if "\r" in line.rstrip():
        return "Its lines end in CR alone: save it with LF or CRLF ends."
    odd_space = re.search(r"[^\S \t\r]|[\u200b\ufeff]", line)  # such as a no-break space, pasted from a web page
    if odd_space:
        column, code_point = odd_space.start() + 1, ord(odd_space[0])
        return f"Column {column} holds U+{code_point:04X}, which TOML does not take for a space: retype it."
    return 'Text goes in straight quotes and dates do not, as in reason = "slow" and until = 2027-03-19.'


class TomlTable:
    """One table of a TOML file.

    Each getter checks the type of its value, and raises `PylitError` if that is wrong. For an absent key it returns
    None, except that `mapping`, `table` and `tables` return something empty.
    """

    def __init__(
        self, file: str, source: str, key_path: KeyPath, values: dict[str, Any], under: TomlTable | None = None
    ) -> None:
        self.file = file
        self.source = source
        self.values = values
        self._key_path = key_path
        self._under = under  # the table that this file was laid over

    def laid_over(self, other: TomlTable) -> TomlTable:
        """Returns the other table with this file's keys in place of its own. Tables are joined, and lists are not."""
        return TomlTable(self.file, self.source, (), _joined(other.values, self.values), under=other)

    def error(self, key: str | None, cause: str, hint: str | None = None) -> PylitError:
        """Returns an error at the key's line, or at the table's heading if the key is absent."""
        key_path = self._key_path
        if key is not None and key in self.values:
            key_path = (*key_path, key)
        under = self._under
        if under and not _contains(tomllib.loads(self.source), key_path):
            return PylitError(cause, under.file, _line_of(under.source, under._key_path + key_path), hint)
        return PylitError(cause, self.file, _line_of(self.source, key_path), hint)

    def allow_only(self, *keys: str) -> None:
        """Raises if the table has any key other than these."""
        for key in self.values:
            if key not in keys:
                heading = ".".join(part for part in self._key_path if isinstance(part, str))
                where = f" in [{heading}]" if heading else ""
                hint = did_you_mean(key.lower(), keys) or f"The keys here are {', '.join(keys)}."
                raise self.error(key, f"unknown key '{key}'{where}", hint)

    def text(self, key: str) -> str | None:
        return self._typed(key, str, 'text in quotes, as in {} = "..."')

    def flag(self, key: str) -> bool | None:
        return self._typed(key, bool, "true or false, without quotes, as in {} = true")

    def count(self, key: str, least: int = 1) -> int | None:
        # If the user wrote "4" or 4.0, the hint shows 4.
        digits = re.fullmatch(r"\s*([1-9][0-9]{0,8})(?:\.0)?\s*", str(self.values.get(key)))
        example = digits[1] if digits else least
        value = self._typed(key, int, f"a whole number, without quotes, as in {{}} = {example}")
        if value is not None and value < least:
            raise self.error(key, f"'{key}' is {value}", f"Make it {least} or more.")
        return value

    def date(self, key: str) -> datetime.date | None:
        value = self.values.get(key)
        if isinstance(value, datetime.date):
            return datetime.date(value.year, value.month, value.day)  # drops any time of day
        return self._parsed(key, clock.parse_date)

    def days(self, key: str) -> int | None:
        return self._parsed(key, clock.parse_days)

    def seconds(self, key: str) -> float | None:
        return self._parsed(key, clock.parse_seconds)

    def texts(self, key: str) -> tuple[str, ...] | None:
        """Returns a list of strings. A single string counts as a list of one."""
        value = self.values.get(key)
        if value is None:
            return None
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise self._wrong_type(key, 'a list of texts in quotes, as in {} = ["a", "b"]')
        return tuple(items)

    def mapping(self, key: str) -> dict[str, str]:
        """Returns a table of strings, such as environment variables. A whole number is turned into a string."""
        table = self.table(key)
        for name, value in table.values.items():
            if type(value) not in (str, int):
                raise table._wrong_type(name, 'text in quotes, as in "{}" = "..."')
            if "\0" in f"{name}{value}":
                raise table.error(name, f"'{key}' holds a NUL character", "Remove it: no program can be given one.")
        return {name: str(value) for name, value in table.values.items()}

    def table(self, key: str) -> TomlTable:
        values = self._typed(key, dict, "a table, as in [{}]")
        return TomlTable(self.file, self.source, (*self._key_path, key), values or {}, self._under)

    def tables(self, key: str) -> list[TomlTable]:
        items = self.values.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self._wrong_type(key, "a list of tables, each under a heading with double brackets: [[{}]]")
        path = (*self._key_path, key)
        return [TomlTable(self.file, self.source, (*path, n), item, self._under) for n, item in enumerate(items)]

    def _typed(self, key: str, kind: type[T], wanted: str) -> T | None:
        value = self.values.get(key)
        if value is None or type(value) is kind:
            return value
        raise self._wrong_type(key, wanted)

    def _wrong_type(self, key: str, wanted: str) -> PylitError:
        """`wanted` describes the right kind of value, with `{}` where the key goes."""
        return self.error(key, f"'{key}' has the wrong kind of value", f"Give it {wanted.format(key)}")

    def _parsed(self, key: str, parse: Callable[[str], T]) -> T | None:
        try:
            return parse(str(self.values[key])) if key in self.values else None
        except PylitError as error:
            raise self.error(key, f"{key}: {error.cause}", error.hint) from None


def _joined(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    """Every table in the result is a new one, so the caller may change it."""
    joined = lower | upper
    for key, value in joined.items():
        if isinstance(value, dict):
            below = lower.get(key)
            joined[key] = _joined(below if isinstance(below, dict) else {}, value)
    return joined


def _line_of(source: str, key_path: KeyPath) -> int:
    """Returns the number of the line on which a key starts.

    tomllib keeps no positions. So this bisects for the longest prefix of the file, in whole lines, that parses and does
    not have the key yet. The key starts on the next line.
    """
    if not key_path:
        return 1
    lines = source.split("\n")
    low, high = 0, len(lines)  # the first `low` lines parse without the key, and no prefix of `high` or more does
    while high - low > 1:
        middle = (low + high) // 2
        length, values = _first_valid_prefix(lines, range(middle, high))
        if values is None or _contains(values, key_path):
            high = middle
        else:
            low = length
    return low + 1


def _first_valid_prefix(lines: list[str], lengths: range) -> tuple[int, dict[str, Any] | None]:
    """Returns the first of those lengths at which the lines parse, and their values; or None for the values."""
    for length in lengths:
        try:
            return length, tomllib.loads("\n".join(lines[:length]) + "\n")
        except tomllib.TOMLDecodeError:  # the prefix ends inside a list or a string of several lines
            continue
    return 0, None


def _contains(values: Any, key_path: KeyPath) -> bool:
    try:
        for key in key_path:
            values = values[key]
    except (KeyError, IndexError, TypeError):
        return False
    return True
