"""What can go wrong, as values that say where, why and what to do next."""

from collections.abc import Iterable


class PylitError(Exception):
    """Bad input. It ends a command with exit code 2, or one test as UNRESOLVED if a format raises it."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None, hint: str | None = None) -> None:
        super().__init__(cause, file, line, hint)
        self.cause = cause
        self.file = file
        self.line = line
        self.hint = hint

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line) if part)
        text = f"{place} {self.cause}" if place else self.cause
        return f"{text}\n  {self.hint}" if self.hint else text


class CommandError(Exception):
    """A command that cannot run as written. As in lit, it fails the test at once, even after `not` or before `||`."""


class TimedOut(BaseException):
    """Raised on the worker's main thread, wherever it is, when the test's time is up."""


class Stopped(BaseException):
    """Raised on the worker's main thread when the run is over. Only the worker catches it."""


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """A hint that names the known word closest to a mistyped one, if any is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1)
    return f"Did you mean '{close[0]}'?" if close else None
