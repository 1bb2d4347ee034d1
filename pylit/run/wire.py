"""Values on a byte stream: each a pickle, after its length."""

import pickle
from typing import Any

from pylit.system.files import write_all

_LENGTH = 8


def send(fd: int, value: object) -> None:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    write_all(fd, len(body).to_bytes(_LENGTH, "little") + body)


class Decoder:
    """Gives the values that are whole, and keeps the rest for later."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[Any]:
        buffer = self._buffer
        buffer += data
        values, start = [], 0
        while (end := start + _LENGTH + int.from_bytes(buffer[start : start + _LENGTH], "little")) <= len(buffer):
            values.append(pickle.loads(buffer[start + _LENGTH : end]))
            start = end
        del buffer[:start]
        return values
