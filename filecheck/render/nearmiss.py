"""Finds the input line that a failed pattern comes nearest to, and the places where the two differ."""

from __future__ import annotations

from typing import NamedTuple

from filecheck.render.fuzzy import distances
from filecheck.render.probe import TOKEN, Probe, regex_piece
from filecheck.syntax.pattern import LITERAL, REGEX, Piece

Span = tuple[int, int]

_WORDS = 6  # of the pattern, whose occurrences suggest lines
_LINES_PER_WORD = 16
_FINALISTS = 3
_LONGEST_LINE = 8192
_DEEPEST = 40
_MOST_UNITS = 2000


class Difference(NamedTuple):
    wanted: Span  # in the check file
    found: Span  # in the input


class NearMiss(NamedTuple):
    line: Span  # the part of it that the search covered
    differences: list[Difference]
    shared: int  # how many bytes of plain text agree


def nearest_miss(probe: Probe, guess: int | None) -> NearMiss | None:
    """The best of the likely lines, if any has much in common with the pattern. `guess` is LLVM's own."""
    words = {unit.text for unit in probe.units if unit.kind == LITERAL and unit.text.strip()}
    lines = sorted(_lines_with(probe, words) | ({_line_at(probe, guess)} if guess is not None else set()))
    lines.sort(key=lambda line: -sum(map(len, words.intersection(TOKEN.findall(probe.text, *line)))))
    best = max((compare(probe, line) for line in lines[:_FINALISTS]), key=lambda miss: miss.shared, default=None)
    if best and best.shared > 1 and 3 * best.shared >= _plain_size(probe.units):
        return best
    return _misspelling(probe, probe.step.lo if guess is None else guess)


def compare(probe: Probe, line: Span) -> NearMiss:
    if len(probe.units) > _MOST_UNITS:
        return NearMiss(line, [], 0)
    comparison = _Comparison(probe)
    floating = probe.pattern.margin is None
    start, end = line
    if probe.pattern.margin:
        start += probe.text.startswith(b" ", start, end)
        end -= probe.text.endswith(b" ", start, end)
    comparison.split(0, len(probe.units), (start, min(end, start + _LONGEST_LINE)), floating, floating, 0)
    return NearMiss(line, comparison.differences, comparison.shared)


def _plain_size(units: list[Piece]) -> int:
    return sum(len(unit.text) for unit in units if unit.kind == LITERAL)


