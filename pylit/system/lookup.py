"""Finds the program that a command names, as `execvp` does, but in a test's directory and environment."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # the `not` program imports this module, and `typing` would double its start-up
if TYPE_CHECKING:
    from collections.abc import Mapping


def find_executable(name: str, cwd: str, env: Mapping[str, str]) -> str | None:
    """Returns the program's path, or None. A name with a slash is relative to `cwd`; any other is sought on PATH."""
    if "/" in name:
        path = os.path.join(cwd, name)
        return path if os.path.exists(path) else None
    for folder in env.get("PATH", os.defpath).split(os.pathsep):
        path = os.path.join(cwd, folder, name)
        if os.access(path, os.X_OK) and not os.path.isdir(path):
            return path
    return None
