"""The one place where substitutions are made: in RUN lines, in a lane's `version` and probes, in make's variables.

A RUN line is expanded in lit's order: `%%`, then `%if`, then the test's `DEFINE:`s, the suite's substitutions, and last
the defaults such as `%s`. The shell then parses the result into a plan.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import Substitution
from pylit.model.test import Test
from pylit.script.branches import choose_branches
from pylit.script.defaults import DEFAULTS, TOOLS, apply_defaults
from pylit.script.directives import DEFINE, Script, split_definition
from pylit.script.protect import protect
from pylit.script.rules import Rule, compile_rules, literal_rule
from pylit.script.scan import RUN

RECURSION_LIMIT = 10  # passes, for the substitutions of pylit.toml
_PERCENT = "\U0010fffd"  # stands for `%%` until the end
# lit puts a label and a space before each command, so a pattern such as ' clang ' matches its first word, and '^' not.
_LABEL = "\0"
_MAX_LENGTH = 1 << 24


class ScriptLine(NamedTuple):
    """A RUN line after substitution. Its paths are protected: see `protect.py`."""

    text: str
    line: int | None  # where it starts in the test's file; None for a command of the suite's preamble


class CircularSubstitutionError(Exception):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = names  # each uses the next, and the last one has come before


class Expander:
    """The substitutions in force at one point of a test. Its errors have no place."""

    __slots__ = ("_case", "_features", "_limit", "_paths", "_redefined", "_rules")

    def __init__(
        self,
        substitutions: tuple[Substitution, ...],
        features: Collection[str],
        recursion_limit: int | None = None,
        paths: tuple[str, str] | None = None,
        case: Sequence[tuple[str, str]] = (),
    ) -> None:
        """`paths` are the test's file and its `temp_base`; without them the defaults are left as they are."""
        self._rules: Sequence[Rule] = compile_rules(substitutions)
        self._features = features
        self._limit = recursion_limit
        self._paths = paths
        self._redefined: tuple[str, ...] = ()  # defaults that now have a rule
        self._case = [literal_rule(f"%{{{name}}}", value) for name, value in case] if case else []
        if case:  # before and after the suite's, so that either may use the other
            self._rules = [*self._case, *self._rules, *self._case]

    def expand(self, text: str) -> str:
        """The text with every substitution made. `restore` it for use outside the shell."""
        expanded = self._one_pass(text)
        if self._limit is not None:
            previous, passes = text, 0
            while expanded != previous:
                if passes >= self._limit:
                    hint = "Look for a substitution that expands to itself, or raise config.recursiveExpansionLimit."
                    raise PylitError(f"substitutions are still expanding after {passes + 1} passes", hint=hint)
                previous, expanded, passes = expanded, self._one_pass(expanded), passes + 1
        return expanded.replace(_PERCENT, "%")

    def command(self, text: str) -> str:
        """`expand`, for the text of a RUN line."""
        return self.expand(f"{_LABEL} {text}").replace(_LABEL, "", 1).lstrip()

    def define(self, name: str, value: str) -> None:
        """Adds a substitution ahead of all others."""
        if clashes := self._mentions(name):
            where = "" if clashes[0] == name else f", as part of '{clashes[0]}'"
            raise PylitError(f"{name} is already defined{where}", hint="Use REDEFINE: to change it, or another name.")
        self._rules = [literal_rule(name, value), *self._rules]

    def redefine(self, name: str, value: str) -> None:
        """Changes a substitution's value, and keeps its place in the order."""
        found = self._mentions(name)
        if any(pattern == name for _, _, pattern in self._case):
            raise PylitError(f"{name} is set by RUN-EACH:", hint="DEFINE: another name from it, and redefine that.")
        if not found:
            hint = did_you_mean(name, (pattern for _, _, pattern in self._rules)) or "Use DEFINE: the first time."
            raise PylitError(f"{name} is not defined, so it cannot be redefined", hint=hint)
        if found != [name]:
            hint = "REDEFINE: needs one substitution whose whole pattern is the name. Rename the others."
            raise PylitError(f"{name} is part of the pattern of {' and of '.join(map(repr, found))}", hint=hint)
        rule = literal_rule(name, value)
        if any(pattern == name for _, _, pattern in self._rules):
            self._rules = [rule if old[2] == name else old for old in self._rules]
        else:
            self._rules = [*self._rules, rule]
            self._redefined += (name,)

    def _mentions(self, name: str) -> list[str]:
        """The patterns that hold a name."""
        found = [pattern for _, _, pattern in self._rules if name in pattern]
        if self._paths and name in DEFAULTS and name not in self._redefined:
            found.append(name)
        return found

    def _defines(self, word: str) -> bool:
        return any(re.search(rf"{word}(?![-\w])", pattern) for pattern in self._mentions(word))

    def _one_pass(self, text: str) -> str:
        text = text.replace("%%", _PERCENT)
        if "%if " in text:
            text = choose_branches(text, self._features).replace("%%", _PERCENT)
        for needle, apply, pattern in self._rules:
            if needle in text:
                text = apply(text).replace("%%", _PERCENT)
                if len(text) > _MAX_LENGTH:
                    raise PylitError(f"'{pattern}' makes the line too long to run", hint="Look for runaway expansion.")
        if self._paths and "%" in text:
            text = apply_defaults(text, *self._paths, self._defines)
        return text.strip()


