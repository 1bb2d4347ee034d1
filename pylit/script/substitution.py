"""The one place where substitutions are made: in RUN lines, in a lane's `version` and probes, in make's variables.

A RUN line is expanded in lit's order: `%%`, then `%if`, then the test's `DEFINE:`s, the suite's substitutions, and last
the defaults such as `%s`. The shell then parses the result into a plan.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from operator import methodcaller
from typing import NamedTuple

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import Substitution
from pylit.model.test import Test
from pylit.script.conditions import Evaluate, choose_branches, evaluate
from pylit.script.defaults import DEFAULTS, TEST_DIRECTORY, TOOLS, apply_defaults
from pylit.script.directives import DEFINE, Script, split_definition
from pylit.script.protect import protect
from pylit.script.scan import RUN

RECURSION_LIMIT = 10  # passes, for the substitutions of pylit.toml
_PERCENT = "\U0010fffd"  # stands for `%%` until the end, so that no substitution matches it
# lit puts a label and a space before each command, and this stands for the label. So the pattern ' clang ' matches a
# command's first word, and '^clang' does not.
_LABEL = "\0"
_MAX_LINE_LENGTH = 1 << 24

_REGEX_SPECIALS = frozenset(".^$*+?[]\\|()")
_REGEX_TOKEN = (
    r"(?s)(?P<repeat>[*+?]|\{\d*,?\d*\})"
    r"|\[\^?\]?(?:\\.|[^\]\\])*\]"  # a set
    r"|\\(?:N\{.*?\}|[xuU\d]\w*|.)"  # an escape
    r"|."
)


class ScriptLine(NamedTuple):
    """A RUN line after substitution. Its paths are protected: see `protect.py`."""

    text: str
    line: int | None  # where it starts in the test's file; None for a command of the suite's preamble


class CircularSubstitutionError(Exception):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = names  # each uses the next, and the last one has come before


class _Replacer:
    """One substitution, ready to apply.

    A suite may have hundreds, and few of them match any one line. So `apply` is called only on a line that holds
    `required_text`, which is far quicker to look for than a regular expression is.
    """

    __slots__ = ("apply", "pattern", "required_text")

    def __init__(self, pattern: str, replacement: str, is_regex: bool = False) -> None:
        self.pattern = pattern
        if is_regex:
            self.apply: Callable[[str], str] = partial(re.compile(pattern).sub, replacement)
            self.required_text = required_text(pattern)
        else:
            self.apply = methodcaller("replace", pattern, replacement)
            self.required_text = pattern


class Expander:
    """Holds the substitutions that are in force at one point of a test. Its errors name no file and no line."""

    __slots__ = (
        "_case_replacers",
        "_evaluate",
        "_features",
        "_paths",
        "_recursion_limit",
        "_redefined_defaults",
        "_replacers",
    )

    def __init__(
        self,
        substitutions: tuple[Substitution, ...],
        features: Collection[str],
        recursion_limit: int | None = None,
        paths: tuple[str, str] | None = None,
        case: Sequence[tuple[str, str]] = (),
        evaluate: Evaluate = evaluate,
    ) -> None:
        """`paths` are the test's file and its `temp_base`. Without them, `%s` and the other defaults stay as they are.

        `case` has the names and values from `RUN-EACH:`. With no `recursion_limit`, a text gets one pass.
        """
        self._replacers: Sequence[_Replacer] = _compile_all(substitutions)
        self._features = features
        self._evaluate = evaluate
        self._recursion_limit = recursion_limit
        self._paths = paths
        self._redefined_defaults: tuple[str, ...] = ()
        self._case_replacers: Sequence[_Replacer] = ()
        if case:
            self._case_replacers = [_Replacer(f"%{{{name}}}", value) for name, value in case]
            # They go both before and after the suite's, so that either kind may use the other.
            self._replacers = [*self._case_replacers, *self._replacers, *self._case_replacers]

    def expand(self, text: str) -> str:
        """Returns the text with every substitution made. Call `protect.restore` on it for use outside the shell."""
        expanded = self._one_pass(text)
        if self._recursion_limit is not None:
            previous = text
            passes = 1
            while expanded != previous:
                if passes > self._recursion_limit:
                    hint = "Look for a substitution that expands to itself, or raise config.recursiveExpansionLimit."
                    raise PylitError(f"substitutions are still expanding after {passes} passes", hint=hint)
                previous = expanded
                expanded = self._one_pass(previous)
                passes += 1
        return expanded.replace(_PERCENT, "%")

    def command(self, text: str) -> str:
        """Expands the text of a RUN line."""
        expanded = self.expand(f"{_LABEL} {text}")
        return expanded.replace(_LABEL, "", 1).lstrip()

    def define(self, name: str, value: str) -> None:
        """Adds a substitution ahead of all others, so that its value may use any of them."""
        if clashes := self._patterns_containing(name):
            where = "" if clashes[0] == name else f", as part of '{clashes[0]}'"
            raise PylitError(f"{name} is already defined{where}", hint="Use REDEFINE: to change it, or another name.")
        self._replacers = [_Replacer(name, value), *self._replacers]

    def redefine(self, name: str, value: str) -> None:
        """Changes a substitution's value, and keeps its place in the order."""
        if any(replacer.pattern == name for replacer in self._case_replacers):
            raise PylitError(f"{name} is set by RUN-EACH:", hint="DEFINE: another name from it, and redefine that.")
        patterns = self._patterns_containing(name)
        if not patterns:
            known = [replacer.pattern for replacer in self._replacers]
            hint = did_you_mean(name, known) or "Use DEFINE: the first time."
            raise PylitError(f"{name} is not defined, so it cannot be redefined", hint=hint)
        if patterns != [name]:
            hint = "REDEFINE: needs one substitution whose whole pattern is the name. Rename the others."
            raise PylitError(f"{name} is part of the pattern of {' and of '.join(map(repr, patterns))}", hint=hint)
        new = _Replacer(name, value)
        if any(old.pattern == name for old in self._replacers):
            self._replacers = [new if old.pattern == name else old for old in self._replacers]
        else:  # it is a default such as `%{pathsep}`, and those come last
            self._replacers = [*self._replacers, new]
            self._redefined_defaults += (name,)

    def _patterns_containing(self, name: str) -> list[str]:
        patterns = [replacer.pattern for replacer in self._replacers if name in replacer.pattern]
        if self._paths and name in DEFAULTS and name not in self._redefined_defaults:
            patterns.append(name)
        return patterns

    def _defines(self, word: str) -> bool:
        """Whether some pattern holds that whole word. `%python3` does not define `%python`."""
        return any(re.search(rf"{word}(?![-\w])", pattern) for pattern in self._patterns_containing(word))

    def _one_pass(self, text: str) -> str:
        text = text.replace("%%", _PERCENT)
        if "%if " in text:
            text = choose_branches(text, self._features, self._evaluate).replace("%%", _PERCENT)
        for replacer in self._replacers:
            if replacer.required_text in text:
                text = replacer.apply(text).replace("%%", _PERCENT)
                if len(text) > _MAX_LINE_LENGTH:
                    cause = f"'{replacer.pattern}' makes the line too long to run"
                    raise PylitError(cause, hint="Look for runaway expansion.")
        if self._paths and "%" in text:
            source, temp_base = self._paths
            text = apply_defaults(text, source, temp_base, self._defines)
        return text.strip()


