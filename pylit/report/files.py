"""Writes a report to its file when the run ends. The report's own module gives the function that renders its text."""

import os
from collections.abc import Callable, Iterator

from pylit.model.errors import PylitError
from pylit.model.events import Event, Record, RunEnded
from pylit.model.protocols import Notes
from pylit.system.files import write_atomically

Render = Callable[[RunEnded], str | Iterator[str]]  # gives the whole text, or yields it in pieces


class ReportFile:
    """The consumer of events for one report file.

    It checks its path when it is made, which is before the run, so that a mistake there does not waste a whole run.
    """

    def __init__(self, path: str, render: Render, notes: Notes, *, failures_only: bool, unique_name: bool) -> None:
        if unique_name:
            stem, suffix = os.path.splitext(path)
            path = f"{stem}.{os.urandom(4).hex()}{suffix}"
        self._path = os.path.abspath(path)
        self._render = render
        self._notes = notes
        self._failures_only = failures_only
        if os.path.isdir(path):
            raise PylitError("is a directory", path, hint="Give the report a file's name.")
        try:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
        except OSError as error:
            raise self._cannot_write(error) from None

    def __call__(self, event: Event) -> None:
        if not isinstance(event, RunEnded):
            return
        run = event._replace(records=tuple(filter(self._is_reported, event.records)))
        try:
            text = self._render(run)
            write_atomically(self._path, text.encode() if isinstance(text, str) else map(str.encode, text))
        except OSError as error:  # the other reports must still be written
            self._notes.error(str(self._cannot_write(error)))

    def _is_reported(self, record: Record) -> bool:
        if record.outcome.reason == "other shard":
            return False
        if self._failures_only:
            return record.outcome.code.is_failure or record.blocks  # a test that never ran blocks too
        return True

    def _cannot_write(self, error: OSError) -> PylitError:
        cause = f"cannot be written: {error.strerror}"
        return PylitError(cause, self._path, hint="Choose another path for the report.")
