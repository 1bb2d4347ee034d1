"""The part of `lit.TestRunner` that reads a test's directives for a suite's format. `runner.py` runs what it returns.

pylit's own parser, in `script/directives.py`, knows a fixed set of keywords. A format may add more, each with an
`IntegratedTestKeywordParser`, and it expects lit's objects back. So the loop over the lines is here, but the rules for
each kind of line are still those of pylit's parser.

lit labels each command with where it came from. `RUN: cc %s` on line 3 is the command `%dbg(RUN: at line 3) cc %s`.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pylit.compat.api import results
from pylit.compat.api.tests import Test
from pylit.compat.lit_modules import import_module
from pylit.compat.replacements import ALL, served
from pylit.model.errors import PylitError
from pylit.script import directives
from pylit.script.directives import ALLOW_RETRIES, DEFINE, END, REDEFINE, REQUIRES, UNSUPPORTED, XFAIL, ScriptDirective
from pylit.script.protect import restore
from pylit.script.scan import RUN, read_test, scan

# Commands as strings.

kPdbgRegex = r"""%dbg\(([^)'"]*)\)([\s\S]*)"""


def buildPdbgCommand(msg: str, cmd: str) -> str:
    return f"%dbg({msg}) {cmd}"


class TextWithPaths(str):
    """An ordinary string to the suite, which also remembers where its paths are (see `script/protect.py`).

    If the suite hands the text back unchanged, a path such as `/my tests/a.c` is still one word to the shell.
    """

    protected: str

    def __new__(cls, protected: str) -> TextWithPaths:
        text = super().__new__(cls, restore(protected))
        text.protected = protected
        return text


def split_label(command: str) -> tuple[str | None, str]:
    """Returns the text inside a command's `%dbg(...)`, if it has one, and the rest with its paths protected."""
    text = command.protected if isinstance(command, TextWithPaths) else command
    labelled = re.fullmatch(kPdbgRegex, text)
    if not labelled:
        return None, text
    label, rest = labelled.groups()
    return label, rest.removeprefix(" ")


# The steps of a script, before substitution.


@served("lit.TestRunner.ExpandableScriptDirective", fixed="add_continuation")
class ExpandableScriptDirective:
    """A command or a definition, with any lines that continue it."""

    def __init__(self, start_line_number: int, end_line_number: int, keyword: str) -> None:
        self.start_line_number = start_line_number
        self.end_line_number = end_line_number
        self.keyword = keyword

    @property
    def text(self) -> str:
        raise NotImplementedError

    def as_step(self) -> ScriptDirective:
        """Returns the same directive in the form that pylit's parser works on."""
        return ScriptDirective(self.keyword, self.text, self.start_line_number, self.end_line_number)

    def needs_continuation(self) -> bool:
        return self.text.endswith("\\")

    def get_location(self) -> str:
        first, last = self.start_line_number, self.end_line_number
        return f"at line {first}" if first == last else f"from line {first} to {last}"


@served("lit.TestRunner.CommandDirective", fixed="add_continuation")
class CommandDirective(ExpandableScriptDirective):
    """A `RUN:`, or a keyword of the same kind that a format has added."""

    def __init__(self, start_line_number: int, end_line_number: int, keyword: str, line: str) -> None:
        super().__init__(start_line_number, end_line_number, keyword)
        self.command = line.rstrip()

    @property
    def text(self) -> str:
        _, text = split_label(self.command)
        return text


@served("lit.TestRunner.SubstDirective", fixed=f"{ALL} _parse_body add_continuation")
class SubstDirective(ExpandableScriptDirective):
    """A `DEFINE:` if `new_subst` is set, and otherwise a `REDEFINE:`."""

    def __init__(self, start_line_number: int, end_line_number: int, keyword: str, new_subst: bool, line: str) -> None:
        super().__init__(start_line_number, end_line_number, keyword)
        self.new_subst = new_subst
        self.body = line
        self.name = ""
        self.value = ""
        if not self.needs_continuation():
            self.name, self.value = directives.split_definition(self.as_step())

    @property
    def text(self) -> str:
        return self.body.strip()

    def adjust_substitutions(self, substitutions: list[tuple[str, object]]) -> None:
        if self.new_subst:
            substitutions.insert(0, (self.name, self.value))
            return
        for index, (name, _) in enumerate(substitutions):
            if name == self.name:
                substitutions[index] = (name, self.value)


# Keywords.


class ParserKind(enum.IntEnum):
    """What follows a keyword."""

    TAG = 0  # nothing, as after `END.`
    COMMAND = 1
    LIST = 2  # items between commas
    SPACE_LIST = 3
    BOOLEAN_EXPR = 4  # conditions between commas, as after `REQUIRES:`
    INTEGER = 5
    CUSTOM = 6  # whatever the format's own function reads
    DEFINE = 7
    REDEFINE = 8


# The characters that a keyword may end in, for the kinds that allow more than a colon.
_KEYWORD_ENDINGS = {ParserKind.TAG: (".",), ParserKind.CUSTOM: (":", ".")}
# lit has a method for each kind of keyword, where pylit has its own parser.
_LINE_HANDLERS = """
    _handleBooleanExpr _handleCommand _handleList _handleSingleInteger _handleSpaceList _handleSubst _handleTag
    _substituteLineNumbers
"""


@served("lit.TestRunner.IntegratedTestKeywordParser", fixed=_LINE_HANDLERS)
class IntegratedTestKeywordParser:
    """Gathers the value of one keyword from all the lines that have it."""

    def __init__(
        self,
        keyword: str,
        kind: ParserKind,
        parser: Callable[[int, str, Any], Any] | None = None,
        initial_value: Any = None,
    ) -> None:
        endings = _KEYWORD_ENDINGS.get(kind, (":",))
        if not keyword.endswith(endings):
            choices = " or ".join(repr(ending) for ending in endings)
            raise ValueError(f"the {kind.name} keyword '{keyword}' must end in {choices}")
        needs_parser = kind == ParserKind.CUSTOM
        has_parser = parser is not None
        if has_parser != needs_parser:
            raise ValueError(f"the keyword '{keyword}' must have a parser if its kind is CUSTOM, and only then")
        self.keyword = keyword
        self.kind = kind
        self.parser = parser or self._parse
        self.value = initial_value
        self.parsed_lines: list[tuple[int, str]] = []

    def parseLine(self, line_number: int, line: str) -> None:
        self.parsed_lines.append((line_number, line))
        self.value = self.parser(line_number, line, self.value)

    def getValue(self) -> Any:
        return self.value

    @staticmethod
    def _handleCommand(line_number: int, line: str, output: Any, keyword: str) -> Any:
        """Adds a command to `output`. This is private in lit too, but suites' custom parsers call it."""
        return IntegratedTestKeywordParser(keyword, ParserKind.COMMAND)._parse(line_number, line, output)

    def _parse(self, line_number: int, text: str, value: Any) -> Any:
        """Returns the keyword's value, given the text of one more line and the value so far."""
        if self.kind == ParserKind.TAG:
            return value if text.strip() else True  # a tag counts only if nothing follows it
        values = [] if value is None else value
        if self.kind == ParserKind.LIST:
            values += [item.strip() for item in text.split(",")]
        elif self.kind == ParserKind.SPACE_LIST:
            values += [item.strip() for item in text.split(" ") if item.strip()]
        elif self.kind == ParserKind.INTEGER:
            values.append(int(text))
        elif self.kind == ParserKind.BOOLEAN_EXPR:
            self._add_conditions(line_number, text, values)
        else:
            self._add_step(line_number, text, values)
        return values

    def _add_conditions(self, line_number: int, text: str, conditions: list[str]) -> None:
        # This line may continue the last condition, so that one goes through pylit's parser again.
        latest = [ScriptDirective(self.keyword, last, line_number, line_number) for last in conditions[-1:]]
        directives.add_conditions(latest, self.keyword, text, line_number)
        conditions[-1:] = [condition.text for condition in latest]

    def _add_step(self, line_number: int, text: str, steps: list[ExpandableScriptDirective]) -> None:
        latest = []  # the step that this line continues, if any; pylit's parser joins the two
        if steps and steps[-1].keyword == self.keyword and steps[-1].needs_continuation():
            latest.append(steps.pop().as_step())
        if self.kind == ParserKind.COMMAND:
            directives.add_command(latest, self.keyword, text, line_number)
            step = latest[-1]
            command = buildPdbgCommand(f"{step.keyword} at line {step.line}", step.text)
            steps.append(CommandDirective(step.line, step.last_line, step.keyword, command))
        else:
            directives.add_definition(latest, self.keyword, text, line_number)
            step = latest[-1]
            is_new = self.kind == ParserKind.DEFINE
            steps.append(SubstDirective(step.line, step.last_line, step.keyword, is_new, step.text))


# Reading a whole test.


def parseIntegratedTestScript(
    test: Test, additional_parsers: Iterable[IntegratedTestKeywordParser] = (), require_script: bool = True
) -> list[Any] | results.Result:
    """Returns the test's steps, or its result if it is not to run. It adds the file's conditions to `test`."""
    try:
        runner = import_module("lit.TestRunner")
        values = runner._parseKeywords(test.getSourcePath(), additional_parsers, require_script)
    except ValueError as error:
        return results.Result(results.UNRESOLVED, str(error))
    test.xfails += values[XFAIL] or []
    test.requires += values[REQUIRES] or []
    test.unsupported += values[UNSUPPORTED] or []
    if values[ALLOW_RETRIES]:
        test.allowed_retries = values[ALLOW_RETRIES][0]
    if test.exclude_xfail and test.isExpectedToFail():
        return results.Result(results.EXCLUDED, "it is expected to fail, and --exclude-xfail leaves those out")
    if missing := test.getMissingRequiredFeatures():
        return results.Result(results.UNSUPPORTED, f"REQUIRES: is not met: {', '.join(missing)}")
    if met := test.getUnsupportedFeatures():
        return results.Result(results.UNSUPPORTED, f"UNSUPPORTED: holds: {', '.join(met)}")
    if not test.isWithinFeatureLimits():
        return results.Result(results.UNSUPPORTED, "it requires none of limit_to_features")
    return list(values[RUN])


def _parseKeywords(
    sourcepath: str, additional_parsers: Iterable[IntegratedTestKeywordParser] = (), require_script: bool = True
) -> dict[str, Any]:
    """Returns each keyword's value. For a bad directive it raises a `ValueError` that names the file and the line."""
    runner = import_module("lit.TestRunner")
    steps: list[ExpandableScriptDirective] = []
    parsers = {parser.keyword: parser for parser in _standard_parsers(runner.IntegratedTestKeywordParser, steps)}
    for parser in additional_parsers:
        if parser.keyword in parsers and parsers[parser.keyword] is not parser:
            raise ValueError(f"the keyword '{parser.keyword}' has a parser already")
        parsers[parser.keyword] = parser
    for line_number, keyword, text in runner.parseIntegratedTestScriptCommands(sourcepath, parsers.keys()):
        try:
            parsers[keyword].parseLine(line_number, text)
        except (PylitError, ValueError) as error:
            raise ValueError(f"{sourcepath}:{line_number}: {keyword} {error}") from None
        if parsers[END].value:
            break
    _check_all_finished(sourcepath, steps, parsers.values())
    retry_lines = [line_number for line_number, _ in parsers[ALLOW_RETRIES].parsed_lines]
    if len(retry_lines) > 1:
        raise ValueError(f"{sourcepath}:{retry_lines[1]}: {ALLOW_RETRIES} is given a second time")
    if require_script and not any(isinstance(step, CommandDirective) for step in steps):
        raise ValueError(f"{sourcepath}:1: the test has no RUN: line")
    return {keyword: parser.getValue() for keyword, parser in parsers.items()}


def parseIntegratedTestScriptCommands(source_path: str, keywords: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Gives the line number, the keyword and the text after it, for each line that has one of the keywords."""
    return scan(read_test(source_path), list(keywords))


def _standard_parsers(
    parser_class: type[IntegratedTestKeywordParser], steps: list[ExpandableScriptDirective]
) -> list[IntegratedTestKeywordParser]:
    """Commands and definitions all go into the one list `steps`, since their order matters."""
    return [
        parser_class(RUN, ParserKind.COMMAND, initial_value=steps),
        parser_class(DEFINE, ParserKind.DEFINE, initial_value=steps),
        parser_class(REDEFINE, ParserKind.REDEFINE, initial_value=steps),
        parser_class(REQUIRES, ParserKind.BOOLEAN_EXPR),
        parser_class(UNSUPPORTED, ParserKind.BOOLEAN_EXPR),
        parser_class(XFAIL, ParserKind.BOOLEAN_EXPR),
        parser_class(ALLOW_RETRIES, ParserKind.INTEGER),
        parser_class(END, ParserKind.TAG),
    ]


def _check_all_finished(
    file: str, steps: list[ExpandableScriptDirective], parsers: Iterable[IntegratedTestKeywordParser]
) -> None:
    """Raises `ValueError` if a step or a condition ends in a backslash that no line continues."""

    def unfinished(line_number: int, keyword: str) -> ValueError:
        return ValueError(f"{file}:{line_number}: {keyword} ends in '\\' but is not continued")

    for step in steps:
        if step.needs_continuation():
            raise unfinished(step.end_line_number, step.keyword)
    for parser in parsers:
        if parser.kind == ParserKind.BOOLEAN_EXPR and parser.value and parser.value[-1].endswith("\\"):
            last_line_number, _ = parser.parsed_lines[-1]
            raise unfinished(last_line_number, parser.keyword)
