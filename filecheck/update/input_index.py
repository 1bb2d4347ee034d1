"""Indexes the input by line, and picks the few lines that are worth fitting a pattern to.

A fit is slow, so `placing` first ranks the lines as a search engine would: by the words that they share with the
pattern, with rare words counting most. Lines are numbered from 0.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from heapq import nlargest
from itertools import accumulate
from math import log, log2

from filecheck.syntax.source import Options
from filecheck.update.atoms import VALUE, Atom
from filecheck.update.fit import InputLine
from filecheck.update.tokens import NUMBER, SPACE, TERMS, terms

_BEST = 6  # how many of the lines with the highest scores are tried
_NEAREST = 3  # and how many of the nearest lines that have half the top score
_STRONG_CLUE, _WEAK_CLUE = 1.0, 0.3


class InputIndex:
    def __init__(self, text: bytes, options: Options) -> None:
        self.options = options
        self.texts = text.split(b"\n")
        self.starts = [*accumulate((len(line) + 1 for line in self.texts), initial=0)]
        self.count = len(self.texts) if self.texts[-1] else len(self.texts) - 1
        self._folded = text.lower() if options.ignore_case else text
        self._lines: dict[int, InputLine] = {}
        self._holders: dict[bytes, list[int]] = {}

    def __getitem__(self, number: int) -> InputLine:
        if number not in self._lines:
            self._lines[number] = InputLine(self.texts[number], self.options)
        return self._lines[number]

    def at(self, offset: int) -> int:
        """Returns the number of the line that holds an offset."""
        return bisect_right(self.starts, offset) - 1

    def end(self, number: int) -> int:
        """Returns the offset of a line's end. A number beyond the last line gives the end of the input."""
        return self.starts[min(number + 1, len(self.texts))] - 1

    def scores(self, atoms: Sequence[Atom], first: int, last: int) -> dict[int, float]:
        """Returns a score for each line from `first` to `last` that shares any text with the pattern."""
        scores: dict[int, float] = {}
        for clue, weight in _clues(atoms).items():
            holders = self.holding(clue)
            worth = weight * log(2 + len(self.texts) / (1 + len(holders)))
            for number in holders[bisect_left(holders, first) : bisect_right(holders, last)]:
                scores[number] = scores.get(number, 0.0) + worth
        return scores

    def likeliest(self, scores: dict[int, float], first: int, last: int) -> list[int]:
        """Returns the lines to try, best first. Of two with much the same score, the nearer is better."""
        if not scores:
            return [*range(first, min(last + 1, self.count, first + _BEST))]
        top = max(scores.values())
        best = nlargest(_BEST, scores, key=lambda number: scores[number] / top - 0.02 * log2(1 + number - first))
        near = sorted(number for number, score in scores.items() if score >= 0.5 * top)[:_NEAREST]
        return [*dict.fromkeys([*best, *near])]

    def holding(self, clue: bytes) -> list[int]:
        """Returns the numbers of the lines that have this text."""
        clue = clue.lower() if self.options.ignore_case else clue
        if clue not in self._holders:
            numbers = self._holders[clue] = []
            pos = 0
            while (pos := self._folded.find(clue, pos)) >= 0:
                numbers.append(self.at(pos))
                pos = self.starts[numbers[-1] + 1]
        return self._holders[clue]


def _clues(atoms: Sequence[Atom]) -> dict[bytes, float]:
    """Returns the texts to look for, with weights. A line scores extra if it has a term with its neighbour: `f(`."""
    clues: dict[bytes, float] = {}
    for atom, following in zip(atoms, [*atoms[1:], None], strict=True):
        if atom.kind in TERMS:
            clues[atom.text] = _WEAK_CLUE if atom.kind == NUMBER else _STRONG_CLUE
            if following and not following.piece and following.kind != SPACE:
                clues[atom.text + following.text] = _WEAK_CLUE
        elif atom.kind == VALUE and terms(atom.text) and b"\n" not in atom.text:
            clues[atom.text] = _STRONG_CLUE
    return clues
