"""The builtins: commands such as `FileCheck` and `diff` that pylit carries out itself, so that they cost no process.

Each has a module with a function `run`, which takes a `Call` and returns the exit code. A builtin runs in one of three
ways:

    in the worker        the usual case; see `shell/pipeline.py`
    in a forked child    if it needs a process of its own; see `process.py`
    as a program         if bash, make or a script starts it; see `programs.py`

The commands that change the shell itself, such as `cd`, are in `shell/shell_builtins.py`.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # the programs import this package, and `typing` would double their start-up
if TYPE_CHECKING:
    from collections.abc import Callable

    from pylit.builtins.call import Call

FILECHECK = ("FileCheck", "filecheck")
TOOLS = frozenset((*FILECHECK, "not", "count", "split-file"))  # the builtins that LLVM ships as programs

# The module that holds each builtin.
_MODULES = {
    "FileCheck": "file_check",
    "filecheck": "file_check",
    "cat": "cat",
    "count": "count",
    "diff": "diff",
    "echo": "echo",
    "env": "env",
    "not": "negate",
    "observed-diff": "drafts",  # stands in for the system's `diff` while `pylit update` runs a test
    "split-file": "split_file",
    "with-tty": "with_tty",
}
_loaded: dict[str, Callable[[Call], int]] = {}


def load(name: str) -> Callable[[Call], int]:
    """Returns a builtin's `run` function. Its module is imported on first use."""
    if name not in _loaded:
        module = f"{__name__}.{_MODULES[name]}"
        __import__(module)
        _loaded[name] = sys.modules[module].run
    return _loaded[name]


def tool_named(word: str) -> str | None:
    """Returns the one of `TOOLS` that a word names, if any: `/usr/bin/FileCheck-22` gives `FileCheck`."""
    name = word.rpartition("/")[2]
    stem, _, version = name.rpartition("-")
    if version.replace(".", "").isdigit():
        name = stem
    return name if name in TOOLS else None
