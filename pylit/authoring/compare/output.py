"""Writes the comparisons as text for a reader, or as JSON. docs/compare.md describes both.

Everywhere here, `names` are the names of the two sides: two lanes, or two result files.
"""

import json
import os
from collections.abc import Iterator, Sequence

from filecheck.update.diff import unified_with_labels
from pylit.authoring.compare.comparisons import AGREEMENTS, Agreement, Comparison
from pylit.authoring.compare.timing import StepTimes, Times
from pylit.authoring.diffs import coloured
from pylit.system.terminal import Palette, one_line, printable

FORMAT_VERSION = 1
_MAX_DIFF_LINES = 200
_CHANGE_WIDTH = 14
_COMMAND_WIDTH = 60
_SHORTEST_TIME = 1e-6  # seconds; a ratio never divides by less


def as_text(
    comparisons: Sequence[Comparison], names: tuple[str, str], whole_diffs: bool, palette: Palette
) -> Iterator[str]:
    """Yields the lines to print, each with its line end."""
    different = _with_agreement("different", comparisons)
    not_compared = _with_agreement("not_compared", comparisons)
    identical = _with_agreement("identical", comparisons)
    for comparison in different:
        yield _heading(palette.red("DIFFERENT"), comparison.id, _why_different(comparison))
        diff = _diff(comparison, names)
        shown = diff if whole_diffs else diff[:_MAX_DIFF_LINES]
        yield from coloured(shown, palette)
        if len(shown) < len(diff):
            yield f"[... {len(diff) - len(shown)} more lines of this diff; -v shows them ...]\n"
    for comparison in not_compared:
        yield _heading(palette.yellow("NOT COMPARED"), comparison.id, comparison.reason)
    for comparison in identical:
        yield _heading(palette.green("IDENTICAL"), comparison.id, comparison.reason)
    yield from _time_table(comparisons, names, palette)
    yield (
        f"\n{one_line(' and '.join(names))} are identical on {len(identical)} of {len(comparisons)} tests: "
        f"{len(different)} different, {len(not_compared)} not compared.\n"
    )


def _with_agreement(agreement: Agreement, comparisons: Sequence[Comparison]) -> list[Comparison]:
    return [comparison for comparison in comparisons if comparison.agreement == agreement]


def _heading(label: str, test_id: str, reason: str) -> str:
    text = f"{test_id}: {reason}" if reason else test_id
    return f"{label}: {one_line(text)}\n"


def _why_different(comparison: Comparison) -> str:
    first_verdict, second_verdict = comparison.verdicts
    if first_verdict == second_verdict and not comparison.transcripts:
        return "the output differs (for a diff, make both files with --keep-output)"
    return comparison.reason


def _diff(comparison: Comparison, names: tuple[str, str]) -> list[str]:
    if not comparison.transcripts:
        return []
    old, new = comparison.transcripts
    old_label, new_label = (f"{comparison.id} ({name})" for name in names)
    return [_with_controls_shown(line) for line in unified_with_labels(old_label, old, new_label, new)]


def _with_controls_shown(line: str) -> str:
    """`printable` alone would drop colour codes and carriage returns, and the difference may be in one of those."""
    return printable(line.replace("\x1b", "\\x1b").replace("\r", "\\r"))


def _time_table(comparisons: Sequence[Comparison], names: tuple[str, str], palette: Palette) -> Iterator[str]:
    """Yields the times of the tests that ran more than once."""
    repeated = [each for each in comparisons if any(len(step.first.runs) > 1 for step in each.times)]
    if not repeated:
        return
    yield f"\nMedian time of each step, and its spread: {one_line(names[0])}, then {one_line(names[1])}\n"
    for comparison in repeated:
        yield f"{one_line(comparison.id)}\n"
        for step in comparison.times:
            times = f"{_time_cell(step.first)} {_time_cell(step.second)}"
            yield f"  {times}  {_change_cell(step, palette)}  {_command_cell(step)}\n"


def _time_cell(times: Times) -> str:
    return f"{times.median:8.3f} s +- {times.spread:.3f}"


def _change_cell(step: StepTimes, palette: Palette) -> str:
    if not step.has_enough_runs:
        return "too few runs".ljust(_CHANGE_WIDTH)
    if not step.change:
        return "within noise".ljust(_CHANGE_WIDTH)
    fast, slow = sorted((step.first.median, step.second.median))
    ratio = slow / max(fast, _SHORTEST_TIME)
    text = f"{ratio:.2f}x {step.change}".ljust(_CHANGE_WIDTH)
    return palette.red(text) if step.change == "slower" else palette.green(text)


def _command_cell(step: StepTimes) -> str:
    """Returns the step's command, cut short, with its paths relative to the current directory."""
    cwd_with_slash = os.path.join(os.getcwd(), "")
    words = one_line(step.text).replace(cwd_with_slash, "").split()
    text = " ".join(words)
    if len(text) > _COMMAND_WIDTH:
        text = text[: _COMMAND_WIDTH - len("...")] + "..."
    return f"line {step.line}: {text}" if step.line else text


def as_json(comparisons: Sequence[Comparison], names: tuple[str, str]) -> str:
    document: dict[str, object] = {"version": FORMAT_VERSION, "sides": names}
    for agreement in AGREEMENTS:
        document[agreement] = [comparison.id for comparison in _with_agreement(agreement, comparisons)]
    document["tests"] = [_test_json(comparison, names) for comparison in comparisons]
    return json.dumps(document, indent=2) + "\n"


def _test_json(comparison: Comparison, names: tuple[str, str]) -> dict[str, object]:
    return {
        "id": comparison.id,
        "outcome": comparison.agreement,
        "reason": comparison.reason or None,
        "verdicts": [verdict or None for verdict in comparison.verdicts],
        "diff": "".join(_diff(comparison, names)) or None,
        "steps": [_step_json(step) for step in comparison.times],
    }


def _step_json(step: StepTimes) -> dict[str, object]:
    sides = step.first, step.second
    return {
        "line": step.line,
        "text": printable(step.text),
        "runs": [len(times.runs) for times in sides],
        "median": [times.median for times in sides],
        "spread": [times.spread for times in sides],
        "change": step.change,
    }
