"""The substitutions that every test has: `%s`, `%t`, `%{pathsep}` and their kin."""

import os
import re
import sys
from collections.abc import Callable

from pylit.model.project import Substitution
from pylit.script.protect import protect


def _in_sed_replacement(path: str) -> str:
    ampersand = protect("&")
    return protect(path.replace("\\", "/")).replace("@", "\\@").replace(ampersand, "\\" + ampersand)


_Value = Callable[[str, str], str]  # from the test's file and the base of its temporary files

_PATHS: dict[str, _Value] = {
    "s": lambda source, temp: source,
    "S": lambda source, temp: os.path.dirname(source),
    "p": lambda source, temp: os.path.dirname(source),
    "t": lambda source, temp: temp + ".tmp",
    "T": lambda source, temp: os.path.dirname(temp),
}
# The spellings of each path above, whose letter stands for the `?`.
_FORMS: dict[str, Callable[[str], str]] = {
    "%?": protect,
    "%/?": lambda path: protect(path.replace("\\", "/")),
    "%{?:real}": lambda path: protect(os.path.realpath(path)),
    "%{/?:real}": lambda path: protect(os.path.realpath(path).replace("\\", "/")),
    "%{/?:regex_replacement}": _in_sed_replacement,
    "%:?": lambda path: protect(path.removeprefix("/")),
}
_OTHERS: dict[str, _Value] = {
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
DEFAULTS: dict[str, tuple[_Value, Callable[[str], str]]] = {
    **{name: (value, protect) for name, value in _OTHERS.items()},
    **{form.replace("?", key): (path, spell) for key, path in _PATHS.items() for form, spell in _FORMS.items()},
}
# Whole words that lit does not define. They come after the suite's own, and only where it has none of the name.
TOOLS = {"%FileCheck": "FileCheck", "%python": protect(sys.executable)}

# Anything that may be one of the above. lit 23 has no `%T`, so its tests may hold a word such as `%Type`.
_CANDIDATE = re.compile(r"%(?:(?:FileCheck|python)(?![-\w])|[/:]?(?:[sSpt]|T(?![^\W_]))|/et|basename_t|\{[-/:\w]+\})")


def apply_defaults(text: str, source: str, temp_base: str, suite_defines: Callable[[str], bool]) -> str:
    """The text with the default substitutions made. Paths are protected, and computed only where they are used."""

    def value(found: re.Match[str]) -> str:
        name, rest = found[0], ""
        if name in TOOLS:
            if not suite_defines(name):
                return TOOLS[name]
            name, rest = name[:2], name[2:]  # to lit, `%python` starts with `%p`
        if name not in DEFAULTS:
            return found[0]
        path, spell = DEFAULTS[name]
        return spell(path(source, temp_base)) + rest

    return _CANDIDATE.sub(value, text)


def default_substitutions(source: str, temp_base: str) -> list[Substitution]:
    """lit's defaults as values, in its order, with their paths protected."""
    return [Substitution(name, spell(path(source, temp_base))) for name, (path, spell) in DEFAULTS.items()]
