"""Makes a suite's substitutions ready to apply, so that one which cannot match a line costs almost nothing."""

import re
from collections.abc import Callable
from functools import cache, partial
from operator import methodcaller

from pylit.model.errors import PylitError
from pylit.model.project import Substitution

# Text that every match holds, the function that substitutes in a line, and the pattern as it was given.
Rule = tuple[str, Callable[[str], str], str]

_SPECIAL = frozenset(".^$*+?[]\\|()")
# One piece of a regular expression: a repeat, a set, an escape, or a character.
_PIECE = r"(?s)(?P<repeat>[*+?]|\{\d*,?\d*\})|\[\^?\]?(?:\\.|[^\]\\])*\]|\\(?:N\{.*?\}|[xuU\d]\w*|.)|."


def literal_rule(name: str, value: str) -> Rule:
    return name, methodcaller("replace", name, value), name


@cache
def compile_rules(substitutions: tuple[Substitution, ...]) -> tuple[Rule, ...]:
    """Raises a `PylitError` with no place if a pattern or a replacement is malformed."""
    return tuple(map(_compile, substitutions))


@cache
def _compile(substitution: Substitution) -> Rule:
    pattern, replacement, literal, captures = substitution
    if literal or (not captures and _is_plain(pattern)):
        return literal_rule(pattern, replacement)
    try:
        apply = partial(re.compile(pattern).sub, replacement if captures else replacement.replace("\\", "\\\\"))
        apply("")
    except (re.error, IndexError, OverflowError, RecursionError) as error:
        hint = "In the suite's configuration, a pattern is a Python regular expression: use re.escape() on plain text."
        raise PylitError(f"the suite's substitution for '{pattern}' is malformed: {error}", hint=hint) from None
    return required_text(pattern), apply, pattern


def _is_plain(pattern: str) -> bool:
    """Whether a regular expression matches only its own text, as `%clang` and `%{cxx}` do."""
    return _SPECIAL.isdisjoint(pattern) and not any(part[:1] in ",0123456789" for part in pattern.split("{")[1:])


def required_text(pattern: str) -> str:
    """The longest text that is seen to be in every match of a valid regular expression; it may be empty."""
    if re.search(r"\(\?[-#aiLmsux]", pattern):  # flags and comments change how the rest reads
        return ""
    runs, depth = [""], 0
    for found in re.finditer(_PIECE, pattern):
        piece = found[0]
        depth += (piece == "(") - (piece == ")")
        if depth:
            runs.append("")
        elif piece == "|":
            return ""
        elif found["repeat"]:
            runs[-1:] = runs[-1][:-1], ""
        elif piece not in _SPECIAL and len(piece) == 1:
            runs[-1] += piece
        elif len(piece) == 2 and piece[0] == "\\" and not piece[1].isalnum():
            runs[-1] += piece[1]
        else:
            runs.append("")
    return max(runs, key=len)
