"""A Dask worker's side of one host: starting it, asking it, and leaving nothing of it behind."""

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

_TICK = 0.05


class HostLost(Exception):
    """The host ended before it answered."""


class HostProcess:
    """One thread at a time may ask. Any thread may end it."""

    def __init__(self) -> None:
        self.scratch = ""  # once it has found the tests
        self._mark = f"pylit-host-{os.urandom(8).hex()}"
        self._decoder = wire.Decoder()
        self._ending = threading.Lock()
        self._ended = False
        self._socket, theirs = socket.socketpair()
        with theirs:
            theirs.setblocking(True)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "pylit.cluster_host", str(theirs.fileno())],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYLIT_HOST": self._mark},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, question: object, while_waiting: Callable[[], None] = lambda: None) -> Any:
        try:
            self._socket.setblocking(True)
            wire.send(self._socket.fileno(), question)
            answer = self._receive(while_waiting)
        except (OSError, EOFError):
            self.end()
            raise HostLost(describe_status(self._process.returncode or 0)) from None
        if isinstance(answer, PylitError):
            raise answer
        return answer

    def hang_up(self) -> None:
        """Tells it to end its test and exit."""
        try:
            self._socket.shutdown(socket.SHUT_WR)
        except OSError:  # it has gone already
            pass

    def end(self) -> None:
        with self._ending:
            if self._ended:
                return
            self._ended = True
            self.hang_up()
            try:
                self._process.wait(STOP_GRACE + 2)
            except subprocess.TimeoutExpired:
                pass
            if self._process.returncode != 0:
                self._clear_up()

    def __del__(self) -> None:
        self._socket.close()  # not in `end`, where another thread may be reading it

    def _receive(self, while_waiting: Callable[[], None]) -> Any:
        self._socket.settimeout(_TICK)
        while True:
            try:
                data = self._socket.recv(1 << 18)
            except TimeoutError:
                if not self.alive:  # its worker may still hold the socket open
                    raise EOFError from None
                while_waiting()
                continue
            if not data:
                raise EOFError
            for answer in self._decoder.feed(data):
                return answer

    def _clear_up(self) -> None:
        """After a host that could not do so itself. Its worker goes first, as that knows the test's processes."""
        self._process.kill()
        process_table.end(lambda: process_table.marked(self._mark), STOP_GRACE + 0.5)
        if self.scratch:
            process_table.end(lambda: process_table.marked(self.scratch), 0)
            remove_tree(self.scratch)
        self._process.poll()
