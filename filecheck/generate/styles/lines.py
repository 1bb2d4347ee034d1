"""Turns one line of output into a `Line`, given the style's way to find the variables in it."""

import re
from collections.abc import Callable

from filecheck.generate.output import Expression, Layout, Line, Part, Variable
from filecheck.generate.styles.volatile import Volatile
from filecheck.syntax.directives import EMPTY, NOT

ANYTHING = "."  # a -NOT with this expression allows only empty lines
_BLANKS = re.compile(r"[ \t]+")
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9]+")
_LONGEST_NAME = 40

# Is given each match of the style's tokens, and returns None for one that is plain text.
VariableFinder = Callable[[re.Match[str]], Variable | None]


class OutputText:
    """The lines of one output, as the tool printed them."""

    def __init__(self, text: str, layout: Layout, volatile: Volatile) -> None:
        self.lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
        self.layout = layout
        self.volatile = volatile

    def line(
        self,
        number: int,
        tokens: re.Pattern[str] | None = None,
        find_variable: VariableFinder | None = None,
        text: str | None = None,
    ) -> Line:
        """Returns the whole line of that number, or the `text` that stands for it."""
        if text is None:
            text = self.lines[number]
        if not text:
            return Line(number, "", (), kind=EMPTY)
        body = text.lstrip(" \t")
        indent = text[: len(text) - len(body)]
        ending = "$"
        if body.endswith((" ", "\t")):
            body = body.rstrip(" \t")
            ending = "[[:blank:]]*$"
        if not self.layout.strict_whitespace:
            indent = indent.replace("\t", "  ")
            if "  " in body or "\t" in body:
                body = _BLANKS.sub(" ", body)
        parts = _split(body, tokens, find_variable) if tokens and find_variable else [body]
        if self.volatile.is_in(body):
            parts = [
                each for part in parts for each in (self.volatile.split(part) if isinstance(part, str) else [part])
            ]
        return Line(number, body, parts, indent, ending=ending)

    def nothing_more(self, number: int) -> list[Line]:
        """Returns a -NOT that forbids any text between the checks around it. It is left out if some are not ours."""
        return [Line(number, "", [Expression(ANYTHING)], kind=NOT)] if self.layout.is_complete else []

    def unit_name(self, symbol: str) -> str:
        return "".join(part if isinstance(part, str) else "*" for part in self.volatile.split(symbol))


def _split(text: str, tokens: re.Pattern[str], find_variable: VariableFinder) -> list[Part]:
    """A variable's text is the end of its token. What comes before it, such as the `#` of `#0`, stays plain text."""
    parts: list[Part] = []
    position = 0
    for token in tokens.finditer(text):
        if variable := find_variable(token):
            start = token.end() - len(variable.text)
            if start > position:
                parts.append(text[position:start])
            parts.append(variable)
            position = token.end()
    if position < len(text):
        parts.append(text[position:])
    return parts


def variable_name(value: str, unnamed: str) -> str:
    """Returns `FOR_COND` for `for.cond`, and the name `unnamed` for a value that has only a number."""
    name = _NOT_IN_NAME.sub("_", value).strip("_").upper()[:_LONGEST_NAME]
    return name if name[:1].isalpha() else unnamed
