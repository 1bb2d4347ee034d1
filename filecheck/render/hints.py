"""Suggests why a directive failed, where there is a plain reason.

`explain` prints each sentence as a `help:` line. Each private function tests one idea, often by searching again under
looser rules, and returns a sentence if the idea holds.
"""

from __future__ import annotations

import re
from copy import copy

from filecheck.match.finder import PatternFinder
from filecheck.match.trace import INVALID, SearchStep, Verdict
from filecheck.render.probe import Probe
from filecheck.syntax.directives import DAG, LABEL
from filecheck.syntax.pattern import LITERAL, REGEX, REUSE, Piece
from filecheck.syntax.regex import parse_regex
from filecheck.syntax.source import decode

_REACH = 1 << 20  # how much of the input an idea is tried on
_PERL_ESCAPES = {
    "d": ("a digit", "[0-9]"),
    "D": ("a non-digit", "[^0-9]"),
    "s": ("white space", "[[:space:]]"),
    "S": ("a non-space", "[^[:space:]]"),
    "w": ("a word character", "[[:alnum:]_]"),
    "W": ("a non-word character", "[^[:alnum:]_]"),
    "b": ("a word boundary", "[[:<:]] or [[:>:]]"),
    "n": ("a line break", "[[:space:]], or a -NEXT directive"),
    "t": ("a tab", "[[:blank:]]"),
}
_NO_BREAK_SPACE = b"\xc2\xa0"
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")


def why_missing(probe: Probe) -> list[str]:
    """Returns every mistake in the pattern itself, and then the first looser rule under which it would match."""
    hints = []
    for find_mistake in (_perl_escape, _variable_in_regex, _anchor_after_boundary, _too_few):
        if hint := find_mistake(probe):
            hints.append(hint)
    for try_looser in (_taken_by_other_dag, _part_of_line, _other_case, _other_spacing, _coloured, _capture_differs):
        if hint := try_looser(probe):
            hints.append(hint)
            break
    return hints


def elsewhere(probe: Probe) -> str | None:
    """Says where the pattern does match, if that is outside the range that was searched."""
    return _before_previous_match(probe) or _beyond_label(probe)


def why_invalid(verdict: Verdict, step: SearchStep) -> list[str]:
    """Explains each variable or expression that had no value, so that the search could not be made."""
    assert step.outcome == INVALID
    hints = []
    for fault in step.faults:
        if fault.undefined_variable:
            hints.append(_undefined(verdict, step, decode(fault.undefined_variable)))
        elif fault.overflowed:
            hints.append("the expression divides by zero, is too large, or is negative without the format `%d,`")
    return list(dict.fromkeys(hints))


def _undefined(verdict: Verdict, step: SearchStep, name: str) -> str:
    from difflib import get_close_matches

    strings, numbers = list(map(decode, step.strings)), list(map(decode, step.numbers))
    if name in strings:
        return f"`{name}` is a string variable: write `[[{name}]]`, with no `#`"
    if name in numbers:
        return f"`{name}` is a numeric variable: write `[[#{name}]]`"
    lines = [  # those that define the variable
        directive.line
        for ordered in verdict.checks.ordered
        for directive in (*ordered.before, ordered)
        if directive.pattern and any(decode(piece.defines) == name for piece in directive.pattern.outputs)
    ]
    earlier = [line for line in lines if line < step.directive.line]
    if earlier:
        if verdict.checks.options.enable_var_scope and not name.startswith("$"):
            return f"--enable-var-scope forgets `{name}` (line {earlier[-1]}) at each label; `${name}` would be kept"
        return f"`{name}` is defined on line {earlier[-1]}, which has not matched"
    if lines:
        return f"`{name}` is not defined until line {lines[0]}"
    if near := get_close_matches(name, strings + numbers, 1):
        return f"nothing defines `{name}`; did you mean `{near[0]}`?"
    return f"nothing defines `{name}`: capture it first, pass -D, or use `{{LITERAL}}` if the brackets are plain text"


def _line_number(probe: Probe, offset: int) -> int:
    return probe.text.count(b"\n", 0, offset) + 1


def _expressions(probe: Probe) -> list[bytes]:
    return [piece.text for piece in probe.pattern.pieces if piece.kind == REGEX]


def _perl_escape(probe: Probe) -> str | None:
    if probe.options.python_dialect:
        return None
    for expression in _expressions(probe):
        for letter in re.findall(r"\\(.)", decode(expression)):
            if letter in _PERL_ESCAPES:
                meaning, spelling = _PERL_ESCAPES[letter]
                return f"`\\{letter}` is not {meaning} here, but the letter {letter}: write {spelling}"
    return None


def _variable_in_regex(probe: Probe) -> str | None:
    for expression in _expressions(probe):
        for name in re.findall(rb"\[\[#?(\$?\w+)\]\]", expression):
            if name in probe.step.strings or name in probe.step.numbers:
                return f"a variable is not expanded inside a regular expression: move `[[{decode(name)}]]` out of it"
    return None


def _anchor_after_boundary(probe: Probe) -> str | None:
    if probe.options.python_dialect or not re.search(rb"\[\[:>:]]\)?( \*)?\(?\$", probe.pattern.as_regex()):
        return None
    return "LLVM never matches `$` straight after a word boundary: leave the `[[:>:]]` out"


