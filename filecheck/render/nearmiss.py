"""Finds the input line that a failed pattern comes nearest to, and the places where the two differ.

For the pattern `add r1, {{r[0-9]}}, 4` and the line `add r1, r2, 8`, the one difference is `8` in place of `4`.
`explain` prints the result. The pattern is compared unit by unit, as `probe` cuts it up.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from filecheck.render.fuzzy import distances
from filecheck.render.probe import TOKEN, Probe, regex_piece
from filecheck.syntax.pattern import LITERAL, REGEX, Piece

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.match.trace import Span

NEAR = 0.6  # the least `likeness` of a line that is offered
_SHORT_DETOUR, _LONG_DETOUR = 16, 100  # bytes of a line that stand between two parts of the pattern
_CLUE_WORDS = 6  # how many of the pattern's longest words are looked for in the input
_LINES_PER_WORD = 16
_FINALISTS = 3  # lines that are compared in full
_LONGEST_LINE = 8192
_DEEPEST = 40  # levels of recursion in a comparison
_MOST_UNITS = 2000
# A path, or a quoted name with an extension.
_FILE_NAME = re.compile(rb"""(?<![^\s"'=])(?:\.{0,2}/[\w.+-]+/[\w./+-]+|(?<=["'])[\w./+-]+\.[A-Za-z]{1,4}(?=["']))""")
_WORD = re.compile(rb"[\w\x80-\xff]+")


class Difference(NamedTuple):
    wanted: Span  # in the check file
    found: Span  # in the input


class NearMiss(NamedTuple):
    line: Span  # the part of it that the search covered
    differences: list[Difference]
    shared: int  # how many bytes of plain text agree


class _Anchor(NamedTuple):
    """The pattern's units[first:stop] agree with this span of the input."""

    first: int
    stop: int
    span: Span


def nearest_miss(probe: Probe, guess: int | None) -> NearMiss | None:
    """Returns the best of the likely lines, if it is near. `guess` is LLVM's own."""
    words = {unit.text for unit in probe.units if unit.kind == LITERAL and unit.text.strip()}
    candidates = _lines_with(probe, words)
    candidates.add(_line_at(probe, probe.step.lo if guess is None else guess))

    def size_of_shared_words(line: Span) -> int:
        return sum(map(len, words.intersection(TOKEN.findall(probe.text, *line))))

    lines = sorted(candidates, key=lambda line: (-size_of_shared_words(line), line))
    finalists = [compare(probe, line) for line in lines[:_FINALISTS]]
    near = [miss for miss in finalists if likeness(probe, miss) >= NEAR and not _is_about_another(probe, miss)]
    if near:
        return max(near, key=lambda miss: miss.shared)
    return _misspelling(probe, probe.step.lo if guess is None else guess)


def likeness(probe: Probe, miss: NearMiss) -> float:
    """Returns the share of the pattern's words that the line has, by their length. Signs and blanks prove nothing.

    pattern      line         likeness
    add r1, r2   add r1       5/7
    size 257     size 288     1       a number in place of a number counts as shared
    257          align 8      0       but something else must agree, or else the number must be all of the line
    op add       op mul       NEAR    as is any line that lacks only one word, or has another in its place
    """
    words = [unit for unit in probe.units if unit.kind == LITERAL and _WORD.search(unit.text)]
    size = sum(len(word.text) for word in words)
    if not size:  # the pattern is all signs and expressions
        return NEAR if miss.shared > 1 else 0
    replacements = [
        ([word.text for word in words if wanted[0] <= word.start < wanted[1]], probe.text[slice(*found)].strip())
        for wanted, found in miss.differences
    ]
    if any(len(found) > max(_LONG_DETOUR, size) for _, found in replacements):
        return 0  # the words on the two sides of that only happen to be on one line
    if _borrows_from_file_name(probe, miss):
        return 0
    others = [(lost, found) for lost, found in replacements if not (b"".join(lost).isdigit() and found.isdigit())]
    if miss.shared <= 1 and (others or not replacements):
        return 0
    share = 1 - sum(len(word) for lost, _ in others for word in lost) / size
    match replacements:
        case [([_], found)] if share and (not found or _WORD.fullmatch(found)):
            return max(share, NEAR)
    return share


def _borrows_from_file_name(probe: Probe, miss: NearMiss) -> bool:
    """Whether a pattern that names no file has found some of its words in a part of a file's name.

    Tests are named after what they check, so a line of `clang -###` that lacks `"-mte"` still has `"aarch64-mte.o"`.
    """
    if any(unit.kind == LITERAL and unit.text in (b".", b"/") for unit in probe.units):
        return False
    words = {unit.text for unit in probe.units if unit.kind == LITERAL}
    for name in _FILE_NAME.finditer(probe.text, *miss.line):
        is_cut = any(name.start() < edge < name.end() for _, found in miss.differences for edge in found)
        if is_cut and words.intersection(_WORD.findall(name[0])):
            return True
    return False


