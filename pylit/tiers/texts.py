"""Searches the text of a tier's files for a file's name. A move leaves a file in place if another mentions it."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from pylit.inputs.files import files_under
from pylit.model.project import TIMEBOX
from pylit.system.files import read_bytes

_MAX_TEXT_BYTES = 4 * 1024 * 1024  # a larger file is not something that a person wrote
_SEARCHES_WITHOUT_INDEX = 50  # making the index costs about as much as this many searches of every file
_WORD = re.compile(rb"\w+")


class TierTexts:
    """The text of each file in a tier, except for the tests' output and the time boxes."""

    def __init__(self, tier_dir: str) -> None:
        self._tier_dir = tier_dir
        self._searches = 0

    def files_mentioning(self, path: str) -> Iterator[str]:
        """Yields the other files that have the file's name in their text."""
        name = os.fsencode(os.path.basename(path))
        for file in self._files_to_search(name):
            text = self._texts[file]
            # `in` is much quicker than the pattern, and rules out most files.
            if name in text and file != path and re.search(whole_name_pattern(name), text):
                yield file

    def _files_to_search(self, name: bytes) -> Iterable[str]:
        """A file that mentions `tile-7.h` has the words `tile`, `7` and `h`, so look up the rarest of them."""
        self._searches += 1
        words = _WORD.findall(name)
        if self._searches <= _SEARCHES_WITHOUT_INDEX or not words:
            return self._texts
        return min((self._files_by_word.get(word, []) for word in words), key=len)

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        texts = {}
        for file in files_under(self._tier_dir):
            is_output = f"{os.sep}Output{os.sep}" in file.removeprefix(self._tier_dir)
            if not is_output and not file.endswith(TIMEBOX):
                texts[file] = read_text(file)
        return texts

    @cached_property
    def _files_by_word(self) -> dict[bytes, list[str]]:
        files: dict[bytes, list[str]] = {}
        for file, text in self._texts.items():
            for word in set(_WORD.findall(text)):
                files.setdefault(word, []).append(file)
        return files


def whole_name_pattern(name: bytes) -> bytes:
    """Returns a pattern that finds a name but no longer one: for `a.c`, not `data.c`, `a.cpp` or `a.c.in`."""
    return rb"(?<![\w.-])" + re.escape(name) + rb"(?![\w-]|\.\w)"


def is_small_file(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) <= _MAX_TEXT_BYTES


def read_text(path: str) -> bytes:
    """Returns a file's bytes, or no bytes if it is very large or cannot be read."""
    try:
        if is_small_file(path):
            return read_bytes(path)
    except OSError:
        pass
    return b""
