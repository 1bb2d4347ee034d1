"""Parses a test's directives into a `Script`: `RUN:`, `DEFINE:`, the conditions, `RUN-EACH:` and the rest.

`scan` finds the lines. This module joins those that end in a backslash with the next, and reports malformed ones. It
makes no substitution but `%(line)`, so a `Script` is the same on every lane. `eligibility` and `substitution` read it.

The `add_` functions are public because `compat/` serves lit's keyword parsers with them. Their errors name no file and
no line; `parse` adds those.
"""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.test import Variant
from pylit.script.conditions import features_in
from pylit.script.scan import RUN, RUN_EACH, read_test, scan, starts_word, substitute_line_number, wide_encoding

REQUIRES = "REQUIRES:"
UNSUPPORTED = "UNSUPPORTED:"
XFAIL = "XFAIL:"
DEFINE = "DEFINE:"
REDEFINE = "REDEFINE:"
ALLOW_RETRIES = "ALLOW_RETRIES:"
END = "END."
CONDITIONS = (REQUIRES, UNSUPPORTED, XFAIL)
KEYWORDS = (RUN, *CONDITIONS, DEFINE, REDEFINE, ALLOW_RETRIES, END, RUN_EACH)

MAX_CASES = 10_000
_RUN_EACH_EXAMPLE = "Write it as 'RUN-EACH: gpu = gfx90a, gfx1100'."

# The values of each name, in the order of the file. `RUN-EACH: gpu = a, b` is one axis: {"gpu": ("a", "b")}.
Axes = Mapping[str, tuple[str, ...]]


class ScriptDirective(NamedTuple):
    """A command, a definition, or one condition of a list, with its continuation lines joined."""

    keyword: str
    text: str  # ends in a backslash for as long as it waits for its next line
    line: int
    last_line: int


class Script:
    """All that a test's directives say."""

    __slots__ = ("axes", "conditions", "end", "file", "retries", "steps")

    def __init__(self, file: str) -> None:
        self.file = file
        self.steps: list[ScriptDirective] = []  # RUN:, DEFINE: and REDEFINE:, in order
        self.conditions: dict[str, list[ScriptDirective]] = {}  # by keyword
        self.retries: ScriptDirective | None = None
        self.axes: Axes = {}
        self.end: int | None = None  # the line of `END.`

    def error_at(self, line: int | None, error: PylitError) -> PylitError:
        """Returns the error with this script's file and that line added."""
        return PylitError(error.cause, self.file, line, error.hint)


def parse(data: bytes, file: str, need_run: bool = True) -> Script:
    """Parses a test's content. Raises a `PylitError` that names the line of a bad directive."""
    script = Script(file)
    run_each_lines: list[ScriptDirective] = []
    for line, keyword, text in scan(data, KEYWORDS):
        if "\r" in text and _has_lone_cr_line_ends(data, text):
            raise PylitError("the lines end in CR alone, so they read as one", file, 1, "Save it with LF or CRLF ends.")
        try:
            if keyword == RUN:
                add_command(script.steps, keyword, text, line)
            elif keyword in CONDITIONS:
                add_conditions(script.conditions.setdefault(keyword, []), keyword, text, line)
            elif keyword in (DEFINE, REDEFINE):
                add_definition(script.steps, keyword, text, line)
            elif keyword == RUN_EACH:
                _add_run_each(script, run_each_lines, text, line)
            elif keyword == ALLOW_RETRIES:
                _set_retries(script, text, line)
            elif keyword == END and not text.strip():  # `END.` counts only at the end of a line
                script.end = line
                break
        except PylitError as error:
            raise script.error_at(line, error) from None
    _refuse_unfinished(script, run_each_lines)
    if need_run and not any(step.keyword == RUN for step in script.steps):
        raise no_run_line_error(script, data)
    return script


def _has_lone_cr_line_ends(data: bytes, directive_text: str) -> bool:
    """Whether the file has the line ends of classic Mac OS, so that the directive has swallowed the lines below it."""
    _, _, swallowed = directive_text.partition("\r")
    return b"\n" not in data and bool(swallowed.strip())


def _refuse_unfinished(script: Script, run_each_lines: list[ScriptDirective]) -> None:
    """Raises `PylitError` for a directive that ends in a backslash and was never continued."""
    # A step is continued only by the very next step, so any may be unfinished. Of the other kinds, only the last may.
    candidates = script.steps + run_each_lines[-1:]
    for conditions in script.conditions.values():
        candidates += conditions[-1:]
    for directive in candidates:
        if directive.text.endswith("\\"):
            cause = f"{directive.keyword} ends in '\\' but is not continued"
            hint = f"Continue it on a line that starts with {directive.keyword}, or remove the '\\'."
            raise PylitError(cause, script.file, directive.last_line, hint)


