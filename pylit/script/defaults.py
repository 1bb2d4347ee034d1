"""The substitutions that every test has: `%s`, `%t`, `%{pathsep}` and the like.

There are over forty, and a line uses two or three. So `substitution` does not try them one by one, as lit does. It
calls `apply_defaults` last, which finds them all in one search and computes only those that the line uses.
"""

import os
import re
import sys
from collections.abc import Callable

from pylit.model.project import Substitution
from pylit.script.protect import protect

_Value = Callable[[str, str], str]  # computes a value from the test's file and its `temp_base`
_Spelling = Callable[[str], str]  # writes that value as it goes into the line


def _for_sed_replacement(path: str) -> str:
    """Spells a path for the right side of `s@old@new@`, where `@` and `&` need a backslash."""
    ampersand = protect("&")
    path = protect(path.replace("\\", "/"))
    return path.replace("@", "\\@").replace(ampersand, "\\" + ampersand)


_PATHS: dict[str, _Value] = {
    "s": lambda source, temp: source,
    "S": lambda source, temp: os.path.dirname(source),
    "p": lambda source, temp: os.path.dirname(source),
    "t": lambda source, temp: temp + ".tmp",
    "T": lambda source, temp: os.path.dirname(temp),
}
# Each path above has all of these forms, with its letter in place of the `?`: `%s`, `%/s`, `%{s:real}` and so on.
_PATH_FORMS: dict[str, _Spelling] = {
    "%?": protect,
    "%/?": lambda path: protect(path.replace("\\", "/")),
    "%{?:real}": lambda path: protect(os.path.realpath(path)),
    "%{/?:real}": lambda path: protect(os.path.realpath(path).replace("\\", "/")),
    "%{/?:regex_replacement}": _for_sed_replacement,
    "%:?": lambda path: protect(path.removeprefix("/")),
}
_OTHER_VALUES: dict[str, _Value] = {
    "%{pathsep}": lambda source, temp: os.pathsep,
    "%basename_t": lambda source, temp: os.path.basename(temp),
    "%{s:basename}": lambda source, temp: os.path.basename(source),
    "%{s:stem}": lambda source, temp: os.path.splitext(os.path.basename(source))[0],
    "%{t:stem}": lambda source, temp: os.path.basename(temp),
    "%{fs-src-root}": lambda source, temp: os.sep,
    "%{fs-tmp-root}": lambda source, temp: os.sep,
    "%{fs-sep}": lambda source, temp: os.sep,
    "%/et": lambda source, temp: (temp + ".tmp").replace("\\", "\\" * 8),
}
DEFAULTS: dict[str, tuple[_Value, _Spelling]] = {name: (value, protect) for name, value in _OTHER_VALUES.items()}
DEFAULTS |= {
    form.replace("?", letter): (value, spell) for letter, value in _PATHS.items() for form, spell in _PATH_FORMS.items()
}

TEST_DIRECTORY = r"%(?:/?[Sp]|\{/?[Sp]:real\})"  # a pattern for `%S` in each of its spellings

# pylit defines these and lit does not. Each applies only as a whole word, and only if the suite does not define it.
TOOLS = {"%FileCheck": "FileCheck", "%python": protect(sys.executable)}

# Matches anything that may be one of the names above.
_CANDIDATE = re.compile(
    r"%(?:"
    r"(?:FileCheck|python)(?![-\w])"
    r"|[/:]?(?:[sSpt]|T(?![^\W_]))"  # lit 23 has no `%T`, so its tests may hold a word such as `%Type`
    r"|/et|basename_t"
    r"|\{[-/:\w]+\}"
    r")"
)


def apply_defaults(text: str, source: str, temp_base: str, suite_defines: Callable[[str], bool]) -> str:
    """Returns the text with the default substitutions made, and their paths protected."""

    def replacement(found: re.Match[str]) -> str:
        name = found[0]
        rest = ""
        if name in TOOLS:
            if not suite_defines(name):
                return TOOLS[name]
            # The suite's own substitution came too early to replace this one. lit then reads `%python` as `%p` `ython`.
            name, rest = name[:2], name[2:]
        if name not in DEFAULTS:
            return found[0]
        value, spell = DEFAULTS[name]
        return spell(value(source, temp_base)) + rest

    return _CANDIDATE.sub(replacement, text)


def default_substitutions(source: str, temp_base: str) -> list[Substitution]:
    """Returns all of lit's defaults in its order, with their paths protected, for a suite's format that asks."""
    return [Substitution(name, spell(value(source, temp_base))) for name, (value, spell) in DEFAULTS.items()]
