"""The exceptions that cross pylit's layers: for bad input, for a bad command, and for interrupting a test."""

from collections.abc import Iterable


class PylitError(Exception):
    """Bad input, with where it is, what is wrong, and a hint that says what to do next. It is printed as

        pylit.toml:7: there is no lane 'nxt'
          Did you mean 'next'?

    It ends pylit with exit code 2. If a format raises it while running a test, it only makes that test UNRESOLVED.
    """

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
    """A signal handler raises this in the worker, at any point, when the test's time is up.

    Like `Stopped`, it is no `Exception`, so that code which catches every error lets it through.
    """


class Stopped(BaseException):
    """A signal handler raises this in the worker, at any point, when the run is over. Only its main loop catches it."""


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """Returns a hint that names the known word closest to a mistyped one, or None if none is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1)
    return f"Did you mean '{close[0]}'?" if close else None
