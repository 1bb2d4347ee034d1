"""The lock that a test holds while it runs, so that two runs never share a `%t` or a build directory."""

import fcntl
import os
from binascii import crc32

from pylit.system.files import ensure_state_dir


class Locks:
    """Holds one lock at a time. Where the file system cannot lock, or is read-only, tests run without."""

    def __init__(self) -> None:
        self._files: dict[str, int | None] = {}
        self._byte: tuple[int, int] | None = None
        self._directory: int | None = None

    def take_name(self, state_dir: str, name: str) -> None:
        """Locks one byte of a shared file, chosen by the name: no file has to be made for each test."""
        if state_dir not in self._files:
            self._files[state_dir] = _open_lock_file(state_dir)
        fd = self._files[state_dir]
        if fd is not None:
            self._byte = fd, crc32(os.fsencode(name)) >> 1
            try:
                fcntl.lockf(fd, fcntl.LOCK_EX, 1, self._byte[1])
            except OSError:
                self._byte = None

    def take_directory(self, path: str) -> None:
        try:
            self._directory = os.open(path, os.O_RDONLY)
            fcntl.flock(self._directory, fcntl.LOCK_EX)
        except OSError:
            self.release()

    def release(self) -> None:
        if self._byte:
            fcntl.lockf(self._byte[0], fcntl.LOCK_UN, 1, self._byte[1])
        if self._directory is not None:
            os.close(self._directory)
        self._byte = self._directory = None


def _open_lock_file(state_dir: str) -> int | None:
    try:
        ensure_state_dir(state_dir)
        return os.open(os.path.join(state_dir, "running.lock"), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        return None
