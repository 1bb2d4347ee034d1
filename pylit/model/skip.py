"""A `[[skip]]` of pylit.toml. It is apart from `project.py` so that a run with none need not import `datetime`."""

from datetime import date
from typing import NamedTuple


class Skip(NamedTuple):
    tests: tuple[str, ...]  # glob patterns over test ids
    reason: str
    until: date | None = None  # the last day on which it holds
    lanes: tuple[str, ...] | None = None  # None is all
    line: int | None = None
    file: str | None = None  # the project's own, or the local one beside it
    owner: str | None = None
    link: str | None = None

    def holds_on(self, day: date) -> bool:
        return self.until is None or day <= self.until
