"""A comparison, for a reader and as JSON."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import islice

from filecheck.update.diff import labelled
from pylit.authoring.compare.comparisons import AGREEMENTS, Comparison
from pylit.authoring.compare.timing import FEWEST, StepTimes, Times
from pylit.authoring.diffs import coloured
from pylit.system.terminal import Palette, one_line, printable

FORMAT_VERSION = 1
_DIFF_LINES = 200
_STEP_WIDTH = 60
_NOT_KEPT = "the output differs (for a diff, make both files with --keep-output)"


def as_text(comparisons: Sequence[Comparison], names: tuple[str, str], whole: bool, palette: Palette) -> Iterator[str]:
    """Lines, with their line ends."""
    identical, different, not_compared = (
        [each for each in comparisons if each.agreement == kind] for kind in AGREEMENTS
    )
    for comparison in different:
        reason = comparison.reason if comparison.texts or len(set(comparison.verdicts)) > 1 else _NOT_KEPT
        yield f"{palette.red('DIFFERENT')}: {one_line(f'{comparison.id}: {reason}')}\n"
        diff = _diff(comparison, names)
        yield from coloured(islice(diff, None if whole else _DIFF_LINES), palette)
        if rest := sum(1 for _ in diff):
            yield f"[... {rest} more lines of this diff; -v shows them ...]\n"
    for comparison in not_compared:
        yield f"{palette.yellow('NOT COMPARED')}: {one_line(f'{comparison.id}: {comparison.reason}')}\n"
    for comparison in identical:
        reason = f": {comparison.reason}" if comparison.reason else ""
        yield f"{palette.green('IDENTICAL')}: {one_line(comparison.id)}{reason}\n"
    yield from _times(comparisons, names, palette)
    yield (
        f"\n{one_line(' and '.join(names))} are identical on {len(identical)} of {len(comparisons)} tests: "
        f"{len(different)} different, {len(not_compared)} not compared.\n"
    )


def _diff(comparison: Comparison, names: tuple[str, str]) -> Iterator[str]:
    old, new = comparison.texts or ("", "")
    return map(_safe, labelled(f"{comparison.id} ({names[0]})", old, f"{comparison.id} ({names[1]})", new))


def _safe(line: str) -> str:
    """A difference in a colour code or a line end has to show."""
    return printable(line.replace("\x1b", "\\x1b").replace("\r", "\\r"))


def _times(comparisons: Sequence[Comparison], names: tuple[str, str], palette: Palette) -> Iterator[str]:
    timed = [each for each in comparisons if any(len(step.first.runs) > 1 for step in each.times)]
    if not timed:
        return
    yield f"\nMedian time of each step, and its spread: {one_line(names[0])}, then {one_line(names[1])}\n"
    for comparison in timed:
        yield f"{one_line(comparison.id)}\n"
        for step in comparison.times:
            yield f"  {_time(step.first)} {_time(step.second)}  {_change(step, palette)}  {_step(step)}\n"


def _time(times: Times) -> str:
    return f"{times.median:8.3f} s +- {times.spread:.3f}"


def _change(step: StepTimes, palette: Palette) -> str:
    if not step.change:
        enough = min(len(step.first.runs), len(step.second.runs)) >= FEWEST
        return f"{'within noise' if enough else 'too few runs':14}"
    fast, slow = sorted((step.first.median, step.second.median))
    text = f"{f'{slow / max(fast, 1e-6):.2f}x {step.change}':14}"
    return palette.red(text) if step.change == "slower" else palette.green(text)


def _step(step: StepTimes) -> str:
    text = " ".join(one_line(step.text).replace(os.path.join(os.getcwd(), ""), "").split())
    text = text if len(text) <= _STEP_WIDTH else f"{text[: _STEP_WIDTH - 3]}..."
    return f"line {step.line}: {text}" if step.line else text


def as_json(comparisons: Sequence[Comparison], names: tuple[str, str]) -> str:
    document = {
        "version": FORMAT_VERSION,
        "sides": names,
        **{
            str(kind): [comparison.id for comparison in comparisons if comparison.agreement == kind]
            for kind in AGREEMENTS
        },
        "tests": [
            {
                "id": comparison.id,
                "outcome": comparison.agreement,
                "reason": comparison.reason or None,
                "verdicts": [verdict or None for verdict in comparison.verdicts],
                "diff": "".join(_diff(comparison, names)) or None,
                "steps": [_step_json(step) for step in comparison.times],
            }
            for comparison in comparisons
        ],
    }
    return json.dumps(document, indent=2) + "\n"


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
