"""Remarks for the user, on stderr."""

import sys

from pylit.system.terminal import Palette, printable

LEVELS = ("error", "warning", "note", "debug")


class StderrNotes:
    """The `Notes` of a command. It counts the errors."""

    def __init__(self, level: str = "note") -> None:
        self._shown = LEVELS[: LEVELS.index(level) + 1]
        self.errors = 0

    def debug(self, text: str) -> None:
        self._say("debug", text)

    def note(self, text: str) -> None:
        self._say("note", text)

    def warning(self, text: str) -> None:
        self._say("warning", text)

    def error(self, text: str) -> None:
        self.errors += 1
        self._say("error", text)

    def _say(self, level: str, text: str) -> None:
        if level in self._shown:
            palette = Palette(sys.stderr)
            paint = {"error": palette.red, "warning": palette.yellow}.get(level, palette.bold)
            try:
                print(f"pylit: {paint(level + ':')} {printable(text)}", file=sys.stderr, flush=True)
            except OSError:  # nobody is listening, which is no reason to lose the run
                pass
