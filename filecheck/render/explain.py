"""Writes the `help:` lines that follow LLVM's output: the nearest miss, a likely reason, and what a DAG group lacks.

`report` passes each failed step to `Explainer.explain`, which has one method for each way to fail. Each of those
also returns what it found as a `Mismatch`.
"""

from __future__ import annotations

from filecheck.match.engine import line_breaks
from filecheck.match.trace import EXCLUDED, INVALID, MISSING, OVER_BUDGET, STALE, WRONG_LINE, SearchStep, Verdict
from filecheck.render.diagnostics import describe_offence
from filecheck.render.excerpt import draw, draw_input, quote, visible
from filecheck.render.hints import elsewhere, why_invalid, why_missing
from filecheck.render.mismatch import Edit, How, Mismatch
from filecheck.render.nearmiss import NEAR, Difference, NearMiss, compare, likeness, nearest_miss
from filecheck.render.printer import CYAN, WIDTH, Lines, paint
from filecheck.render.probe import Probe
from filecheck.syntax.directives import EACH, EMPTY, NEXT, SAME
from filecheck.syntax.source import decode, encode

_NAMED_DIFFERENCES = 3
_LONG_WORD = 12
_MOST_SKIPPED_LINES = 4  # that are shown between a match and a -NEXT that came too late
_NEAR_IF_EXPECTED = NEAR / 2  # the line that a -NEXT had to match is of interest even if it is less alike
_MOST_KEPT = 400  # bytes of each text in a `Mismatch`
_MOST_EDITS = 8  # in a `Mismatch`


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
        self.caption(text)

    def caption(self, text: str) -> None:
        """Prints a line that only introduces the excerpt under it, and so is no hint."""
        self.parts.append(paint(b"help: ", CYAN, self.color) + encode(text) + b"\n")

    def show(self, at: int, marks: list[tuple[int, int]], before: int = 0, after: int = 0) -> None:
        self.parts += draw_input(self.lines, at, marks, before + self.context, after + self.context, self.color)

    def explain(self, step: SearchStep, guess: int | None) -> Mismatch:
        """Explains one failure. `guess` is the offset of LLVM's possible intended match."""
        mismatch = self.mismatch("other", step)
        if step.outcome == INVALID:
            for hint in why_invalid(self.verdict, step):
                self.say(hint)
        elif step.outcome in (MISSING, WRONG_LINE) and step.directive.kind == EMPTY:
            mismatch = self.not_empty(step)
        elif step.outcome == MISSING:
            mismatch = self.missing(step, guess)
        elif step.outcome == WRONG_LINE:
            mismatch = self.misplaced(step)
        elif step.outcome == STALE:
            self.stale(step)
        elif step.outcome == OVER_BUDGET:
            self.say(f"to allow a line more, add an [[@EXCEPT]] for it after check line {step.directive.line}")
            mismatch = self.mismatch("out of bounds", step, step.offences[0].span[0])
        elif step.outcome == EXCLUDED:
            mismatch = self.forbidden(step)
        self.rest_of_group(step)
        return mismatch

    def mismatch(self, how: How, step: SearchStep, at: int | None = None) -> Mismatch:
        """`at` is an offset in the input line that is to blame, if one is."""
        directive = step.directive
        mismatch = Mismatch(how, directive.line, _kept(directive.source.text[directive.start : directive.end]))
        if at is None:
            return mismatch
        start, end = self.lines.around(at)
        return mismatch._replace(input_line=self.lines.number(at), text=_kept(self.text[start:end]))

    def forbidden(self, step: SearchStep) -> Mismatch:
        if self.context:
            first, last = self.lines.number(step.lo), self.lines.number(max(step.lo, step.hi - 1))
            self.say(f"{_name(step)} forbids this from input line {first} to line {last}")
            self.show(step.span[0], [step.span])
        return self.mismatch("forbidden", step, step.span[0])

    def expected_line(self, step: SearchStep) -> tuple[int, int] | None:
        """Returns the text that a -NEXT, -EMPTY or -SAME had to match, if the searched range has that line."""
        end = min(self.lines.around(step.lo)[1], step.hi)
        if step.directive.kind == SAME:
            return step.lo, end
        if step.directive.kind not in (NEXT, EMPTY) or end + 1 >= step.hi:
            return None
        return end + 1, min(self.lines.around(end + 1)[1], step.hi)

    def missing(self, step: SearchStep, guess: int | None) -> Mismatch:
        probe = Probe(self.verdict, step)
        if step.directive.kind == EACH:
            probe.drop_bounds()
            self.say("an [[@EACH]] must match at least once, with its bounds left out, between its neighbours' matches")
        miss = self.best_miss(probe, guess)
        misplaced = elsewhere(probe)
        # If the very text stands elsewhere, a line that differs in several places would only mislead.
        if miss and miss.differences and (not misplaced or len(miss.differences) == 1):
            mismatch = self.near_miss(step, miss)
        else:
            mismatch = self.no_near_miss(step, matches_elsewhere=bool(misplaced))
        for hint in filter(None, [*why_missing(probe), misplaced]):
            self.say(hint)
        return mismatch

    def best_miss(self, probe: Probe, guess: int | None) -> NearMiss | None:
        """Returns the line that the directive had to match, unless that is a poor likeness and another is near."""
        expected = self.expected_line(probe.step)
        miss = compare(probe, expected) if expected else None
        if miss and likeness(probe, miss) >= NEAR:
            return miss
        other = nearest_miss(probe, guess) if probe.step.nth == 1 else None
        return other or (miss if miss and likeness(probe, miss) >= _NEAR_IF_EXPECTED else None)

    def no_near_miss(self, step: SearchStep, matches_elsewhere: bool) -> Mismatch:
        if self.context and self.text:
            start = min(step.lo, len(self.text) - 1)
            self.caption(f"the search for {_name(step)} started at input line {self.lines.number(start)}")
            self.show(start, [(step.lo, step.lo)], after=self.context)
        if step.nth > 1:
            return self.mismatch("too few", step)
        return self.mismatch("elsewhere" if matches_elsewhere else "absent", step)

    def near_miss(self, step: SearchStep, miss: NearMiss) -> Mismatch:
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
        edits = tuple(self.edit(checks, miss, difference) for difference in miss.differences[:_MOST_EDITS])
        return self.mismatch("differs", step, miss.line[0])._replace(edits=edits)

    def edit(self, checks: bytes, miss: NearMiss, difference: Difference) -> Edit:
        line_start, line_end = miss.line
        start, end = difference.found
        return Edit(
            before=_kept(self.text[max(line_start, start - _MOST_KEPT) : start]),
            wanted=_kept(checks[slice(*difference.wanted)]),
            found=_kept(self.text[start:end]),
            after=_kept(self.text[end:line_end]),
        )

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

    def misplaced(self, step: SearchStep) -> Mismatch:
        """Explains a -NEXT or -SAME that matched on the wrong line."""
        found, previous = self.lines.number(step.span[0]), self.lines.number(step.lo)
        expected = self.expected_line(step)
        mismatch = self.mismatch("other", step)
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
                return self.near_miss(step, miss)
            if step.directive.kind == NEXT:
                mismatch = self.mismatch("interrupted", step, expected[0])
        if self.context:
            self.show(step.lo, [(step.lo, step.lo)], after=min(found - previous, _MOST_SKIPPED_LINES))
        return mismatch

    def not_empty(self, step: SearchStep) -> Mismatch:
        expected = self.expected_line(step)
        if expected is None:
            self.say(f"{_name(step)} has no line left to match")
            return self.mismatch("other", step)
        is_blank = not self.text[slice(*expected)].strip()
        problem = "holds white space" if is_blank else "is not empty"
        self.say(f"input line {self.lines.number(expected[0])} {problem}")
        self.show(expected[0], [expected])
        return self.mismatch("interrupted", step, expected[0])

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


def _kept(text: bytes) -> str:
    return decode(text[:_MOST_KEPT])


def _common_start(one: bytes, other: bytes) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _name(step: SearchStep) -> str:
    return f"check line {step.directive.line}" if step.directive.line else "--implicit-check-not"
