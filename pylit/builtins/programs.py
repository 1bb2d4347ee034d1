"""Writes FileCheck and the other tools as programs, for bash, make and any script that a test starts.

Each program is a few lines of Python that call `process.main`. A run writes them into a temporary directory, which it
puts on its tests' PATH.
"""

import os
import sys

from pylit.builtins import TOOLS

NAMES = (*sorted(TOOLS), "with-tty")
_LONGEST_SHEBANG = 127  # older Linux kernels cut a longer `#!` line short

# With -I, a test's PYTHON* variables cannot break the program. With -S it skips `site`, and starts in half the time.
_PYTHON_FLAGS = "-IS"
_BODY = """\
import sys
sys.path += {path!a}
from pylit.builtins.process import main
main({name!a})
"""


def install(directory: str, builtins: dict[str, str] | None = None) -> None:
    """Writes programs into the directory, which it makes if need be.

    `builtins` maps the name of each program to the builtin that it runs. By default they are the `NAMES`.
    """
    os.makedirs(directory, exist_ok=True)
    header = _header(sys.executable)
    import_path = _import_path()
    builtins = builtins or {name: name for name in NAMES}
    for name, builtin in builtins.items():
        body = _BODY.format(path=import_path, name=builtin)
        fd = os.open(os.path.join(directory, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755)
        with open(fd, "wb") as file:
            file.write(os.fsencode(header + body))


def _import_path() -> list[str]:
    """Returns where a program finds pylit and its libraries. Without `site`, it has to be told."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    root = os.path.dirname(package)
    libraries = [folder for folder in sys.path if os.path.isabs(folder) and folder != root]
    return [root, *libraries]


def _header(python: str) -> str:
    """Returns the first lines of a program, which have that interpreter run it."""
    shebang = f"#!{python} {_PYTHON_FLAGS}\n"
    has_whitespace = python.split() != [python]
    if len(shebang) <= _LONGEST_SHEBANG and python.isascii() and not has_whitespace:
        return shebang
    # A `#!` line cannot hold this path, so sh starts Python. To sh the second line is an `exec`, and to Python it is
    # the start of an unused string. The path is quoted so that it is harmless in both languages.
    quoted = "'" + python.replace("'", "'\"'\"'").replace("\\", "'\\\\'") + "'"
    return f"#!/bin/sh\n'''exec' {quoted} {_PYTHON_FLAGS} \"$0\" \"$@\"\n'''\n"
