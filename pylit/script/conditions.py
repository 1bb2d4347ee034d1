"""Conditions over features, such as `linux && !target={{.*}}-musl`."""

import os
import re
from collections.abc import Collection
from functools import lru_cache

from pylit.model.errors import PylitError
from pylit.system.grammar import ParseError, Parser

_OPERATORS = _NOT, _AND, _OR = "!", "&&", "||"
_ALWAYS = "true"  # a feature of every suite


class _Postfix:
    """Builds a condition as its features and operators in postfix order, so that no depth needs recursion."""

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
    """Whether the condition holds. Raises a `PylitError`, with no place, if it is malformed."""
    stack: list[bool] = []
    for word in _compile(condition):
        if word == _NOT:
            stack.append(not stack.pop())
        elif word == _AND:
            stack.append(stack.pop() & stack.pop())
        elif word == _OR:
            stack.append(stack.pop() | stack.pop())
        elif "{{" in word:
            stack.append(any(map(_pattern(word).fullmatch, (_ALWAYS, *features))))
        else:
            stack.append(word in features or word == _ALWAYS)
    return stack[0]


def features_in(condition: str) -> list[str]:
    """The features that a condition names, as it spells them."""
    return [word for word in _compile(condition) if word not in _OPERATORS]


@lru_cache(maxsize=4096)
def _compile(condition: str) -> tuple[str, ...]:
    try:
        words = tuple(PARSER.parse(condition))
    except ParseError as error:
        raise PylitError(f"bad condition '{condition.strip()}': {error}", hint=_advice(condition, error)) from None
    for word in words:
        if "{{" in word:
            _pattern(word)
    return words


@lru_cache(maxsize=4096)
def _pattern(feature: str) -> re.Pattern[str]:
    parts = re.split(r"\{\{(.+?)\}\}", feature)
    try:
        return re.compile("".join(f"(?:{part})" if index % 2 else re.escape(part) for index, part in enumerate(parts)))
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
