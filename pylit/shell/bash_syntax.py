"""Reads a line of bash, by `bash.lark`, far enough to tell which commands it holds.

pylit never runs what it reads here. It uses the commands to plan a test that bash will run, to look inside the script
of an `sh -c`, and to name the bash syntax in a line that the internal shell could not run. Nothing is expanded: `$x`
stays as it is, and `$(...)` stands for a command substitution, whose own commands are listed after the others.
"""

import os
import re
from typing import NamedTuple

from pylit.model.plan import Glob, Pipeline, PlannedCommand, Redirect, Wrapper
from pylit.shell.parser import finished_word
from pylit.shell.wrappers import unwrap
from pylit.system.grammar import Parser

_KEYWORDS = frozenset(("{", "if", "then", "else", "elif", "do", "while", "until", "time"))  # a command follows each
_WORD_PIECES = ("BARE", "SINGLE", "DOUBLE", "ESCAPE", "STRAY")
_TERMINALS = (*_WORD_PIECES, "SPACE", "OPEN", "CLOSE", "REDIRECT", "OPERATOR")


class BashToken(NamedTuple):
    kind: str  # the terminal's name in the grammar
    text: str
    offset: int


class BashWord(NamedTuple):
    text: str  # without its quotes
    start: int  # its place in the line
    end: int


class BashCommand(NamedTuple):
    words: list[BashWord]
    redirects: tuple[Redirect, ...]
    in_parentheses: bool


class BashPipeline(NamedTuple):
    joiner: str
    commands: list[BashCommand]


class _TokenBuilder:
    """Has the parser make a `BashToken` of each terminal."""

    def __init__(self) -> None:
        for kind in _TERMINALS:
            setattr(self, kind, lambda text, offset, kind=kind: BashToken(kind, text, offset))


PARSER = Parser(os.path.join(os.path.dirname(__file__), "bash.lark"), _TokenBuilder())


def tokens_of(text: str) -> list[BashToken]:
    tokens: list[BashToken] = PARSER.parse(text)
    return tokens


def plan_pipelines(text: str) -> list[Pipeline]:
    """Returns the pipelines of a line, for a plan."""
    return [Pipeline(joiner, list(map(plan_command, commands))) for joiner, commands in pipelines_of(text)]


def plan_command(command: BashCommand) -> PlannedCommand:
    """A keyword in front of a command becomes a wrapper, so that the program of `if not tool` is `tool`."""
    words = [finished_word(word.text) for word in command.words]
    redirects = tuple(Redirect(operator, finished_word(target)) for operator, target in command.redirects)
    wrappers = [Wrapper("keyword", ())] if command.in_parentheses else []
    while words and words[0] in _KEYWORDS:
        wrappers.append(Wrapper("keyword", (words.pop(0),)))
    planned = unwrap(words, redirects)
    return planned._replace(wrappers=(*wrappers, *planned.wrappers))


def is_end_of_group(command: PlannedCommand) -> bool:
    """Whether a command stands for a whole group in its pipeline, as the `}` does in `{ a; b; } | c`."""
    return command.program in ("(...)", "}", "done", "fi")


def pipelines_of(text: str) -> list[BashPipeline]:
    """Returns the line's own pipelines in order, and after them those that stand in parentheses."""
    levels = [_Level(in_parentheses=False)]  # one more for each parenthesis that is open
    inner: list[BashPipeline] = []
    for token in tokens_of(text):
        level = levels[-1]
        if token.kind in _WORD_PIECES:
            level.add_piece(token)
        elif token.kind == "SPACE":
            level.end_word()
        elif token.kind == "REDIRECT":
            level.start_redirect(token.text)
        elif token.kind == "OPEN":
            level.add_piece(token)
            levels.append(_Level(in_parentheses=True))
        elif token.kind == "CLOSE" and len(levels) > 1:
            inner += levels.pop().finish()
        elif token.text in ("|", "|&"):
            level.end_command(pipes_errors=token.text == "|&")
        else:  # a joiner, or the `)` that ends a pattern of `case`
            level.end_pipeline(next_joiner=token.text if token.text in ("&&", "||", "&") else ";")
    return [pipeline for level in levels for pipeline in level.finish()] + inner


class _Level:
    """Gathers the pipelines of the line itself, or of one pair of parentheses."""

    def __init__(self, in_parentheses: bool) -> None:
        self._in_parentheses = in_parentheses
        self._pipelines: list[BashPipeline] = []
        # What has been read so far of the current pipeline, command and word.
        self._joiner = ";"
        self._commands: list[BashCommand] = []
        self._words: list[BashWord] = []
        self._redirects: list[Redirect] = []
        self._redirect_operator = ""  # set while a redirect waits for its target
        self._pieces: list[BashToken] = []

    def add_piece(self, token: BashToken) -> None:
        self._pieces.append(token)

    def start_redirect(self, operator: str) -> None:
        self.end_word()
        self._redirect_operator = operator

    def end_word(self) -> None:
        if not self._pieces:
            return
        word = _word_of(self._pieces)
        if self._redirect_operator:
            self._redirects.append(Redirect(self._redirect_operator, word.text))
        else:
            self._words.append(word)
        self._pieces = []
        self._redirect_operator = ""

    def end_command(self, pipes_errors: bool = False) -> None:
        self.end_word()
        if pipes_errors:
            self._redirects.append(Redirect("2>&", "1"))
        if self._words or self._redirects:
            self._commands.append(BashCommand(self._words, tuple(self._redirects), self._in_parentheses))
        self._words = []
        self._redirects = []
        self._redirect_operator = ""

    def end_pipeline(self, next_joiner: str) -> None:
        self.end_command()
        if self._commands:
            self._pipelines.append(BashPipeline(self._joiner, self._commands))
        self._commands = []
        self._joiner = next_joiner

    def finish(self) -> list[BashPipeline]:
        self.end_pipeline(";")
        return self._pipelines


def _word_of(pieces: list[BashToken]) -> BashWord:
    text = "".join(map(_unquoted, pieces))
    bare = "".join(piece.text for piece in pieces if piece.kind == "BARE")
    if "*" in bare or "?" in bare:
        text = Glob(text)
    return BashWord(text, pieces[0].offset, pieces[-1].offset + len(pieces[-1].text))


def _unquoted(piece: BashToken) -> str:
    match piece.kind:
        case "SINGLE":
            return piece.text[1:-1]
        case "DOUBLE":
            return re.sub(r'\\([$`"\\])', r"\1", piece.text[1:-1])
        case "ESCAPE":
            return piece.text[1:]
        case "STRAY":
            return ""
        case "OPEN":
            return f"{piece.text}...)"
    return piece.text
