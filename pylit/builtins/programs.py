"""Writes FileCheck and its companions as programs, for bash, make and whatever else a test starts."""

import os
import sys

from pylit.builtins import TOOLS

NAMES = (*sorted(TOOLS), "with-tty")
_LONGEST_SHEBANG = 127

# Isolated and without `site`: the test's PYTHON* variables cannot break it, and it starts in half the time.
_FLAGS = "-IS"
_BODY = """\
import sys
sys.path += {path!a}
from pylit.builtins.process import main
main({name!a})
"""


def install(directory: str, builtins: dict[str, str] | None = None) -> None:
    """Makes the directory if need be, and writes the programs into it: the usual ones, or builtins by other names."""
    os.makedirs(directory, exist_ok=True)
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    libraries = [folder for folder in sys.path if os.path.isabs(folder) and folder != root]
    header = _header(sys.executable)
    for name, builtin in (builtins or {name: name for name in NAMES}).items():
        body = _BODY.format(path=[root, *libraries], name=builtin)
        fd = os.open(os.path.join(directory, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755)
        with open(fd, "wb") as file:
            file.write(os.fsencode(header + body))


def _header(python: str) -> str:
    """The lines that hand the file to that interpreter."""
    shebang = f"#!{python} {_FLAGS}\n"
    if len(shebang) <= _LONGEST_SHEBANG and python.isascii() and python.split() == [python]:
        return shebang
    # The kernel cannot take this path, so sh passes it on. Python reads the same two lines as an unused string.
    quoted = "'" + python.replace("'", "'\"'\"'").replace("\\", "'\\\\'") + "'"
    return f"#!/bin/sh\n'''exec' {quoted} {_FLAGS} \"$0\" \"$@\"\n'''\n"
