"""Sends values between pylit's own processes, over a pipe or a socket. A message is a length and then a pickle."""

import pickle
from typing import Any

from pylit.system.files import write_all

_HEADER_SIZE = 8


def send(fd: int, value: object) -> None:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    write_all(fd, len(body).to_bytes(_HEADER_SIZE, "little") + body)


class Decoder:
    """Turns a stream back into values, however its bytes were split between reads."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[Any]:
        """Returns the values that this data completes."""
        buffer = self._buffer
        buffer += data
        values = []
        start = 0
        while True:
            body_start = start + _HEADER_SIZE
            end = body_start + int.from_bytes(buffer[start:body_start], "little")
            if end > len(buffer):  # the header or the body is incomplete
                break
            values.append(pickle.loads(buffer[body_start:end]))
            start = end
        del buffer[:start]
        return values
