"""Leaves out of a test's text what the user has named with `--ignore` and `--mask`, or in `[compare]`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pylit.run.transcript import is_gap, sections_of

_MASKED = "<masked>"


class Noise(NamedTuple):
    """Each expression is searched for in one line at a time."""

    ignored: tuple[re.Pattern[str], ...] = ()
    masks: tuple[re.Pattern[str], ...] = ()

    @classmethod
    def of(cls, ignored: Iterable[str], masks: Iterable[str]) -> "Noise":
        return cls(tuple(map(re.compile, ignored)), tuple(map(re.compile, masks)))

    @property
    def is_empty(self) -> bool:
        return not self.ignored and not self.masks

    def ignores(self, line: str) -> bool:
        return any(pattern.search(line) for pattern in self.ignored)

    def masked(self, line: str) -> str:
        """An empty match, which `x*` has everywhere, is left alone."""
        for pattern in self.masks:
            line = pattern.sub(lambda found: _MASKED if found[0] else "", line)
        return line

    def removed_from(self, transcript: str) -> str:
        """Returns what is left. A line that stands for text too long to keep always stays: a change may be there."""
        kept = []
        for section in sections_of(transcript):
            lines = [
                line if is_gap(line) else self.masked(line)
                for line in section.lines
                if is_gap(line) or not self.ignores(line)
            ]
            if lines:
                kept += [f"[{section.title}]", *lines]
        return "".join(f"{line}\n" for line in kept)
