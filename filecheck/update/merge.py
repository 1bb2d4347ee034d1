"""Joins the edits that several inputs ask for into one plan, with `{{288|320}}` where they differ.

`update` calls `merge` once each input has been aligned on its own. `rewrite` then applies the plan to the file.
In the examples, `input` is given once for each input.

    check:  CHECK: Size:257 n:5
    input:  Size:288 n:5
    input:  Size:320 n:5
    result: CHECK: Size:{{288|320}} n:5
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import END
from filecheck.update.edits import BLOCK_MARK, Edit, NoEdit, all_directives
from filecheck.update.rewrite import CheckText, LinePlan, Splice, any_of, pattern_for
from filecheck.update.second_matches import SecondMatch
from filecheck.update.tokens import TOKEN

_OLD_VALUE = "the old value"  # the label under which --widen asks for a line to stay as it is
_ONE_BLOCK = re.compile(rb"\{\{(?:(?!\}\}).)*\}\}")
_BLOCK_OR_TOKEN = re.compile(b"%s.*?%s|%s" % (BLOCK_MARK, BLOCK_MARK, TOKEN.pattern), re.DOTALL)


class SampleEdits(NamedTuple):
    """The edits that one input asks for, and the check file as that input's options read it."""

    label: str
    checks: Checks
    edits: Sequence[Edit]
    second_matches: Sequence[SecondMatch] = ()


class Choice(NamedTuple):
    """The values at one place of a check line, each with the labels of the inputs that gave it."""

    line: int  # before the edit
    values: dict[bytes, list[str]]


class _LabelledEdit(NamedTuple):
    """What one input asks of one directive. An empty edit asks for it to stay as it is."""

    label: str
    edit: Edit


class _LabelledSplices(NamedTuple):
    label: str
    splices: list[Splice]


def merge(source: CheckText, samples: Sequence[SampleEdits], widen: bool) -> tuple[dict[int, LinePlan], list[Choice]]:
    """Returns a plan for each line that changes, and the values at each place. Raises `NoEdit`."""
    edited_lines = {edit.directive.line for sample in samples for edit in sample.edits}
    by_line: dict[int, list[_LabelledEdit]] = {}
    for sample in samples:
        edits = {edit.directive: edit for edit in sample.edits}
        for directive in all_directives(sample.checks):
            if directive.line in edited_lines and directive.kind != END:
                edit = edits.get(directive, Edit(directive))
                by_line.setdefault(directive.line, []).append(_LabelledEdit(sample.label, edit))
    options = [sample.checks.options for sample in samples]
    keep_margins = any(each.strict_whitespace and each.match_full_lines for each in options)
    plans, choices = {}, []
    for number, requests in sorted(by_line.items()):
        if widen:
            unchanged = Edit(requests[0].edit.directive)
            requests.insert(0, _LabelledEdit(_OLD_VALUE, unchanged))
        merger = _LineMerger(source, requests, may_add_alternative=widen or len(samples) > 1, keep_margins=keep_margins)
        plans[number] = merger.plan()
        choices += merger.choices
    return plans, choices