def commands(
    script: Script, test: Test, extra: tuple[Substitution, ...] = (), preamble: Sequence[str] = ()
) -> list[ScriptLine]:
    """Returns the lines that the shell is to run: those of the `preamble`, and then the test's RUN lines.

    The `extra` substitutions are made before the suite's.
    """
    settings = test.settings
    substitutions = extra + settings.substitutions
    paths = (test.file, test.temp_base)
    line = None  # where an error is to be reported
    try:
        expander = Expander(substitutions, test.features, settings.recursion_limit, paths, test.variant)
        lines = []
        for text in preamble:
            lines.append(ScriptLine(expander.command(text), None))
        for step in script.steps:
            line = step.line
            if step.keyword == RUN:
                lines.append(ScriptLine(expander.command(step.text), line))
            elif step.keyword == DEFINE:
                expander.define(*split_definition(step))
            else:
                expander.redefine(*split_definition(step))
    except PylitError as error:
        raise script.error_at(line, error) from None
    return lines


def expand_setting(text: str, substitutions: tuple[Substitution, ...], features: Collection[str], folder: str) -> str:
    """Expands a value from pylit.toml as a RUN line is expanded. The paths in the result are protected.

    A setting has no test file and no `%t`, and its own text is the shell's or make's, in which `%` is common. So of the
    default paths it has only the directory, `folder`, and only where that starts a path or is a whole word:

        %S/cc --version        is expanded
        date +%H:%M:%S         stays as it is, and so do  stat -c %s  and  ${version%%.*}
    """
    directory = Substitution(rf"{TEST_DIRECTORY}(?=/)|(?<!\S)%S(?!\S)", protect(folder))
    tools = tuple(Substitution(rf"{name}(?![-\w])", value) for name, value in TOOLS.items())
    # With "clang" = "/opt/bin/clang", a second pass would never end.
    names_itself = any(substitution.pattern in substitution.replacement for substitution in substitutions)
    recursion_limit = None if names_itself else RECURSION_LIMIT
    expander = Expander((*substitutions, *tools, directory), features, recursion_limit)
    return expander.expand(text.replace("%%", "%%%%"))


