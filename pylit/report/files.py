"""Writing a report to its file when the run ends."""

import os
from collections.abc import Callable

from pylit.model.errors import PylitError
from pylit.model.events import Event, RunEnded
from pylit.model.protocols import Notes
from pylit.system.files import write_atomically


class ReportFile:
    """A `Consumer`. It is made before the run, so that a path that cannot be written costs no time."""

    def __init__(
        self, path: str, render: Callable[[RunEnded], str], notes: Notes, failures_only: bool, unique_name: bool
    ) -> None:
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
            raise self._unwritable(error) from None

    def __call__(self, event: Event) -> None:
        if not isinstance(event, RunEnded):
            return
        records = [
            record
            for record in event.records
            if record.outcome.reason != "other shard"
            and (not self._failures_only or record.outcome.code.is_failure or record.blocks)
        ]
        try:
            write_atomically(self._path, self._render(event._replace(records=tuple(records))).encode())
        except OSError as error:
            self._notes.error(str(self._unwritable(error)))

    def _unwritable(self, error: OSError) -> PylitError:
        return PylitError(
            f"cannot be written: {error.strerror}", self._path, hint="Choose another path for the report."
        )