def _is_about_another(probe: Probe, miss: NearMiss) -> bool:
    """Whether the line names another function or global: `call void @open()` is no near miss for `call void @f()`."""
    checks = probe.directive.source.text
    for wanted, found in miss.differences:
        old, new = _WORD.match(checks, *wanted), _WORD.match(probe.text, *found)
        if old and new and probe.text.endswith((b"@", b'@"'), 0, found[0]):
            [distance] = distances(old[0], [new[0][: len(old[0])]])
            if 3 * distance > len(old[0]):
                return True
    return False


def compare(probe: Probe, line: Span) -> NearMiss:
    """Returns the differences between the pattern and one line."""
    if len(probe.units) > _MOST_UNITS:
        return NearMiss(line, [], 0)
    comparison = _Comparison(probe)
    free = probe.pattern.margin is None  # without --match-full-lines, the line may go on at both ends
    start, end = line
    if probe.pattern.margin:  # --match-full-lines allows a blank at each end
        if probe.text.startswith(b" ", start, end):
            start += 1
        if probe.text.endswith(b" ", start, end):
            end -= 1
    comparison.compare(0, len(probe.units), (start, min(end, start + _LONGEST_LINE)), free, free, 0)
    return NearMiss(line, comparison.differences, comparison.shared)


def _plain_size(units: list[Piece]) -> int:
    return sum(len(unit.text) for unit in units if unit.kind == LITERAL)