def resolve_references(values: Mapping[str, str]) -> tuple[Substitution, ...]:
    """Returns the substitutions of pylit.toml, ready to apply: the longest name first, and in any order of the file.

    For that, each `%name` inside a value is expanded now. Raises `CircularSubstitutionError`.

        "%cc" = "%clang -O2", "%clang" = "clang-22"    gives    %clang -> clang-22, %cc -> clang-22 -O2
    """
    names = sorted(values, key=len, reverse=True)
    reference = "|".join(["%%", *(re.escape(name) for name in names if name.startswith("%"))])

    def value_of(name: str, users: tuple[str, ...]) -> str:
        """`users` are the names whose values are being expanded, outermost first."""
        if name == "%%" and users:
            return name
        if name in users:
            raise CircularSubstitutionError((*users, name))
        if "%" not in values[name]:
            return values[name]
        return re.sub(reference, lambda found: value_of(found[0], (*users, name)), values[name])

    return tuple(Substitution(name, value_of(name, ()), literal=True) for name in names)


@cache
def _compile_all(substitutions: tuple[Substitution, ...]) -> tuple[_Replacer, ...]:
    return tuple(map(_compile, substitutions))


@cache  # directories that differ in one substitution share all the others
def _compile(substitution: Substitution) -> _Replacer:
    """Raises `PylitError` if the pattern or the replacement is malformed."""
    pattern, replacement, literal, captures = substitution
    if literal or (not captures and _is_plain_text(pattern)):
        return _Replacer(pattern, replacement)
    if not captures:
        replacement = replacement.replace("\\", "\\\\")
    try:
        replacer = _Replacer(pattern, replacement, is_regex=True)
        replacer.apply("")  # `re` checks a replacement only when it is first used
    except (re.error, IndexError, OverflowError, RecursionError) as error:
        hint = "In the suite's configuration, a pattern is a Python regular expression: use re.escape() on plain text."
        raise PylitError(f"the suite's substitution for '{pattern}' is malformed: {error}", hint=hint) from None
    return replacer


def _is_plain_text(pattern: str) -> bool:
    """Whether a regular expression matches only its own text, as `%clang` and `%{cxx}` do and `a{2}` does not."""
    if not _REGEX_SPECIALS.isdisjoint(pattern):
        return False
    after_braces = pattern.split("{")[1:]
    return not any(text[:1] in ",0123456789" for text in after_braces)


def required_text(pattern: str) -> str:
    r"""Returns a text that is in every match of a valid regular expression. It may be empty.

    This is the longest run of plain characters that is outside all groups:

        \bld\.lld\b(?!-)    ld.lld
        abc?d               ab
        a|b                 (empty)
    """
    if re.search(r"\(\?[-#aiLmsux]", pattern):  # flags and comments change how the rest reads
        return ""
    runs = [""]
    depth = 0
    for found in re.finditer(_REGEX_TOKEN, pattern):
        token = found[0]
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        if depth:
            runs.append("")
        elif token == "|":
            return ""
        elif found["repeat"]:
            runs[-1] = runs[-1][:-1]  # the character before a repeat may be absent
            runs.append("")
        elif len(token) == 1 and token not in _REGEX_SPECIALS:
            runs[-1] += token
        elif len(token) == 2 and token[0] == "\\" and not token[1].isalnum():
            runs[-1] += token[1]
        else:
            runs.append("")
    return max(runs, key=len)
