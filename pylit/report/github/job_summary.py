"""The job summary, in Markdown. Whatever a user or a test wrote stands in code, where nothing is markup or a link."""

import html
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pylit.model.events import Record, RunEnded
from pylit.report.explain import Style, explain
from pylit.report.kinds import LABELS, Kind, headline, kind_of
from pylit.report.tier_summary import TierSummary, TimeboxSummary
from pylit.system.terminal import one_line, printable
from pylit.system.wording import elided

# These keep a summary well below the 1 MiB above which GitHub drops it whole.
_MOST_FAILURES = 20
_MOST_ROWS = 50
_BLOCK_ENDS, _SPAN_ENDS = (2500, 2500), (150, 150)  # characters


def job_summary(run: RunEnded, tier_summary: TierSummary) -> str:
    records = [record for record in run.records if record.outcome.reason != "other shard"]
    shard = f" (shard {run.info.shard[0]} of {run.info.shard[1]})" if run.info.shard else ""
    parts = [
        f"## pylit{shard}: {headline(run)}",
        *([f"**The run was cut short:** {_span(run.cut_short)}"] if run.cut_short else ()),
        _counts(records, tier_summary),
        *_failures(records, run.info.flags),
        *_time_boxes(tier_summary),
    ]
    return "\n" + "\n\n".join(parts) + "\n"


def _counts(records: Sequence[Record], tier_summary: TierSummary) -> str:
    counts = Counter((record.test.tier or "", record.test.lane, kind_of(record)) for record in records)
    kinds = sorted({Kind.FAILED, Kind.PASSED, *(kind for _, _, kind in counts)})
    blocks = {record.test.tier or "": record.test.blocking for record in records} | dict(tier_summary.tiers)
    rows = []
    for tier in dict.fromkeys([*dict(tier_summary.tiers), *sorted(blocks)]):
        for lane in sorted({lane for own, lane, _ in counts if own == tier}) or [""]:
            cells = [_span(tier) or "no tier", "yes" if blocks[tier] else "no", _span(lane) or "not run"]
            rows.append([*cells, *(str(counts[tier, lane, kind] or "") for kind in kinds)])
    return _table(["tier", "blocks", "lane", *(LABELS[kind] for kind in kinds)], rows)


def _failures(records: Sequence[Record], flags: Sequence[str]) -> Iterator[str]:
    for kind, title in ((Kind.FAILED, "Failures"), (Kind.EXCUSED, "Failures that do not block")):
        failures = {record.test.name: record for record in records if kind_of(record) == kind}
        if failures:
            yield f"### {title} ({len(failures)})"
        for name in sorted(failures)[:_MOST_FAILURES]:
            label = html.escape(elided(one_line(f"{failures[name].outcome.code.name}: {name}"), *_SPAN_ENDS))
            text = _block(explain(failures[name], Style(flags=flags)))
            yield f"<details><summary><code>{label}</code></summary>\n\n{text}\n\n</details>"
        if len(failures) > _MOST_FAILURES:
            yield f"{len(failures) - _MOST_FAILURES} more are in the log."


def _time_boxes(tier_summary: TierSummary) -> Iterator[str]:
    due = [box for box in tier_summary.boxes if box.state != "waiting"]
    waiting = [box for box in tier_summary.boxes if box.state == "waiting"]
    if tier_summary.tiers:
        yield f"### Time boxes on {tier_summary.today}"
        yield _box_table(due) if due else "Nothing is due."
    if due:
        yield "To bring back those that pass:"
        yield _block(shlex.join(["pylit", "promote", "--due"]))
    if waiting:
        opening = f"<details><summary>{len(waiting)} waiting, the first until {waiting[0].due}</summary>"
        yield f"{opening}\n\n{_box_table(waiting)}\n\n</details>"
    if tier_summary.problems:
        yield "### To put right"
        yield _block("\n".join(tier_summary.problems))


def _box_table(boxes: Sequence[TimeboxSummary]) -> str:
    rows = [
        [_span(box.file), box.state, box.due, _span(box.home), _span(box.owner), _span(box.reason)] for box in boxes
    ]
    return _table(["test", "state", "due on", "back to", "owner", "reason"], rows)


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    table = "\n".join(map(line, [heads, ["---"] * len(heads), *rows[:_MOST_ROWS]]))
    return table + f"\n\nAnd {len(rows) - _MOST_ROWS} more." * (len(rows) > _MOST_ROWS)


def _span(text: str) -> str:
    """A backslash before a bar is parted from it, since parsers differ on whether that bar ends a table's cell."""
    text = elided(" ".join(printable(text).split()), *_SPAN_ENDS).replace("\\|", "\\ |")
    fence, space = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{text}{space}{fence}" if text else ""


def _block(text: str) -> str:
    text = elided(printable(text), *_BLOCK_ENDS)
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