def add_command(steps: list[ScriptDirective], keyword: str, text: str, line: int) -> None:
    """Adds a line such as `RUN:` as a new step, or to the last step if that ends in a backslash."""
    text = substitute_line_number(text, line).rstrip()
    if unfinished := _pop_unfinished(steps, keyword):
        steps.append(ScriptDirective(keyword, unfinished.text[:-1] + text, unfinished.line, line))
    else:
        steps.append(ScriptDirective(keyword, text, line, line))


def add_definition(steps: list[ScriptDirective], keyword: str, text: str, line: int) -> None:
    """Adds a line such as `DEFINE:` as a new step, or to the last step if that ends in a backslash."""
    text = substitute_line_number(text, line)
    definition = _join_with_space(steps, keyword, text, line)
    if not definition.text.endswith("\\"):
        split_definition(definition)  # raises if it is malformed
    steps.append(definition)


def add_conditions(conditions: list[ScriptDirective], keyword: str, text: str, line: int) -> None:
    """Adds the comma-separated conditions of a line such as `REQUIRES:`. The first may continue the line before."""
    added = [ScriptDirective(keyword, part.strip(), line, line) for part in text.split(",") if part.strip()]
    if unfinished := _pop_unfinished(conditions, keyword):
        if not added:
            raise _empty_continuation_error(keyword)
        added[0] = ScriptDirective(keyword, unfinished.text[:-1] + added[0].text, unfinished.line, line)
    for condition in added:
        if condition.text != "*" and not condition.text.endswith("\\"):
            features_in(condition.text)  # raises if it is malformed
    conditions += added


def split_definition(definition: ScriptDirective) -> tuple[str, str]:
    """Returns the name and the value of a definition such as `%{cc} = clang -O2`."""
    name, equals, value = (part.strip() for part in definition.text.partition("="))
    example = f"Write it as '{definition.keyword} %{{name}} = value'."
    if not equals:
        raise PylitError(f"{definition.keyword} has no '='", hint=example)
    if not re.fullmatch(r"%\{[_a-zA-Z][-_:0-9a-zA-Z]*\}", name):
        rule = "A name starts with a letter or '_', and goes on with those, digits, '-' and ':'."
        raise PylitError(f"'{name}' cannot be the name of a substitution", hint=f"{example} {rule}")
    return name, value


def _set_retries(script: Script, text: str, line: int) -> None:
    if script.retries:
        raise PylitError(f"{ALLOW_RETRIES} was already given on line {script.retries.line}", hint="Keep one of them.")
    try:
        int(text)
    except ValueError:
        hint = f"Write it as '{ALLOW_RETRIES} 2'."
        raise PylitError(f"{ALLOW_RETRIES} takes a whole number, not '{text.strip()}'", hint=hint) from None
    script.retries = ScriptDirective(ALLOW_RETRIES, text, line, line)


def _pop_unfinished(directives: list[ScriptDirective], keyword: str) -> ScriptDirective | None:
    """Removes and returns the last directive, if a line with that keyword continues it."""
    if directives and directives[-1].keyword == keyword and directives[-1].text.endswith("\\"):
        return directives.pop()
    return None


def _join_with_space(directives: list[ScriptDirective], keyword: str, text: str, line: int) -> ScriptDirective:
    """Returns the line as a directive. If it continues the last one, that is removed, and joined to it by one space."""
    unfinished = _pop_unfinished(directives, keyword)
    if unfinished is None:
        return ScriptDirective(keyword, text.strip(), line, line)
    if not text.strip():
        raise _empty_continuation_error(keyword)
    start = unfinished.text[:-1].rstrip()
    return ScriptDirective(keyword, f"{start} {text.strip()}", unfinished.line, line)


def _empty_continuation_error(keyword: str) -> PylitError:
    return PylitError(f"this {keyword} continues the one before, but is empty", hint="Remove it, and the '\\' above.")


# `RUN-EACH:` makes one case of a test for each combination of values.


def _add_run_each(script: Script, run_each_lines: list[ScriptDirective], text: str, line: int) -> None:
    directive = _join_with_space(run_each_lines, RUN_EACH, text, line)
    run_each_lines.append(directive)
    if not directive.text.endswith("\\"):
        script.axes = _with_axis(script.axes, directive.text)


