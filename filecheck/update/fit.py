"""The cheapest change of a pattern's tokens that makes it match one line: a shortest path over (atom, position)."""

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import accumulate
from typing import NamedTuple

from filecheck.syntax.source import Options
from filecheck.update.atoms import BLOCKS, LIST, VALUE, WILD, Atom, ends_of
from filecheck.update.tokens import MARK, NUMBER, SIGILS, SOLID, SPACE, TOKEN, WORD, kind_of, swap_cost, weight

_INSERTION = {WORD: 0.3, NUMBER: 0.3, MARK: 0.1, SPACE: 0.05}  # cheap, since it only makes a check stricter
_PART_OF_A_TOKEN = 0.35  # a pattern may start or end inside a word, as `@test` does in `@test1`
_NEW_BRANCH = 0.6
_FRAME = 2.0  # for giving up a first word that is still there, a last `)`, or a block's sigil or quote
_LOCAL_NAME = 0.6  # for taking in a `%name`, which will change again

Move = tuple[float, int, int, bool]  # its cost, the atoms that it takes, where it ends, and whether it keeps the atom


class Part(NamedTuple):
    """One atom that is kept, or a run of atoms (or none) that is replaced. It stands for line[start:end]."""

    kept: bool
    atoms: tuple[Atom, ...]
    start: int
    end: int


class Fit(NamedTuple):
    cost: float
    parts: list[Part]


class Line:
    """A line of the input, with what the fits to it share."""

    def __init__(self, text: bytes, options: Options) -> None:
        self.text = text
        self.options = options
        self.folded = text.lower() if options.ignore_case else text
        self.tokens = {found.start(): found[0] for found in TOKEN.finditer(self.folded)}
        self.first, self.last = len(text) - len(text.lstrip(b" \t")), len(text.rstrip(b" \t"))
        self.work = 0  # steps taken, by which a caller bounds its effort
        self._ends: dict[tuple[bytes, int], set[int]] = {}
        self._reached: list[set[int]] = []  # for each block of the present fit, the ends that a cheaper path has

    def fit(self, atoms: Sequence[Atom], limit: float, lo: int = 0) -> Fit | None:
        """The best fit to line[lo:], unless it costs more than the limit."""
        if self.options.ignore_case:
            atoms = [atom if atom.piece else atom._replace(text=atom.text.lower()) for atom in atoms]
        floor = [*accumulate((self._least_cost(atom) for atom in reversed(atoms)), initial=0.0)][::-1]
        if floor[0] > limit:
            return None
        queue = [(cost + floor[0], 0, pos, cost, -1, False) for cost, pos in self._starts(atoms[0], lo)]
        heapify(queue)
        width = len(self.text) + 1
        trail: dict[int, tuple[int, bool]] = {}
        self._reached = [set() for _ in atoms]
        while queue:
            _, behind, pos, cost, previous, kept = heappop(queue)
            index = -behind  # of equal paths, the one that is furthest on goes first
            place = index * width + pos
            if place in trail:
                continue
            trail[place] = previous, kept
            self.work += 1
            if index == len(atoms) and (not self.options.match_full_lines or pos >= self.last):
                return Fit(cost, _parts(atoms, trail, place, width))
            for step, taken, end, keeps in self._moves(atoms, index, pos):
                if (bound := cost + step + floor[index + taken]) <= limit:
                    heappush(queue, (bound, behind - taken, end, cost + step, place, keeps))
        return None

    def _least_cost(self, atom: Atom) -> float:
        if atom.piece or atom.kind == SPACE or atom.text in self.folded:
            return 0.0
        return float("inf") if atom.kind == VALUE else 0.2 if atom.kind != WORD else 0.45

    def _starts(self, first: Atom, lo: int) -> Iterator[tuple[float, int]]:
        if self.options.match_full_lines:
            yield 0.0, 0 if self.options.strict_whitespace else self.first
            return
        yield from ((0.0, pos) for pos in (lo, *self.tokens) if pos >= lo)
        pos = lo
        while first.kind in SOLID and (pos := self.folded.find(first.text, pos + 1)) > 0:
            yield _PART_OF_A_TOKEN, pos

    def _moves(self, atoms: Sequence[Atom], index: int, pos: int) -> Iterator[Move]:
        token = self.tokens.get(pos)
        if token is None and pos < len(self.text) and (found := TOKEN.match(self.folded, pos)):
            token = found[0]
        if token and (index or self.options.match_full_lines):
            price = _LOCAL_NAME if token == b"%" else _INSERTION[kind_of(token)]
            yield price + 0.5 * (pos not in self.tokens), 0, pos + len(token), False
        if index == len(atoms):
            return
        atom = atoms[index]
        following = atoms[index + 1] if index + 1 < len(atoms) else None
        if atom.piece:
            yield from self._block_moves(atom, following, pos, self._reached[index])
            if atom.kind == LIST and token and kind_of(token) in SOLID:
                yield _NEW_BRANCH, 1, pos + len(token), False
            return
        if atom.kind == SPACE and self.options.python_dialect and token and kind_of(token) == SPACE:
            yield 0.0, 1, pos + len(token), True
        elif self.folded.startswith(atom.text, pos):
            end = pos + len(atom.text)
            if self._is_boundary(end) or atom.kind == VALUE or (following and following.kind in BLOCKS):
                yield 0.0, 1, end, True
            elif not following:
                yield _PART_OF_A_TOKEN, 1, end, True
        if atom.kind != VALUE:
            closes = atom.text in b")]}" if not following else atom.text == b'"' and atoms[index - 1].kind == WILD
            opens = not index and atom.kind == WORD and atom.text in self.tokens.values()
            sigil = atom.text in SIGILS and following is not None and following.kind in BLOCKS
            extra = _FRAME * (opens or closes or sigil)
            yield weight(atom.text) + extra, 1, pos, False
            if token and token != atom.text and (cost := swap_cost(atom.text, token)):
                yield cost + extra, 1, pos + len(token), False

    def _block_moves(self, atom: Atom, following: Atom | None, pos: int, reached: set[int]) -> Iterator[Move]:
        assert atom.piece
        if (atom.text, pos) not in self._ends:
            self._ends[atom.text, pos] = {*ends_of(atom.piece, self.text, pos, self.options)}
            self.work += 3
        ends = self._ends[atom.text, pos] - reached
        reached |= ends
        self.work += len(ends) >> 3
        for end in ends:
            if (
                self._is_boundary(end)
                or not following
                or following.piece
                or self.folded.startswith(following.text, end)
            ):
                yield 0.0, 1, end, True

    def _is_boundary(self, pos: int) -> bool:
        return pos in self.tokens or pos == len(self.text)


def _parts(atoms: Sequence[Atom], trail: dict[int, tuple[int, bool]], place: int, width: int) -> list[Part]:
    parts: list[Part] = []
    while (previous := trail[place][0]) >= 0:
        (first, start), (last, end) = divmod(previous, width), divmod(place, width)
        part = Part(trail[place][1], tuple(atoms[first:last]), start, end)
        if parts and not (part.kept or parts[-1].kept or any(atom.piece for atom in part.atoms + parts[-1].atoms)):
            later = parts.pop()
            part = Part(False, part.atoms + later.atoms, start, later.end)
        parts.append(part)
        place = previous
    return parts[::-1]
