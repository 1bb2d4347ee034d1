"""Reads a test's directives for a format, with any keywords that the format adds."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from pylit.compat import served
from pylit.compat.api import results
from pylit.compat.api.directives import CommandDirective, ExpandableScriptDirective, command_of, definition_of
from pylit.model.errors import PylitError
from pylit.script import directives
from pylit.script.directives import ALLOW_RETRIES, CONDITIONS, DEFINE, END, REDEFINE, ScriptDirective
from pylit.script.scan import RUN, read_test, scan

if TYPE_CHECKING:
    from pylit.compat.api.tests import Test

__all__ = [
    *("IntegratedTestKeywordParser", "ParserKind", "_parseKeywords"),
    *("parseIntegratedTestScript", "parseIntegratedTestScriptCommands"),
]

ParserKind = enum.IntEnum(
    "ParserKind", "TAG COMMAND LIST SPACE_LIST BOOLEAN_EXPR INTEGER CUSTOM DEFINE REDEFINE", start=0
)
_ENDINGS = {ParserKind.TAG: ".", ParserKind.CUSTOM: ":."}


class IntegratedTestKeywordParser:
    """Gathers the value of one keyword from the lines that have it."""

    def __init__(
        self,
        keyword: str,
        kind: ParserKind,
        parser: Callable[[int, str, Any], Any] | None = None,
        initial_value: Any = None,
    ) -> None:
        endings = tuple(_ENDINGS.get(kind, ":"))
        if not keyword.endswith(endings):
            raise ValueError(f"the {kind.name} keyword '{keyword}' must end in {' or '.join(map(repr, endings))}")
        if (parser is not None) != (kind == ParserKind.CUSTOM):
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
        return IntegratedTestKeywordParser(keyword, ParserKind.COMMAND)._parse(line_number, line, output)

    def _parse(self, number: int, text: str, value: Any) -> Any:
        if self.kind == ParserKind.TAG:
            return not text.strip() or value
        values = [] if value is None else value
        if self.kind == ParserKind.LIST:
            values += [item.strip() for item in text.split(",")]
        elif self.kind == ParserKind.SPACE_LIST:
            values += [item.strip() for item in text.split(" ") if item.strip()]
        elif self.kind == ParserKind.INTEGER:
            values.append(int(text))
        elif self.kind == ParserKind.BOOLEAN_EXPR:
            tail = [ScriptDirective(self.keyword, last, number, number) for last in values[-1:]]
            directives.add_conditions(tail, self.keyword, text, number)
            values[-1:] = [condition.text for condition in tail]
        else:
            self._add_step(number, text, values)
        return values

    def _add_step(self, number: int, text: str, steps: list[ExpandableScriptDirective]) -> None:
        continues = steps and steps[-1].keyword == self.keyword and steps[-1].needs_continuation()
        tail = [steps.pop().as_step()] if continues else []
        if self.kind == ParserKind.COMMAND:
            directives.add_command(tail, self.keyword, text, number)
            steps.append(command_of(tail[-1]))
        else:
            directives.add_definition(tail, self.keyword, text, number)
            steps.append(definition_of(tail[-1], new=self.kind == ParserKind.DEFINE))


def parseIntegratedTestScriptCommands(source_path: str, keywords: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    return scan(read_test(source_path), list(keywords))


def _parseKeywords(
    sourcepath: str, additional_parsers: Iterable[IntegratedTestKeywordParser] = (), require_script: bool = True
) -> dict[str, Any]:
    """Each keyword's value. A bad directive is a ValueError that names its file and line."""
    steps: list[ExpandableScriptDirective] = []
    parsers = _standard_parsers(steps)
    for parser in additional_parsers:
        if parsers.setdefault(parser.keyword, parser) is not parser:
            raise ValueError(f"the keyword '{parser.keyword}' has a parser already")
    for number, keyword, text in parseIntegratedTestScriptCommands(sourcepath, parsers):
        try:
            parsers[keyword].parseLine(number, text)
        except (PylitError, ValueError) as error:
            raise ValueError(f"{sourcepath}:{number}: {keyword} {error}") from None
        if parsers[END].value:
            break
    if fault := next(_faults(steps, parsers, require_script), None):
        raise ValueError(f"{sourcepath}:{fault[0]}: {fault[1]}")
    return {keyword: parser.getValue() for keyword, parser in parsers.items()}


def parseIntegratedTestScript(
    test: Test, additional_parsers: Iterable[IntegratedTestKeywordParser] = (), require_script: bool = True
) -> list[Any] | results.Result:
    """The test's steps, or its result if it is not to run. Its conditions are added to it."""
    try:
        found = served.module("lit.TestRunner")._parseKeywords(test.getSourcePath(), additional_parsers, require_script)
    except ValueError as error:
        return results.Result(results.UNRESOLVED, str(error))
    test.xfails += found[directives.XFAIL] or []
    test.requires += found[directives.REQUIRES] or []
    test.unsupported += found[directives.UNSUPPORTED] or []
    if found[ALLOW_RETRIES]:
        test.allowed_retries = found[ALLOW_RETRIES][0]
    if test.exclude_xfail and test.isExpectedToFail():
        return results.Result(results.EXCLUDED, "it is expected to fail, and --exclude-xfail leaves those out")
    if missing := test.getMissingRequiredFeatures():
        return results.Result(results.UNSUPPORTED, f"REQUIRES: is not met: {', '.join(missing)}")
    if met := test.getUnsupportedFeatures():
        return results.Result(results.UNSUPPORTED, f"UNSUPPORTED: holds: {', '.join(met)}")
    if not test.isWithinFeatureLimits():
        return results.Result(results.UNSUPPORTED, "it requires none of limit_to_features")
    return list(found[RUN])


def _standard_parsers(steps: list[ExpandableScriptDirective]) -> dict[str, IntegratedTestKeywordParser]:
    ordered = {RUN: ParserKind.COMMAND, DEFINE: ParserKind.DEFINE, REDEFINE: ParserKind.REDEFINE}
    kinds = ordered | dict.fromkeys(CONDITIONS, ParserKind.BOOLEAN_EXPR)
    kinds |= {ALLOW_RETRIES: ParserKind.INTEGER, END: ParserKind.TAG}
    return {
        keyword: IntegratedTestKeywordParser(keyword, kind, initial_value=steps if keyword in ordered else None)
        for keyword, kind in kinds.items()
    }


def _faults(
    steps: list[ExpandableScriptDirective], parsers: dict[str, IntegratedTestKeywordParser], need_run: bool
) -> Iterator[tuple[int, str]]:
    """What is wrong with a script as a whole, with a line for each."""
    unfinished = [(step.end_line_number, step.keyword) for step in steps if step.needs_continuation()]
    for parser in parsers.values():
        if parser.kind == ParserKind.BOOLEAN_EXPR and parser.value and parser.value[-1].endswith("\\"):
            unfinished.append((parser.parsed_lines[-1][0], parser.keyword))
    for number, keyword in unfinished:
        yield number, f"{keyword} ends in '\\' but is not continued"
    for number, _ in parsers[ALLOW_RETRIES].parsed_lines[1:]:
        yield number, f"{ALLOW_RETRIES} is given a second time"
    if need_run and not any(isinstance(step, CommandDirective) for step in steps):
        yield 1, "the test has no RUN: line"