def _with_axis(axes: Axes, text: str) -> Axes:
    """Returns the axes and one more, from a text such as `gpu = gfx90a, gfx1100`."""
    name, equals, listed = (part.strip() for part in text.partition("="))
    values = tuple(value.strip() for value in listed.split(","))
    if not equals:
        raise PylitError("RUN-EACH: has no '='", hint=_RUN_EACH_EXAMPLE)
    is_name = name.isascii() and name.replace("-", "_").isidentifier() and not name.startswith("-")
    if not is_name:
        cause = f"RUN-EACH: needs a name of letters, digits, '_' and '-', not '{name}'"
        raise PylitError(cause, hint=_RUN_EACH_EXAMPLE)
    if name == "lane":
        raise PylitError("RUN-EACH: cannot give 'lane', as `lane=NAME` says which lane runs", hint="Use another name.")
    if name in axes:
        raise PylitError(f"RUN-EACH: gives '{name}' a second time", hint="List its values once; '\\' continues a line.")
    if not all(values):
        raise PylitError(f"RUN-EACH: has an empty value for '{name}'", hint=_RUN_EACH_EXAMPLE)
    case_count = len(values)
    for other_values in axes.values():
        case_count *= len(other_values)
    if case_count > MAX_CASES:
        raise PylitError(f"RUN-EACH: makes {case_count} cases, over the limit of {MAX_CASES}", hint="Split the test.")
    if len(set(values)) < len(values):
        repeated = next(value for index, value in enumerate(values) if value in values[:index])
        raise PylitError(f"RUN-EACH: lists '{repeated}' twice", hint="Remove one: each case needs a name of its own.")
    return {**axes, name: values}


def variants(axes: Axes) -> list[Variant]:
    """Returns every combination of values, with the last name varying fastest. With no axes, there is none."""
    if not axes:
        return []
    return [tuple(zip(axes, values, strict=True)) for values in product(*axes.values())]


def is_case(variant: Variant, axes: Axes) -> bool:
    """Whether the axes allow that variant. With no axes, only the empty one is allowed."""
    return len(variant) == len(axes) and all(value in axes.get(name, ()) for name, value in variant)


# Questions about a whole file.


def features_used(path: str) -> set[str]:
    """Returns the features that the conditions of the test at that path name."""
    if os.path.isdir(path):
        return set()
    script = parse(read_test(path), path, need_run=False)
    features: set[str] = set()
    for conditions in script.conditions.values():
        for condition in conditions:
            features.update(condition_features(condition))
    return features


def condition_features(condition: ScriptDirective) -> Sequence[str]:
    """Returns the features that one of a script's conditions names."""
    if condition.text == "*" or condition.text.endswith("\\"):
        return ()
    return features_in(condition.text)


def has_run_line(data: bytes) -> bool:
    """Whether a file looks like a test, because it has `RUN:` at the start of a word.

    A file in UTF-16 or UTF-32 counts too, so that it is reported as a bad test and is not silently left out.
    """
    at = data.find(b"RUN:")
    while at >= 0:
        if starts_word(data, at):
            return True
        at = data.find(b"RUN:", at + 1)
    return wide_encoding(data) is not None and has_run_line(data.replace(b"\0", b""))


def no_run_line_error(script: Script, data: bytes) -> PylitError:
    """Returns the error for a test with no RUN line, with the likeliest reason for that."""
    if encoding := wide_encoding(data):
        return PylitError(f"the test is in {encoding}, so no RUN: line is found", script.file, 1, "Save it as UTF-8.")
    if script.end and b"RUN:" in data:
        hint = "Nothing is read after a line that ends in 'END.': move the RUN: lines above it, or reword it."
        return PylitError("the test has no RUN: line before this 'END.'", script.file, script.end, hint)
    # A line may start with `run:`, with `RUN :`, or with `RUN` and no colon.
    near_miss = re.search(rb"(?im)^[^\w\n]*(RUN[ \t]*:|(?-i:RUN)\b)", data)
    if near_miss and not data.startswith(b"-EACH:", near_miss.end()):
        line = data.count(b"\n", 0, near_miss.start()) + 1
        return PylitError("the test has no RUN: line", script.file, line, f"Write '{near_miss[1].decode()}' as 'RUN:'.")
    hint = "Add one, such as '// RUN: tool %s | FileCheck %s'. If this file is not a test, list it in `excludes`."
    return PylitError("the test has no RUN: line", script.file, 1, hint)
