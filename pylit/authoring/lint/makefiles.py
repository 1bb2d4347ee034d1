"""Finds the calls of FileCheck in a Makefile directory, by reading its plain variables. It never runs make."""

import os
import re

from pylit.authoring.lint.calls import Calls
from pylit.model.project import MAKEFILES
from pylit.model.test import Test
from pylit.script.scan import read_test
from pylit.suite.inputs import makefile_in

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([-\w.]+)\s*(:{0,3}|[?+])=\s*(.*)")
_VARIABLE = re.compile(r"\$(?:\(([-\w.]+)\)|\{([-\w.]+)\})")
_CALL = re.compile(r"(?:\$[({]FILECHECK[)}]|\bFileCheck(?:-\d+)?)[ \t]+([^|;&>#\n]*)")
_MAX_DEPTH = 8


def makefile_calls(test: Test) -> Calls:
    folder, calls = test.file, Calls()
    makefile = makefile_in(folder)
    lines = _lines(makefile, folder, _MAX_DEPTH) if makefile else []
    variables = _variables(lines)
    for line in lines:
        for call in _CALL.finditer(line):
            if line[: call.start()].rstrip().endswith("|") or "<" in call[1] or "-input-file" in call[1]:
                args = _expand(
                    re.sub(r"[\s\d)]*$", "", call[1]) if line.startswith(">", call.end()) else call[1], variables
                )
                calls.add_line(f"true | FileCheck {args}", None, folder, test.settings.env, "\0")
            elif line.startswith("\t"):
                calls.opaque = True
    calls.opaque |= any(call.file is None for call in calls.found)
    calls.opaque |= any(b"filecheck" in read_test(path).lower() for path in sources(folder) if _is_script(path))
    return calls


def sources(folder: str) -> list[str]:
    """The files of a Makefile directory that may hold checks."""
    paths = [entry.path for entry in os.scandir(folder) if entry.is_file() and not entry.name.startswith(".")]
    return sorted(path for path in paths if os.path.basename(path) not in MAKEFILES and os.access(path, os.R_OK))


def _is_script(path: str) -> bool:
    return path.endswith((".sh", ".py", ".pl")) or (os.access(path, os.X_OK) and read_test(path).startswith(b"#!"))


def _lines(path: str, folder: str, depth: int) -> list[str]:
    """A Makefile's logical lines without comments, and with those of the files that it includes by a plain name."""
    text = read_test(path).decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\\\n", " ")
    lines = []
    for line in text.split("\n"):
        if depth and (include := re.match(r"-?include\s+(\S+)", line)):
            included = os.path.join(folder, include[1])
            lines += _lines(included, folder, depth - 1) if os.path.isfile(included) else []
        elif not line.lstrip().startswith("#"):
            lines.append(line)
    return lines


def _variables(lines: list[str]) -> dict[str, str]:
    """Those that have one value, whichever way the Makefile's conditionals go."""
    values: dict[str, set[str]] = {}
    for line in lines:
        if not line.startswith("\t") and (found := _ASSIGNMENT.match(line.strip())):
            name, how, value = found[1], found[2], found[3].partition("#")[0].strip()
            if how != "?" or name not in values:
                values.setdefault(name, set()).update((value, "") if how == "+" else (value,))
    return {name: each.pop() for name, each in values.items() if len(each) == 1}


def _expand(text: str, variables: dict[str, str]) -> str:
    for _ in range(_MAX_DEPTH):
        text = _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[0]), text)
    return text