def _line_at(probe: Probe, offset: int) -> Span:
    """Returns the searched part of the line at `offset`. Of a very long line it returns the part near `offset`."""
    lo = max(probe.step.lo, offset - _LONGEST_LINE // 2)
    hi = min(probe.step.hi, offset + _LONGEST_LINE // 2)
    break_before = probe.text.rfind(b"\n", lo, offset)
    break_after = probe.text.find(b"\n", offset, hi)
    start = lo if break_before < 0 else break_before + 1
    end = hi if break_after < 0 else break_after
    return start, end


def _lines_with(probe: Probe, words: set[bytes]) -> set[Span]:
    lines = set()
    for word in sorted(words, key=lambda word: (-len(word), word))[:_CLUE_WORDS]:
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
    """Takes the text at `start` for a misspelling of a pattern of words, if at most a quarter of the letters differ."""
    line = _line_at(probe, start)
    wanted = probe.directive.fixed
    if len(wanted) >= _MOST_UNITS or not _WORD.fullmatch(wanted.replace(b" ", b"")):
        return None
    found = probe.text[start : min(line[1], start + len(wanted))]
    [distance] = distances(wanted, [found])
    if 4 * distance > len(wanted):
        return None
    comparison = _Comparison(probe)
    comparison.record_difference(0, len(probe.units), (start, line[1]), False, True)
    return NearMiss(line, comparison.differences, 0)


class _Comparison:
    """Anchors on the longest run of words that pattern and line share, then compares what is left on each side.

    Each method takes units[first:stop] and a span of the line. A side is free where the line may go on beyond the
    pattern, as it may at both ends of a plain CHECK.
    """

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.units = probe.units
        self.differences: list[Difference] = []
        self.shared = 0

    def compare(self, first: int, stop: int, span: Span, free_left: bool, free_right: bool, depth: int) -> None:
        if self.fits(self.units[first:stop], span, free_left, free_right):
            self.shared += _plain_size(self.units[first:stop])
            return
        anchor = None
        if depth < _DEEPEST:
            anchor = self.longest_run(first, stop, span, free_left and not free_right) or self.stem(first, stop, span)
        if anchor is None:
            self.record_difference(first, stop, span, free_left, free_right)
            return
        start, end = anchor.span
        self.shared += end - start
        self.compare(first, anchor.first, (span[0], start), free_left, False, depth + 1)
        self.compare(anchor.stop, stop, (end, span[1]), False, free_right, depth + 1)

    def fits(self, units: list[Piece], span: Span, free_left: bool, free_right: bool) -> bool:
        if not units:
            return free_left or free_right or span[0] == span[1]
        found = self.probe.find_units(units if free_right else [*units, regex_piece(b"$")], *span)
        return found is not None and (free_left or found[0] == span[0])

    def longest_run(self, first: int, stop: int, span: Span, take_last: bool) -> _Anchor | None:
        """Returns the longest run of whole words and signs that the two share, if it has more than one byte.

        The line may have it twice, as `%call = call` has `call`. The one to take is the nearer to the fixed end.
        """
        line = _one_token_per_line(self.probe.finder.folded[span[0] : span[1]]) + b"\n"
        find = line.rfind if take_last else line.find
        best, best_size = None, 1
        run = b""
        parts: list[bytes] = []
        for index in range(first, stop):
            unit = self.units[index]
            if unit.kind != LITERAL:
                run, parts = b"", []
                continue
            parts.append(_one_token_per_line(unit.text.lower() if self.probe.finder.fold else unit.text))
            run += parts[-1]
            while (at := find(run + b"\n")) < 0:
                run = run[len(parts.pop(0)) :]
            size = len(run) - run.count(b"\n")
            if size > best_size:
                start = span[0] + at - line.count(b"\n", 0, at)
                best = _Anchor(index + 1 - len(parts), index + 1, (start, start + size))
                best_size = size
        return best

    def stem(self, first: int, stop: int, span: Span) -> _Anchor | None:
        """Anchors on a word that runs into a block, like the `reg` of `reg{{[0-9]}}`, and so is no whole word."""
        for index in range(first, stop - 1):
            unit, following = self.units[index : index + 2]
            if unit.kind == LITERAL and len(unit.text) > 1 and following.kind != LITERAL:
                start = self.probe.text.find(unit.text, *span)
                if start >= 0:
                    return _Anchor(index, index + 1, (start, start + len(unit.text)))
        return None

    def record_difference(self, first: int, stop: int, span: Span, free_left: bool, free_right: bool) -> None:
        """Records one difference, without the wildcards and the like-for-like words at its ends."""
        units, text = self.units, self.probe.text
        tokens = [token.span() for token in TOKEN.finditer(text, *span)]
        start, end = span
        # An anchor is not to blame, but it does fix its end: for `ret{{$}}`, all that follows `ret` is extra.
        if first < stop and _is_anchor(units[first], at_start=True):
            first, free_left = first + 1, False
        if first < stop and _is_anchor(units[stop - 1], at_start=False):
            stop, free_right = stop - 1, stop - first > 1 and not free_left
        # Trim the tokens that agree at each fixed end.
        while first < stop and not free_left and tokens and units[first].text == text[slice(*tokens[0])]:
            _, start = tokens.pop(0)
            first += 1
        while first < stop and not free_right and tokens and units[stop - 1].text == text[slice(*tokens[-1])]:
            end, _ = tokens.pop()
            stop -= 1
        # A wildcard at an end frees that end.
        if stop - first > 1 and _is_wildcard(units[first]):
            first, free_left = first + 1, True
        if stop - first > 1 and _is_wildcard(units[stop - 1]):
            stop, free_right = stop - 1, True
        # A last sign that comes a little later is not gone: in `<main>:`, the `>` is extra for the pattern `main:`.
        if stop - first == 1 and free_right and not free_left and not _WORD.match(units[first].text):
            later = text.find(units[first].text, start, min(end, start + _SHORT_DETOUR))
            if units[first].kind == LITERAL and later > start:
                stop, end = first, later
        # With one free end, blame only as many tokens as there are units, counted from the fixed end.
        if tokens and stop > first and free_left != free_right:
            tokens = tokens[: stop - first] if free_right else tokens[first - stop :]
            while len(tokens) == stop - first > 1 and units[stop - 1].text == text[slice(*tokens[-1])]:
                tokens, stop = tokens[:-1], stop - 1
            while len(tokens) == stop - first > 1 and units[first].text == text[slice(*tokens[0])]:
                tokens, first = tokens[1:], first + 1
            start, end = tokens[0][0], tokens[-1][1]
        wanted_start = units[first].start if first < len(units) else self.probe.directive.end
        wanted_end = units[stop - 1].end if stop > first else wanted_start
        self.differences.append(Difference((wanted_start, wanted_end), (start, end)))


def _one_token_per_line(text: bytes) -> bytes:
    """Returns the text with a line break before each token, so that a search finds only whole ones."""
    return b"\n".join([b"", *TOKEN.findall(text)])


def _is_wildcard(unit: Piece) -> bool:
    return unit.kind == REGEX and unit.text in (b".*", b".+")


def _is_anchor(unit: Piece, at_start: bool) -> bool:
    """At the end, an optional comment may come first, as in the `{{( #.*)?$}}` of generated checks."""
    if unit.kind != REGEX:
        return False
    return unit.text == b"^" if at_start else unit.text == b"$" or unit.text.endswith(b")?$")
