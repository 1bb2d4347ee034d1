"""The commands that pylit carries out itself. Each one's module is imported when it is first used."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # the programs import this package, and `typing` would double their start-up
if TYPE_CHECKING:
    from collections.abc import Callable

    from pylit.builtins.call import Call

FILECHECK = ("FileCheck", "filecheck")
TOOLS = frozenset((*FILECHECK, "not", "count", "split-file"))  # LLVM has these as programs

_MODULES = {
    "FileCheck": "file_check",
    "filecheck": "file_check",
    "cat": "cat",
    "count": "count",
    "diff": "diff",
    "echo": "echo",
    "env": "env",
    "not": "negate",
    "observed-diff": "drafts",
    "split-file": "split_file",
    "with-tty": "with_tty",
}
_loaded: dict[str, Callable[[Call], int]] = {}


def load(name: str) -> Callable[[Call], int]:
    """The function of a builtin that works on streams. It returns the exit code."""
    if name not in _loaded:
        module = f"{__name__}.{_MODULES[name]}"
        __import__(module)
        _loaded[name] = sys.modules[module].run
    return _loaded[name]


def tool_named(word: str) -> str | None:
    """Which of LLVM's tools a path or a versioned name, such as `/usr/bin/FileCheck-22`, stands for."""
    name = word.rpartition("/")[2]
    stem, _, version = name.rpartition("-")
    if version.replace(".", "").isdigit():
        name = stem
    return name if name in TOOLS else None
