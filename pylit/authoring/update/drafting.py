"""The new text of one file, from all the texts that its expectations were given."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from filecheck.syntax.checkfile import DEFAULT_PREFIXES
from filecheck.update import Choice, NoEdit, Sample, update
from filecheck.update.bad_output import is_text, new_failure_in, sign_of_crash
from pylit.authoring.update.check_calls import Observation
from pylit.authoring.update.targets import is_separator
from pylit.system.files import shown


class Draft(NamedTuple):
    text: bytes
    choices: list[Choice]


def draft(text: bytes, observations: Sequence[Observation], widen: bool) -> Draft:
    """Raises `NoEdit`, with a line of the whole file."""
    choices: list[Choice] = []
    labelled = [*zip(observations, _labels(observations), strict=True)]
    # From the last part to the first, so that the lines above each are still where they were.
    for target in sorted({each.target for each in observations}, key=lambda target: target.span(text), reverse=True):
        start, end = target.span(text)
        above = text.count(b"\n", 0, start)
        own = [(each, label) for each, label in labelled if each.target == target]
        samples = [Sample(each.options, each.input, label, each.expects_errors) for each, label in own if each.options]
        try:
            old = text[start:end]
            new, made = update(old, samples, widen) if samples else (_refreshed(old, own, widen), ())
        except NoEdit as refusal:
            raise NoEdit(refusal.reason, refusal.line and refusal.line + above) from None
        if target.part is not None and (is_separator(new) or (end < len(text) and not new.endswith(b"\n"))):
            raise NoEdit("split-file could not give this text back: it has a separator, or no last line end", above)
        text = text[:start] + new + text[end:]
        choices[:0] = [choice._replace(line=choice.line + above) for choice in made]
    return Draft(text, choices)


def _refreshed(old: bytes, observations: Sequence[tuple[Observation, str]], widen: bool) -> bytes:
    """What a file that diff compares against should hold."""
    labels = {each.input: label for each, label in reversed(observations)}
    new = observations[0][0].input
    if not any(each.failed for each, _ in observations):
        return old
    if len(labels) > 1 or widen:
        sides = "the old text and the new" if widen else " and ".join(sorted(labels.values())[:2])
        raise NoEdit(f"{sides} differ, and a file that diff compares against holds one text; FileCheck can take both")
    if not new.strip():
        raise NoEdit("the tool printed nothing")
    if sign := sign_of_crash(new, old):
        raise NoEdit(f"the output shows a crash ('{sign}'), and no file is fitted to that")
    if is_text(old) and not is_text(new):
        raise NoEdit("the output is no longer text")
    if reason := new_failure_in(old, new):
        raise NoEdit(reason)
    if any(os.fsencode(each.test.temp_dir) in new for each, _ in observations):
        raise NoEdit("the output names the test's temporary directory, which differs from one machine to the next")
    return new


def _labels(observations: Sequence[Observation]) -> Iterator[str]:
    """The lane of each, and as much more as tells it from the others."""
    several_files = len({each.test.file for each in observations}) > 1
    lines: dict[tuple[str, bytes], set[int | None]] = {}
    for each in observations:
        for prefix in _prefixes(each):
            lines.setdefault((each.test.file, prefix), set()).add(each.line)
    for each in observations:
        test = each.test
        shares = each.line and any(len(lines[test.file, prefix]) > 1 for prefix in _prefixes(each))
        parts = (
            test.lane if test.own_lane else "",
            shown(test.file) if several_files else "",
            test.case[1:-1],
            f"RUN line {each.line}" if shares else "",
        )
        yield " ".join(filter(None, parts)) or "this run"


def _prefixes(observation: Observation) -> Sequence[bytes]:
    return (observation.options and observation.options.prefixes) or DEFAULT_PREFIXES
