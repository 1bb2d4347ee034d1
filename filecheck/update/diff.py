"""A diff that `patch -p1` and `git apply` take."""

from collections.abc import Iterator
from difflib import unified_diff

from filecheck.syntax.source import decode


def unified(name: str, old: bytes, new: bytes) -> Iterator[str]:
    """Its lines, each with its line end."""
    name = name.lstrip("/")
    return labelled(f"a/{name}", decode(old), f"b/{name}", decode(new))


def labelled(old_label: str, old: str, new_label: str, new: str) -> Iterator[str]:
    for line in unified_diff(_lines(old), _lines(new), old_label, new_label):
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + [rest] * bool(rest)
