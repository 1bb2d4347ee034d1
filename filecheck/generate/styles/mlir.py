"""Reads MLIR. A function is a unit, and so is each stretch of lines between two functions.

A name belongs to its region: the `%0` in the two branches of an `scf.if` are two values, and get two variables.
"""

import re
from collections.abc import Iterator
from itertools import count

from filecheck.functions import find_functions
from filecheck.generate.output import Line, Scope, Unit, Variable
from filecheck.generate.styles.lines import ANYTHING, OutputText, variable_name
from filecheck.syntax.directives import LABEL, PLAIN, SAME

_NAME = r"[-\w$.]+"
_TOKEN = re.compile(rf'[%^#]{_NAME}|"(?:[^"\\]|\\.)*"')
_ALIAS = re.compile(rf"(#{_NAME}) = ")
_RESULTS = re.compile(rf"%{_NAME}(?::[0-9]+)?(?:, %{_NAME}(?::[0-9]+)?)* = ")
_OPENS_REGION = re.compile(r"\{\s*(?://.*)?$")
_UP_TO_NAME = re.compile(rf'.*?(?:@(?:{_NAME}|"[^"]*")[( <]?|sym_name = "[^"]*")')
_MADE_UP_NAME = re.compile(r"(arg|bb|map|set|loc)[0-9]*")
_REGEX = "[^ ,:]+"


def read(output: OutputText) -> list[Unit]:
    return list(_Reader(output).units())


class _Reader:
    def __init__(self, output: OutputText) -> None:
        self._output = output
        self._aliases = {found[1] for text in output.lines if (found := _ALIAS.match(text))}
        self._regions: list[dict[str, Variable]] = [{}]  # the names of each open region, outermost first
        self._undefined: set[object] = set()  # the keys of the values that have been used before their definition
        self._keys = count()
        self._scope: Scope = "module"
        # Of the line that is being read:
        self._results_end = 0
        self._has_only_arguments = False
        self._opened: dict[str, Variable] | None = None  # the region that it opens

    def units(self) -> Iterator[Unit]:
        output = self._output
        if start := output.nothing_more(-1):
            yield Unit("code", "start", start)
        name = ""
        position = 0
        for function in find_functions(output.lines, "mlir"):
            yield from self._code_unit(name, position, function.start)
            name = output.unit_name(function.name)
            self._scope = "function"
            lines = [*self._header(function.start), *self._lines(function.start + 1, function.end)]
            self._scope = "module"
            yield Unit("function", name, [*lines, *output.nothing_more(function.end)], ANYTHING)
            position = function.end
        yield from self._code_unit(name, position, len(output.lines))

    def _code_unit(self, function_above: str, start: int, end: int) -> Iterator[Unit]:
        if lines := self._lines(start, end):
            yield Unit("code", f"after {function_above}", [*lines, *self._output.nothing_more(end)], ANYTHING)

    def _header(self, number: int) -> list[Line]:
        """A -LABEL cannot use variables, so what comes after the name follows it in a -SAME."""
        text = self._output.lines[number]
        up_to_name = _UP_TO_NAME.match(text)
        assert up_to_name
        whole = self._line(number, is_header=True)
        label = self._output.line(number, text=up_to_name[0].rstrip())
        first = whole.parts[0]
        can_split = isinstance(first, str) and first.startswith(label.text) and self._output.layout.allows_same
        if not whole.variables or not can_split:
            return [whole._replace(kind=PLAIN if whole.variables else LABEL)]
        assert isinstance(first, str)
        after_name = first.removeprefix(label.text)
        rest_parts = [part for part in (after_name.lstrip(), *whole.parts[1:]) if part]
        indent = after_name.removesuffix(after_name.lstrip())
        rest = Line(number, whole.text.removeprefix(label.text).lstrip(), rest_parts, indent, SAME)
        return [label._replace(kind=LABEL, ending=""), rest]

    def _lines(self, start: int, end: int) -> list[Line]:
        return [self._line(number) for number in range(start, end) if self._output.lines[number]]

    def _line(self, number: int, is_header: bool = False) -> Line:
        text = self._output.lines[number].strip()
        if text.startswith("}") and len(self._regions) > 1:
            self._regions.pop()
        elif text.startswith("// -----"):  # the next module follows
            self._regions = [{}]
        results = _RESULTS.match(text)
        self._results_end = results.end() if results else 0
        self._has_only_arguments = is_header or text.startswith("^")
        self._opened = {} if _OPENS_REGION.search(text) else None
        line = self._output.line(number, _TOKEN, self._variable)
        if self._opened is not None:
            self._regions.append(self._opened)
        return line

    def _variable(self, token: re.Match[str]) -> Variable | None:
        text = token[0]
        if text[0] == "%":
            return self._value(text, is_result=token.start() < self._results_end)
        if text[0] == "^":
            return self._regions[-1].get(text) or self._new(text, self._regions[-1], self._scope)
        if text in self._aliases:
            return self._regions[0].get(text) or self._new(text, self._regions[0], "module")
        return None

    def _value(self, text: str, is_result: bool) -> Variable:
        here = self._regions[-1]
        if is_result or self._has_only_arguments:
            region = here if is_result or self._opened is None else self._opened
            known = region.get(text)
            if known and known.key in self._undefined:
                self._undefined.remove(known.key)
                return known
            return self._new(text, region, self._scope)
        for region in (self._opened or {}, *reversed(self._regions)):
            if text in region:
                return region[text]
        if self._opened is not None:  # as the `%i` in `scf.for %i = %a to %b {`
            return self._new(text, self._opened, self._scope)
        variable = self._new(text, here, self._scope)
        self._undefined.add(variable.key)
        return variable

    def _new(self, text: str, region: dict[str, Variable], scope: Scope) -> Variable:
        made_up = _MADE_UP_NAME.fullmatch(text, 1)
        name = made_up[1].upper() + "#" if made_up else variable_name(text, "BB#" if text[0] == "^" else "VAL#")
        regex = "[-a-zA-Z0-9_$.]+" if text[0] != "%" else _REGEX
        region[text] = Variable(next(self._keys), text[1:], regex, name, scope)
        return region[text]
