r"""Translates the regular expressions of PyPI's `filecheck` 1.x for Python's `re`, under `--dialect=python`.

They are Python's own, with three differences:

    [[:digit:]]     POSIX class names work
    [^,]            a negated set never matches a line break
    \V              matches the name of an MLIR value, such as `%0` or `%arg#1`

`pattern` calls this to refuse a bad expression early, and `filecheck.match.python_search` to run it.
"""

from __future__ import annotations

import re
import warnings

from filecheck.syntax.brackets import CLASSES
from filecheck.syntax.instructions import RegexError
from filecheck.syntax.source import decode

_SSA_VALUE = r"%(?:[0-9]+|[A-Za-z_.$-][A-Za-z_.$0-9-]*)(?:#\d+)?"
# An escape, the opening of a negated set, or a class name.
_SPECIAL = re.compile(r"\\.|\[\^(?P<leading_bracket>\]?)|\[:(?P<class_name>[a-z]+):\]")


def python_regex(source: bytes) -> str:
    """Returns the expression in the syntax of `re`. Raises RegexError if `re` refuses it."""
    translated = _SPECIAL.sub(_translate, decode(source))
    # A back-reference may refer to a group earlier in the pattern, so the trial puts nine empty groups first.
    compile_python("()" * 9 + f"(?:{translated})")
    return translated


def compile_python(expression: str, fold: bool = False) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(expression, re.MULTILINE | (re.IGNORECASE if fold else 0))
    except re.error as problem:
        raise RegexError(problem.msg) from None
    except (OverflowError, RecursionError, ValueError):
        raise RegexError("too large for Python's re") from None


def _translate(found: re.Match[str]) -> str:
    """Returns the replacement for one match of `_SPECIAL`."""
    if found[0].startswith("[^"):
        # With `\n` put first, a `]` or `-` that was first in the set needs a backslash to stay an ordinary member.
        opening = r"[^\n"
        if found["leading_bracket"]:
            opening += r"\]"
        if found.string.startswith("-", found.end()):
            opening += "\\"
        return opening
    if found["class_name"] and (members := CLASSES.get(found["class_name"].encode())):
        return re.escape(members.decode())
    return _SSA_VALUE if found[0] == r"\V" else found[0]
