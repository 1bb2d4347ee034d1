"""What `update` tells its user. All of it is a patch, since `patch` and `git apply` pass over the remarks."""

import shlex
from collections.abc import Iterator, Sequence

from filecheck.update import Choice
from filecheck.update.diff import unified
from pylit.authoring.diffs import coloured
from pylit.authoring.update.affected_tests import Breakage
from pylit.authoring.update.proposal import Proposal
from pylit.system.files import shown
from pylit.system.terminal import Palette, one_line, printable
from pylit.system.wording import counted

_REASON = "its checks follow a newer toolchain"


def account(proposal: Proposal, breakages: Sequence[Breakage], written: bool, palette: Palette) -> Iterator[str]:
    """Lines, with their line ends."""
    for revision in proposal.revisions:
        yield from coloured(unified(shown(revision.file), revision.old, revision.new), palette)
        yield "\n"
        remarks = (_choice(revision.file, choice) for choice in revision.choices if len(choice.values) > 1)
        yield from (one_line(remark) + "\n" for remark in dict.fromkeys(remarks))
    for reason in dict.fromkeys(proposal.refusals.values()):
        yield palette.red("no confident edit: ") + one_line(reason) + "\n"
    for file in dict.fromkeys(breakage.test.file for breakage in breakages):
        warning = _warning([breakage for breakage in breakages if breakage.test.file == file], written)
        yield from (palette.yellow(printable(line)) + "\n" for line in warning)
    yield from (line + "\n" for line in _summary(proposal, written))


def _choice(file: str, choice: Choice) -> str:
    values = (f"'{printable(value)}' from {', '.join(labels)}" for value, labels in choice.values.items())
    return f"{shown(file)}:{choice.line}: {'; '.join(values)}"


def _warning(breakages: Sequence[Breakage], written: bool) -> Iterator[str]:
    test = breakages[0].test
    path = shown(test.rerun.path)
    blocks = f"which the tier {test.tier} blocks on" if test.tier else "where a failure blocks"
    for _, lane, case, certain, _ in breakages:
        if certain:
            verb = "breaks" if written else "would break"
            yield f"warning: this edit {verb} {path}{case} on the lane {lane}, {blocks}"
        else:
            yield f"warning: this edit may break {path} on the lane {lane}, {blocks}; that lane cannot run here"
    certain = all(breakage.certain for breakage in breakages)
    paths = dict.fromkeys(shown(each.rerun.path) for each in (*breakages[0].beside, test))
    both = ["pylit", "update", *paths, *(["--all-lanes"] if certain else ["--lane", test.lane, "--widen"])]
    yield f"  To keep both values{', undo the edit and run' if written else ''}: {shlex.join(both)}"
    if test.tier:
        yield f"  To let it wait in a lower tier: {shlex.join(['pylit', 'demote', path, '--reason', _REASON])}"


def _summary(proposal: Proposal, written: bool) -> Iterator[str]:
    mended = [test for test in proposal.failing if test.file not in proposal.refusals]
    left = {test.file for test in proposal.failing} & proposal.refusals.keys()
    if not proposal.failing:
        yield "No test fails, so there is nothing to update."
    if mended:
        lanes = ", ".join(dict.fromkeys(t.lane for r in proposal.revisions for t in r.tests if t.own_lane))
        files, tests = counted(len(proposal.revisions), "file"), counted(len({test.file for test in mended}), "test")
        summary = f"mends {tests}{lanes and f' on {lanes}'}"
        yield (
            f"Wrote {files}, which {summary}." if written else f"This edit of {files} {summary}. Make it with --write."
        )
    if left:
        yield f"{counted(len(left), 'test')} still failing, and left as before. `pylit PATH` explains the failure."
