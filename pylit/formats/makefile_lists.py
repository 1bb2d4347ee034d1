"""Reads a Makefile test's verdict from lists that many tests append to: `passed_list` and `failed_lists` in `[make]`.

A line is about the test if its first word is the name of the test's directory, with or without a colon. So `flags 3`
and `flags: Make Failed` are about `flags`, and `flags-2` is not. Only the lines that are added while it runs count.
"""

import os

from pylit.model.project import MakeRules
from pylit.system.files import read_bytes


class VerdictLists:
    """Make one before the test's first step, and ask it after the last."""

    def __init__(self, rules: MakeRules, directory: str) -> None:
        self._rules = rules
        self._directory = directory
        self._before = {name: self._read(name) for name in (rules.passed_list, *rules.failed_lists) if name}

    def failures(self) -> list[str]:
        """Describes each line that reports a failure. In a list that was rewritten, any line may be new."""
        found = []
        for name in self._rules.failed_lists:
            added = self._read(name).removeprefix(self._before[name])
            found += [f"{name} has a new line: {line}" for line in self._own_lines(added)]
        return found

    def has_pass(self) -> bool:
        """Whether a line reports a pass. In a list that was rewritten, any line may be old."""
        name = self._rules.passed_list
        if not name:
            return False
        text, before = self._read(name), self._before[name]
        return text.startswith(before) and bool(self._own_lines(text.removeprefix(before)))

    def _read(self, name: str) -> bytes:
        try:
            return read_bytes(os.path.join(self._directory, name))
        except FileNotFoundError:
            return b""

    def _own_lines(self, text: bytes) -> list[str]:
        name = os.path.basename(self._directory)
        lines = (line.strip() for line in os.fsdecode(text).splitlines())
        return [line for line in lines if line == name or line.startswith((f"{name} ", f"{name}\t", f"{name}:"))]
