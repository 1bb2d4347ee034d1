"""The bar at the foot of a terminal."""

import os
import time
from collections.abc import Sequence
from typing import TextIO

from pylit.model.test import Test
from pylit.system.terminal import Palette, one_line

_BAR_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"


class ProgressBar:
    def __init__(self, stream: TextIO, total: int, interval: float) -> None:
        self._stream = stream
        self._palette = Palette(stream)
        self._total = total
        self._interval = max(interval, 0.05)
        self._began = time.monotonic()
        self._drawn_at = 0.0
        self._visible = False

    def erase(self) -> str:
        """What to write before any other text."""
        was_visible, self._visible = self._visible, False
        return _ERASE_LINE if was_visible else ""

    def draw(self, done: int, failed: int, running: Sequence[Test]) -> str:
        now = time.monotonic()
        if self._visible and now - self._drawn_at < self._interval:
            return ""
        self._visible, self._drawn_at = True, now
        share = done / max(self._total, 1)
        filled = round(share * _BAR_WIDTH)
        minutes, seconds = divmod(int(now - self._began), 60)
        text = f" {share:4.0%} {done}/{self._total} {minutes}:{seconds:02}" + (f", {failed} failed" if failed else "")
        if running:  # in ASCII, whose width is known: a line that wraps cannot be erased
            text += "  " + one_line(", ".join(test.path for test in running)).encode("ascii", "replace").decode()
        room = self._columns() - 1
        if room < 2 * _BAR_WIDTH:
            return _ERASE_LINE + text[:room]
        paint = self._palette.red if failed else self._palette.green
        return f"{_ERASE_LINE}[{paint('=' * filled)}{'-' * (_BAR_WIDTH - filled)}]{text[: room - _BAR_WIDTH - 2]}"

    def _columns(self) -> int:
        try:
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        except OSError:  # the terminal has hung up, and the reports are still to be written
            return 80
