"""`lit.ShUtil` and `lit.ShCommands`: a command line as a tree of lit's objects, for a suite that inspects one.

pylit's own parser reads the line. This module only translates between its plan and that tree:

    a -x 2>&1 | b && c      Seq(Pipeline([Command(["a", "-x"], [((">&", 2), "1")]), Command(["b"], [])]), "&&", ...)
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from pylit.compat.replacements import ALL, served
from pylit.model import plan
from pylit.shell import parser
from pylit.shell.expansion import matches
from pylit.shell.wrappers import unwrap

# An operator is a tuple, so that it differs from a word: `|` is ("|",), and `2>` is (">", 2).
Operator = tuple[str] | tuple[str, int]
_OPERATOR = r"(\d*)([|&;<>]+)"
_LEXER_STEPS = "eat lex_arg lex_arg_checked lex_arg_fast lex_arg_quoted lex_arg_slow lex_one_token look maybe_eat"


@served("lit.ShCommands.GlobItem", fixed=ALL)
@dataclass(repr=False)
class GlobItem:
    """A word with a wildcard."""

    pattern: str

    def __repr__(self) -> str:
        return self.pattern

    def resolve(self, cwd: str) -> list[str]:
        return matches(plan.Glob(self.pattern), cwd)


@served("lit.ShCommands.Command", fixed=ALL)
@dataclass
class Command:
    args: list[str | GlobItem]
    redirects: list[tuple[Operator, str | GlobItem]]

    def toShell(self, file: TextIO) -> None:
        words = [_quoted(word) for word in self.args]
        words += [_spelled(operator) + _quoted(target) for operator, target in self.redirects]
        file.write(" ".join(words))


@served("lit.ShCommands.Pipeline", fixed=ALL)
@dataclass
class Pipeline:
    commands: list[Command]
    negate: bool = False  # the parser never sets this: to it, `!` is the first word of a command
    pipe_err: bool = False  # it fails if any of its commands does

    def toShell(self, file: TextIO, pipefail: bool = False) -> None:
        file.write("! " if self.negate else "")
        for index, command in enumerate(self.commands):
            file.write(" | " if index else "")
            command.toShell(file)


@served("lit.ShCommands.Seq", fixed=ALL)
@dataclass
class Seq:
    lhs: Seq | Pipeline
    op: str
    rhs: Seq | Pipeline

    def toShell(self, file: TextIO, pipefail: bool = False) -> None:
        self.lhs.toShell(file)
        file.write(f" {self.op} ")
        self.rhs.toShell(file)


@served("lit.ShUtil.ShLexer", fixed=f"{ALL} {_LEXER_STEPS}")
class ShLexer:
    def __init__(self, data: str, win32Escapes: bool = False) -> None:
        self.data = data

    def lex(self) -> Iterator[str | GlobItem | Operator]:
        """Gives the words, without their quotes, and the operators. They need not form a command."""
        for token in re.finditer(rf"{parser.PARSER.load().any_token}|\S", self.data):
            if re.fullmatch(_OPERATOR, token[0]):
                yield _as_operator(token[0])
            elif not token[0].isspace():
                (pipeline,) = _parse(f"word {token[0]}")  # a command's first word cannot be an empty one
                yield from map(_as_lit_word, pipeline.commands[0].words[1:])


@served("lit.ShUtil.ShParser", fixed=f"{ALL} lex look parse_command parse_pipeline")
class ShParser:
    def __init__(self, data: str, win32Escapes: bool = False, pipefail: bool = False) -> None:
        self.data = data
        self.pipefail = pipefail

    def parse(self) -> Seq | Pipeline:
        tree: Seq | Pipeline | None = None
        for joiner, commands in _parse(self.data):
            pipeline = Pipeline([as_lit_command(command) for command in commands], pipe_err=self.pipefail)
            tree = Seq(tree, joiner, pipeline) if tree else pipeline
        if tree is None:
            raise ValueError("the line has no command")
        return tree


def _parse(text: str) -> list[plan.Pipeline]:
    try:
        return parser.parse(text)
    except parser.ShellSyntaxError as error:
        raise ValueError(error.cause) from None


def as_lit_command(command: plan.PlannedCommand) -> Command:
    redirects = [(_as_operator(operator), _as_lit_word(target)) for operator, target in command.redirects]
    return Command([_as_lit_word(word) for word in command.words], redirects)


def as_planned_commands(commands: Iterable[Command]) -> list[plan.PlannedCommand]:
    planned = []
    for command in commands:
        redirects = [plan.Redirect(_spelled(operator), _as_word(target)) for operator, target in command.redirects]
        planned.append(unwrap([_as_word(word) for word in command.args], tuple(redirects)))
    return planned


def _as_lit_word(word: str) -> str | GlobItem:
    return GlobItem(str(word)) if isinstance(word, plan.Glob) else str(word)


def _as_word(word: str | GlobItem) -> str:
    return plan.Glob(word.pattern) if isinstance(word, GlobItem) else parser.finished_word(word)


def _as_operator(text: str) -> Operator:
    symbol = text.lstrip("0123456789")
    number = text.removesuffix(symbol)
    return (symbol, int(number)) if number else (symbol,)


def _spelled(operator: tuple[Any, ...]) -> str:
    symbol, *number = operator
    return "".join(map(str, [*number, symbol]))


def _quoted(word: str | GlobItem) -> str:
    return word.pattern if isinstance(word, GlobItem) else shlex.quote(word)
