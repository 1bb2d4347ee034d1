"""A test's content as a hash: its sources and its inputs, not what its build writes, and not where it sits."""

import os
from _blake2 import blake2b  # hashlib would load OpenSSL
from collections.abc import Iterable

from pylit.model.test import Test
from pylit.suite import inputs
from pylit.system import git
from pylit.system.files import read_bytes


def fingerprint(test: Test) -> str:
    """The hash, or "" for a test that cannot be read, and for a directory that git does not track."""
    if os.path.isdir(test.file):
        return of_directory(test, git.index(test.file))
    try:
        data = read_bytes(test.file)
    except OSError:
        return ""
    return _digest(data, os.path.dirname(test.file), inputs.of_file(test.file, data, home(test)))


def of_directory(test: Test, sources: Iterable[str]) -> str:
    """The hash of a directory, given the files that count: those that git tracks, or that `make clean` leaves."""
    project = test.suite.project
    rules = project and project.make_tests.get(test.base_id, project.make)
    verdict = os.path.join(test.file, rules.status_file) if rules else None
    files = [path for path in sources if path != verdict]
    if not any(os.path.dirname(path) == test.file and path.lower().endswith("makefile") for path in files):
        return ""
    return _digest(b"", test.file, {*files, *inputs.of_directory(test.file, files, home(test))})


def home(test: Test) -> str:
    """The directory beyond which a file is no input of the test: its tier's, or else its suite's."""
    place = test.suite.project and test.suite.project.locate(test.file)
    return test.file[: -len(place[1]) - 1] if place and place[1] else test.suite.source_root


def _digest(data: bytes, folder: str, paths: set[str]) -> str:
    total = blake2b(b"%d\0" % len(data), digest_size=12)
    total.update(data)
    inside = folder + os.sep
    names = {path[len(inside) :] if path.startswith(inside) else os.path.relpath(path, folder): path for path in paths}
    for name, path in sorted(names.items()):
        total.update(os.fsencode(name) + b"\0" + _file_digest(path) + b"\0")
    return total.hexdigest()


@inputs.until_changed
def _file_digest(path: str) -> bytes:
    if not os.path.isfile(path):
        return b"absent"
    digest = blake2b(digest_size=12)
    try:
        with open(path, "rb", buffering=0) as file:
            digest.update(b"x" if os.fstat(file.fileno()).st_mode & 0o100 else b"-")
            while block := file.read(1 << 16):
                digest.update(block)
    except OSError:
        return b"unreadable"
    return digest.digest()
