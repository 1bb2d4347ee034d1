"""Finds the cheapest change to a pattern's tokens that makes it match one line of the input.

This is an edit distance over tokens, found by an A* search. A state is a pair: how many of the pattern's atoms are
used up, and the position in the line. A step keeps an atom, drops it, replaces it, or inserts a token of the line.

    check:  CHECK: load i32, align 4
    input:  load volatile i32, align 8
    result: CHECK: load volatile i32, align 8

`placing` asks for a fit to each likely line, and then asks `fit_guards` whether to believe it.
"""

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import accumulate
from math import inf
from typing import NamedTuple

from filecheck.syntax.source import Options
from filecheck.update.atoms import ALTERNATIVES, BLOCKS, VALUE, WILDCARD, Atom, ends_of
from filecheck.update.tokens import (
    NUMBER,
    PUNCTUATION,
    SIGILS,
    SPACE,
    TERMS,
    TOKEN,
    WORD,
    drop_cost,
    kind_of,
    swap_cost,
)

# What each step costs. `tokens` has the costs of dropping and replacing.
_INSERTION = {WORD: 0.3, NUMBER: 0.3, PUNCTUATION: 0.1, SPACE: 0.05}  # cheap, since it only makes a check stricter
_INSERT_LOCAL_NAME = 0.6  # dearer, since a `%name` will change again
_INSERT_END_OF_TOKEN = 0.5  # added where the insertion starts in the middle of a token
_PART_OF_A_TOKEN = 0.35  # a pattern may start or end inside a word, as `@test` does in `@test1`
_NEW_ALTERNATIVE = 0.6  # `{{288|320}}` meets `352`
_LOSE_DELIMITER = 2.0  # added for dropping or replacing an atom that holds the match in place

# The least that an atom can cost if the line does not have its text.
_LEAST_FOR_A_WORD = 0.45
_LEAST_FOR_OTHERS = 0.2

_NO_STATE = -1

# A step's cost, how many atoms it uses up, where in the line it ends, and whether it keeps the atom.
# It is a plain tuple because the search makes millions of them.
_FitStep = tuple[float, int, int, bool]


class Part(NamedTuple):
    """A stretch of the pattern that stands for line[start:end].

    It is one atom that is kept, or a run of atoms that is replaced. An insertion replaces a run of no atoms.
    """

    kept: bool
    atoms: tuple[Atom, ...]
    start: int
    end: int

    @property
    def old_text(self) -> bytes:
        return b"".join(atom.text for atom in self.atoms)


class Fit(NamedTuple):
    cost: float
    parts: list[Part]  # from left to right


