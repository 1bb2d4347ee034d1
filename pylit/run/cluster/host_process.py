"""A Dask worker's handle on one host process: it starts the host, sends it requests, and cleans up after it.

`worker_state.py` keeps one of these for each busy thread. The other end of the socket is `host.py`.
"""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from pylit.model.errors import PylitError
from pylit.run import wire
from pylit.run.worker_process import STOP_GRACE
from pylit.system import process_table
from pylit.system.files import remove_tree
from pylit.system.processes import describe_status

_POLL_SECONDS = 0.05


class HostLost(Exception):
    """The host ended before it answered."""


class HostProcess:
    """A running host. Only one thread at a time may call `ask`, but any thread may call `hang_up` or `end`."""

    def __init__(self) -> None:
        self.scratch = ""  # the host's scratch directory, once it has loaded the suite
        # The host's children inherit this in their environment, so they can be found even after it has died.
        self._mark = f"pylit-host-{os.urandom(8).hex()}"
        self._decoder = wire.Decoder()
        self._end_lock = threading.Lock()
        self._ended = False
        self._socket, host_end = socket.socketpair()
        with host_end:
            host_end.setblocking(True)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "pylit.cluster_host", str(host_end.fileno())],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYLIT_HOST": self._mark},
                stdin=subprocess.DEVNULL,
                pass_fds=[host_end.fileno()],
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: object, while_waiting: Callable[[], None] = lambda: None) -> Any:
        """Sends a request and returns the answer. Raises the host's `PylitError`, or `HostLost` if the host dies."""
        try:
            self._socket.setblocking(True)
            wire.send(self._socket.fileno(), request)
            answer = self._receive(while_waiting)
        except (OSError, EOFError):
            self.end()
            raise HostLost(describe_status(self._process.returncode or 0)) from None
        if isinstance(answer, PylitError):
            raise answer
        return answer

    def hang_up(self) -> None:
        """Tells the host to end its test and exit, without waiting for that."""
        try:
            self._socket.shutdown(socket.SHUT_WR)
        except OSError:  # it has gone already
            pass

    def end(self) -> None:
        """Returns once the host and everything that it started have ended, by force if need be."""
        with self._end_lock:
            if self._ended:
                return
            self._ended = True
            self.hang_up()
            try:
                self._process.wait(STOP_GRACE + 2)
            except subprocess.TimeoutExpired:
                pass
            if self._process.returncode != 0:
                self._kill_leftovers()

    def __del__(self) -> None:
        self._socket.close()  # not in `end`, where another thread may be reading it

    def _receive(self, while_waiting: Callable[[], None]) -> Any:
        self._socket.settimeout(_POLL_SECONDS)
        while True:
            try:
                data = self._socket.recv(1 << 18)
            except TimeoutError:
                if not self.alive:  # a child of the dead host may hold the socket open, so no EOF would come
                    raise EOFError from None
                while_waiting()
                continue
            if not data:
                raise EOFError
            for answer in self._decoder.feed(data):
                return answer

    def _kill_leftovers(self) -> None:
        """Cleans up after a host that crashed or hangs.

        The host's worker process is ended first, and given time, because it knows best which processes the test has.
        Whatever still has the scratch directory in its environment after that is killed at once.
        """
        self._process.kill()
        process_table.end(lambda: process_table.with_in_environment(self._mark), STOP_GRACE + 0.5)
        if self.scratch:
            process_table.end(lambda: process_table.with_in_environment(self.scratch), 0)
            remove_tree(self.scratch)
        self._process.poll()
