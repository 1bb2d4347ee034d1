"""Writes the comparisons as text for a reader, or as JSON. docs/compare.md describes both.

Everywhere here, `names` are the names of the two sides: two lanes, or two result files.
"""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence

from filecheck.update.diff import unified_with_labels
from pylit.authoring.compare.comparisons import AGREEMENTS, Agreement, Comparison
from pylit.authoring.compare.functions import FUNCTION_AGREEMENTS, FunctionComparison, text_of
from pylit.authoring.compare.hunks import Diff, RepeatedHunks
from pylit.authoring.compare.timing import StepTimes, Times
from pylit.authoring.diffs import coloured
from pylit.system.terminal import Palette, one_line, printable
from pylit.system.wording import counted

FORMAT_VERSION = 1
_MOST_OPCODES = 5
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
    diffs = {comparison.id: _diffs(comparison, names) for comparison in different}
    repeated = RepeatedHunks(diff for of_test in diffs.values() for diff in of_test)
    for comparison in different:
        yield _heading(palette.red("DIFFERENT"), comparison.id, _why_different(comparison))
        for diff in diffs[comparison.id]:
            if diff.function:
                yield palette.bold(one_line(f"{diff.function}: {diff.note}")) + "\n"
            yield from coloured(diff.lines if whole_diffs else repeated.shortened(diff), palette)
    for comparison in not_compared:
        yield _heading(palette.yellow("NOT COMPARED"), comparison.id, comparison.reason)
    for comparison in identical:
        yield _heading(palette.green("IDENTICAL"), comparison.id, comparison.reason)
    for comparison in comparisons:
        yield from _functions_on_one_side(comparison, names, palette)
    yield from _time_table(comparisons, names, palette)
    yield "\n"
    if counts := Counter(function.agreement for comparison in comparisons for function in comparison.functions):
        yield (
            f"Functions: {counts['identical']} identical, {counts['different']} different, "
            f"{counts['one_side']} on one side only.\n"
        )
    yield (
        f"{one_line(' and '.join(names))} are identical on {len(identical)} of {len(comparisons)} tests: "
        f"{len(different)} different, {len(not_compared)} not compared.\n"
    )


def _with_agreement(agreement: Agreement, comparisons: Sequence[Comparison]) -> list[Comparison]:
    return [comparison for comparison in comparisons if comparison.agreement == agreement]


def _heading(label: str, test_id: str, reason: str) -> str:
    text = f"{test_id}: {reason}" if reason else test_id
    return f"{label}: {one_line(text)}\n"


def _why_different(comparison: Comparison) -> str:
    first_verdict, second_verdict = comparison.verdicts
    if first_verdict == second_verdict and comparison.lacks_text:
        return "the output differs (for a diff, make both files with --keep-output)"
    return comparison.reason


def _functions_on_one_side(comparison: Comparison, names: tuple[str, str], palette: Palette) -> Iterator[str]:
    lone = [function for function in comparison.functions if function.agreement == "one_side"]
    for side, name in enumerate(names):
        if on_side := [function.name for function in lone if function.pairs[0][side]]:
            yield _heading(palette.yellow(f"ONLY ON {one_line(name)}"), comparison.id, ", ".join(on_side))


def _diffs(comparison: Comparison, names: tuple[str, str]) -> list[Diff]:
    if comparison.transcripts:
        return [Diff(comparison.id, _diff_lines(comparison.id, comparison.transcripts, names))]
    return [diff for function in comparison.functions for diff in _function_diffs(comparison.id, function, names)]


def _function_diffs(test_id: str, function: FunctionComparison, names: tuple[str, str]) -> Iterator[Diff]:
    if function.agreement != "different":
        return
    for old, new in function.pairs:
        texts = text_of(old), text_of(new)
        note = _instruction_counts(old.opcodes if old else (), new.opcodes if new else (), names)
        if len(function.pairs) > 1 and old:
            note += f" [{old.section}]"
        yield Diff(test_id, _diff_lines(f"{test_id}:{function.name}", texts, names), function.name, note)


def _instruction_counts(old: Sequence[str], new: Sequence[str], names: tuple[str, str]) -> str:
    """Returns text such as `7 instructions on field, 5 on next (-1 s_nop, -1 s_sendmsg)`."""
    text = f"{counted(len(old), 'instruction')} on {names[0]}, {len(new)} on {names[1]}"
    changes = Counter(new)
    changes.subtract(old)
    changed = sorted((opcode for opcode in changes if changes[opcode]), key=lambda name: (-abs(changes[name]), name))
    listed = [f"{changes[opcode]:+} {opcode}" for opcode in changed[:_MOST_OPCODES]]
    if len(changed) > _MOST_OPCODES:
        listed.append("...")
    return f"{text} ({', '.join(listed)})" if listed else text


def _diff_lines(subject: str, texts: tuple[str, str], names: tuple[str, str]) -> list[str]:
    old_label, new_label = (one_line(f"{subject} ({name})") for name in names)
    return [_with_controls_shown(line) for line in unified_with_labels(old_label, texts[0], new_label, texts[1])]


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


def as_json(comparisons: Sequence[Comparison], names: tuple[str, str], by_function: bool) -> str:
    document: dict[str, object] = {"version": FORMAT_VERSION, "sides": names}
    for agreement in AGREEMENTS:
        document[agreement] = [comparison.id for comparison in _with_agreement(agreement, comparisons)]
    if by_function:
        document["functions"] = {agreement: _function_ids(agreement, comparisons) for agreement in FUNCTION_AGREEMENTS}
    document["tests"] = [_test_json(comparison, names, by_function) for comparison in comparisons]
    return json.dumps(document, indent=2) + "\n"


def _function_ids(agreement: str, comparisons: Sequence[Comparison]) -> list[str]:
    return [
        f"{comparison.id}:{function.name}"
        for comparison in comparisons
        for function in comparison.functions
        if function.agreement == agreement
    ]


def _test_json(comparison: Comparison, names: tuple[str, str], by_function: bool) -> dict[str, object]:
    entry: dict[str, object] = {
        "id": comparison.id,
        "outcome": comparison.agreement,
        "reason": comparison.reason or None,
        "verdicts": [verdict or None for verdict in comparison.verdicts],
        "diff": "".join(line for diff in _diffs(comparison, names) for line in diff.lines) or None,
        "steps": [_step_json(step) for step in comparison.times],
    }
    if by_function:
        entry["functions"] = [_function_json(function) for function in comparison.functions]
    return entry


def _function_json(function: FunctionComparison) -> dict[str, object]:
    counts = [len(body.opcodes) if body else None for body in function.pairs[0]]
    return {"name": function.name, "outcome": function.agreement, "instructions": counts}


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
