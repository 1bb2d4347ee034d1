"""Parses a RUN line for the internal shell, by `grammar.lark`, into the pipelines of a plan."""

import os
import re
from typing import Any

from pylit.model.plan import FileWord, Glob, Pipeline, PlannedCommand, Redirect
from pylit.script.protect import restore
from pylit.shell.wrappers import unwrap
from pylit.system.grammar import ParseError, Parser

READFILE_START = "%{readfile:"
# One piece of a word: bare text, text in single quotes, text in double quotes, or an escaped character.
_PIECE = r"""(?s)(^\\|[^'"\\]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.?)"""


class ShellSyntaxError(Exception):
    def __init__(self, cause: str, offset: int, advice: str = "") -> None:
        super().__init__(cause, offset, advice)
        self.cause = cause
        self.offset = offset
        self.advice = advice


def parse(text: str) -> list[Pipeline]:
    """Raises `ShellSyntaxError`. A blank line has no pipelines."""
    if not text or text.isspace():
        return []
    try:
        pipelines: list[Pipeline] = PARSER.parse(text)
    except ParseError as error:
        raise _explained(text, error) from None
    return pipelines


def finished_word(word: str) -> str:
    """Restores the protected paths in a word that has lost its quotes.

    A `Glob` and a `FileWord` stay protected until they are expanded, so that a `*` in a directory's name is not taken
    for a wildcard.
    """
    if isinstance(word, Glob):
        return word
    return FileWord(word) if READFILE_START in word else restore(word)


class _Builder:
    """The parser calls the method that is named after each of the grammar's rules and terminals."""

    def PLAIN_WORDS(self, token: str, offset: int) -> list[str]:
        words = token.split()
        is_finished = token.isascii() and READFILE_START not in token
        return words if is_finished else list(map(finished_word, words))

    def WORD(self, token: str, offset: int) -> str:
        has_quoting = "'" in token or '"' in token or "\\" in token
        return finished_word(_unquote(token, offset) if has_quoting or _has_wildcard(token) else token)

    def LEADING_GLOB(self, token: str, offset: int) -> str:
        return Glob(token)

    def EMPTY_WORD(self, token: str, offset: int) -> str:
        return ""

    def redirect(self, children: list[str]) -> Redirect:
        operator, target = children
        if isinstance(target, FileWord):  # as in lit, no file is read for a redirect
            target = restore(str(target))
        return Redirect(operator, target)

    def command(self, children: list[Any]) -> PlannedCommand:
        words: list[str] = []
        redirects = []
        for child in children:
            if isinstance(child, list):
                words += child
            elif isinstance(child, Redirect):
                redirects.append(child)
            else:
                words.append(child)
        return unwrap(words, tuple(redirects))

    def start(self, children: list[Any]) -> list[Pipeline]:
        """The children are pipelines, with a joiner between each two."""
        if len(children) == 1:
            return [Pipeline(";", children[0])]
        joiners = [";", *children[1::2]]
        return list(map(Pipeline, joiners, children[::2]))


PARSER = Parser(os.path.join(os.path.dirname(__file__), "grammar.lark"), _Builder())


def _unquote(token: str, offset: int) -> str:
    """Returns the word that a token spells. As in lit, a wildcard in its first character does not make it a glob."""
    word = ""
    has_bare_wildcard = has_quoted_wildcard = False
    for piece in re.finditer(_PIECE, token):
        bare, single, double, escaped = piece.groups()
        is_first = piece.start() == 0
        if bare:
            has_bare_wildcard |= _has_wildcard(bare[1:] if is_first else bare)
            word += bare
        elif escaped:
            word += escaped
        elif escaped is not None:
            raise ShellSyntaxError("the line ends in a backslash that escapes nothing", offset + piece.start())
        else:
            quoted = single if double is None else re.sub(r'\\([$"\\])', r"\1", double)
            has_quoted_wildcard |= not is_first and _has_wildcard(quoted)
            word += quoted
    if has_bare_wildcard and has_quoted_wildcard:
        raise ShellSyntaxError("a word cannot have a * or a ? both inside and outside quotes", offset)
    return Glob(word) if has_bare_wildcard else word


def _has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text


def _explained(text: str, error: ParseError) -> ShellSyntaxError:
    """Says in the user's terms why the grammar refused a line."""
    rest = text[error.offset :]
    words_before = restore(text[: error.offset]).split()
    advice = ""
    if rest.startswith(("''", '""')):
        cause = "an empty word cannot name a command or a file"
    elif rest.startswith(("'", '"')):
        cause = f"unclosed quote: the {rest[0]} has no partner"
        advice = "Close it, or put it inside quotes of the other kind."
    elif rest.lstrip("0123456789").startswith("<<"):
        cause = "a here-document cannot be part of a RUN line"
    elif not words_before:
        cause = f"a command must come before '{error.found}'"
    else:
        last = words_before[-1]
        wanted = "a file" if last.endswith((">", "<", ">&", "<&")) else "a command"
        cause = f"{wanted} must follow '{last}'"
        if rest:
            cause += f", and not '{error.found}'"
    return ShellSyntaxError(cause, error.offset, advice)