class InputLine:
    """One line of the input, cut into tokens once for all the patterns that are fitted to it."""

    def __init__(self, text: bytes, options: Options) -> None:
        self.text = text
        self.options = options
        self.folded = text.lower() if options.ignore_case else text
        self.tokens = {found.start(): found[0] for found in TOKEN.finditer(self.folded)}  # by their start
        # The line without the blanks at its ends is text[content_start:content_end].
        self.content_start = len(text) - len(text.lstrip(b" \t"))
        self.content_end = len(text.rstrip(b" \t"))
        self.work = 0  # counts the steps taken, so that a caller can bound its effort
        self._block_ends: dict[tuple[bytes, int], set[int]] = {}  # by the block's expression and its start
        self._reached: list[set[int]] = []  # for each block of the present fit, the ends that a cheaper path has

    def fit(self, atoms: Sequence[Atom], limit: float, lo: int = 0) -> Fit | None:
        """Returns the best fit to line[lo:], or None if that costs more than the limit."""
        if self.options.ignore_case:
            atoms = [atom if atom.piece else atom._replace(text=atom.text.lower()) for atom in atoms]
        # The estimate for A*: atoms[i:] cost at least still_to_pay[i].
        still_to_pay = list(accumulate(map(self._least_cost, reversed(atoms)), initial=0.0))
        still_to_pay.reverse()
        if still_to_pay[0] > limit:
            return None
        # The queue holds the atom's index negated, so that of equal paths the one that is furthest on goes first.
        queue = [(cost + still_to_pay[0], 0, pos, cost, _NO_STATE, False) for cost, pos in self._starts(atoms[0], lo)]
        heapify(queue)
        width = len(self.text) + 1
        came_from: dict[int, tuple[int, bool]] = {}  # the state before each state, and whether the step kept an atom
        self._reached = [set() for _ in atoms]
        while queue:
            _, negated_index, pos, cost, previous, kept = heappop(queue)
            index = -negated_index
            state = index * width + pos
            if state in came_from:
                continue
            came_from[state] = previous, kept
            self.work += 1
            if index == len(atoms) and (not self.options.match_full_lines or pos >= self.content_end):
                return Fit(cost, _parts_of_path(atoms, came_from, state, width))
            for price, used, end, keeps in self._steps(atoms, index, pos):
                estimate = cost + price + still_to_pay[index + used]
                if estimate <= limit:
                    heappush(queue, (estimate, negated_index - used, end, cost + price, state, keeps))
        return None

    def _least_cost(self, atom: Atom) -> float:
        if atom.piece or atom.kind == SPACE or atom.text in self.folded:
            return 0.0
        if atom.kind == VALUE:
            return inf  # the use of a variable is never changed
        return _LEAST_FOR_A_WORD if atom.kind == WORD else _LEAST_FOR_OTHERS

    def _starts(self, first: Atom, lo: int) -> Iterator[tuple[float, int]]:
        """Yields the cost and the position of each place where the match may start."""
        if self.options.match_full_lines:
            yield 0.0, 0 if self.options.strict_whitespace else self.content_start
            return
        for pos in (lo, *self.tokens):
            if pos >= lo:
                yield 0.0, pos
        if first.kind in TERMS:
            pos = lo
            while (pos := self.folded.find(first.text, pos + 1)) > 0:
                yield _PART_OF_A_TOKEN, pos

    def _steps(self, atoms: Sequence[Atom], index: int, pos: int) -> Iterator[_FitStep]:
        """Yields every step that can be taken with atoms[index] at this position."""
        token = self.tokens.get(pos)
        in_mid_token = token is None
        if in_mid_token and (rest := TOKEN.match(self.folded, pos)):
            token = rest[0]

        # Insert the line's token. Before the first atom there is no need to, since a match can start anywhere.
        if token and (index > 0 or self.options.match_full_lines):
            price = _INSERT_LOCAL_NAME if token == b"%" else _INSERTION[kind_of(token)]
            if in_mid_token:
                price += _INSERT_END_OF_TOKEN
            yield price, 0, pos + len(token), False
        if index == len(atoms):
            return
        atom = atoms[index]
        following = atoms[index + 1] if index + 1 < len(atoms) else None

        # An expression has to match as it is, except that a list of alternatives can gain one.
        if atom.piece:
            yield from self._steps_over_block(atom, following, pos, self._reached[index])
            if atom.kind == ALTERNATIVES and token and kind_of(token) in TERMS:
                yield _NEW_ALTERNATIVE, 1, pos + len(token), False
            return

        # Keep the atom. In the Python dialect, a blank matches any run of blanks.
        if atom.kind == SPACE and self.options.python_dialect and token and kind_of(token) == SPACE:
            yield 0.0, 1, pos + len(token), True
        elif self.folded.startswith(atom.text, pos):
            end = pos + len(atom.text)
            if self._is_boundary(end) or atom.kind == VALUE or (following and following.kind in BLOCKS):
                yield 0.0, 1, end, True
            elif not following:
                yield _PART_OF_A_TOKEN, 1, end, True

        # Drop the atom, or replace it with the line's token.
        if atom.kind != VALUE:
            extra = _LOSE_DELIMITER if self._is_delimiter(atoms, index, following) else 0.0
            yield drop_cost(atom.text) + extra, 1, pos, False
            if token and token != atom.text and (swap := swap_cost(atom.text, token)):
                yield swap + extra, 1, pos + len(token), False

    def _is_delimiter(self, atoms: Sequence[Atom], index: int, following: Atom | None) -> bool:
        """Whether the atom holds the match in place, so that it is better to insert text than to lose it.

        That is so for a first word that the line still has, a last bracket or sigil, the quote that closes a
        wildcard, the blank that ends a word before a wildcard, and the sigil before a block.

            check:  CHECK: call @f(a, b)
            input:  call @f(a, b, c)
            result: CHECK: call @f(a, b, c)
        """
        atom = atoms[index]
        if index == 0 and atom.kind == WORD:
            return atom.text in self.tokens.values()
        if following is None:
            return atom.text in b")]}" + SIGILS
        if atom.text == b'"':
            return atoms[index - 1].kind == WILDCARD
        if atom.kind == SPACE:
            return following.kind == WILDCARD and atoms[index - 1].kind == WORD
        return atom.text in SIGILS and following.kind in BLOCKS

    def _steps_over_block(self, atom: Atom, following: Atom | None, pos: int, reached: set[int]) -> Iterator[_FitStep]:
        """Yields a free step to each place where the block can end. Inside a token, the pattern must go on there."""
        assert atom.piece
        key = atom.text, pos
        if key not in self._block_ends:
            self._block_ends[key] = set(ends_of(atom.piece, self.text, pos, self.options))
            self.work += 3
        ends = self._block_ends[key] - reached
        reached |= ends
        self.work += len(ends) // 8
        for end in ends:
            can_go_on = not following or following.piece or self.folded.startswith(following.text, end)
            if can_go_on or self._is_boundary(end):
                yield 0.0, 1, end, True

    def _is_boundary(self, pos: int) -> bool:
        return pos in self.tokens or pos == len(self.text)


def _parts_of_path(atoms: Sequence[Atom], came_from: dict[int, tuple[int, bool]], state: int, width: int) -> list[Part]:
    """Walks back from the last state, and joins neighbouring changes of plain text into one part."""
    parts: list[Part] = []
    previous, kept = came_from[state]
    while previous != _NO_STATE:
        first_atom, start = divmod(previous, width)
        next_atom, end = divmod(state, width)
        part = Part(kept, tuple(atoms[first_atom:next_atom]), start, end)
        if parts and _is_plain_change(part) and _is_plain_change(parts[-1]):
            later = parts.pop()
            part = Part(False, part.atoms + later.atoms, start, later.end)
        parts.append(part)
        state = previous
        previous, kept = came_from[state]
    parts.reverse()
    return parts


def _is_plain_change(part: Part) -> bool:
    return not part.kept and not any(atom.piece for atom in part.atoms)
