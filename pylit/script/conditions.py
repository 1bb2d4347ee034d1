"""Evaluates conditions over features, such as `linux && !target={{.*}}-musl`.

`eligibility` calls `evaluate` for `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:`. `substitution` calls `choose_branches` for
each `%if` in a RUN line. The syntax of a condition is in `conditions.lark`.

The errors that are raised here name no file and no line. The caller knows those, and adds them.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache

from pylit.model.errors import PylitError
from pylit.system.grammar import ParseError, Parser

Evaluate = Callable[[str, Collection[str]], bool]  # a lit suite may put its own in the place of `evaluate`

_NOT = "!"
_AND = "&&"
_OR = "||"
_OPERATORS = (_NOT, _AND, _OR)
_ALWAYS = "true"  # a feature of every suite

# The start or the end of a branch. It is compiled at first use, since few tests have a `%if`.
_BRANCH_MARK = r"(?s)%if (?:(?P<condition>.*?)%\{)?|%\}(?P<else>\s*%else\s*(?P<else_brace>%\{)?)?"
_IF_EXAMPLE = "Write it as '%if feature %{ this %} %else %{ that %}'."


class _Postfix:
    """Builds a condition in postfix order, so that deep nesting needs no recursion: `a && !b` is `a b ! &&`.

    The parser calls the method that has the name of the grammar's rule.
    """

    @staticmethod
    def feature(children: list[str]) -> list[str]:
        return children

    @staticmethod
    def negation(children: list[list[str]]) -> list[str]:
        return [*children[0], _NOT]

    @staticmethod
    def both(children: list[list[str]]) -> list[str]:
        return [*children[0], *children[1], _AND]

    @staticmethod
    def either(children: list[list[str]]) -> list[str]:
        return [*children[0], *children[1], _OR]


PARSER = Parser(os.path.join(os.path.dirname(__file__), "conditions.lark"), _Postfix)


def evaluate(condition: str, features: Collection[str]) -> bool:
    """Whether the condition holds. Raises `PylitError` if it is malformed."""
    stack: list[bool] = []
    for word in _to_postfix(condition):
        if word == _NOT:
            stack.append(not stack.pop())
        elif word == _AND:
            stack.append(stack.pop() & stack.pop())  # `and` might leave the second operand on the stack
        elif word == _OR:
            stack.append(stack.pop() | stack.pop())
        elif "{{" in word:
            matches = _feature_pattern(word).fullmatch
            stack.append(any(map(matches, (_ALWAYS, *features))))
        else:
            stack.append(word in features or word == _ALWAYS)
    return stack[0]


def features_in(condition: str) -> list[str]:
    """Returns the features that a condition names, as it spells them. Raises `PylitError` if it is malformed."""
    return [word for word in _to_postfix(condition) if word not in _OPERATORS]


@lru_cache(maxsize=4096)
def _to_postfix(condition: str) -> tuple[str, ...]:
    try:
        words = tuple(PARSER.parse(condition))
    except ParseError as error:
        raise PylitError(f"bad condition '{condition.strip()}': {error}", hint=_advice(condition, error)) from None
    for word in words:
        if "{{" in word:
            _feature_pattern(word)  # reports a bad expression now, even if the condition is never evaluated
    return words


@lru_cache(maxsize=4096)
def _feature_pattern(feature: str) -> re.Pattern[str]:
    """Compiles a feature such as `target={{.*}}-musl`, in which only the part in braces is a regular expression."""
    parts = re.split(r"\{\{(.+?)\}\}", feature)  # plain text and expressions take turns
    pieces = [f"(?:{part})" if index % 2 else re.escape(part) for index, part in enumerate(parts)]
    try:
        return re.compile("".join(pieces))
    except (re.error, OverflowError, RecursionError) as error:
        hint = "Inside {{ }} goes a Python regular expression. In a list of conditions, a comma ends it."
        raise PylitError(f"bad feature '{feature}': {getattr(error, 'msg', error)}", hint=hint) from None


def _advice(condition: str, error: ParseError) -> str:
    if condition.strip() == "*":
        return "Only XFAIL: takes '*'. Write 'true' for a condition that always holds."
    if error.found == "*":
        return "Write a wildcard as a regular expression: target={{.*}}-linux-gnu."
    if error.found in ("&", "|"):
        return f"Write '{error.found * 2}'."
    if error.found == "{":
        return "Close the regular expression with '}}'. In a list of conditions, a comma ends it."
    return "Join features with '&&', '||' and '!', as in 'linux && !(asan || msan)', and put remarks on another line."


def choose_branches(text: str, features: Collection[str], evaluate: Evaluate = evaluate) -> str:
    """Returns the text with each `%if` replaced by the branch that the features choose. Branches may nest.

    With the feature `gpu`,  cc %if gpu %{-x hip%} %else %{-x c%} a.c  becomes  cc -x hip a.c.
    """
    kept: list[str] = []
    open_branches: list[tuple[str, bool]] = []  # each has its word, `%if` or `%else`, and whether it is chosen
    position = 0
    marks = re.compile(_BRANCH_MARK)
    while mark := marks.search(text, position):
        if all(is_chosen for _, is_chosen in open_branches):
            kept.append(text[position : mark.start()])
        position = mark.end()
        if mark[0].startswith("%if"):
            condition = mark["condition"]
            if condition is None:
                raise PylitError("%if has no '%{' after its condition", hint=_IF_EXAMPLE)
            if condition:  # lit drops a bare `%if %{`, and reads on
                open_branches.append(("%if", evaluate(condition, features)))
        elif not open_branches:
            kept.append(mark[0])  # a `%}` that closes nothing is ordinary text
        else:
            word, was_chosen = open_branches.pop()
            if word == "%else":
                position = mark.start() + len("%}")  # a second `%else` is ordinary text too
            elif mark["else_brace"]:
                open_branches.append(("%else", not was_chosen))
            elif mark["else"]:
                raise PylitError("%else has no '%{' after it", hint=_IF_EXAMPLE)
    if open_branches:
        word, _ = open_branches[-1]
        raise PylitError(f"a branch of {word} has no '%}}' to close it", hint=_IF_EXAMPLE)
    return "".join(kept) + text[position:]


def branch_features(text: str) -> Iterator[str]:
    """Yields the features that the `%if`s of a line name."""
    for found in re.finditer(r"%if (.+?)%\{", text.replace("%%", "")):
        try:
            yield from features_in(found[1])
        except PylitError:
            continue  # expanding the line reports it