class _LineMerger:
    """Merges what the inputs ask of one check line. With `keep_margins`, the blanks at a line's ends count."""

    def __init__(
        self, source: CheckText, requests: list[_LabelledEdit], may_add_alternative: bool, keep_margins: bool
    ) -> None:
        self.source = source
        self.requests = requests
        self.may_add_alternative = may_add_alternative
        self.keep_margins = keep_margins
        self.directive = requests[0].edit.directive
        self.written = source.line(self.directive.line)
        self.choices: list[Choice] = []

    def plan(self) -> LinePlan:
        self._check_agreement()
        directive, edit = self.directive, self.requests[0].edit
        if edit.deleted and not self.source.stands_alone(directive):
            raise NoEdit("the input has lost this line, but the directive does not stand alone", directive.line)
        new_lines = [
            self.source.new_line(directive, self._gained_pattern(index), self.keep_margins)
            for index in range(len(edit.gained))
        ]
        return LinePlan(list(self._splices()), new_lines, edit.deleted)

    def _check_agreement(self) -> None:
        """The inputs may differ in tokens but not by whole lines, since a directive cannot be optional.

        check:  CHECK: a / CHECK-NEXT: b
        input:  a / b
        input:  a / new / b
        result: refused
        """
        columns = {self.source.column(edit.directive, edit.directive.head) for _, edit in self.requests}
        if len(columns) > 1:
            raise NoEdit("this line holds the directives of two prefixes", self.directive.line)
        first_label, first = self.requests[0]
        for label, edit in self.requests:
            if edit.deleted != first.deleted or len(edit.gained) != len(first.gained):
                sides = f"{first_label or 'one input'} and {label or 'another'}"
                raise NoEdit(f"{sides} differ here by a whole line, so they need a prefix each", self.directive.line)

    def _splices(self) -> Iterator[Splice]:
        """Yields one splice for each stretch of the line that any input changes."""
        asked = [_LabelledSplices(label, self.source.splices_for(edit)) for label, edit in self.requests]
        for start, end in _changed_stretches(asked):
            if self.written.startswith(b"{{", start, end) and not self.directive.literal:
                yield self._add_alternatives(start, end, asked)
                continue
            if self.written.endswith(b"{", 0, start) and len(asked) > 1:
                start -= 1  # the brace goes inside the block, since `{{{` would open it one character early
            values = self._choose(self.written, start, end, asked)
            if not self.directive.literal:
                yield Splice(start, end, pattern_for(values, before=self.written[:start], after=self.written[end:]))
            elif len(values) == 1:
                yield Splice(start, end, values[0])
            else:
                raise NoEdit("a {LITERAL} directive cannot hold alternatives", self.directive.line)

    def _add_alternatives(self, start: int, end: int, asked: Sequence[_LabelledSplices]) -> Splice:
        """A list of alternatives gains the new values, and keeps the old ones, which another machine may need.

        check:  CHECK: size {{288|320}}
        input:  size 288
        input:  size 352
        result: CHECK: size {{288|320|352}}
        """
        if not self.may_add_alternative or not _ONE_BLOCK.fullmatch(self.written, start, end):
            raise NoEdit("the value is none of this directive's alternatives; --widen adds it", self.directive.line)
        asking = [each for each in asked if any(start <= splice.start < end for splice in each.splices)]
        values = self._choose(self.written, start, end, asking)
        # Write a block whose first alternative is a placeholder, and put the rest of it in place of the old `}}`.
        rest = any_of([b"?", *values]).removeprefix(b"{{\\?")
        return Splice(end - len(b"}}"), end, rest)

    def _gained_pattern(self, index: int) -> bytes:
        """A line that every input has gained gets one pattern, with alternatives where they differ.

        check:  CHECK: a / CHECK-NEXT: b
        input:  a / n 1 / b
        input:  a / n 2 / b
        result: CHECK: a / CHECK-NEXT: n {{1|2}} / CHECK-NEXT: b
        """
        lines = [edit.gained[index] for _, edit in self.requests]
        if not any(lines):
            return b""
        if not self.keep_margins:
            lines = [line.strip(b" \t") for line in lines]
        if not all(lines):
            raise NoEdit("the input has gained a line of blanks", self.directive.line)
        base = lines[0]
        asked = [
            _LabelledSplices(request.label, _differences(base, line))
            for request, line in zip(self.requests, lines, strict=True)
        ]
        pattern, pos = b"", 0
        for start, end in _changed_stretches(asked):
            pattern += pattern_for([base[pos:start]], after=b"{{")
            pattern += pattern_for(self._choose(base, start, end, asked))
            pos = end
        return pattern + pattern_for([base[pos:]])

    def _choose(self, text: bytes, start: int, end: int, asked: Sequence[_LabelledSplices]) -> list[bytes]:
        """Returns each value that an input wants in place of text[start:end], and records them as a `Choice`."""
        values: dict[bytes, list[str]] = {}
        for label, splices in asked:
            value, pos = b"", start
            for splice in splices:
                if start <= splice.start and splice.end <= end:
                    value += text[pos : splice.start] + splice.text
                    pos = splice.end
            value += text[pos:end]
            labels = values.setdefault(value, [])
            if label not in labels:
                labels.append(label)
        if len(values) > 1 and any(BLOCK_MARK + b"[[" in value for value in values):
            raise NoEdit(
                "the inputs use different values in a new line, so they need a prefix each", self.directive.line
            )
        shown = {value.replace(BLOCK_MARK, b""): labels for value, labels in values.items()}
        self.choices.append(Choice(self.directive.line, shown))
        return list(values)


def _changed_stretches(asked: Sequence[_LabelledSplices]) -> list[tuple[int, int]]:
    """Returns the columns that any input changes. Splices that touch or overlap make one stretch."""
    stretches: list[tuple[int, int]] = []
    for start, end, _ in sorted(splice for each in asked for splice in each.splices):
        if stretches and start <= stretches[-1][1]:
            earlier_start, earlier_end = stretches.pop()
            stretches.append((earlier_start, max(earlier_end, end)))
        else:
            stretches.append((start, end))
    return stretches


def _differences(base: bytes, other: bytes) -> list[Splice]:
    """Returns the splices of whole tokens that turn one line into the other."""
    old, new = _BLOCK_OR_TOKEN.findall(base), _BLOCK_OR_TOKEN.findall(other)
    splices = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            start = sum(map(len, old[:old_start]))
            end = sum(map(len, old[:old_end]))
            splices.append(Splice(start, end, b"".join(new[new_start:new_end])))
    return splices
