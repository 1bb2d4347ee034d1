"""The reasons to generate nothing: output that is bad news, old checks that would be weakened, new ones that fail."""

import re
from collections.abc import Sequence
from copy import copy

from filecheck.functions import Style
from filecheck.generate.old_checks import OldChecks, OldLine
from filecheck.match.engine import match
from filecheck.match.trace import EXCLUDED
from filecheck.syntax.checkfile import DEFAULT_PREFIXES, Checks, read_checks
from filecheck.syntax.directives import NOT
from filecheck.syntax.source import CannotCheck, Options, Source, decode, encode
from filecheck.update import NoEdit, Sample
from filecheck.update.bad_output import check_input

# In code, these are the program's own words: a string such as "error: %s", or a block named `error`.
_STRING_OR_LABEL = re.compile(rb'"[^"\n]*"|^[\w.]+:(?=\s*(?:[;#/].*)?$)', re.MULTILINE)
_BOUND = re.compile(r"\[\[(?:#[^\]]*[<>]|@EACH\]\]|@EXCEPT\]\])")


def check_output(text: bytes, sample: Sample, style: Style, is_style_given: bool) -> None:
    """Raises `NoEdit` if the tool printed no text, crashed, or reported an error that the test does not expect."""
    on_lane = f" ({sample.label})" if sample.label else ""
    if not sample.input.strip():
        raise NoEdit(f"the tool printed nothing{on_lane}")
    if b"\0" in sample.input and not is_style_given:
        remedy = "have the tool print text, as with -S, or give --style text"
        raise NoEdit(f"the output is binary{on_lane}: {remedy}")
    output = sample.input if style == "text" else _STRING_OR_LABEL.sub(b"", sample.input)
    if _objection(b"", output, sample) and (objection := _objection(text, output, sample)):  # the first is quick
        raise NoEdit(f"{objection}{on_lane}; if the test is about that message, first write a check that has it")


def _objection(text: bytes, output: bytes, sample: Sample) -> str | None:
    try:
        check_input(_old_checks(text, sample.options), output, sample.negated)
    except NoEdit as refusal:
        return refusal.reason
    return None


def check_old_checks(text: bytes, samples: Sequence[Sample], old: OldChecks, replaced: Sequence[OldLine]) -> None:
    """Raises `NoEdit` if generating would lose a bound, or write down as correct what a hand-written -NOT forbids."""
    for line in replaced:
        if _BOUND.search(line.pattern):
            remedy = "give it a prefix of its own, and name the others with --prefix"
            raise NoEdit(
                f"this line has a bound or a budget, which generated checks would lose: {remedy}", line.number + 1
            )
    for sample in samples:
        _check_implicit_nots(sample, old)
    forbidding = {line.number + 1 for line in old.lines if line.is_hand_written_not}
    for sample in samples if forbidding else ():
        for step in match(_old_checks(text, sample.options), sample.input).failures:
            if step.outcome == EXCLUDED and step.span and step.directive.line in forbidding:
                raise NoEdit(
                    "the output has what this -NOT forbids: remove it if that is now right", step.directive.line
                )


def _check_implicit_nots(sample: Sample, old: OldChecks) -> None:
    """`--implicit-check-not` allows its text only where a check has it, so new checks must not have it more often."""
    prefixes = sample.options.prefixes or DEFAULT_PREFIXES
    expected = [encode(line.plain_text) for line in old.lines if line.kind != NOT and encode(line.prefix) in prefixes]
    options = copy(sample.options)
    options.prefixes = options.implicit_not = ()
    options.match_full_lines = False
    for pattern in sample.options.implicit_not:
        checks = _old_checks(b"CHECK: %s\n" % pattern, options)
        found, allowed = (
            sum(match(checks, line).passed for line in lines) for lines in (sample.input.splitlines(), expected)
        )
        if checks.ordered and found > allowed:
            remedy = "if that is right, first write a check for each such line"
            raise NoEdit(f"the output has what --implicit-check-not={decode(pattern)} forbids: {remedy}")


def first_failure(text: bytes, samples: Sequence[Sample]) -> str | None:
    """Says which directive fails, if the text does not accept all the samples."""
    for sample in samples:
        on_lane = f" ({sample.label})" if sample.label else ""
        try:
            verdict = match(read_checks("", text, sample.options), sample.input)
        except CannotCheck as refusal:
            return f"the check file would not be valid{on_lane}: {refusal}"
        if not verdict.passed:
            directive = verdict.failures[0].directive
            pattern = directive.source.text[directive.start : directive.end].decode(errors="replace")
            remedy = ": move it to where it belongs now, or remove it" if directive.kind == NOT else ""
            return f"`{directive.name}: {pattern}` would fail{on_lane}{remedy}"
    return None


def _old_checks(text: bytes, options: Options) -> Checks:
    """Returns the checks that the file has now, or none if it is not valid yet."""
    lenient = copy(options)
    lenient.allow_unused_prefixes = True
    try:
        return read_checks("", text, lenient)
    except CannotCheck:
        return Checks(Source("", b""), options)
