"""The input as lines, and which of them are worth fitting a pattern to."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from heapq import nlargest
from itertools import accumulate
from math import log, log2

from filecheck.syntax.source import Options
from filecheck.update.atoms import VALUE, Atom
from filecheck.update.fit import Line
from filecheck.update.tokens import NUMBER, SOLID, SPACE, solids

_BEST, _NEAREST = 6, 3  # how many lines of each sort are tried


class Lines:
    def __init__(self, text: bytes, options: Options) -> None:
        self.options = options
        self.texts = text.split(b"\n")
        self.starts = [*accumulate((len(line) + 1 for line in self.texts), initial=0)]
        self.count = len(self.texts) - (not self.texts[-1])
        self._folded = text.lower() if options.ignore_case else text
        self._lines: dict[int, Line] = {}
        self._holders: dict[bytes, list[int]] = {}

    def __getitem__(self, number: int) -> Line:
        if number not in self._lines:
            self._lines[number] = Line(self.texts[number], self.options)
        return self._lines[number]

    def at(self, offset: int) -> int:
        """The number, from 0, of the line that holds an offset."""
        return bisect_right(self.starts, offset) - 1

    def end(self, number: int) -> int:
        return self.starts[min(number + 1, len(self.texts))] - 1

    def scores(self, atoms: Sequence[Atom], first: int, last: int) -> dict[int, float]:
        """For the lines from `first` to `last` that share text with the pattern: how much, counting rare text most."""
        scores: dict[int, float] = {}
        for clue, share in _clues(atoms).items():
            holders = self.holding(clue)
            worth = share * log(2 + len(self.texts) / (1 + len(holders)))
            for number in holders[bisect_left(holders, first) : bisect_right(holders, last)]:
                scores[number] = scores.get(number, 0.0) + worth
        return scores

    def likeliest(self, scores: dict[int, float], first: int, last: int) -> list[int]:
        """The lines to try, best first: those that share the most, and the nearest that share a good part of that."""
        if not scores:
            return [*range(first, min(last + 1, self.count, first + _BEST))]
        top = max(scores.values())
        best = nlargest(_BEST, scores, key=lambda number: scores[number] / top - 0.02 * log2(1 + number - first))
        near = sorted(number for number, score in scores.items() if score >= 0.5 * top)[:_NEAREST]
        return [*dict.fromkeys([*best, *near])]

    def holding(self, clue: bytes) -> list[int]:
        """The lines that have this text."""
        clue = clue.lower() if self.options.ignore_case else clue
        if clue not in self._holders:
            numbers, pos = self._holders.setdefault(clue, []), 0
            while (pos := self._folded.find(clue, pos)) >= 0:
                numbers.append(self.at(pos))
                pos = self.starts[numbers[-1] + 1]
        return self._holders[clue]


def _clues(atoms: Sequence[Atom]) -> dict[bytes, float]:
    """Texts to look for, each with its share. A word that comes with its neighbour says more than the word alone."""
    clues: dict[bytes, float] = {}
    for atom, following in zip(atoms, [*atoms[1:], None], strict=True):
        if atom.kind in SOLID:
            clues[atom.text] = 0.3 if atom.kind == NUMBER else 1.0
            if following and not following.piece and following.kind != SPACE:
                clues[atom.text + following.text] = 0.3
        elif atom.kind == VALUE and solids(atom.text) and b"\n" not in atom.text:
            clues[atom.text] = 1.0
    return clues
