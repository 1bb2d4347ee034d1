"""Turns a RUN line into nodes, by `grammar.lark`."""

import os
import re
from typing import Any

from pylit.script.protect import restore
from pylit.shell.nodes import Glob, Line, Redirect, SimpleCommand
from pylit.system.grammar import ParseError, Parser

_IS_PLAIN = frozenset("'\"\\*?").isdisjoint
_PIECES = r"""(?s)(^\\|[^'"\\]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.?)"""


class ShellSyntaxError(Exception):
    def __init__(self, cause: str, offset: int) -> None:
        super().__init__(cause, offset)
        self.cause = cause
        self.offset = offset


class _Builder:
    """The function for each of the grammar's rules and terminals."""

    def WORD(self, token: str, offset: int) -> str:
        return token if _IS_PLAIN(token) else _unquote(token, offset)

    def LEADING_GLOB(self, token: str, offset: int) -> str:
        return Glob(token)

    def EMPTY_WORD(self, token: str, offset: int) -> str:
        return ""

    def redirect(self, children: list[str]) -> Redirect:
        return Redirect(*children)

    def command(self, children: list[Any]) -> SimpleCommand:
        if Redirect not in map(type, children):
            return SimpleCommand(children, ())
        words = [child for child in children if isinstance(child, str)]
        return SimpleCommand(words, tuple(child for child in children if isinstance(child, Redirect)))

    def start(self, children: list[Any]) -> Line:
        if len(children) == 1:
            return [(";", children[0])]
        return list(zip([";", *children[1::2]], children[::2], strict=True))


def _unquote(token: str, offset: int) -> str:
    """The word that a token spells. As in lit, a wildcard in its first character does not make it a glob."""
    word = ""
    wild = quoted_wild = False
    for piece in re.finditer(_PIECES, token):
        bare, single, double, escaped = piece.groups()
        if bare:
            wild = wild or _has_wildcard(bare if piece.start() else bare[1:])
            word += bare
        elif escaped:
            word += escaped
        elif escaped is not None:
            raise ShellSyntaxError("the line ends in a backslash that escapes nothing", offset + piece.start())
        else:
            quoted = single if double is None else re.sub(r'\\([$"\\])', r"\1", double)
            quoted_wild = quoted_wild or (piece.start() > 0 and _has_wildcard(quoted))
            word += quoted
    if wild and quoted_wild:
        raise ShellSyntaxError("a word cannot have a * or a ? both inside and outside quotes", offset)
    return Glob(word) if wild else word


def _has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text


_PARSER = Parser(os.path.join(os.path.dirname(__file__), "grammar.lark"), _Builder())


def parse(text: str) -> Line:
    """Raises `ShellSyntaxError`. A blank line has no pipelines."""
    if not text or text.isspace():
        return []
    try:
        line: Line = _PARSER.parse(text)
    except ParseError as error:
        raise ShellSyntaxError(_cause(text, error), error.offset) from None
    return line


def _cause(text: str, error: ParseError) -> str:
    rest = text[error.offset :]
    if rest.startswith(("''", '""')):
        return "an empty word cannot name a command or a file"
    if rest[:1] in ("'", '"'):
        return f"unclosed quote: the {rest[0]} has no partner"
    if rest.lstrip("0123456789").startswith("<<"):
        return "a here-document cannot be part of a RUN line"
    before = restore(text[: error.offset]).split()
    if not before:
        return f"a command must come before '{error.found}'"
    wanted = "a file" if before[-1].endswith((">", "<", ">&", "<&")) else "a command"
    return f"{wanted} must follow '{before[-1]}'" + (f", and not '{error.found}'" if rest else "")