def _line_at(probe: Probe, offset: int) -> Span:
    """The line at `offset`, within the search; of a very long one, the part near `offset`."""
    lo, hi = max(probe.step.lo, offset - _LONGEST_LINE // 2), min(probe.step.hi, offset + _LONGEST_LINE // 2)
    end = probe.text.find(b"\n", offset, hi)
    return probe.text.rfind(b"\n", lo, offset) + 1 or lo, hi if end < 0 else end


def _lines_with(probe: Probe, words: set[bytes]) -> set[Span]:
    lines = set()
    for word in sorted(words, key=lambda word: (-len(word), word))[:_WORDS]:
        pos = probe.step.lo
        for _ in range(_LINES_PER_WORD):
            pos = probe.text.find(word, pos, probe.step.hi)
            if pos < 0:
                break
            line = _line_at(probe, pos)
            lines.add(line)
            pos = line[1]
    return lines


def _misspelling(probe: Probe, start: int) -> NearMiss | None:
    """For plain text with no whole word in the input: the text at `start`, if few letters differ."""
    line = _line_at(probe, start)
    wanted = probe.directive.fixed
    if not 0 < len(wanted) < _MOST_UNITS or 3 * distances(
        wanted, [probe.text[start : min(line[1], start + len(wanted))]]
    )[0] > len(wanted):
        return None
    comparison = _Comparison(probe)
    comparison.differ(0, len(probe.units), (start, line[1]), False, True)
    return NearMiss(line, comparison.differences, 0)


class _Comparison:
    """Pins the longest run of words that pattern and line share, and goes on with what is left on each side of it.

    A side is `free` where the line may go on beyond the pattern.
    """

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.units = probe.units
        self.differences: list[Difference] = []
        self.shared = 0

    def split(self, first: int, stop: int, span: Span, free_left: bool, free_right: bool, depth: int) -> None:
        if self.fits(self.units[first:stop], span, free_left, free_right):
            self.shared += _plain_size(self.units[first:stop])
            return
        pin = (self.longest_run(first, stop, span) or self.stem(first, stop, span)) if depth < _DEEPEST else None
        if pin is None:
            self.differ(first, stop, span, free_left, free_right)
            return
        run_first, run_stop, (start, end) = pin
        self.shared += end - start
        self.split(first, run_first, (span[0], start), free_left, False, depth + 1)
        self.split(run_stop, stop, (end, span[1]), False, free_right, depth + 1)

    def fits(self, units: list[Piece], span: Span, free_left: bool, free_right: bool) -> bool:
        if not units:
            return free_left or free_right or span[0] == span[1]
        found = self.probe.find_units(units if free_right else [*units, regex_piece(b"$")], *span)
        return found is not None and (free_left or found[0] == span[0])

    def longest_run(self, first: int, stop: int, span: Span) -> tuple[int, int, Span] | None:
        """The units of the longest shared run of whole words and signs, and where it is in the line."""
        line = _fenced(self.probe.finder.folded[span[0] : span[1]]) + b"\n"
        best = (1, 0, 0, 0)  # its size, its units, and its place in `line`
        run = b""
        parts: list[bytes] = []
        for index in range(first, stop):
            unit = self.units[index]
            if unit.kind != LITERAL:
                run, parts = b"", []
                continue
            parts.append(_fenced(unit.text.lower() if self.probe.finder.fold else unit.text))
            run += parts[-1]
            while (at := line.find(run + b"\n")) < 0:
                run = run[len(parts.pop(0)) :]
            size = len(run) - run.count(b"\n")
            if size > best[0]:
                best = (size, index + 1 - len(parts), index + 1, at)
        size, run_first, run_stop, at = best
        start = span[0] + at - line.count(b"\n", 0, at)
        return (run_first, run_stop, (start, start + size)) if run_stop else None

    def stem(self, first: int, stop: int, span: Span) -> tuple[int, int, Span] | None:
        """A word that runs on into an expression, like the `reg` of `reg{{[0-9]}}`, is no whole word of the line."""
        for index in range(first, stop - 1):
            unit, following = self.units[index : index + 2]
            if unit.kind == LITERAL and len(unit.text) > 1 and following.kind != LITERAL:
                start = self.probe.text.find(unit.text, *span)
                if start >= 0:
                    return index, index + 1, (start, start + len(unit.text))
        return None

    def differ(self, first: int, stop: int, span: Span, free_left: bool, free_right: bool) -> None:
        """Records one difference, without the wildcards and the like-for-like words at its ends."""
        units, text = self.units, self.probe.text
        tokens = [token.span() for token in TOKEN.finditer(text, *span)]
        start, end = span
        while first < stop and not free_left and tokens and units[first].text == text[slice(*tokens[0])]:
            start, first = tokens.pop(0)[1], first + 1
        while first < stop and not free_right and tokens and units[stop - 1].text == text[slice(*tokens[-1])]:
            end, stop = tokens.pop()[0], stop - 1
        if stop - first > 1 and _is_wildcard(units[first]):
            first, free_left = first + 1, True
        if stop - first > 1 and _is_wildcard(units[stop - 1]):
            stop, free_right = stop - 1, True
        if tokens and stop > first and free_left != free_right:
            tokens = tokens[: stop - first] if free_right else tokens[first - stop :]
            while len(tokens) == stop - first > 1 and units[stop - 1].text == text[slice(*tokens[-1])]:
                tokens, stop = tokens[:-1], stop - 1
            while len(tokens) == stop - first > 1 and units[first].text == text[slice(*tokens[0])]:
                tokens, first = tokens[1:], first + 1
            start, end = tokens[0][0], tokens[-1][1]
        at = units[first].start if first < len(units) else self.probe.directive.end
        self.differences.append(Difference((at, units[stop - 1].end if stop > first else at), (start, end)))


def _fenced(text: bytes) -> bytes:
    """The text with a line break before each token, so that a search finds only whole ones."""
    return b"\n".join([b"", *TOKEN.findall(text)])


def _is_wildcard(unit: Piece) -> bool:
    return unit.kind == REGEX and unit.text in (b".*", b".+")
