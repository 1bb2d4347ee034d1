"""Reads a test's directives: `RUN:`, its conditions, `DEFINE:` and the rest."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.script.cases import Axes, add_axis
from pylit.script.conditions import features_in
from pylit.script.scan import RUN, RUN_EACH, read_test, scan, starts_word, substitute_line_number, wide_encoding

CONDITIONS = REQUIRES, UNSUPPORTED, XFAIL = "REQUIRES:", "UNSUPPORTED:", "XFAIL:"
DEFINE, REDEFINE, ALLOW_RETRIES, END = "DEFINE:", "REDEFINE:", "ALLOW_RETRIES:", "END."
KEYWORDS = (RUN, *CONDITIONS, DEFINE, REDEFINE, ALLOW_RETRIES, END, RUN_EACH)


class Directive(NamedTuple):
    """A command, a definition, or one condition of a list, with its continuations joined."""

    keyword: str
    text: str
    line: int
    last_line: int


class Script:
    """All that a test's directives say."""

    __slots__ = ("axes", "conditions", "end", "file", "retries", "steps")

    def __init__(self, file: str) -> None:
        self.file = file
        self.steps: list[Directive] = []  # RUN:, DEFINE: and REDEFINE:, in order
        self.conditions: dict[str, list[Directive]] = {}  # by keyword
        self.retries: Directive | None = None
        self.axes: Axes = {}
        self.end: int | None = None  # the line of `END.`

    def place(self, error: PylitError, line: int | None) -> PylitError:
        """An error that was raised with no place, put at that line."""
        return PylitError(error.cause, self.file, line, error.hint)


def parse(data: bytes, file: str, need_run: bool = True) -> Script:
    """Raises a `PylitError` that names the line of a bad directive."""
    script = Script(file)
    each: list[Directive] = []
    for line, keyword, text in scan(data, KEYWORDS):
        if "\r" in text and b"\n" not in data and text.partition("\r")[2].strip():
            raise PylitError("the lines end in CR alone, so they read as one", file, 1, "Save it with LF or CRLF ends.")
        try:
            if keyword == RUN:
                add_command(script.steps, keyword, text, line)
            elif keyword in CONDITIONS:
                add_conditions(script.conditions.setdefault(keyword, []), keyword, text, line)
            elif keyword in (DEFINE, REDEFINE):
                add_definition(script.steps, keyword, text, line)
            elif keyword == RUN_EACH:
                _add_axis(script, each, text, line)
            elif keyword == ALLOW_RETRIES:
                _set_retries(script, text, line)
            elif not text.strip():
                script.end = line
                break
        except PylitError as error:
            raise script.place(error, line) from None
    for directive in (*script.steps, *each[-1:], *(last for some in script.conditions.values() for last in some[-1:])):
        if directive.text.endswith("\\"):
            hint = f"Continue it on a line that starts with {directive.keyword}, or remove the '\\'."
            raise PylitError(f"{directive.keyword} ends in '\\' but is not continued", file, directive.last_line, hint)
    if need_run and not any(step.keyword == RUN for step in script.steps):
        raise no_run_line(script, data)
    return script


def add_command(steps: list[Directive], keyword: str, text: str, line: int) -> None:
    """Adds a line such as `RUN:` to the steps, or to the last one if that ends in a backslash."""
    text = substitute_line_number(text, line).rstrip()
    if last := _take_unfinished(steps, keyword):
        steps.append(Directive(keyword, last.text[:-1] + text, last.line, line))
    else:
        steps.append(Directive(keyword, text, line, line))


def add_definition(steps: list[Directive], keyword: str, text: str, line: int) -> None:
    """Adds a line such as `DEFINE:`. Its lines are joined by one space."""
    whole = _joined(steps, keyword, substitute_line_number(text, line), line)
    if not whole.text.endswith("\\"):
        split_definition(whole)
    steps.append(whole)


def add_conditions(conditions: list[Directive], keyword: str, text: str, line: int) -> None:
    """Adds the comma-separated conditions of a line such as `REQUIRES:`."""
    added = [Directive(keyword, part.strip(), line, line) for part in text.split(",") if part.strip()]
    if last := _take_unfinished(conditions, keyword):
        if not added:
            raise _empty_continuation(keyword)
        added[0] = Directive(keyword, last.text[:-1] + added[0].text, last.line, line)
    for condition in added:
        if condition.text != "*" and not condition.text.endswith("\\"):
            features_in(condition.text)
    conditions += added