def _too_few(probe: Probe) -> str | None:
    """A -COUNT has matched, but not often enough."""
    found = probe.step.nth - 1
    if not found:
        return None
    times = "time" if found == 1 else "times"
    return f"it matches {found} {times}, not {probe.directive.count}"


def _taken_by_other_dag(probe: Probe) -> str | None:
    step = probe.step
    discarded_a_match = probe.directive.kind == DAG and step.lo > step.group_start
    span = probe.find(step.group_start, step.hi) if discarded_a_match else None
    if not span:
        return None
    line = _line_number(probe, span[0])
    return f"it matches input line {line}, but another directive of its DAG group took that text"


def _part_of_line(probe: Probe) -> str | None:
    if probe.pattern.margin is None or _repeats_a_capture(probe):
        return None
    span = probe.find_units(probe.units, probe.step.lo, probe.step.hi)
    if not span:
        return None
    return f"it matches only a part of input line {_line_number(probe, span[0])}, and --match-full-lines is on"


def _line_in_changed_text(probe: Probe, units: list[Piece], text: bytes, fold: bool) -> int:
    """Returns the input line on which the units match a changed copy of the searched text, or 0."""
    if probe.options.python_dialect and any(unit.kind == REGEX for unit in units):
        return 0
    span = probe.find_units(units, 0, len(text), PatternFinder(text, text, fold))
    if not span:
        return 0
    return _line_number(probe, probe.step.lo) + text.count(b"\n", 0, span[0])


def _searched_text(probe: Probe) -> bytes:
    """Returns the part of the input to try an idea on.

    It is empty if the pattern repeats a capture. `Probe.units` have `.*` for that, so a match would prove nothing.
    """
    if _repeats_a_capture(probe):
        return b""
    step = probe.step
    return probe.text[step.lo : min(step.hi, step.lo + _REACH)]


def _other_case(probe: Probe) -> str | None:
    if probe.options.ignore_case or not (text := _searched_text(probe)):
        return None
    units = [copy(unit) if unit.regex else unit for unit in probe.units]
    for unit in units:
        if unit.regex:
            unit.regex = parse_regex(unit.text, fold=True)
    line = _line_in_changed_text(probe, units, text.lower(), fold=True)
    return f"only upper and lower case differ on input line {line} (see --ignore-case)" if line else None


def _other_spacing(probe: Probe) -> str | None:
    units = [unit for unit in probe.units if unit.kind != LITERAL or unit.text.strip()]
    if not any(unit.kind == LITERAL for unit in units):
        return None
    fold = probe.options.ignore_case
    text = _searched_text(probe).translate(None, b" \t\r\v\f").replace(_NO_BREAK_SPACE, b"")
    line = _line_in_changed_text(probe, units, text.lower() if fold else text, fold)
    return f"only white space differs on input line {line}" if line else None


def _coloured(probe: Probe) -> str | None:
    text = _searched_text(probe)
    if b"\x1b" not in text:
        return None
    line = _line_in_changed_text(probe, probe.units, _COLOUR.sub(b"", text), fold=False)
    return f"only colour escapes differ on input line {line}: turn the tool's colours off" if line else None


def _repeats_a_capture(probe: Probe) -> bool:
    """Whether the pattern uses text that it captures itself. If so, the probe's units match more than it does."""
    return any(piece.kind == REUSE for piece in probe.pattern.pieces) or probe.pattern.compile_whole


def _capture_differs(probe: Probe) -> str | None:
    if not _repeats_a_capture(probe):
        return None
    span = probe.find_units(probe.units, probe.step.lo, probe.step.hi)
    if not span:
        return None
    line = _line_number(probe, span[0])
    for piece in probe.pattern.pieces:
        if piece.kind == REUSE:
            return f"input line {line} would match if `[[{decode(piece.text)}]]` were the same text in both places"
        if piece.kind == REGEX and piece.text.endswith(b"{"):
            return f"LLVM reads `{{` before a digit as a count, so this misses input line {line}: write `{{{{[{{]}}}}`"
    return None


def _before_previous_match(probe: Probe) -> str | None:
    step = probe.step
    if step.nth > 1:
        return None
    end = probe.text.find(b"\n", step.lo)
    end = len(probe.text) if end < 0 else end
    for reach in (1 << 8, 1 << 12, _REACH):  # so that a near one is named before a far one
        start = probe.text.rfind(b"\n", 0, max(0, step.lo - reach)) + 1
        if (span := probe.find(start, end)) and span[0] < step.lo:
            return (
                f"the text occurs earlier, on line {_line_number(probe, span[0])} of the input, "
                f"but this search starts after the previous match, on line {_line_number(probe, step.lo)}"
            )
    return None


def _beyond_label(probe: Probe) -> str | None:
    hi = probe.step.hi
    if hi == len(probe.text) or probe.directive.kind == LABEL:
        return None
    span = probe.find(probe.step.lo, min(hi + _REACH, len(probe.text)))
    if not span:
        return None
    return (
        f"the text occurs later, on line {_line_number(probe, span[0])} of the input, "
        f"but this search ends at the next label, on line {_line_number(probe, hi)}"
    )
