"""The regular expressions of PyPI's `filecheck` 1.x: Python's, with POSIX class names and MLIR's `\\V`."""

from __future__ import annotations

import re
import warnings

from filecheck.syntax.brackets import CLASSES
from filecheck.syntax.regex import RegexError
from filecheck.syntax.source import decode

_SSA_VALUE = r"%(?:[0-9]+|[A-Za-z_.$-][A-Za-z_.$0-9-]*)(?:#\d+)?"
_SPECIAL = re.compile(r"\\.|\[\^(\]?)|\[:([a-z]+):\]")


def python_regex(source: bytes) -> str:
    """The expression as `re` takes it. Raises RegexError if `re` does not."""
    translated = _SPECIAL.sub(_translate, decode(source))
    # It is tried after as many groups as its back-references could mean, since they count from the start of the line.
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
    if found[1] is not None:
        following = found.string[found.end() : found.end() + 1]
        return r"[^\n" + r"\]" * len(found[1]) + "\\" * (following == "-")
    if found[2] and (members := CLASSES.get(found[2].encode())):
        return re.escape(members.decode())
    return _SSA_VALUE if found[0] == r"\V" else found[0]
