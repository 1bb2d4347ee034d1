"""The two expansions that the shell does: `%{readfile:}` and globs. Both also restore protected paths."""

import os
import re

from pylit.builtins.state import CommandError
from pylit.model.errors import PylitError
from pylit.script.protect import restore
from pylit.shell.nodes import Glob

READFILE = r"%\{readfile:([^}]*)\}"


def require_files(text: str, cwd: str) -> None:
    """As in lit, each file that a line reads must be there before any of its commands runs."""
    for name in re.findall(READFILE, text):
        if not os.path.exists(path := os.path.join(cwd, restore(name))):
            raise CommandError(
                f"%{{readfile:}} names {path}, which does not exist. An earlier RUN line has to make it."
            )


def read_files(words: list[str], cwd: str) -> list[str]:
    """The words with each `%{readfile:}` replaced. A glob is left as it is, for `match_globs`."""
    joined = "".join(words)
    if joined.isascii() and "%{readfile:" not in joined:
        return words
    return [word if isinstance(word, Glob) else _with_files(word, cwd) for word in words]


def _with_files(word: str, cwd: str) -> str:
    pieces = [restore(piece) for piece in re.split(READFILE, word)]
    pieces[1::2] = [_contents(os.path.join(cwd, name)) for name in pieces[1::2]]
    return "".join(pieces)


def _contents(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read()
    except FileNotFoundError:
        raise CommandError(f"%{{readfile:}} names {path}, which does not exist") from None
    except OSError as error:
        raise PylitError(f"%{{readfile:}} cannot read {path}: {error.strerror}", hint="Name a readable file.") from None


def match_globs(words: list[str], cwd: str) -> list[str]:
    if Glob not in map(type, words):
        return words
    return [found for word in words for found in (matches(word, cwd) if isinstance(word, Glob) else (word,))]


def matches(word: Glob, cwd: str) -> list[str]:
    """The absolute paths that a glob matches, in order, or else the word itself."""
    from glob import escape, glob

    pattern = "".join(mark if mark == restore(mark) else escape(restore(mark)) for mark in word)
    return sorted(glob(os.path.join(escape(cwd), pattern))) or [restore(str(word))]
