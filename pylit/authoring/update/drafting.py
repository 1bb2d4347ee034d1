"""Makes the draft of one file: a new text that accepts all the output that the file has been compared with.

`proposal` calls `make_draft` with the observations from every lane, case and RUN line. Check lines are edited by
`filecheck.update`. A file that `diff` compares against is replaced with the new output, under the rules here.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from filecheck.syntax.checkfile import DEFAULT_PREFIXES
from filecheck.update import Caution, Choice, NoEdit, Sample, Update, update
from filecheck.update.bad_output import is_text, new_failure_in, sign_of_crash
from pylit.authoring.update.check_calls import Observation
from pylit.authoring.update.targets import has_separator
from pylit.system.files import shown

CheckEditor = Callable[[bytes, Sequence[Sample], bool], Update]  # is called as `filecheck.update.update` is


class Draft(NamedTuple):
    text: bytes
    choices: list[Choice]  # the places where the observations differ, such as `{{288|320}}`
    cautions: Sequence[Caution] = ()


class _LabelledObservation(NamedTuple):
    observation: Observation
    label: str  # what a message calls it, such as "mi300" or "RUN line 3"


def make_draft(text: bytes, observations: Sequence[Observation], widen: bool, edit: CheckEditor = update) -> Draft:
    """Returns the draft of a file that now holds `text`. Raises `NoEdit`, whose line counts from the file's start."""
    labelled = list(map(_LabelledObservation, observations, _labels(observations)))
    targets = {observation.target for observation in observations}
    choices: list[Choice] = []
    cautions: list[Caution] = []
    # The last split-file part is edited first, so that the lines above each part are still where they were.
    for target in sorted(targets, key=lambda target: target.span(text), reverse=True):
        start, end = target.span(text)
        lines_above = text.count(b"\n", 0, start)
        of_target = [each for each in labelled if each.observation.target == target]
        try:
            new = _draft_of_target(text[start:end], of_target, widen, edit)
        except NoEdit as refusal:
            line = refusal.line + lines_above if refusal.line else refusal.line
            raise type(refusal)(refusal.reason, line) from None
        if target.part is not None:
            runs_into_next_part = end < len(text) and not new.text.endswith(b"\n")
            if has_separator(new.text) or runs_into_next_part:
                reason = "split-file could not give this text back: it has a separator, or no last line end"
                raise NoEdit(reason, lines_above)
        text = text[:start] + new.text + text[end:]
        choices = [choice._replace(line=choice.line + lines_above) for choice in new.choices] + choices
        cautions[:0] = [each._replace(line=each.line and each.line + lines_above) for each in new.cautions]
    return Draft(text, choices, cautions)


def _draft_of_target(old: bytes, observations: Sequence[_LabelledObservation], widen: bool, edit: CheckEditor) -> Draft:
    samples = [
        Sample(observation.options, observation.input, label, observation.expects_errors, observation.path)
        for observation, label in observations
        if observation.options  # a diff has none
    ]
    if not samples:
        return Draft(_new_expected_output(old, observations, widen), [])
    edited = edit(old, samples, widen)
    return Draft(edited.text, list(edited.choices), edited.cautions)


def _new_expected_output(old: bytes, labelled: Sequence[_LabelledObservation], widen: bool) -> bytes:
    """Returns what a file that diff compares against should hold.

    Such a file holds one text. So if one lane prints `size 288` and another `size 320`, there is no edit.
    """
    observations = [observation for observation, _ in labelled]
    if not any(observation.failed for observation in observations):
        return old
    label_by_output: dict[bytes, str] = {}
    for observation, label in labelled:
        label_by_output.setdefault(observation.input, label)
    if len(label_by_output) > 1 or widen:
        two_labels = sorted(label_by_output.values())[:2]
        texts = "the old text and the new" if widen else " and ".join(two_labels)
        raise NoEdit(f"{texts} differ, and a file that diff compares against holds one text; FileCheck can take both")
    new = observations[0].input
    _refuse_bad_output(old, new, observations)
    return new


def _refuse_bad_output(old: bytes, new: bytes, observations: Sequence[Observation]) -> None:
    """Raises `NoEdit` for output that no test should expect. A file that holds `size 257` never becomes any of these:

    (nothing)
    Segmentation fault
    error: no such target
    size 288 in /suite/Output/a.c.tmp
    """
    if not new.strip():
        raise NoEdit("the tool printed nothing")
    if sign := sign_of_crash(new, old):
        raise NoEdit(f"the output shows a crash ('{sign}'), and no file is fitted to that")
    if is_text(old) and not is_text(new):
        raise NoEdit("the output is no longer text")
    if reason := new_failure_in(old, new):
        raise NoEdit(reason)
    if any(os.fsencode(observation.test.temp_dir) in new for observation in observations):
        raise NoEdit("the output names the test's temporary directory, which differs from one machine to the next")


def _labels(observations: Sequence[Observation]) -> Iterator[str]:
    """Yields a label for each observation: its lane, and whatever else is needed to tell it from the others.

    The longest is like `mi300 gpu/a.c opt=-O2 RUN line 3`. The file is named only if several tests are involved, and
    the RUN line only if another one of that test uses the same check prefix.
    """
    has_several_tests = len({observation.test.file for observation in observations}) > 1
    run_lines: dict[tuple[str, bytes], set[int | None]] = defaultdict(set)  # by a test's file and a prefix
    for observation in observations:
        for prefix in _prefixes(observation):
            run_lines[observation.test.file, prefix].add(observation.line)

    for observation in observations:
        test = observation.test
        parts = []
        if test.own_lane:
            parts.append(test.lane)
        if has_several_tests:
            parts.append(shown(test.file))
        if test.case:
            parts.append(test.case.removeprefix("[").removesuffix("]"))
        shares_a_prefix = any(len(run_lines[test.file, prefix]) > 1 for prefix in _prefixes(observation))
        if observation.line and shares_a_prefix:
            parts.append(f"RUN line {observation.line}")
        yield " ".join(parts) or "this run"


def _prefixes(observation: Observation) -> Sequence[bytes]:
    if observation.options and observation.options.prefixes:
        return observation.options.prefixes
    return DEFAULT_PREFIXES
