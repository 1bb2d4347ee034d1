"""`ToolSubst` and `FindTool`: a tool's name in a RUN line, and the path that replaces it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pylit.compat.api.util import which

if TYPE_CHECKING:
    from pylit.compat.api.llvm_base import LLVMBase

__all__ = ["FindTool", "ToolSubst"]

# lit passes over a pattern in silence unless it has this shape, so suites have come to rely on that.
_NAMES_A_TOOL = re.compile(r"\\?(?P<pipe>(?:\| )?)\W+b(?P<name>\S+)\\b\W*$")
_WHEN_MISSING = ("warn", "fatal", "break", "ignore")


class FindTool:
    def __init__(self, name: str) -> None:
        self.name = name

    def resolve(self, config: LLVMBase, dirs: str) -> str | None:
        """`--param NAME=COMMAND` comes before the directories."""
        command: str | None = config.lit_config.params.get(self.name)
        command = which(self.name, dirs) if command is None else command
        verify = self.name == "llc" and os.environ.get("LLVM_ENABLE_MACHINE_VERIFIER") == "1"
        return f"{command} -verify-machineinstrs" if command and verify else command


class ToolSubst:
    def __init__(
        self,
        key: str,
        command: object = None,
        pre: str | None = ".-^/\\<",
        post: str | None = "-.",
        verbatim: bool = False,
        unresolved: str = "warn",
        extra_args: Sequence[str] | None = None,
        launcher: str | None = None,
    ) -> None:
        self.key = key
        self.command = FindTool(key) if command is None else command
        self.unresolved = unresolved
        self.extra_args = extra_args
        self.launcher = launcher
        self.was_resolved = False
        self.regex = key if verbatim else _none_of(pre, "?<!") + _as_word(key) + _none_of(post, "?!")

    def resolve(self, config: LLVMBase, search_dirs: str) -> tuple[str, str, str | None] | None:
        """The pattern, the `| ` that it swallows, and the command; None if there is to be no substitution."""
        shape = _NAMES_A_TOOL.match(self.regex)
        if not shape:
            return None
        found = self.command.resolve(config, search_dirs) if isinstance(self.command, FindTool) else str(self.command)
        if found:
            found = " ".join([*filter(None, [self.launcher]), found, *(self.extra_args or ())])
        elif self.unresolved == "ignore":
            return None
        else:
            found = self._missing(config, shape["name"], search_dirs)
        self.was_resolved |= bool(found)
        return self.regex, shape["pipe"], found

    def _missing(self, config: LLVMBase, name: str, search_dirs: str) -> str | None:
        if self.unresolved not in _WHEN_MISSING:
            raise ValueError(f"unresolved={self.unresolved!r} is none of {', '.join(_WHEN_MISSING)}")
        if self.unresolved == "break":
            return None
        report = config.lit_config.fatal if self.unresolved == "fatal" else config.lit_config.note
        report(f"there is no {name} in {search_dirs}")
        return os.path.join(config.config.llvm_tools_dir, name)


def _none_of(characters: str | None, look: str) -> str:
    return f"({look}({'|'.join(map(re.escape, characters))}))" if characters else ""


def _as_word(key: str) -> str:
    """A pattern for the key from its first word character to its last, after whatever comes before, such as `%`."""
    parts = re.match(r"(\W*)(\w(?:.*\w)?)", key, re.DOTALL)
    if not parts:
        raise ValueError(f"{key!r} is not the name of a tool; for a pattern, give verbatim=True")
    return rf"{parts[1]}\b{parts[2]}\b"
