"""Shows an update as a unified diff that `patch -p1` and `git apply` accept."""

from collections.abc import Iterator

from filecheck.line_diff import unified_diff
from filecheck.syntax.source import decode


def unified(name: str, old: bytes, new: bytes) -> Iterator[str]:
    """Yields the lines of the diff between two versions of one file, each with its line end."""
    name = name.lstrip("/")
    return unified_with_labels(f"a/{name}", decode(old), f"b/{name}", decode(new))


def unified_with_labels(old_label: str, old: str, new_label: str, new: str) -> Iterator[str]:
    """Does the same for any two texts, with these labels in the heading."""
    for line in unified_diff(_lines(old), _lines(new), old_label, new_label):
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _lines(text: str) -> list[str]:
    """Splits at line feeds only, where `splitlines` would split at form feeds too."""
    *whole, rest = text.split("\n")
    lines = [line + "\n" for line in whole]
    return [*lines, rest] if rest else lines
