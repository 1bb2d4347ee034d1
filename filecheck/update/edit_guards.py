"""Reviews the edits that `align` chose, and refuses any that a person would not agree to.

These guards run after the search and not during it, so that the search cannot look for a way round them. Each raises
`NoEdit`, which leaves the whole file as it was.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby
from typing import TYPE_CHECKING

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import DAG, EACH, NEXT, NOT, SAME, Directive
from filecheck.syntax.pattern import REUSE, USE
from filecheck.update.align import Alignment, Placement
from filecheck.update.atoms import pieces_of, plain_words
from filecheck.update.bad_output import objection
from filecheck.update.edits import AMBIGUOUS, NO_LINE, Edit, NoEdit, pattern_text
from filecheck.update.fit_guards import is_credible
from filecheck.update.tokens import are_unrelated, may_be_number, words

if TYPE_CHECKING:
    from filecheck.match.trace import Span

_CLEARLY_CHEAPER = 0.4  # a fit that is this much cheaper than the chosen one is to the line that was meant
_ABOUT_AS_CHEAP = 1.0  # a fit that is less than this much dearer could as well be meant
_RIVALS_TRIED = 8
_RARE = 3  # a word is rare if no more input lines than this have it
_FEW_GAINED = 8  # even the shortest file may gain this many lines
_OPTION_SIGN = re.compile(rb"""(?<![^ "',])[-+](?=-?[A-Za-z])""")  # the first character of `-O2` or of `+sse`


def check_edits(checks: Checks, alignment: Alignment) -> None:
    """Raises `NoEdit` unless every edit passes every guard."""
    _check_extent(alignment)
    context = _EditContext(checks, alignment)
    for index, placement in enumerate(alignment.placements):
        edit = placement.edit
        if not edit:
            continue
        _check_new_text(edit)
        _check_variables(edit)
        context.check_new_opcode(index, edit)
        context.check_nots(placement, edit)
        context.check_rare_words(placement, edit)
        if edit.deleted:
            context.check_deleted_line_is_gone(placement)
        # A directive that found its line by its text alone needs more evidence than one that is tied to a line.
        if edit.changes and edit.directive.kind not in (NEXT, SAME):
            _check_subject(edit)
            context.check_no_closer_line(placement, edit)
            context.check_no_sibling(index, edit)


def _check_extent(alignment: Alignment) -> None:
    """Edits may delete at most half of the directives, and none if there are only two.

    They may add as many lines as there are directives, or `_FEW_GAINED` if that is more.

        check:  CHECK: start / CHECK-NEXT: done
        input:  start
        result: refused
    """
    count = len(alignment.placements)
    deletions = [edit for edit in alignment.edits if edit.deleted]
    if deletions and (len(deletions) * 2 > count or count == 2):
        raise NoEdit("the input has lost too much of what is checked", deletions[0].directive.line)
    additions = [edit for edit in alignment.edits if edit.gained]
    if sum(len(edit.gained) for edit in additions) > max(_FEW_GAINED, count):
        raise NoEdit("the input has gained more lines than the checks describe", additions[0].directive.line)


def _check_new_text(edit: Edit) -> None:
    """No line that is gained, deleted or changed may make the checks accept what `bad_output` objects to.

    check:  CHECK: a / CHECK-NEXT: b
    input:  a / mismatch at 3 / b
    result: refused
    """
    old = pattern_text(edit.directive)
    reasons = [objection(old=b"", new=line, added=line) for line in edit.gained]
    if edit.deleted:
        reasons.append(objection(old, new=b"", added=b""))
    elif edit.changes:
        added = b"".join(change.new for change in edit.changes)
        reasons.append(objection(old, edit.new_pattern, added))
    for reason in reasons:
        if reason:
            raise NoEdit(reason, edit.directive.line)


def _check_variables(edit: Edit) -> None:
    """A variable must keep its meaning: a definition keeps the text before it, and no word or number is glued on.

    check:  CHECK: def ![[X:[0-9]]] / CHECK: use ![[X]] = on
    input:  def !1 / use !16 = on
    result: refused, and not changed to `![[X]]6`
    """
    variables = [piece for piece in pieces_of(edit.directive) if piece.defines or piece.kind in (USE, REUSE)]
    for change in edit.changes:
        old, new = change.old, change.new
        for variable in variables:
            is_before, is_after = change.end == variable.start, change.start == variable.end
            loses_context = is_before and variable.defines and old.strip() and not new
            glued_before = is_before and new[-1:].isalnum() and not old[-1:].isalnum()
            glued_after = is_after and new[:1].isalnum() and not old[:1].isalnum()
            if loses_context or glued_before or glued_after:
                raise NoEdit(NO_LINE, edit.directive.line)


def _check_subject(edit: Edit) -> None:
    """A pattern must not change both its opcode and something else, lose an option's sign, or end inside a string.

    check:  CHECK: "-target-feature" "+dotprod"
    input:  "-target-feature" "-dotprod"
    result: refused
    """
    old, new = pattern_text(edit.directive), edit.new_pattern
    is_another_instruction = _changes_opcode(edit) and len(edit.changes) > 1
    lost_signs = Counter(_OPTION_SIGN.findall(old)) - Counter(_OPTION_SIGN.findall(new))
    cuts_a_string = old.count(b'"') % 2 == 0 and new.count(b'"') % 2 == 1
    if is_another_instruction or lost_signs or cuts_a_string:
        raise NoEdit(NO_LINE, edit.directive.line)


class _EditContext:
    """Holds the guards that look beyond one edit, at the other directives and at the rest of the input."""

    def __init__(self, checks: Checks, alignment: Alignment) -> None:
        self.alignment = alignment
        self.placements = alignment.placements
        self.placer = alignment.placer
        self.lines = alignment.placer.lines
        self.nots_beside = _nots_beside(checks)
        self.claimed: dict[int, list[Placement]] = {}  # the directives that stand for each input line
        for placement in self.placements:
            start, end = self._covered(placement)
            for number in range(self.lines.at(start), self.lines.at(end) + 1):
                self.claimed.setdefault(number, []).append(placement)

    def check_new_opcode(self, index: int, edit: Edit) -> None:
        """The opcode of a -NEXT may change only if the directive above it stays and another -NEXT follows.

        check:  CHECK: a / CHECK-NEXT: ret void
        input:  a / call void
        result: refused, since nothing shows that the call took the place of the return
        """
        if edit.directive.kind != NEXT or not _changes_opcode(edit):
            return
        edit_above = self.placements[index - 1].edit
        is_last = index + 1 == len(self.placements)
        next_follows = not is_last and self.placements[index + 1].directive.kind == NEXT
        if (edit_above and edit_above.deleted) or not next_follows:
            raise NoEdit(NO_LINE, edit.directive.line)

    def check_nots(self, placement: Placement, edit: Edit) -> None:
        """An edit must not take in text that a -NOT or a budget beside it looks for, since a match hides its text.

        Nor may a line come or go beside one that is written in the file, since that moves the range that it covers.

            check:  CHECK: mov r1, r2 / CHECK-NOT: slow
            input:  mov slow r1, r2
            result: refused
        """
        directive = edit.directive
        lo, hi = self._covered(placement)
        for neighbour in self.nots_beside.get(directive, ()):
            if neighbour.line and (edit.gained or edit.deleted):
                raise NoEdit(f"a line has come or gone beside the directive on line {neighbour.line}", directive.line)
            found = self.placer.exact(neighbour, placement.variables, lo, hi)
            if not found:
                continue
            start, end = found.span
            was_expected = self.placer.text[start:end] in pattern_text(directive)
            if edit.gained or neighbour.kind == EACH or not was_expected:
                raise NoEdit("the edit would expect what a -NOT forbids", directive.line)

    def check_deleted_line_is_gone(self, placement: Placement) -> None:
        """A -NEXT is not deleted if the input has its line once, where nothing checks it. That line has moved.

        check:  CHECK: push / CHECK-NEXT: nop / CHECK-NEXT: ret
        input:  nop / push / ret
        result: refused
        """
        directive, variables, size = placement.directive, placement.variables, len(self.placer.text)
        if directive.kind != NEXT:
            return
        first = self.placer.exact(directive, variables, 0, size)
        if not first:
            return
        start, end = first.span
        if self.placer.exact(directive, variables, end, size):
            return
        if not any(lo < end <= hi for lo, hi in map(self._covered, self.placements)):
            raise _out_of_order(directive, self.lines.at(start))

    def check_rare_words(self, placement: Placement, edit: Edit) -> None:
        """A rare word is what its check is about, so an edit must not drop it if a similar line still has it.

        A line does not count if another directive already expected the word there. And a run of -NEXTs may take a new
        order, as long as that line is still among them.

            check:  CHECK: end / CHECK: 10 T begin
            input:  5c 00 00 global T main.o begin / end / 10 T start
            result: refused, since `begin` has moved
        """
        directive, lines = edit.directive, self.lines
        lost = {word for change in edit.changes for word in words(change.old)} - set(words(edit.new_pattern))
        kept = set(plain_words(directive)) - lost
        own_line = lines.at(placement.span[0])
        for word in sorted(lost):
            if may_be_number(word):
                continue
            others = lines.holding(word)
            if len(others) > _RARE:
                continue
            others = [number for number in others if not self._was_expected(word, number, placement)]
            if directive.kind == NEXT:
                others = [number for number in others if number not in self.claimed]
            elif kept:
                for number in others:
                    if number != own_line and {word, *kept} <= set(words(lines.texts[number])):
                        raise _out_of_order(directive, number)
            for place in self.placer.ignoring_order(directive, placement.variables, others):
                there = set(words(place.edit.new_pattern)) if place.edit else {word, *kept}
                if word in there and (kept & there or not kept):
                    raise _out_of_order(directive, lines.at(place.span[0]))

    def check_no_closer_line(self, placement: Placement, edit: Edit) -> None:
        """No line that is unchecked may be clearly closer to the pattern. If one is, the input has a new order.

        check:  CHECK: b 2 x / CHECK: a 1 x
        input:  a 1 x / b 2 x / a 3 x
        result: refused
        """
        directive, lines = edit.directive, self.lines
        atoms = self.placer.atoms(directive, placement.variables)
        scores = lines.scores(atoms, 0, lines.count)
        unclaimed = [number for number in scores if number not in self.claimed]
        limit = max(edit.cost - _CLEARLY_CHEAPER, 0.01)  # an exact match always counts
        for number in nlargest(_RIVALS_TRIED, unclaimed, key=lambda line: scores[line]):
            fit = self.placer.fit(directive, atoms, number, limit)
            if fit and is_credible(fit.parts, lines[number], anchored=False):
                raise _out_of_order(directive, number)

    def check_no_sibling(self, index: int, edit: Edit) -> None:
        """A word is not replaced with an unrelated one if a similar line nearby offers a third.

        check:  CHECK: Type: NOTE / CHECK-NEXT: n 4
        input:  Type: LOAD / n 4 / Type: PHDR / n 8
        result: refused, since NOTE has gone and LOAD is just another entry
        """
        swaps = [
            change
            for change in edit.changes
            if change.old.replace(b"_", b"").isalnum() and are_unrelated(change.old, change.new)
        ]
        if not swaps:
            return
        span = self.alignment.room_of(index)
        last_line = min(self.lines.at(span[1]), self.lines.count - 1)
        for rival in self.placer.on_likely_lines(edit.directive, self.placements[index].variables, span, last_line):
            if not rival.edit or self.lines.at(rival.span[0]) in self.claimed:
                continue
            if rival.edit.cost >= edit.cost + _ABOUT_AS_CHEAP:
                continue
            offered = {(change.start, change.end): change.new for change in rival.edit.changes}
            if any(offered.get((swap.start, swap.end), swap.new) != swap.new for swap in swaps):
                raise NoEdit(AMBIGUOUS, edit.directive.line)

    def _was_expected(self, word: bytes, number: int, beside: Placement) -> bool:
        """Whether another directive stands for that input line, and had the word before any edit."""
        others = [each for each in self.claimed.get(number, ()) if each is not beside]
        return any(word in plain_words(each.directive) for each in others)

    def _covered(self, placement: Placement) -> Span:
        """Returns the input that a directive matches, with the lines that were gained in front of it."""
        start, end = placement.span
        if placement.edit and placement.edit.gained:
            first_gained = self.lines.at(start) - len(placement.edit.gained)
            start = self.lines.starts[first_gained]
        return start, end


def _out_of_order(directive: Directive, line_index: int) -> NoEdit:
    return NoEdit(f"line {line_index + 1} of the input is closer to this directive, but out of order", directive.line)


def _changes_opcode(edit: Edit) -> bool:
    """Whether the pattern's first word is replaced with an unrelated one."""
    plain = plain_words(edit.directive)
    if not plain:
        return False
    return any(change.old == plain[0] and are_unrelated(change.old, change.new) for change in edit.changes)


def _nots_beside(checks: Checks) -> dict[Directive, list[Directive]]:
    """Returns, for each directive, the -NOTs and budgets whose range of the input borders on its match."""
    groups: list[Sequence[Directive]] = []
    for ordered in checks.ordered:
        groups += [list(group) for _, group in groupby(ordered.before, lambda each: each.kind == DAG)]
        groups.append([ordered])
    beside: dict[Directive, list[Directive]] = {}
    for index, group in enumerate(groups):
        if group[0].kind in (NOT, EACH):
            above = groups[index - 1] if index else ()
            for neighbour in (*above, *groups[index + 1]):
                beside.setdefault(neighbour, []).extend(group)
    return beside
