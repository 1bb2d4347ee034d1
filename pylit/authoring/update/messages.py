"""Writes the text that `update` prints: the diffs, why a test got no edit, what an edit would break, and a summary.

The whole output is a valid patch, since `patch` and `git apply` skip the text between diffs.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from filecheck.update import Choice
from filecheck.update.diff import unified
from pylit.authoring.diffs import coloured
from pylit.authoring.update.affected_tests import Breakage
from pylit.authoring.update.generating import REMEDY
from pylit.authoring.update.proposal import Proposal
from pylit.system.files import shown
from pylit.system.terminal import Palette, one_line, printable
from pylit.system.wording import counted

_DEMOTION_REASON = "its checks follow a newer toolchain"


def describe_update(
    proposal: Proposal, breakages: Sequence[Breakage], palette: Palette, *, written: bool
) -> Iterator[str]:
    """Yields the lines to print, each with its line end. `written` says whether the edits have been made."""
    for edit in proposal.edits:
        diff = unified(shown(edit.file), edit.old, edit.new)
        yield from coloured(diff, palette)
        yield "\n"
        remarks = [_describe_choice(edit.file, choice) for choice in edit.choices if len(choice.values) > 1]
        for remark in _without_repeats(remarks):
            yield one_line(remark) + "\n"
        for caution in edit.cautions:
            place = f"{shown(edit.file)}:{caution.line}" if caution.line else shown(edit.file)
            yield palette.yellow(one_line(f"warning: {place}: {caution.message}")) + "\n"

    for reason in _without_repeats(proposal.refusals.values()):
        cause, *remedies = reason.split(REMEDY)
        yield palette.red("no confident edit: ") + one_line(cause) + "\n"
        yield from (f"  {one_line(remedy)}\n" for remedy in remedies)

    breakages_by_file = defaultdict(list)
    for breakage in breakages:
        breakages_by_file[breakage.test.file].append(breakage)
    for of_one_test in breakages_by_file.values():
        for line in (*_warnings(of_one_test, written), *_remedies(of_one_test, written)):
            yield palette.yellow(printable(line)) + "\n"

    for line in _summary(proposal, written):
        yield line + "\n"


def _describe_choice(file: str, choice: Choice) -> str:
    """Returns a line such as `a.c:2: '288' from mi300; '320' from navi`."""
    values = [f"'{printable(value)}' from {', '.join(labels)}" for value, labels in choice.values.items()]
    return f"{shown(file)}:{choice.line}: {'; '.join(values)}"


def _warnings(breakages: Sequence[Breakage], written: bool) -> Iterator[str]:
    """Yields a line for each lane and case on which one test breaks."""
    test = breakages[0].test
    path = shown(test.rerun.path)
    blocks = f"which the tier {test.tier} blocks on" if test.tier else "where a failure blocks"
    for breakage in breakages:
        on_lane = f"on the lane {breakage.lane}, {blocks}"
        if breakage.certain:
            verb = "breaks" if written else "would break"
            yield f"warning: this edit {verb} {path}{breakage.case} {on_lane}"
        else:
            yield f"warning: this edit may break {path} {on_lane}; that lane cannot run here"


def _remedies(breakages: Sequence[Breakage], written: bool) -> Iterator[str]:
    """Yields the commands that keep one test from blocking."""
    test = breakages[0].test
    paths = _without_repeats(shown(each.rerun.path) for each in (*breakages[0].edited_for, test))
    all_lanes_run_here = all(breakage.certain for breakage in breakages)
    flags = ["--all-lanes"] if all_lanes_run_here else ["--lane", test.lane, "--widen"]
    update = shlex.join(["pylit", "update", *paths, *flags])
    if written:
        yield f"  To keep both values, undo the edit and run: {update}"
    else:
        yield f"  To keep both values: {update}"
    if test.tier:
        demote = shlex.join(["pylit", "demote", shown(test.rerun.path), "--reason", _DEMOTION_REASON])
        yield f"  To let it wait in a lower tier: {demote}"


def _summary(proposal: Proposal, written: bool) -> Iterator[str]:
    failed = {test.file for test in proposal.failing}
    still_failing = failed & proposal.refusals.keys()
    mended = failed - still_failing
    generated = [edit for edit in proposal.edits if edit.file in proposal.generated]
    if generated and (len(generated) == len(proposal.edits) or not mended):
        checks = f"the checks of {counted(len(proposal.edits), 'file')}"
        yield f"Wrote {checks}." if written else f"Generated {checks}. Write them with --write."
    elif proposal.generated and not (failed or proposal.refusals):
        yield "The generated checks are up to date."
    elif not (failed or proposal.refusals):
        yield "No test fails, so there is nothing to update."
    elif mended:
        files = counted(len(proposal.edits), "file")
        effect = f"mends {counted(len(mended), 'test')}"
        edited_tests = [test for edit in proposal.edits for test in edit.tests]
        if lanes := _without_repeats(test.lane for test in edited_tests if test.own_lane):
            effect += f" on {', '.join(lanes)}"
        if written:
            yield f"Wrote {files}, which {effect}."
        else:
            yield f"This edit of {files} {effect}. Make it with --write."
    if still_failing:
        tests = counted(len(still_failing), "test")
        yield f"{tests} still failing, and left as before. `pylit PATH` explains the failure."


def _without_repeats(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
