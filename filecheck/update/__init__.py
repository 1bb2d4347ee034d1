"""Fits the directives of a check file to inputs that have moved on, or says that it has no confident edit.

`align` decides which input line each directive stands for, `fit` which of its tokens differ there, and `doubts`
whether a person would agree. `merge` joins what several inputs ask for, and `rewrite` spells it in the file's text.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from filecheck.match.engine import match
from filecheck.match.trace import EXCLUDED, OVER_BUDGET, STALE, Verdict
from filecheck.syntax.checkfile import Checks, read_checks
from filecheck.syntax.source import CannotCheck, Options
from filecheck.update.align import align
from filecheck.update.atoms import has_bound
from filecheck.update.bad_output import check_input
from filecheck.update.edit_guards import check_edits
from filecheck.update.edits import OUT_OF_BOUNDS, NoEdit
from filecheck.update.merge import Choice, Wish, merge
from filecheck.update.rewrite import CheckText

__all__ = ["Choice", "NoEdit", "Sample", "Update", "update"]

_UNTOUCHABLE = {
    EXCLUDED: "the input has what this directive forbids, and a -NOT is never changed",
    OVER_BUDGET: OUT_OF_BOUNDS,
    STALE: "this exception matches no line, and a budget is never changed",
}


class Sample(NamedTuple):
    """One input that the file has to accept."""

    options: Options
    input: bytes
    label: str = ""  # where it came from, such as a lane
    negated: bool = False  # the tool is meant to fail, so its errors are no surprise


class Update(NamedTuple):
    text: bytes
    choices: Sequence[Choice]  # each place where the samples differ


def update(text: bytes, samples: Sequence[Sample], widen: bool = False) -> Update:
    """The file's text with the fewest changes that make it accept every sample. Raises `NoEdit`.

    `widen` keeps each old value beside the new.
    """
    wishes = [_wish(text, sample) for sample in samples]
    if not any(wish.edits for wish in wishes):
        return Update(text, ())
    source = CheckText(text)
    plan, choices = merge(source, wishes, widen)
    edited, old_lines = source.edited(plan)
    for sample in samples:
        verdict = match(_read(edited, sample.options), sample.input)
        if not verdict.passed:
            line = verdict.failures[0].directive.line
            if line != old_lines[line] and b"@LINE" in source.line(old_lines[line]):
                raise NoEdit(
                    "a line has come or gone above this directive, which would move its @LINE", old_lines[line]
                )
            raise NoEdit(_why_not(verdict), old_lines[line])
    return Update(edited, choices)


@lru_cache(maxsize=64)  # a caller comes back with the same samples and one more
def _wish(text: bytes, sample: Sample) -> Wish:
    checks = _read(text, sample.options)
    verdict = match(checks, sample.input)
    if verdict.passed:
        return Wish(sample.label, checks, ())
    check_input(checks, verdict.text, sample.negated)
    alignment = align(checks, verdict.text)
    if not alignment.edits:
        raise NoEdit(_why_not(verdict), verdict.failures[0].directive.line)
    check_edits(checks, alignment)
    return Wish(sample.label, checks, alignment.edits)


def _read(text: bytes, options: Options) -> Checks:
    try:
        return read_checks("", text, options)
    except CannotCheck as refusal:
        raise NoEdit(f"the check file would not be valid: {refusal}") from None


def _why_not(verdict: Verdict) -> str:
    step = verdict.failures[0]
    otherwise = OUT_OF_BOUNDS if has_bound(step.directive) else "no change of its plain text makes this directive hold"
    return _UNTOUCHABLE.get(step.outcome, otherwise)
