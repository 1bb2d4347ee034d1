"""Joins the edits that several inputs ask for into one plan, with `{{288|320}}` where they differ."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import END
from filecheck.update.edits import Edit, NoEdit
from filecheck.update.rewrite import CheckText, LinePlan, Splice, spelled
from filecheck.update.tokens import TOKEN

OLD = "the old value"


class Wish(NamedTuple):
    """What one input asks for."""

    label: str
    checks: Checks
    edits: Sequence[Edit]


class Choice(NamedTuple):
    """The values at one place of a check line, each with the labels of the inputs that gave it."""

    line: int  # before the edit
    values: dict[bytes, list[str]]


Voice = tuple[str, Edit]  # the label of an input that a directive applies to, and what it asks of it


def merge(source: CheckText, wishes: Sequence[Wish], widen: bool) -> tuple[dict[int, LinePlan], list[Choice]]:
    """Raises `NoEdit` if the inputs differ in more than tokens."""
    touched = {edit.directive.line for wish in wishes for edit in wish.edits}
    voices: dict[int, list[Voice]] = {}
    for wish in wishes:
        edits = {edit.directive: edit for edit in wish.edits}
        for directive in (each for ordered in wish.checks.ordered for each in (*ordered.before, ordered)):
            if directive.line in touched and directive.kind != END:
                voices.setdefault(directive.line, []).append((wish.label, edits.get(directive) or Edit(directive)))
    plan, choices = {}, []
    strict = any(wish.checks.options.strict_whitespace and wish.checks.options.match_full_lines for wish in wishes)
    for number, said in sorted(voices.items()):
        line = _Line(source, said, widen, len(wishes) > 1, strict)
        plan[number] = line.plan()
        choices += line.choices
    return plan, choices


class _Line:
    def __init__(self, source: CheckText, voices: list[Voice], widen: bool, several: bool, strict: bool) -> None:
        self.source = source
        self.directive = voices[0][1].directive
        self.written = source.line(self.directive.line)
        self.voices = [(OLD, Edit(self.directive)), *voices] if widen else voices
        self.may_branch = widen or several
        self.whole_lines = strict
        self.choices: list[Choice] = []

    def plan(self) -> LinePlan:
        directive, first = self.directive, self.voices[0][1]
        if len({self.source.column(edit.directive, edit.directive.head) for _, edit in self.voices}) > 1:
            raise NoEdit("this line holds the directives of two prefixes", directive.line)
        for label, edit in self.voices:
            if (edit.deleted, len(edit.gained)) != (first.deleted, len(first.gained)):
                sides = f"{self.voices[0][0] or 'one input'} and {label or 'another'}"
                raise NoEdit(f"{sides} differ here by a whole line, so they need a prefix each", directive.line)
        if first.deleted and not self.source.stands_alone(directive):
            raise NoEdit("the input has lost this line, but the directive does not stand alone", directive.line)
        above = [
            self.source.new_line(directive, self._gained(index), self.whole_lines) for index in range(len(first.gained))
        ]
        return LinePlan([*self._splices()], above, first.deleted)

    def _splices(self) -> Iterator[Splice]:
        column = self.source.column
        asked = [
            (label, [Splice(column(e.directive, c.start), column(e.directive, c.end), c.new) for c in e.changes])
            for label, e in self.voices
        ]
        for start, end in _covering([splice for _, splices in asked for splice in splices]):
            old = self.written[start:end]
            if old.startswith(b"{{") and not self.directive.literal:
                yield self._branched(start, end, asked)
                continue
            if self.written.endswith(b"{", 0, start) and len(asked) > 1:  # or the block would open a brace early
                start -= 1
            values = self._values(self.written, start, end, asked)
            if self.directive.literal and len(values) > 1:
                raise NoEdit("a {LITERAL} directive cannot hold alternatives", self.directive.line)
            text = values[0] if self.directive.literal else spelled(values, self.written[:start], self.written[end:])
            yield Splice(start, end, text)

    def _branched(self, start: int, end: int, asked: Sequence[tuple[str, list[Splice]]]) -> Splice:
        """An `{{a|b}}` keeps its branches, since another machine may need them, and gains the new values."""
        if not self.may_branch or not re.fullmatch(rb"\{\{(?:(?!\}\}).)*\}\}", self.written[start:end]):
            raise NoEdit("the value is none of this directive's alternatives; --widen adds it", self.directive.line)
        asking = [(label, splices) for label, splices in asked if any(start <= s.start < end for s in splices)]
        values = self._values(self.written, start, end, asking)
        return Splice(end - 2, end, spelled([b"?", *values]).removeprefix(b"{{\\?"))

    def _gained(self, index: int) -> bytes:
        """The pattern for a line that every input has gained."""
        blanks = b"" if self.whole_lines else b" \t"
        lines = [(label, edit.gained[index].strip(blanks)) for label, edit in self.voices]
        base = lines[0][1]
        if not all(line for _, line in lines):
            if any(edit.gained[index] for _, edit in self.voices):
                raise NoEdit("the input has gained a line of blanks", self.directive.line)
            return b""
        asked = [(label, [*_differences(base, line)]) for label, line in lines]
        text, pos = b"", 0
        for start, end in _covering([splice for _, splices in asked for splice in splices]):
            text += spelled([base[pos:start]], after=b"{{") + spelled(self._values(base, start, end, asked))
            pos = end
        return text + spelled([base[pos:]])

    def _values(self, text: bytes, start: int, end: int, asked: Sequence[tuple[str, list[Splice]]]) -> list[bytes]:
        """What each input wants in place of text[start:end], each value once."""
        values: dict[bytes, list[str]] = {}
        for label, splices in asked:
            value, pos = b"", start
            for splice in splices:
                if start <= splice.start and splice.end <= end:
                    value, pos = value + text[pos : splice.start] + splice.text, splice.end
            labels = values.setdefault(value + text[pos:end], [])
            labels += [label] * (label not in labels)
        self.choices.append(Choice(self.directive.line, values))
        return [*values]


def _covering(splices: Sequence[Splice]) -> list[tuple[int, int]]:
    """The fewest spans that hold every splice whole."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in sorted(splices):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    return spans


def _differences(base: bytes, other: bytes) -> Iterator[Splice]:
    old, new = TOKEN.findall(base), TOKEN.findall(other)
    for tag, first, last, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            yield Splice(len(b"".join(old[:first])), len(b"".join(old[:last])), b"".join(new[start:end]))
