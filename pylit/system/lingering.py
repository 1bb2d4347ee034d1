"""Decides how long a pipeline waits for a child that one of its commands has left behind, holding a pipe.

In `sh -c '(sleep 2; echo error) &' | FileCheck checks`, the command exits at once and its output comes later. No check
may give a verdict on a part of that output. So, as in lit, the wait lasts until the pipe closes.
"""

import signal
from time import monotonic

from pylit.model.context import Launcher

# In seconds.
LINGER = 1.0  # a child that holds a pipe for less than this is not looked into
PATIENCE = 30.0  # the longest wait in a test that has no time limit

CHILD_HOLDS_PIPE = "a command has exited, but a child that it left behind still holds its output open"
CHILD_ADVICE = "Have the command wait for its child, or start the child with >/dev/null 2>&1."


class Lingering:
    """One pipeline's wait for such children."""

    __slots__ = ("_last_notice", "_launcher", "_next_look", "_since", "gave_up", "group", "is_overdue")

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._since = 0.0  # when the wait began
        self._last_notice = float("-inf")
        self._next_look = 0.0  # when to read the list of processes, which is slow
        self.group = 0  # the pipeline's process group
        self.is_overdue = False  # the wait has lasted longer than `LINGER`
        self.gave_up = False  # the test's processes were ended, so the pipeline has no verdict

    def notice(self) -> None:
        """Call this again and again, for as long as a pipe stays open whose writer has exited."""
        now = monotonic()
        if now - self._last_notice > LINGER:  # any earlier wait is over, and this is a new one
            self._since = now
            self._next_look = linger_deadline(LINGER)
        elif is_out_of_patience(self._since) and not self.gave_up:
            self.gave_up = True
            self._launcher.end()
        elif now >= self._next_look:
            self._next_look = now + LINGER
            self.is_overdue = True
            self._launcher.end_idle_strays(self.group)
        self._last_notice = monotonic()


def is_out_of_patience(since: float) -> bool:
    """Whether a wait that began then must end. If the test has a time limit, only that ends it."""
    return monotonic() - since > PATIENCE and not _time_left()


def linger_deadline(linger: float) -> float:
    """Returns the time `linger` seconds from now, or an earlier one if the test's time is short."""
    if time_left := _time_left():
        linger = min(linger, time_left / 5)
    return monotonic() + linger


def _time_left() -> float:
    """Returns the seconds until the test's time limit, or 0 if it has none."""
    return signal.getitimer(signal.ITIMER_REAL)[0]
