"""Writes the directives of a block: their suffixes, their anchors and their escapes.

A pattern is held to both ends of its line. FileCheck would otherwise find `ret i32 1` in `ret i32 16`, and `call` in
`tail call`. LLVM's scripts write no anchors, so a file of theirs gets none.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from filecheck.generate.blocks import Block, Row
from filecheck.generate.merging import Alternatives, MergedPart
from filecheck.generate.old_checks import OldChecks, OldLine
from filecheck.generate.output import Layout, Output, Unit, Variable
from filecheck.generate.styles.lines import ANYTHING
from filecheck.generate.variables import Variables
from filecheck.syntax.directives import EMPTY, NEXT, NOT, PLAIN, SAME
from filecheck.syntax.source import decode, encode
from filecheck.update import NoEdit
from filecheck.update.rewrite import pattern_for

_MAY_NEED_ESCAPING = re.compile(r"[{\[:\\]|END\.|\*/")
_MAX_BACK_REFERENCE = 9  # a pattern cannot use a variable that it has itself defined in a later group than this


class Directive(NamedTuple):
    kind: str
    pattern: str  # with the indentation of its line
    old: OldLine | None = None  # the one that it replaces
    choices: Sequence[Alternatives] = ()


class DirectiveWriter:
    def __init__(self, variables: Variables, old: OldChecks, layout: Layout, keep_lines: bool) -> None:
        """With `keep_lines`, an old directive that still holds stays as it is written."""
        self._variables = variables
        self._old = old
        outside = [line.pattern for lines in old.others.values() for line in lines if not line.pattern.startswith("@")]
        self._old_kinds = {"attributes" if text.startswith("attributes") else "metadata" for text in outside}
        self._layout = layout
        self._keep_lines = keep_lines
        self._last_checked: dict[Output, int] = {}  # the number of a line

    def write(self, block: Block) -> list[Directive]:
        """Must be called for every block, in the order of the output."""
        self._variables.start(block)
        unit = block.outputs[0].units[block.key]
        if not unit.is_required and self._is_left_out(block):
            return []
        directives: list[Directive] = []
        for row in block.rows:
            kind = self._kind(row, block.outputs, unit)
            if kind == PLAIN and unit.not_skipped and directives and directives[-1].kind != NOT:
                directives.append(Directive(NOT, "{{" + unit.not_skipped + "}}"))
            directives += self._directives(row, kind)
        return directives

    def _is_left_out(self, block: Block) -> bool:
        """Whether a line outside the functions gets no check.

        Old checks may have left one out on purpose: it differs on another lane, or LLVM's script was told to.
        """
        by_llvm = self._layout.by_llvm
        if block.key.kind == "data" or (by_llvm and block.old):
            return by_llvm and not block.old
        name = self._variables.defined_name([line.variables[0] for line in block.rows[0].lines])
        if name is None:  # no check refers to it
            return True
        if block.old or not self._keep_lines:
            return False
        return name in self._old.names or (by_llvm and block.key.kind not in self._old_kinds)

    def _kind(self, row: Row, outputs: Sequence[Output], unit: Unit) -> str:
        """A line gets a -NEXT if the line above it is checked in each output."""
        kind = row.lines[0].kind
        if kind == NOT:
            return kind
        follows = True
        for output, line in zip(outputs, row.lines, strict=True):
            follows = follows and self._last_checked.get(output) == line.number - 1
            self._last_checked[output] = line.number
        # An old gap stays, since another lane may have something in it. LLVM's scripts chain no lines of data.
        had_gap = self._keep_lines and row.old and row.old.kind == PLAIN and unit.not_skipped != ANYTHING
        is_header = unit.kind == "function" and row.lines[0] is unit.lines[0]
        is_unchained = is_header or (self._layout.by_llvm and unit.kind != "function")
        return NEXT if kind == PLAIN and follows and not had_gap and not is_unchained else kind

    def _directives(self, row: Row, kind: str) -> Iterator[Directive]:
        if kind == EMPTY:
            yield Directive(kind, "", row.old)
            return
        pattern = _Pattern(row, self._variables, self._layout)
        texts = pattern.texts()
        old = row.old
        if self._keep_lines and old and [text.strip() for text in texts] != [old.pattern]:
            if self._variables.adopt(old, row.lines):
                indent = "" if old.pattern.startswith("{{^}}") else row.lines[0].indent
                yield Directive(kind, indent + old.pattern, old)
                return
            if not texts:
                raise NoEdit("this line would have to change, and the outputs differ too much in it", old.number + 1)
        for name, values in pattern.definitions.items():
            self._variables.define(name, values)
        yield Directive(kind, texts[0], old, pattern.choices)
        yield from (Directive(SAME, text) for text in texts[1:])


class _Pattern:
    """The pattern for one row. It defines nothing until the writer takes its `definitions`."""

    def __init__(self, row: Row, variables: Variables, layout: Layout) -> None:
        self._row = row
        self._variables = variables
        self._layout = layout
        self.definitions: dict[str, Sequence[Variable]] = {}
        self.choices: list[Alternatives] = []
        self._new_names: dict[tuple[Variable, ...], str] = {}
        self._too_late: set[str] = set()  # the names that this directive defines and cannot use
        self._groups = 1  # at least as many as FileCheck's expression has so far

    def texts(self) -> list[str]:
        """Returns the pattern, and after it those of any -SAME that it has to go on in."""
        parts = self._row.parts
        if parts is None:
            return []
        start, end = self._anchors()
        texts = [start]
        hints = self._old_names(parts)
        for index, part in enumerate(parts):
            if isinstance(part, str):
                is_last = index + 1 == len(parts)
                texts[-1] += _escaped(part, end[:2] if is_last else _opening(parts[index + 1]))
            elif isinstance(part, list):
                if self._too_late and self._new_names.get(tuple(part)) in self._too_late:
                    self._go_on_in_same(texts)
                texts[-1] += self._variable(part, next(hints, None))
            else:
                self._groups += 1 + part.regex.count("(")
                texts[-1] += "{{" + part.regex + "}}"
                if isinstance(part, Alternatives):
                    self.choices.append(part)
        texts[-1] = (texts[-1] + end).replace(r"{{\{}}{{$}}", r"{{\{$}}")
        return texts

    def _old_names(self, parts: Sequence[MergedPart]) -> Iterator[str]:
        """Yields the name of each variable in the old directive, if that has as many as this one."""
        slots = self._row.old.slots if self._row.old else []
        if len(slots) == sum(isinstance(part, list) for part in parts):
            yield from (slot.name for slot in slots)

    def _anchors(self) -> tuple[str, str]:
        """Returns what comes before the line's text, and what comes after."""
        lines = self._row.lines
        layout = self._layout
        indent = lines[0].indent
        if lines[0].kind == NOT or layout.by_llvm:
            return indent, ""
        from_start = any(line.from_start for line in lines) or layout.strict_whitespace
        endings = {line.ending for line in lines}
        ending = "" if "" in endings else max(endings, key=len)
        if not ending and layout.match_full_lines:
            ending = ".*"
        return "{{^}}" + indent if from_start else indent, "{{" + ending + "}}" if ending else ""

    def _go_on_in_same(self, texts: list[str]) -> None:
        if self._layout.allows_same:
            written = texts[-1].rstrip()
            texts[-1:] = written, "{{^}}" + texts[-1].removeprefix(written)
            self._too_late.clear()
            self._groups = 1

    def _variable(self, values: list[Variable], hint: str | None) -> str:
        regex = values[0].regex
        name = self._variables.defined_name(values) or self._new_names.get(tuple(values))
        if name:
            return "{{" + regex + "}}" if name in self._too_late else f"[[{name}]]"
        name = self._variables.new_name(values, self.definitions, hint)
        self.definitions[name] = values
        self._new_names[tuple(values)] = name
        self._groups += 1
        if self._groups > _MAX_BACK_REFERENCE:
            self._too_late.add(name)
        self._groups += regex.count("(")
        return f"[[{name}:{regex}]]"


def _opening(part: MergedPart) -> str:
    return "[[" if isinstance(part, list) else "{{"


@lru_cache(maxsize=4096)
def _escaped(text: str, following: str) -> str:
    if not _MAY_NEED_ESCAPING.search(text):
        return text
    if following == "[[" and not text.endswith("[["):  # FileCheck reads `[[[X]]` as a bracket and a variable
        following = " "
    return decode(pattern_for([encode(text)], after=encode(following)))
