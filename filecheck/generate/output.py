"""A tool's output as the generator sees it. `styles` makes these values, and the other modules work on them.

An `Output` is a list of `Unit`s, such as functions. A unit has `Line`s, and a line has parts:

    %sum = add i32 %a, 1        Variable(%sum)    " = add i32 "    Variable(%a)    ", 1"
"""

from collections.abc import Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from filecheck.syntax.directives import PLAIN

# How long a variable lives. An "annotation" is an attribute group or a metadata node, and lives to the module's end.
Scope = Literal["function", "module", "annotation"]


class Variable(NamedTuple):
    """Text that a renumbering would change."""

    key: Hashable  # the same wherever an output mentions this value, and different for every other value
    text: str
    regex: str
    name: str  # what to call it; "TMP#" asks for TMP0, TMP1 and so on
    scope: Scope = "function"


class Expression(NamedTuple):
    """Text that is matched by a regular expression, such as a path."""

    regex: str


Part = str | Variable | Expression


class Line(NamedTuple):
    """What one directive checks."""

    number: int  # in the output
    text: str  # without blanks at its ends
    parts: Sequence[Part]
    indent: str = ""
    kind: str = PLAIN  # of the directive; a PLAIN line gets a -NEXT if the line above it is checked
    from_start: bool = True  # False if nothing valid could stand in front of it, which saves a `{{^}}`
    ending: str = "$"  # an expression for the rest of the line; "" leaves the rest unchecked

    @property
    def variables(self) -> list[Variable]:
        return [part for part in self.parts if isinstance(part, Variable)]

    @property
    def shape(self) -> tuple[Part, ...]:
        """Is equal for two lines that differ only in the names of their values."""
        return tuple(Expression(part.regex) if isinstance(part, Variable) else part for part in self.parts)


# The first three must be checked. "data" is checked if the outputs that share a prefix agree on it. The definition
# of an annotation is too, provided that a line which is checked refers to it.
UnitKind = Literal["function", "code", "text", "data", "attributes", "metadata"]


class Unit(NamedTuple):
    """Lines that get their checks under one prefix."""

    kind: UnitKind
    name: str  # identifies it in another output; a function's has `*` for what varies from one machine to the next
    lines: Sequence[Line]
    not_skipped: str = ""  # an expression for what must not lie between two of the lines, where some are left out

    @property
    def is_required(self) -> bool:
        return self.kind in ("function", "code", "text")


class UnitKey(NamedTuple):
    kind: UnitKind
    name: str
    repeat: int  # how many units of that name came before it, as in an output with several modules


class Output:
    """What one call of FileCheck was given."""

    def __init__(self, label: str, prefixes: Sequence[str], units: Sequence[Unit]) -> None:
        self.label = label
        self.prefixes = prefixes
        self.units: dict[UnitKey, Unit] = {}
        repeats: dict[tuple[str, str], int] = {}
        for unit in units:
            repeat = repeats.get((unit.kind, unit.name), 0)
            repeats[unit.kind, unit.name] = repeat + 1
            self.units[UnitKey(unit.kind, unit.name, repeat)] = unit


class Header(NamedTuple):
    """How the first line of an LLVM function is checked. LLVM's scripts have written it in several ways:

    LABEL: define i32 @f(           SAME: i32 [[A:%.*]]) {
    LABEL: define i32 @f            SAME: (i32 [[A:%.*]]) {
    LABEL: define {{[^@]+}}@f       SAME: (i32 [[A:%.*]]) {
    LABEL: @f(
    """

    start: Literal["define", "any type", "name"] = "define"
    parenthesis_in_label: bool = True
    arguments: Literal["in same", "in same if variables", "unchecked"] = "in same if variables"


class Layout(NamedTuple):
    """How the checks of one file are written."""

    # These follow from the flags of the file's FileCheck calls.
    strict_whitespace: bool = False
    match_full_lines: bool = False
    scoped_variables: bool = False
    allows_same: bool = True  # whether a -SAME can be held to the place where the directive above it stopped
    # Whether all of the output is checked, so that the checks may forbid anything more.
    is_complete: bool = True
    # The rest is for a file that one of LLVM's scripts wrote.
    by_llvm: bool = False
    header: Header = Header()  # for a function that has no checks yet
    old_headers: Mapping[str, Header] = MappingProxyType({})
    block_variables: bool = True  # False if the label of a block is checked by its name
    function_attributes: bool = False  # whether `; Function Attrs:` is checked
