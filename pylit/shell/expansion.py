"""The two expansions that the internal shell does just before a command starts: `%{readfile:}` and globs.

They cannot be part of the plan, since an earlier command of the test may make the files.
"""

import os
import re

from pylit.model.errors import CommandError, PylitError
from pylit.model.plan import FileWord, Glob, PlannedCommand
from pylit.script.protect import restore
from pylit.shell.wrappers import unwrap

READFILE = r"%\{readfile:([^}]*)\}"


def require_files(text: str, cwd: str) -> None:
    """As in lit, each file that a line reads must be there before any of its commands runs."""
    for name in re.findall(READFILE, text):
        path = os.path.join(cwd, restore(name))
        if not os.path.exists(path):
            raise CommandError(
                f"%{{readfile:}} names {path}, which does not exist. An earlier RUN line has to make it."
            )


def with_files_read(command: PlannedCommand, cwd: str) -> PlannedCommand:
    """Replaces each `%{readfile:}`. The wrappers are read again, since a file may hold a word such as `A=1`."""
    words = [_with_files(word, cwd) if isinstance(word, FileWord) else word for word in command.words]
    return unwrap(words, command.redirects)


def _with_files(word: str, cwd: str) -> str:
    pieces = [restore(piece) for piece in re.split(READFILE, word)]  # every second piece is a file's name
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
    """Returns the words, with each glob replaced by what it matches."""
    if Glob not in map(type, words):
        return words
    expanded = []
    for word in words:
        expanded += matches(word, cwd) if isinstance(word, Glob) else [word]
    return expanded


def matches(word: Glob, cwd: str) -> list[str]:
    """Returns the absolute paths that a glob matches, in order, or else the word itself."""
    from glob import escape, glob

    # A character that came from a substituted path is protected, and matches only itself.
    pattern = "".join(char if char == restore(char) else escape(restore(char)) for char in word)
    return sorted(glob(os.path.join(escape(cwd), pattern))) or [restore(str(word))]