def commands(
    script: Script, test: Test, extra: tuple[Substitution, ...] = (), preamble: Sequence[str] = ()
) -> list[ScriptLine]:
    """What the shell is to run. `extra` substitutions come before the suite's, and the `preamble` before the test."""
    settings, line = test.settings, None
    try:
        paths = test.file, test.temp_base
        expander = Expander(
            extra + settings.substitutions, test.features, settings.recursion_limit, paths, test.variant
        )
        lines = [ScriptLine(expander.command(text), None) for text in preamble] if preamble else []
        for step in script.steps:
            line = step.line
            if step.keyword == RUN:
                lines.append(ScriptLine(expander.command(step.text), line))
            elif step.keyword == DEFINE:
                expander.define(*split_definition(step))
            else:
                expander.redefine(*split_definition(step))
    except PylitError as error:
        raise script.place(error, line) from None
    return lines


def expand_setting(text: str, substitutions: tuple[Substitution, ...], features: Collection[str], folder: str) -> str:
    """Expands a value from pylit.toml as a RUN line is expanded. The paths in the result are protected.

    A setting has no test file and no `%t`, so of the default paths it has only `%S`, which is `folder`. That leaves
    `stat -c %s` as it is.
    """
    defaults = {"%S": protect(folder), **TOOLS}
    rules = substitutions + tuple(Substitution(rf"{name}(?![-\w])", value) for name, value in defaults.items())
    # With "clang" = "/opt/bin/clang", a second pass would never end.
    names_itself = any(rule.pattern in rule.replacement for rule in substitutions)
    return Expander(rules, features, None if names_itself else RECURSION_LIMIT).expand(text)


def resolve_references(values: Mapping[str, str]) -> tuple[Substitution, ...]:
    """Returns the substitutions of pylit.toml, ready to apply: the longest name first, and in any order of the file.

    For that, each `%name` inside a value is expanded now. Raises `CircularSubstitutionError`.

        "%cc" = "%clang -O2", "%clang" = "clang-22"    gives    %clang -> clang-22, %cc -> clang-22 -O2
    """
    names = sorted(values, key=len, reverse=True)
    reference = "|".join(["%%", *(re.escape(name) for name in names if name.startswith("%"))])

    def value_of(name: str, users: tuple[str, ...]) -> str:
        if name == "%%" and users:
            return name
        if name in users:
            raise CircularSubstitutionError((*users, name))
        if "%" not in values[name]:
            return values[name]
        return re.sub(reference, lambda found: value_of(found[0], (*users, name)), values[name])

    return tuple(Substitution(name, value_of(name, ()), literal=True) for name in names)
