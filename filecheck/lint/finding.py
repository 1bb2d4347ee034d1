"""What a lint reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    line: int
    rule: str
    message: str  # what is wrong, and what to write instead
