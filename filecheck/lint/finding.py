"""Defines what every lint reports, here and in `pylit lint`."""

from typing import NamedTuple


class Finding(NamedTuple):
    line: int
    rule: str  # the short name by which a user turns the lint off
    message: str  # what is wrong, and what to write instead
