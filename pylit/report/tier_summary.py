"""The tiers and their time boxes, as plain values for the HTML page and GitHub's job summary.

`report/` may not import `tiers/`, so `cli/_tier_summary.py` fills these values in and hands them down. The page gets
them as JSON, under these fields' names. Days are in ISO 8601.
"""

from collections.abc import Callable
from typing import NamedTuple

from pylit.model.events import RunEnded


class ExtensionSummary(NamedTuple):
    on: str  # the day that the time box was extended
    until: str
    reason: str


class PassStreak(NamedTuple):
    """How close a demoted test is to promotion on one lane."""

    lane: str
    passes: int  # in a row
    needed: int


class TimeboxSummary(NamedTuple):
    file: str  # the test's path, as the user would type it
    tier: str
    home: str  # the tier that a promotion would take it to
    state: str  # waiting, due or overdue
    since: str
    due: str
    overdue: str
    reason: str
    owner: str
    link: str
    extensions: tuple[ExtensionSummary, ...]
    passes: tuple[PassStreak, ...]  # for each lane that supports the test


class SwitchedOffSummary(NamedTuple):
    """A `TIMEBOX:` line in a test, or a `[[skip]]`."""

    kind: str  # XFAIL, UNSUPPORTED or skip
    tests: str  # the test's path, or the skip's patterns
    place: str  # `file:line`
    state: str  # waiting, due or overdue
    due: str  # this and `overdue` are "" for a skip with no end
    overdue: str
    reason: str
    owner: str
    link: str


class TierSummary(NamedTuple):
    today: str = ""
    tiers: tuple[tuple[str, bool], ...] = ()  # each tier's name and whether it blocks, highest first
    boxes: tuple[TimeboxSummary, ...] = ()  # the earliest due first
    problems: tuple[str, ...] = ()
    switched_off: tuple[SwitchedOffSummary, ...] = ()  # the earliest due first; a suite with no tiers may have some


# A report calls this when the run has ended, so that the run's own results count towards the streaks.
SummariseTiers = Callable[[RunEnded], TierSummary]
