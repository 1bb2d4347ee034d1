"""Writes the values in a gained line as variables, where the checks around it do so.

Otherwise the new line would pin the numbers of values, and fail at the next renumbering.

    check:  CHECK: [[A:%.*]] = load / CHECK-NEXT: ret [[A]]
    input:  %1 = load / %2 = icmp %1, 0 / ret %1
    result: CHECK: [[A:%.*]] = load / CHECK-NEXT: [[TMP1:%.*]] = icmp [[A]], 0 / CHECK-NEXT: ret [[A]]

A value is a local of LLVM IR or MLIR such as `%1` or `%sum`, a metadata node `!7`, or an attribute group `#0`.
"""

import re
from collections.abc import Iterator
from itertools import count

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import LABEL
from filecheck.syntax.pattern import LITERAL
from filecheck.update.align import Alignment, Placement
from filecheck.update.atoms import pieces_of, with_changes
from filecheck.update.edits import Edit, as_block

_LOCAL = b"%"
_VALUE = re.compile(rb"%[-\w.$]*[\w$]|(?<![\w\"])[!#][0-9]+\b")
_DEFINITION = re.compile(rb"\s*(%s) = " % _VALUE.pattern)
_END_OF_FUNCTION = b"\n}"


def with_named_values(checks: Checks, alignment: Alignment) -> Alignment:
    """Returns the alignment, with blocks in place of the values in its gained lines."""
    if not any(edit.gained for edit in alignment.edits):
        return alignment
    names = _Names(checks.source.text)
    placements = []
    pos = 0
    for placement in alignment.placements:
        start = placement.span[0]
        if placement.directive.kind == LABEL or _END_OF_FUNCTION in alignment.placer.text[pos:start]:
            names.leave_function()
        edit = placement.edit
        if edit and edit.gained:
            edit = edit._replace(gained=tuple(map(names.pattern_for, edit.gained)))
        placements.append(placement._replace(edit=edit))
        for name, sigil, text in _captures(placement, alignment):
            names.add(name, sigil, text)
        pos = max(pos, start)
    return alignment._replace(placements=placements)


def _captures(placement: Placement, alignment: Alignment) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Yields each string variable that a directive defines: its name, the character before it, and its value."""
    edit = placement.edit or Edit(placement.directive)
    if edit.deleted or not (edit.directive.pattern and edit.directive.pattern.outputs):
        return
    directive = with_changes(edit.directive, edit.changes)
    place = alignment.placer.exact(directive, placement.variables, *placement.span)
    if not place:
        return
    before = b""
    for piece in pieces_of(directive):
        if piece.defines and not piece.number:
            yield piece.defines, before, place.variables.strings[piece.defines]
        before = piece.text[-1:] if piece.kind == LITERAL else b""


class _Names:
    """Knows which variable holds which value, at one point of the checks."""

    def __init__(self, check_text: bytes) -> None:
        self._taken = set(re.findall(rb"\w+", check_text))
        self._pinned = set(_VALUE.findall(check_text))  # the values that the checks spell out
        self._uses: dict[bytes, bytes] = {}  # by the value, such as `[[X]]` or `%[[X]]` for `%1`
        self._values: dict[bytes, bytes] = {}  # by the variable's name
        self._sigil_is_outside: dict[bytes, bool] = {}  # for each kind of value that is captured, as in `%[[X:.*]]`

    def add(self, name: bytes, before: bytes, text: bytes) -> None:
        if name in self._values:
            self._uses.pop(self._values.pop(name), None)
        for outside in (b"", before):
            value = outside + text
            if _VALUE.fullmatch(value):
                self._uses[value] = outside + as_block(b"[[%s]]" % name)
                self._values[name] = value
                self._sigil_is_outside[value[:1]] = bool(outside)
                return

    def leave_function(self) -> None:
        """The next function has a `%1` of its own."""
        self._uses = {value: use for value, use in self._uses.items() if not value.startswith(_LOCAL)}
        self._values = {name: value for name, value in self._values.items() if value in self._uses}

    def pattern_for(self, line: bytes) -> bytes:
        defined = _DEFINITION.match(line)
        if not defined or not defined[1].startswith(_LOCAL) or not self._is_free(defined[1]):
            return _VALUE.sub(self._use, line)
        start, end = defined.span(1)
        operands = _VALUE.sub(self._use, line[end:])
        return line[:start] + self._define(defined[1]) + operands

    def _is_free(self, value: bytes) -> bool:
        """Whether the checks leave the name of this value open, as they do for others of its kind."""
        return value[:1] in self._sigil_is_outside and value not in self._pinned

    def _use(self, found: re.Match[bytes]) -> bytes:
        value = found[0]
        if value in self._uses:
            return self._uses[value]
        if value[1:].isdigit() and self._is_free(value):
            return value[:1] + as_block(b"{{[0-9]+}}")
        return value

    def _define(self, value: bytes) -> bytes:
        """Names a variable as LLVM's scripts do: `%cmp.i` gets CMP_I, and `%7` gets the first free TMPn."""
        stem = re.sub(rb"\W", b"_", value[1:]).upper()
        if stem[:1].isalpha():
            candidates = (stem + (b"%d" % number if number else b"") for number in count())
        else:
            candidates = (b"TMP%d" % number for number in count(1))
        name = next(each for each in candidates if each not in self._taken)
        self._taken.add(name)
        if self._sigil_is_outside[_LOCAL]:
            self.add(name, _LOCAL, value[1:])
            return _LOCAL + as_block(b"[[%s:.*]]" % name)
        self.add(name, b"", value)
        return as_block(b"[[%s:%%.*]]" % name)
