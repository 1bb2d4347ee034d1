"""Picks from `functions.bash` the functions that a script calls."""

import os
import re
from collections.abc import Iterable
from functools import cache

from pylit.system.files import read_bytes

# The functions that each one calls in its turn.
_CALLS = {
    "need": ("fail",),
    "readable": ("unresolved",),
    "writable": ("unresolved",),
    "not": ("need",),
    "one_file": ("fail",),
    "exists": ("fail",),
    "read_file": ("exists", "readable"),
    "cd": ("fail",),
    "pushd": ("cd",),
    "mkdir": ("unresolved",),
}


@cache
def definitions() -> dict[str, str]:
    """Returns each function's text, with its comment, by its name."""
    text = read_bytes(os.path.join(os.path.dirname(__file__), "functions.bash")).decode()
    _, *paragraphs = "\n".join(text.splitlines()).split("\n\n")
    return {re.findall(r"(?m)^(\w+)\(\)", paragraph)[0]: paragraph for paragraph in paragraphs}


def definitions_of(names: Iterable[str]) -> list[str]:
    """Returns the texts of those functions and of all that they call, in the order of the file."""
    needed = list(names)
    for name in needed:  # it grows as it is read
        needed += _CALLS.get(name, ())
    return [text for name, text in definitions().items() if name in needed]
