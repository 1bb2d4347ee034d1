"""Holds a command's output until something reads it: in memory while it is small, then on disk, up to a limit.

The shell uses a spool in place of a pipe between builtins, which run one after the other in one process.
"""

from __future__ import annotations

import io

TYPE_CHECKING = False  # the FileCheck program imports this module, and `typing` would double its start-up
if TYPE_CHECKING:
    from typing import IO

IN_MEMORY = 16 << 20  # bytes; anything larger goes to disk
MAX_BYTES = 4 << 30


class SpoolError(Exception):
    """The data does not fit. This is not an `OSError`, which a builtin would report as its own failure."""


class Spool:
    """A buffer that is first written, then rewound and read. Its file has no name, so it cannot be left behind."""

    __slots__ = ("_directory", "_file", "_limit", "_size")

    def __init__(self, directory: str | None, limit: int = MAX_BYTES) -> None:
        self._directory = directory
        self._limit = limit
        self._size = 0
        self._file: IO[bytes] = io.BytesIO()

    def write(self, data: bytes) -> None:
        self._size += len(data)
        if self._size > self._limit:
            raise SpoolError(f"more than {self._limit >> 20:,} MiB of output would have to be held")
        try:
            if self._size > IN_MEMORY and isinstance(self._file, io.BytesIO):
                self._file = self._move_to_disk(self._file.getvalue())
            self._file.write(data)
        except OSError as error:
            raise SpoolError(f"{self._size >> 20:,} MiB of output cannot be held on disk: {error.strerror}") from None

    def rewind(self) -> None:
        self._file.seek(0)

    def read(self, size: int = 1 << 20) -> bytes:
        return self._file.read(size)

    def take(self) -> bytes:
        """Returns everything that was written."""
        self.rewind()
        return self.read(self._size)

    def close(self) -> None:
        self._file.close()

    def _move_to_disk(self, data: bytes) -> IO[bytes]:
        from tempfile import TemporaryFile

        file = TemporaryFile(dir=self._directory)  # noqa: SIM115 - `close` closes it
        file.write(data)
        return file
