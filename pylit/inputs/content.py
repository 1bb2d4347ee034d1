"""The content hash: a test's sources and inputs, but not what its build writes, and not where it sits.

A past result is evidence only for the content that it was made with. The history and result files store these hashes,
so what goes into one must never change.
"""

import os
import stat
from collections.abc import Iterable
from hashlib import blake2b

from pylit.inputs.files import until_changed

_DIGEST_SIZE = 12


def content_hash(text: bytes, folder: str, files: Iterable[str]) -> str:
    """Hashes a test's own text and its other files. Each file counts with its path from `folder`."""
    total = blake2b(b"%d\0" % len(text), digest_size=_DIGEST_SIZE)
    total.update(text)
    by_name = {_relative(path, folder): path for path in files}
    for name, path in sorted(by_name.items()):
        total.update(os.fsencode(name) + b"\0" + file_digest(path) + b"\0")
    return total.hexdigest()


def _relative(path: str, folder: str) -> str:
    inside = folder + os.sep
    return path.removeprefix(inside) if path.startswith(inside) else os.path.relpath(path, folder)


@until_changed
def file_digest(path: str) -> bytes:
    if not os.path.isfile(path):
        return b"absent"
    digest = blake2b(digest_size=_DIGEST_SIZE)
    try:
        with open(path, "rb", buffering=0) as file:
            is_executable = os.fstat(file.fileno()).st_mode & stat.S_IXUSR
            digest.update(b"x" if is_executable else b"-")
            while block := file.read(1 << 16):
                digest.update(block)
    except OSError:
        return b"unreadable"
    return digest.digest()
