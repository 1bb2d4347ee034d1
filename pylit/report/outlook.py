"""The tiers and their time boxes, as the values that reports are given. Days are in ISO 8601."""

from collections.abc import Callable
from typing import NamedTuple

from pylit.model.events import RunEnded


class Timebox(NamedTuple):
    file: str  # the test's, as the user would type it
    tier: str
    home: str  # where a promotion would take it
    state: str  # waiting, due or overdue
    since: str
    due: str
    overdue: str
    reason: str
    owner: str
    link: str
    extensions: tuple[tuple[str, str, str], ...]  # each with its day, its new end and its reason
    passes: tuple[tuple[str, int, int], ...]  # for each lane that needs them: how many in a row, and of how many


class Outlook(NamedTuple):
    today: str = ""
    tiers: tuple[tuple[str, bool], ...] = ()  # highest first, each with whether it blocks
    boxes: tuple[Timebox, ...] = ()  # the earliest due first
    problems: tuple[str, ...] = ()


# Asked when the run has ended, so that its own results count.
LookOut = Callable[[RunEnded], Outlook]