def split_definition(definition: Directive) -> tuple[str, str]:
    """The name and the value."""
    name, equals, value = (part.strip() for part in definition.text.partition("="))
    example = f"Write it as '{definition.keyword} %{{name}} = value'."
    if not equals:
        raise PylitError(f"{definition.keyword} has no '='", hint=example)
    if not re.fullmatch(r"%\{[_a-zA-Z][-_:0-9a-zA-Z]*\}", name):
        rule = "A name starts with a letter or '_', and goes on with those, digits, '-' and ':'."
        raise PylitError(f"'{name}' cannot be the name of a substitution", hint=f"{example} {rule}")
    return name, value


def features_used(path: str) -> set[str]:
    """The features that a test's conditions name."""
    if os.path.isdir(path):
        return set()
    script = parse(read_test(path), path, need_run=False)
    return {name for some in script.conditions.values() for condition in some for name in named_by(condition)}


def named_by(condition: Directive) -> Sequence[str]:
    """The features in one of a script's conditions."""
    return () if condition.text == "*" or condition.text.endswith("\\") else features_in(condition.text)


def has_run_line(data: bytes) -> bool:
    """Whether a file looks like a test: it has `RUN:` at the start of a word, if only in UTF-16."""
    at = data.find(b"RUN:")
    while at >= 0:
        if starts_word(data, at):
            return True
        at = data.find(b"RUN:", at + 1)
    return wide_encoding(data) is not None and has_run_line(data.replace(b"\0", b""))


def _take_unfinished(directives: list[Directive], keyword: str) -> Directive | None:
    if directives and directives[-1].keyword == keyword and directives[-1].text.endswith("\\"):
        return directives.pop()
    return None


def _joined(directives: list[Directive], keyword: str, text: str, line: int) -> Directive:
    last = _take_unfinished(directives, keyword)
    if last is None:
        return Directive(keyword, text.strip(), line, line)
    if not text.strip():
        raise _empty_continuation(keyword)
    return Directive(keyword, f"{last.text[:-1].rstrip()} {text.strip()}", last.line, line)


def _empty_continuation(keyword: str) -> PylitError:
    return PylitError(f"this {keyword} continues the one before, but is empty", hint="Remove it, and the '\\' above.")


def _add_axis(script: Script, each: list[Directive], text: str, line: int) -> None:
    each.append(_joined(each, RUN_EACH, text, line))
    if not each[-1].text.endswith("\\"):
        script.axes = add_axis(script.axes, each[-1].text)


def _set_retries(script: Script, text: str, line: int) -> None:
    if script.retries:
        raise PylitError(f"{ALLOW_RETRIES} was already given on line {script.retries.line}", hint="Keep one of them.")
    try:
        int(text)
    except ValueError:
        hint = f"Write it as '{ALLOW_RETRIES} 2'."
        raise PylitError(f"{ALLOW_RETRIES} takes a whole number, not '{text.strip()}'", hint=hint) from None
    script.retries = Directive(ALLOW_RETRIES, text, line, line)


def no_run_line(script: Script, data: bytes) -> PylitError:
    if encoding := wide_encoding(data):
        return PylitError(f"the test is in {encoding}, so no RUN: line is found", script.file, 1, "Save it as UTF-8.")
    if script.end and b"RUN:" in data:
        hint = "Nothing is read after a line that ends in 'END.': move the RUN: lines above it, or reword it."
        return PylitError("the test has no RUN: line before this 'END.'", script.file, script.end, hint)
    if near := re.search(rb"(?im)^[^\w\n]*(RUN[ \t]*:|(?-i:RUN)\b)", data):
        line, found = data.count(b"\n", 0, near.start()) + 1, near[1].decode()
        if not data.startswith(b"-EACH:", near.end()):
            return PylitError("the test has no RUN: line", script.file, line, f"Write '{found}' as 'RUN:'.")
    hint = "Add one, such as '// RUN: tool %s | FileCheck %s'. If this file is not a test, list it in `excludes`."
    return PylitError("the test has no RUN: line", script.file, 1, hint)
