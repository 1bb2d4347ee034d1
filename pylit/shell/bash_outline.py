"""Cuts a line of bash into its outermost commands, each as it is written, so that some can run without the others.

The plan cannot serve for that: its words have lost their quotes, and it lists the commands inside a loop as if they
stood alone. Here a loop, a group or a function is one command:

    cd "$dir" && for f in *.c; do cc $f; done | wc        gives   cd "$dir"    for f in *.c; do cc $f; done    wc
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pylit.model.plan import PlannedCommand, Redirect
from pylit.shell.bash_syntax import BashToken, tokens_of
from pylit.shell.wrappers import unwrap

_OPENERS = frozenset(("{", "if", "for", "select", "while", "until", "case"))
_CLOSERS = frozenset(("}", "fi", "done", "esac"))
_BEFORE_COMMAND = frozenset(("{", "if", "then", "else", "elif", "while", "until", "do", "!", "time"))


class WrittenCommand(NamedTuple):
    text: str
    parts: PlannedCommand  # its words and redirects, with their quotes
    is_compound: bool  # it holds other commands, as a loop does

    @property
    def function_name(self) -> str:
        """The `f` of `f() { ...; }`, `f () { ...; }` or `function f { ...; }`, or "" if it defines no function."""
        found = re.match(r"function\s+([\w.:-]+)|([\w.:-]+)\s*\(\s*\)", self.text)
        return (found[1] or found[2]) if found else ""


class WrittenPipeline(NamedTuple):
    joiner: str  # as in `Pipeline`
    commands: list[WrittenCommand]


def outline(text: str) -> list[WrittenPipeline]:
    pipelines = [WrittenPipeline(";", [])]
    pending: list[BashToken] = []  # the command so far
    is_compound = False
    for token, depth in _with_depths(_whole_words(text)):
        if token.kind != "OPERATOR" or depth:
            pending.append(token)
            is_compound = is_compound or depth > 0 or token.text.startswith("(")
            continue
        if pending:
            command = _command(text, pending, is_compound)
            if token.text == "|&":
                command = command._replace(text=f"{command.text} 2>&1")
            pipelines[-1].commands.append(command)
        pending = []
        is_compound = False
        if token.text not in ("|", "|&"):
            pipelines.append(WrittenPipeline(token.text if token.text in ("&&", "||", "&") else ";", []))
    return [pipeline for pipeline in pipelines if pipeline.commands]


def _whole_words(text: str) -> Iterator[BashToken]:
    """Yields the words, redirects and operators, and a last `;`. All that is in parentheses or backticks is a word."""
    word = ""
    parentheses = 0
    in_backticks = False
    for token in tokens_of(f"{text} ;"):
        is_enclosed = parentheses > 0 or in_backticks
        if is_enclosed or token.kind not in ("SPACE", "REDIRECT", "OPERATOR"):
            word += token.text
            if token.kind == "OPEN":
                parentheses += 1
            elif token.kind == "CLOSE" and parentheses:
                parentheses -= 1
            elif token.kind == "BARE" and token.text.count("`") % 2:
                in_backticks = not in_backticks
            continue
        if word:
            yield BashToken("WORD", word, token.offset - len(word))
            word = ""
        if token.kind != "SPACE":
            yield token


def _with_depths(tokens: Iterator[BashToken]) -> Iterator[tuple[BashToken, int]]:
    """Yields each token with the number of constructs such as `if ... fi` and `[[ ... ]]` that are open after it."""
    depth = 0
    starts_command = True
    previous = ""
    for token in tokens:
        word = token.text
        if starts_command and (word in _OPENERS or word == "[["):
            depth += 1
        elif depth and ((starts_command and word in _CLOSERS) or word == "]]"):
            depth -= 1
        elif word.endswith("(){"):
            depth += 1
        yield token, depth
        ends_heading = word.endswith((")", "(){")) or previous == "function"  # of a function, or of a branch of `case`
        starts_command = token.kind == "OPERATOR" or ends_heading or (starts_command and word in _BEFORE_COMMAND)
        previous = word


def _command(text: str, tokens: list[BashToken], is_compound: bool) -> WrittenCommand:
    words = []
    redirects = []
    operator = ""
    for token in tokens:
        if token.kind == "REDIRECT":
            operator = token.text
        elif operator:
            redirects.append(Redirect(operator, token.text))
            operator = ""
        else:
            words.append(token.text)
    last = tokens[-1]
    written = text[tokens[0].offset : last.offset + len(last.text)]
    return WrittenCommand(written, unwrap(words, tuple(redirects)), is_compound)
