"""Printing diffs: in colour and safe on a terminal, and byte for byte anywhere else."""

import sys
from collections.abc import Iterable, Iterator

from pylit.system.terminal import Palette, printable


def coloured(diff: Iterable[str], palette: Palette) -> Iterator[str]:
    paints = {"+": palette.green, "-": palette.red, "@": palette.cyan}
    for line in diff:
        yield paints.get(line[0], str)(printable(line)[:-1]) + "\n" if sys.stdout.isatty() else line


def emit(lines: Iterable[str]) -> None:
    """Prints lines that have their line ends."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(line.encode("utf-8", "surrogateescape") for line in lines)
    sys.stdout.buffer.flush()
