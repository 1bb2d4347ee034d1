"""Prints pylit's own messages on stderr, such as `pylit: warning: ...`.

The lower layers know only the `Notes` protocol. Each command makes a `StderrNotes` and hands it down.
"""

import sys

from pylit.system.terminal import Palette, printable

_LEVELS = ("error", "warning", "note", "debug")


class StderrNotes:
    """Prints the messages of `level` and above. It counts the errors, so that the command can exit with 2."""

    def __init__(self, level: str = "note") -> None:
        self._shown_levels = _LEVELS[: _LEVELS.index(level) + 1]
        self.errors = 0

    def debug(self, text: str) -> None:
        self._print("debug", text)

    def note(self, text: str) -> None:
        self._print("note", text)

    def warning(self, text: str) -> None:
        self._print("warning", text)

    def error(self, text: str) -> None:
        self.errors += 1
        self._print("error", text)

    def _print(self, level: str, text: str) -> None:
        if level not in self._shown_levels:
            return
        palette = Palette(sys.stderr)
        colour = {"error": palette.red, "warning": palette.yellow}.get(level, palette.bold)
        try:
            print(f"pylit: {colour(level + ':')} {printable(text)}", file=sys.stderr, flush=True)
        except OSError:  # stderr is closed or full, which is no reason to lose the run
            pass
