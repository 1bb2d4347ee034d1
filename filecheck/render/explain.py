"""Writes the `help:` lines that follow LLVM's output: the nearest miss, a likely reason, and what a DAG group lacks.

`report` passes each failed step to `Explainer.explain`, which has one method for each way to fail.
"""

from __future__ import annotations

from filecheck.match.engine import line_breaks
from filecheck.match.trace import EXCLUDED, INVALID, MISSING, OVER_BUDGET, STALE, WRONG_LINE, SearchStep, Verdict
from filecheck.render.diagnostics import describe_offence
from filecheck.render.excerpt import draw, draw_input, quote, visible
from filecheck.render.hints import elsewhere, why_invalid, why_missing
from filecheck.render.nearmiss import Difference, NearMiss, compare, nearest_miss
from filecheck.render.printer import CYAN, WIDTH, Lines, paint
from filecheck.render.probe import Probe
from filecheck.syntax.directives import EACH, EMPTY, NEXT, SAME
from filecheck.syntax.source import encode

_NAMED_DIFFERENCES = 3
_LONG_WORD = 12
_MOST_SKIPPED_LINES = 4  # that are shown between a match and a -NEXT that came too late


class Explainer:
    """Explains failed steps, into `parts`. `context` is how many input lines to show around one that matters."""

    def __init__(self, verdict: Verdict, context: int, color: bool) -> None:
        self.verdict = verdict
        self.text = verdict.text
        self.lines = Lines(verdict.text)
        self.context = context
        self.color = color
        self.parts: list[bytes] = []
        self.hints: list[str] = []  # the text of each `help:` line

    def say(self, text: str) -> None:
        self.hints.append(text)
        self.parts.append(paint(b"help: ", CYAN, self.color) + encode(text) + b"\n")

    def show(self, at: int, marks: list[tuple[int, int]], before: int = 0, after: int = 0) -> None:
        self.parts += draw_input(self.lines, at, marks, before + self.context, after + self.context, self.color)

    def explain(self, step: SearchStep, guess: int | None) -> None:
        """Explains one failure. `guess` is the offset of LLVM's possible intended match."""
        if step.outcome == INVALID:
            for hint in why_invalid(self.verdict, step):
                self.say(hint)
        elif step.outcome in (MISSING, WRONG_LINE) and step.directive.kind == EMPTY:
            self.not_empty(step)
        elif step.outcome == MISSING:
            self.missing(step, guess)
        elif step.outcome == WRONG_LINE:
            self.misplaced(step)
        elif step.outcome == STALE:
            self.stale(step)
        elif step.outcome == OVER_BUDGET:
            self.say(f"to allow a line more, add an [[@EXCEPT]] for it after check line {step.directive.line}")
        elif step.outcome == EXCLUDED and self.context:
            first, last = self.lines.number(step.lo), self.lines.number(max(step.lo, step.hi - 1))
            self.say(f"{_name(step)} forbids this from input line {first} to line {last}")
            self.show(step.span[0], [step.span])
        self.rest_of_group(step)

    def expected_line(self, step: SearchStep) -> tuple[int, int] | None:
        """Returns the text that a -NEXT, -EMPTY or -SAME had to match, if the searched range has that line."""
        end = min(self.lines.around(step.lo)[1], step.hi)
        if step.directive.kind == SAME:
            return step.lo, end
        if step.directive.kind not in (NEXT, EMPTY) or end + 1 >= step.hi:
            return None
        return end + 1, min(self.lines.around(end + 1)[1], step.hi)

    def missing(self, step: SearchStep, guess: int | None) -> None:
        probe = Probe(self.verdict, step)
        if step.directive.kind == EACH:
            probe.drop_bounds()
            self.say("an [[@EACH]] must match at least once, with its bounds left out, between its neighbours' matches")
        miss = self.best_miss(probe, guess)
        misplaced = elsewhere(probe)
        # If the very text stands elsewhere, a line that differs in several places would only mislead.
        if miss and miss.differences and (not misplaced or len(miss.differences) == 1):
            self.near_miss(step, miss)
        elif self.context and self.text:
            self.say(f"the search for {_name(step)} started here")
            self.show(min(step.lo, len(self.text) - 1), [(step.lo, step.lo)], after=self.context)
        for hint in filter(None, [*why_missing(probe), misplaced]):
            self.say(hint)

    def best_miss(self, probe: Probe, guess: int | None) -> NearMiss | None:
        """Returns the line that the directive had to match, unless that is a poor likeness and another is better."""
        step = probe.step
        expected = self.expected_line(step)
        miss = compare(probe, expected) if expected else None
        is_close = miss and miss.shared > 0 and 2 * miss.shared >= len(step.directive.fixed)
        if is_close or step.nth > 1:
            return miss
        other = nearest_miss(probe, guess)
        if other and (not miss or other.shared > miss.shared):
            return other
        return miss

    def near_miss(self, step: SearchStep, miss: NearMiss) -> None:
        directive = step.directive
        checks = directive.source.text
        named = [self.describe(checks, difference) for difference in miss.differences[:_NAMED_DIFFERENCES]]
        if len(miss.differences) > _NAMED_DIFFERENCES:
            named.append("and more")
        line = self.lines.number(miss.line[0])
        self.say(f"the nearest miss for {_name(step)} is input line {line}: {'; '.join(named)}")
        narrow = [self.narrowed(checks, difference) for difference in miss.differences]
        self.parts += draw(
            "check", checks, (directive.start, directive.end), [each.wanted for each in narrow], self.color
        )
        self.show(miss.line[0], [each.found for each in narrow])

    def describe(self, checks: bytes, difference: Difference) -> str:
        wanted, found = checks[slice(*difference.wanted)], self.text[slice(*difference.found)]
        is_one_block = wanted.startswith(b"{{") and wanted.find(b"}}") == len(wanted) - 2
        if is_one_block:
            wanted = wanted[2:-2]
        if wanted and found:
            return f"{quote(found)} in place of {quote(wanted)}"
        return f"{quote(wanted)} is lacking" if wanted else f"{quote(found)} is extra"

    def narrowed(self, checks: bytes, difference: Difference) -> Difference:
        """In a long word, such as a mangled name, only the characters that differ are marked."""
        wanted, found = checks[slice(*difference.wanted)], self.text[slice(*difference.found)]
        if len(wanted) < _LONG_WORD or not (wanted + found).isascii():
            return difference
        head = _common_start(wanted, found)
        tail = _common_start(wanted[head:][::-1], found[head:][::-1])
        return Difference(*((start + head, end - tail) for start, end in difference))

    def misplaced(self, step: SearchStep) -> None:
        """Explains a -NEXT or -SAME that matched on the wrong line."""
        found, previous = self.lines.number(step.span[0]), self.lines.number(step.lo)
        expected = self.expected_line(step)
        if found == previous and line_breaks(self.text, step.lo, step.span[0]):
            self.say(f"input line {found} holds a carriage return, which counts as a line break")
        elif found == previous:
            self.say(f"{_name(step)} matches first on the line of the previous match: end that one with `{{{{.*}}}}`")
        elif expected:
            probe = Probe(self.verdict, step)
            miss = compare(probe, expected)
            wanted = self.lines.number(expected[0])
            self.say(f"{_name(step)} had to match input line {wanted}, and first matches line {found}")
            mostly_agrees = 2 * miss.shared > expected[1] - expected[0]
            if miss.differences and mostly_agrees:
                self.near_miss(step, miss)
                return
        if self.context:
            self.show(step.lo, [(step.lo, step.lo)], after=min(found - previous, _MOST_SKIPPED_LINES))

    def not_empty(self, step: SearchStep) -> None:
        expected = self.expected_line(step)
        if expected is None:
            self.say(f"{_name(step)} has no line left to match")
            return
        is_blank = not self.text[slice(*expected)].strip()
        problem = "holds white space" if is_blank else "is not empty"
        self.say(f"input line {self.lines.number(expected[0])} {problem}")
        self.show(expected[0], [expected])

    def stale(self, step: SearchStep) -> None:
        """Explains an [[@EXCEPT]] that excuses no line."""
        for offence in step.offences:
            line = self.lines.number(offence.span[0])
            self.say(f"on input line {line}, {describe_offence(offence, self.text)}")
        if not step.offences:
            self.say(f"what check line {step.directive.line} excuses is gone or renamed: remove it, or correct it")

    def rest_of_group(self, step: SearchStep) -> None:
        """Lists every pattern of a DAG group that has no match, where LLVM stops at the first."""
        if step.also_missing:
            missing = [step, *step.also_missing] if step.outcome == MISSING else step.also_missing
            self.say(f"this DAG group has no match for {len(missing)} of its patterns")
            for each in missing:
                directive = each.directive
                pattern = visible(directive.source.text[directive.start : directive.end][:WIDTH])
                self.parts.append(encode(f"    line {directive.line}: {pattern}\n"))


def _common_start(one: bytes, other: bytes) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _name(step: SearchStep) -> str:
    return f"check line {step.directive.line}" if step.directive.line else "--implicit-check-not"
