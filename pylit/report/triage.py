"""Makes the text that shows a run's failures by cause, for the end of a run and for `pylit triage`.

Each cause gets a section:

    Cause 3fa9c1d2: `nuw` is new
      12 failures on next (new): smoke/gep.c, smoke/loop.c, smoke/struct.c, smoke/union.c and 8 more
    FAIL smoke/gep.c:1: RUN: ...
    Rerun: pylit smoke/gep.c --lane next
    Next: pylit update --cause 3fa9c1d2

An overview comes last, where a terminal leaves it on the screen. It also says what has changed for the new failures.
"""

from collections.abc import Collection, Iterator, Sequence

from pylit.model.events import Record
from pylit.model.project import LOCAL
from pylit.report.causes import CauseGroup
from pylit.report.explain import Style, cause_line, explain_without_cause
from pylit.system.terminal import Palette, one_line
from pylit.system.wording import counted, shell_word

RUN_HERE_FIRST = (
    "--cause takes its tests from the last run in a checkout, so run them there first. The ids stay the same."
)
_MOST_SECTIONS = 20
_MOST_IN_OVERVIEW = 10
_MOST_TESTS_NAMED = 4
_MOST_CHANGES = 6
_ROOM = 18  # lines for the steps of a cause's failure, so that twenty failures with four causes fit in 200
_LONGEST_REASON = 72  # characters of a summary that a command offers as its --reason


def next_commands(group: CauseGroup, flags: Sequence[str] = ()) -> list[str]:
    """Returns the commands that act on all the tests of a cause: to mend them, to set them aside, and to run them.

    They take over the run's `flags` by themselves, but for a launcher, which has to start before pylit does.
    """
    launcher = "".join(f" {shell_word(flag)}" for flag in flags if flag.startswith("--launcher="))
    selection = f"--cause {group.cause.id}"
    reason = shell_word(_reason(group.summary))
    blocking = [record.test for record in group.failures if record.blocks]
    commands = []
    if group.cause.kind == "check":
        commands.append(f"pylit update {selection}{launcher}")
    if blocking:
        verb = "demote" if all(test.tier for test in blocking) else "skip"
        commands.append(f"pylit {verb} {selection} --reason {reason}")
    return [*commands, f"pylit {selection}{launcher}"]


def _reason(summary: str) -> str:
    """Returns a summary in a form that is easy to give as --reason: short, with no `'`, and not like a flag."""
    reason = summary.replace("'", "`").lstrip("-")
    if len(reason) <= _LONGEST_REASON:
        return reason
    reason = reason[:_LONGEST_REASON].rstrip("` ")
    return reason + ("...`" if reason.count("`") % 2 else "...")


def sections(groups: Sequence[CauseGroup], style: Style, above: Collection[str] = ()) -> Iterator[str]:
    """Yields a section for each cause. `above` has the ids of those that need no failure shown, as one has just been.

    Unless the style asks for everything, the causes after the first few get one line each.
    """
    in_full = groups if style.whole else groups[:_MOST_SECTIONS]
    for group in in_full:
        yield ""
        yield from _section(group, style, group.cause.id in above)
    if rest := groups[len(in_full) :]:
        yield f"\n{counted(len(rest), 'smaller cause')}, which `pylit triage -v` shows in full:"
        for group in rest:
            yield f"  {group.cause.id}  {group.summary}: {_test_names(group.failures, most=1)}"


def _section(group: CauseGroup, style: Style, is_above: bool) -> Iterator[str]:
    palette = style.palette
    colour = palette.red if group.blocks else palette.yellow
    yield colour(cause_line(group.cause.id, group.summary))
    most_names = len(group.failures) if style.whole else _MOST_TESTS_NAMED
    yield f"  {_facts(group)}: {_test_names(group.failures, most_names)}"
    if is_above:
        yield "  One of them is shown in full above." if len(group.failures) > 1 else "  It is shown in full above."
    elif text := explain_without_cause(group.example, style._replace(room=_ROOM)):
        yield text
    label = "Next: "
    for command in next_commands(group, style.flags):
        yield label + palette.cyan(command)
        label = " " * len(label)


def overview(groups: Sequence[CauseGroup], palette: Palette) -> Iterator[str]:
    failures = [record for group in groups for record in group.failures]
    yield palette.bold(f"\n{counted(len(failures), 'failure')} with {counted(len(groups), 'cause')}:")
    listed = groups[:_MOST_IN_OVERVIEW]
    count_width = len(str(len(groups[0].failures)))
    news_width = max(len(group.news) for group in listed)
    for group in listed:
        colour = palette.red if group.blocks else palette.yellow
        columns = [f"{len(group.failures):{count_width}}", colour(group.cause.id), group.news.ljust(news_width)]
        yield "  ".join(["", *filter(None, columns), group.summary + ("" if group.blocks else " (not blocking)")])
    if rest := groups[len(listed) :]:
        yield f"  and {sum(len(group.failures) for group in rest)} with {counted(len(rest), 'other cause')}"
    yield from what_has_changed(failures)


def only_failure(record: Record) -> Iterator[str]:
    """Yields whether a run's only failure is new, unless it has no past."""
    status = record.outcome.novelty.status
    if status != "unknown":
        yield f"\nThe failure is {status}."
        yield from what_has_changed([record])


def what_has_changed(failures: Sequence[Record]) -> Iterator[str]:
    """Yields each change once, since a compiler bump is the same change for all. One that is not names its tests."""
    changed = [record for record in failures if record.outcome.novelty.changes]
    affected: dict[str, list[Record]] = {}
    for record in changed:
        for change in record.outcome.novelty.changes:
            affected.setdefault(change, []).append(record)
    if affected:
        yield f"What has changed since {'it' if len(failures) == 1 else 'the new ones'} last passed:"
    for change in sorted(affected, key=lambda change: -len(affected[change]))[:_MOST_CHANGES]:
        records = affected[change]
        yield one_line(
            f"  {change}" if len(records) == len(changed) else f"  {change} ({_test_names(records, most=2)})"
        )
    if len(affected) > _MOST_CHANGES:
        yield "  and more: `pylit triage --json` has the changes of each test"


def _facts(group: CauseGroup) -> str:
    """Returns, for example, `12 failures on field, next (3 new, 9 known)`."""
    facts = counted(len(group.failures), "failure")
    if group.lanes != [LOCAL]:
        facts += one_line(f" on {', '.join(group.lanes)}")
    return f"{facts} ({group.news})" if group.news else facts


def _test_names(records: Sequence[Record], most: int) -> str:
    names = sorted({record.test.path + record.test.case for record in records})
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return one_line(", ".join(names[:most]) + more)
