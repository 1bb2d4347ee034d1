"""Makes the Markdown that GitHub shows on a job's page: the causes, counts, failures, budgets and time boxes.

Any text that a user or a test wrote goes in a code span or a code block, where it cannot become markup or a link.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pylit.model.events import Record, RunEnded
from pylit.report.budgets import budget_table
from pylit.report.causes import group_by_cause, in_turn
from pylit.report.explain import Style, explain
from pylit.report.kinds import LABELS, Kind, headline, kind_of
from pylit.report.tier_summary import SwitchedOffSummary, TierSummary, TimeboxSummary
from pylit.report.triage import RUN_HERE_FIRST, next_commands, what_has_changed
from pylit.system.terminal import one_line, printable
from pylit.system.wording import counted, elided

# GitHub drops a summary that is larger than 1 MiB. These limits keep it well below that.
_MOST_FAILURES = 20
_MOST_WITH_COMMANDS = 10  # causes
_MOST_ROWS = 50
_BLOCK_ENDS = (2500, 2500)  # characters kept from each end of a code block
_SPAN_ENDS = (150, 150)  # and of a code span


def job_summary(run: RunEnded, tier_summary: TierSummary) -> str:
    records = [record for record in run.records if record.outcome.reason != "other shard"]
    title = "pylit"
    if run.info.shard:
        index, count = run.info.shard
        title += f" (shard {index} of {count})"
    paragraphs = [f"## {title}: {headline(run)}"]
    if run.cut_short:
        paragraphs.append(f"**The run was cut short:** {_code_span(run.cut_short)}")
    paragraphs += _causes(records)
    paragraphs.append(_table_of_counts(records, tier_summary))
    paragraphs += _failures(records, run.info.flags)
    paragraphs += _budgets(records)
    paragraphs += _time_boxes(tier_summary)
    return "\n" + "\n\n".join(paragraphs) + "\n"


def _causes(records: Sequence[Record]) -> Iterator[str]:
    groups = group_by_cause(records)
    failures = [record for group in groups for record in group.failures]
    if len(failures) > 1:
        yield f"### Causes: {len(groups)} for {counted(len(failures), 'failure')}"
        rows = [
            [
                str(len(group.failures)),
                _code_span(group.summary),
                group.news,
                "yes" if group.blocks else "no",
                " ".join(map(_code_span, group.lanes)),
                _code_span(group.cause.id),
            ]
            for group in groups
        ]
        yield _table(["failures", "cause", "status", "blocks", "lanes", "id"], rows)
        commands = ["\n".join([f"# {group.summary}", *next_commands(group)]) for group in groups[:_MOST_WITH_COMMANDS]]
        yield _collapsed("What to type next", _code_block("\n\n".join([f"# {RUN_HERE_FIRST}", *commands])))
    if changes := list(what_has_changed(failures)):
        yield _code_block("\n".join(changes))


def _table_of_counts(records: Sequence[Record], tier_summary: TierSummary) -> str:
    """The table has a row for each tier and lane, and a column for each kind of result. "" stands for no tier."""
    counts = Counter((record.test.tier or "", record.test.lane, kind_of(record)) for record in records)
    kinds = sorted({Kind.FAILED, Kind.PASSED, *(kind for _, _, kind in counts)})
    declared_tiers = dict(tier_summary.tiers)
    would_block = {test.tier or "" for test, outcome, _ in records if test.blocking or outcome.novelty.excused}
    blocking = {tier: tier in would_block for tier, _, _ in counts} | declared_tiers
    other_tiers = sorted(blocking.keys() - declared_tiers.keys())
    rows = []
    for tier in [*declared_tiers, *other_tiers]:
        lanes = sorted({lane for counted_tier, lane, _ in counts if counted_tier == tier})
        for lane in lanes or [""]:
            labels = [_code_span(tier) or "no tier", "yes" if blocking[tier] else "no", _code_span(lane) or "not run"]
            figures = [str(counts[tier, lane, kind] or "") for kind in kinds]
            rows.append(labels + figures)
    return _table(["tier", "blocks", "lane", *(LABELS[kind] for kind in kinds)], rows)


def _failures(records: Sequence[Record], flags: Sequence[str]) -> Iterator[str]:
    for kind, title in ((Kind.FAILED, "Failures"), (Kind.EXCUSED, "Failures that do not block")):
        failures = in_turn(group_by_cause(record for record in records if kind_of(record) == kind))
        if failures:
            yield f"### {title} ({len(failures)})"
        for _, record in failures[:_MOST_FAILURES]:
            label = elided(one_line(f"{record.outcome.code.name}: {record.test.name}"), *_SPAN_ENDS)
            explanation = explain(record, Style(flags=flags))
            yield _collapsed(f"<code>{html.escape(label)}</code>", _code_block(explanation))
        if len(failures) > _MOST_FAILURES:
            yield f"{len(failures) - _MOST_FAILURES} more are named in the log."


def _budgets(records: Sequence[Record]) -> Iterator[str]:
    table = budget_table(records)
    if not table.rows:
        return
    yield "### Budgets, the tightest first"
    headings = table._replace(lanes=[_code_span(lane) for lane in table.lanes]).headings
    yield _table(headings, [[_code_span(cell) for cell in table.cells(row)] for row in table.rows])


def _time_boxes(tier_summary: TierSummary) -> Iterator[str]:
    due = [box for box in tier_summary.boxes if box.state != "waiting"]
    waiting = [box for box in tier_summary.boxes if box.state == "waiting"]
    if tier_summary.tiers:
        yield f"### Time boxes on {tier_summary.today}"
        yield _table_of_boxes(due) if due else "Nothing is due."
    if due:
        yield "To bring back those that pass:"
        yield _code_block("pylit promote --due")
    if waiting:
        yield _collapsed(f"{len(waiting)} waiting, the first until {waiting[0].due}", _table_of_boxes(waiting))
    if tier_summary.switched_off:
        yield f"### Switched off on {tier_summary.today}"
        yield _table_of_switched_off(tier_summary.switched_off)
    if tier_summary.problems:
        yield "### To put right"
        yield _code_block("\n".join(tier_summary.problems))


def _table_of_boxes(boxes: Sequence[TimeboxSummary]) -> str:
    rows = [
        [_code_span(box.file), box.state, box.due, _code_span(box.home), _code_span(box.owner), _code_span(box.reason)]
        for box in boxes
    ]
    return _table(["test", "state", "due on", "back to", "owner", "reason"], rows)


def _table_of_switched_off(entries: Sequence[SwitchedOffSummary]) -> str:
    rows = [
        [_code_span(each.tests), each.kind, each.state, each.due, _code_span(each.owner), _code_span(each.reason)]
        for each in entries
    ]
    return _table(["tests", "by", "state", "until", "owner", "reason"], rows)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---"] * len(headings)
    table = "\n".join(_table_row(cells) for cells in (headings, rule, *rows[:_MOST_ROWS]))
    if len(rows) > _MOST_ROWS:
        table += f"\n\nAnd {len(rows) - _MOST_ROWS} more."
    return table


def _table_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _collapsed(label_html: str, markdown: str) -> str:
    return f"<details><summary>{label_html}</summary>\n\n{markdown}\n\n</details>"


def _code_span(text: str) -> str:
    """Returns the text as inline code on one line, or "" if there is no text."""
    text = elided(" ".join(printable(text).split()), *_SPAN_ENDS)
    if not text:
        return ""
    # In a table, `\|` would be escaped to `\\|`, and Markdown parsers disagree on whether that bar ends the cell.
    text = text.replace("\\|", "\\ |")
    fence = _fence(text, shortest=1)
    padding = " " if "`" in text else ""  # so that a backtick at either end does not join the fence
    return f"{fence}{padding}{text}{padding}{fence}"


def _code_block(text: str) -> str:
    text = elided(printable(text), *_BLOCK_ENDS)
    fence = _fence(text, shortest=3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    """Returns a row of backticks that is longer than any in the text."""
    longest_inside = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_inside + 1)
