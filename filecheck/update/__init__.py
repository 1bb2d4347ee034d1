"""Edits a check file so that it accepts output that has changed, or refuses if there is no edit to be confident of.

`filecheck --update` (see `filecheck.rewriting`) and `pylit update` call `update`. For each input that fails:

1. `bad_output` refuses an input that shows a crash or an error.
2. `align` decides which input line each directive stands for. It asks `placing` where a directive could go, which uses
   `input_index` to pick likely lines, `fit` to find the tokens that differ, and `fit_guards` to drop far-fetched fits.
3. `edit_guards` refuses edits that a person would not agree to.
4. `value_names` puts variables into the lines that the input has gained.
5. `deletion_guards` and `damage` refuse an edit that would check less than before. `damage` mends one if it can.

Then `merge` joins what the inputs ask for, `rewrite` writes that into the file's text, the matcher confirms that every
input passes, `second_matches` looks for a check that passes without its line, and `dead_nots` for a -NOT that passes
only by its old spelling. `edits`, `tokens` and `atoms` define what these steps work on.

Each rule has an example in this form, where ` / ` is a line break. The tests run them all.

    check:  CHECK: size 257 / CHECK-NEXT: end
    input:  size 288 / end
    result: CHECK: size 288 / CHECK-NEXT: end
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
from filecheck.update.damage import keep_strength
from filecheck.update.dead_nots import Drift
from filecheck.update.deletion_guards import check_deletions
from filecheck.update.edit_guards import check_edits
from filecheck.update.edits import OUT_OF_BOUNDS, Caution, NoEdit
from filecheck.update.merge import Choice, SampleEdits, merge
from filecheck.update.rewrite import CheckText
from filecheck.update.second_matches import cautions_for, second_matches
from filecheck.update.value_names import with_named_values

__all__ = ["Caution", "Choice", "NoEdit", "Sample", "Update", "update"]

_MOVED_LINE = "a line has come or gone above this directive, which would move its @LINE"
_NEVER_EDITED = {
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
    check_file: str = ""  # the path that FileCheck read, which may be that of a split-file part


class Update(NamedTuple):
    text: bytes
    choices: Sequence[Choice]  # each place where the samples differ
    cautions: Sequence[Caution] = ()  # their lines are those before the edit


def update(text: bytes, samples: Sequence[Sample], widen: bool = False) -> Update:
    """Returns the file's text with the fewest changes that make it accept every sample. Raises `NoEdit`.

    `widen` keeps each old value beside the new, as in `{{257|288}}`.
    """
    wanted = [_edits_for(text, sample) for sample in samples]
    if not any(each.edits for each in wanted):
        return Update(text, ())
    source = CheckText(text)
    plan, choices = merge(source, wanted, widen)
    edited, old_lines = source.edited(plan)
    drift = Drift(edit for each in wanted for edit in each.edits)
    cautions: dict[int, Caution] = {}
    for sample, asked in zip(samples, wanted, strict=True):
        try:
            checks, read_input = _confirm(edited, sample)
            cautions |= {each.line: each for each in cautions_for(asked.second_matches, checks, read_input)}
            dead_nots = drift.cautions(checks, read_input)
        except NoEdit as refusal:
            old_line = old_lines[refusal.line]
            if refusal.line != old_line and b"@LINE" in source.line(old_line):
                raise NoEdit(_MOVED_LINE, old_line) from None
            raise NoEdit(refusal.reason, old_line) from None
        cautions |= {old_lines[line]: Caution(old_lines[line], message) for line, message in dead_nots}
    return Update(edited, choices, sorted(cautions.values()))


def _confirm(edited: bytes, sample: Sample) -> tuple[Checks, bytes]:
    """Returns the edited checks, and the input as the matcher read it. Raises `NoEdit` unless they accept it."""
    checks = _read(edited, sample.options)
    verdict = match(checks, sample.input)
    if not verdict.passed:
        raise NoEdit(_why_not(verdict), verdict.failures[0].directive.line)
    return checks, verdict.text


@lru_cache(maxsize=64)  # a caller comes back with the same samples and one more
def _edits_for(text: bytes, sample: Sample) -> SampleEdits:
    """Returns the edits that make the file accept this one sample."""
    checks = _read(text, sample.options)
    verdict = match(checks, sample.input)
    if verdict.passed:
        return SampleEdits(sample.label, checks, ())
    check_input(checks, verdict.text, sample.negated)
    alignment = align(checks, verdict.text)
    if not alignment.edits:
        raise NoEdit(_why_not(verdict), verdict.failures[0].directive.line)
    check_edits(checks, alignment)
    alignment = with_named_values(checks, alignment)
    check_deletions(checks, alignment)
    alignment = keep_strength(checks, alignment)
    return SampleEdits(sample.label, checks, alignment.edits, tuple(second_matches(alignment)))


def _read(text: bytes, options: Options) -> Checks:
    try:
        return read_checks("", text, options)
    except CannotCheck as refusal:
        raise NoEdit(f"the check file would not be valid: {refusal}") from None


def _why_not(verdict: Verdict) -> str:
    """Returns the reason to give for a failure that no edit mends."""
    step = verdict.failures[0]
    if step.outcome in _NEVER_EDITED:
        return _NEVER_EDITED[step.outcome]
    if has_bound(step.directive):
        return OUT_OF_BOUNDS
    return "no change of its plain text makes this directive hold"
