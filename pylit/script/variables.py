"""Expands `%{env:NAME}` and `%{env:NAME:-default}` in the values of pylit.toml.

This comes before the substitutions of `substitution.py`, so a default may use those: `%{env:DATA:-%S/data}`.
`suite/machine.py` calls it once for each value, when the file is read.
"""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.script.protect import protect

START = "%{env:"
_HEAD = re.compile(r"%\{env:([A-Za-z_][A-Za-z0-9_]*)(\}|:-)")


class Reference(NamedTuple):
    """One `%{env:...}`."""

    text: str  # as it is written
    name: str
    default: str | None  # may hold further references

    @property
    def value(self) -> str | None:
        """The caller's variable, or None if the default is needed. As in a shell, `:-` also replaces an empty one."""
        value = os.environ.get(self.name)
        return value if value or self.default is None else None


def replace_references(text: str, replacement: Callable[[Reference], str]) -> str:
    """Raises `PylitError` for a reference that is malformed. `%%` starts none, and is left as it is."""
    pieces = []
    done = 0
    for found in re.finditer(rf"%%|{re.escape(START)}", text):
        if found[0] == START and found.start() >= done:
            reference = _reference_at(text, found.start())
            pieces += [text[done : found.start()], replacement(reference)]
            done = found.start() + len(reference.text)
    return "".join(pieces) + text[done:]


def _reference_at(text: str, start: int) -> Reference:
    head = _HEAD.match(text, start)
    if head and head[2] == "}":
        return Reference(head[0], head[1], None)
    end = _closing_brace(text, head.end()) if head else None
    if head is None or end is None:
        written = "".join(text[start:].partition("}")[:2])
        hint = "Write it as in %{env:ROCM}, or with a default, as in %{env:ROCM:-/opt/rocm}."
        raise PylitError(f"'{written}' does not name a variable", hint=hint)
    return Reference(text[start : end + 1], head[1], text[head.end() : end])


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for index in range(start, len(text)):
        depth += {"{": 1, "}": -1}.get(text[index], 0)
        if depth == 0:
            return index
    return None


def expand_variables(text: str, in_command: bool = False) -> str:
    """Returns the text with the variables' values. A reference that has neither a value nor a default stays."""

    def value_of(reference: Reference) -> str:
        if reference.value is not None:
            return _as_words(reference.value) if in_command else reference.value
        if reference.default is not None:
            return expand_variables(reference.default, in_command)
        return reference.text

    return replace_references(text, value_of)


def _as_words(value: str) -> str:
    """Makes a value plain text for a command, as a shell does with `$NAME`: its `;`, `>` and `%s` mean nothing.

    `-O2 -g` is two words. `/opt/my rocm` is one if that path exists.
    """
    return protect(value) if os.path.exists(value) else " ".join(map(protect, value.split()))


def needed_references(text: str) -> list[Reference]:
    """Returns the references that decide what the text expands to. One in a default counts if that default is used."""
    needed = []

    def note(reference: Reference) -> str:
        needed.append(reference)
        if reference.value is None and reference.default is not None:
            replace_references(reference.default, note)
        return ""

    replace_references(text, note)
    return needed


def with_defaults(text: str) -> str:
    """Returns the text as it is on a machine that sets none of its variables."""
    return replace_references(text, lambda each: each.text if each.default is None else with_defaults(each.default))
