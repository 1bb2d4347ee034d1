"""Prints the diffs of `update` and `compare`.

On a terminal a diff is in colour, with control characters spelled out. Anywhere else it is written byte for byte, so
that `pylit update | git apply` works on a file in any encoding.
"""

import sys
from collections.abc import Iterable, Iterator

from pylit.system.terminal import Palette, printable


def coloured(diff: Iterable[str], palette: Palette) -> Iterator[str]:
    """Yields the lines of a unified diff as they should go to standard output. Each has its line end."""
    if not sys.stdout.isatty():
        yield from diff
        return
    colours = {"+": palette.green, "-": palette.red, "@": palette.cyan}
    for line in diff:
        colour = colours.get(line[0], str)
        text = printable(line).removesuffix("\n")
        yield colour(text) + "\n"


def print_lines(lines: Iterable[str]) -> None:
    """Prints lines that have their line ends. Bytes that were not UTF-8 come out as they went in."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(line.encode("utf-8", "surrogateescape") for line in lines)
    sys.stdout.buffer.flush()
