"""Runs a program as an automaton, in time linear in the text.

The text goes by in chunks. For each node one integer holds, a bit for each position in the chunk, where a match can be
at that node; so a step over a set of bytes is an AND and a shift, and a whole run of them is an addition.
"""

from __future__ import annotations

from filecheck.match.edges import EMPTY_LINE, EdgeBuilder, free_nodes, ration_anchors
from filecheck.syntax.regex import ANY_BYTE, EMPTY_BRANCHES, MARK, junctions
from filecheck.syntax.source import WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from filecheck.match.edges import Edge, Label
    from filecheck.syntax.regex import Instruction, Regex

_FIRST_CHUNK = 256
_LARGEST_CHUNK = 1 << 14
_tables: dict[bytes, bytes] = {}


class Window:
    """The stretch text[lo:hi]. Beyond each end there is taken to be a line break."""

    __slots__ = ("hi", "lo", "text")

    def __init__(self, text: bytes, lo: int, hi: int) -> None:
        self.text = text
        self.lo = lo
        self.hi = hi


class _Chunk(dict["Label", int]):
    """For each label, the positions from which an edge with it can be taken. Bit 0 is where travel starts."""

    def __init__(self, window: Window, origin: int, size: int, forward: bool) -> None:
        start, end = (origin, origin + size) if forward else (origin - size, origin)
        padded = window.text[max(start - 1, window.lo) : min(end + 1, window.hi)]
        padded = b"\n" * (start == window.lo) + padded + b"\n" * (end == window.hi)
        self.padded = padded[::-1] if forward else padded
        self.forward = forward
        self.steps = (1 << size) - 1

    def among(self, members: bytes) -> int:
        table = _tables.get(members)
        if table is None:
            if len(_tables) > 1024:
                _tables.clear()
            table = _tables[members] = bytes.maketrans(ANY_BYTE + members, b"0" * 256 + b"1" * len(members))
        return int(self.padded.translate(table), 2)

    def __missing__(self, label: bytes | str) -> int:
        if isinstance(label, bytes):
            bits = self.among(label) >> 1 & self.steps
        else:
            behind = self.among(WORD if label in "<>" else b"\n")
            left, right = (behind, behind >> 1) if self.forward else (behind >> 1, behind)
            bits = {"^": left, "$": right, EMPTY_LINE: left & right, "<": right & ~left, ">": left & ~right}[label]
        self[label] = bits
        return bits


class _Graph:
    """The edges as one direction of travel meets them. Travel goes from node 0 to the last node."""

    def __init__(self, edges: list[Edge], size: int, forward: bool) -> None:
        self.forward = forward
        self.loops: list[Label] = [None] * size
        self.exits: list[list[tuple[int, Label]]] = [[] for _ in range(size)]
        for tail, head, label in edges:
            if not forward:
                tail, head = size - 1 - head, size - 1 - tail
            if tail != head:
                self.exits[tail].append((head, label))
            elif isinstance(label, bytes):
                self.loops[tail] = label

    def travel(
        self, window: Window, origin: int, limit: int, spread: int = 0, entry: int = 0, goal: int = -1
    ) -> Iterator[tuple[int, int, list[int]]]:
        """Enters at `origin` and the `spread` positions after it. Yields each chunk's origin, size and nodes."""
        goal = len(self.exits) - 1 if goal < 0 else goal
        carried = [0] * len(self.exits)
        size = _FIRST_CHUNK
        while True:
            size = min(size, abs(limit - origin))
            if spread >= 0:
                carried[entry] |= (2 << min(spread, size)) - 1
            reached = self.flood(_Chunk(window, origin, size, self.forward), carried, entry, goal)
            yield origin, size, reached
            origin += size if self.forward else -size
            spread -= size
            carried = [bits >> size for bits in reached]
            if origin == limit or (spread < 0 and not any(carried)):
                return
            size = min(size * 4, _LARGEST_CHUNK)

    def flood(self, chunk: _Chunk, fresh: list[int], node: int, goal: int) -> list[int]:
        """Carries fresh positions along the edges, earliest node first, until none is left."""
        reached = [0] * len(fresh)
        while node < goal:
            bits = fresh[node]
            following = node + 1
            if bits:
                fresh[node] = 0
                if loop := self.loops[node]:
                    members = chunk[loop]
                    bits |= ((bits & members) + members) ^ members
                known = reached[node]
                reached[node] = known | bits
                bits = reached[node] ^ known
                for head, label in self.exits[node] if bits else ():
                    moved = bits if label is None else (bits & chunk[label]) << isinstance(label, bytes)
                    if moved:
                        fresh[head] |= moved
                        following = min(following, head)
            node = following
        reached[goal] = fresh[goal]
        return reached

    def farthest(self, window: Window, origin: int, limit: int, spread: int = 0) -> int:
        """The last position at which travel reaches the last node, or -1."""
        found = -1
        for at, _, reached in self.travel(window, origin, limit, spread):
            if reached[-1]:
                distance = reached[-1].bit_length() - 1
                found = at + distance if self.forward else at - distance
        return found


class Automaton:
    def __init__(self, code: list[Instruction], whole: Regex | None) -> None:
        builder = EdgeBuilder(code)
        self.code = code
        self.starts = builder.add(code)
        self.edges, self.size = edges, size = builder.edges, builder.node + 1
        self.busy_steps: list[Edge] = []  # those after which LLVM can tell that a match is under way
        if whole:
            edges, size = ration_anchors(edges, size, whole)
            if whole.traits & EMPTY_BRANCHES:
                free = free_nodes(edges)
                self.busy_steps = [
                    (tail, head, label)
                    for tail, head, label in edges
                    if isinstance(label, bytes) and (head not in free or head <= tail)
                ]
        self.forward = _Graph(edges, size, forward=True)
        self.backward = _Graph(edges, size, forward=False)

    def leftmost(self, window: Window, first: int, last: int) -> int:
        """The first position from `first` to `last` at which a match starts, or -1."""
        for at, _, reached in self.forward.travel(window, first, window.hi, last - first):
            if ends := reached[-1]:
                earliest = at + (ends & -ends).bit_length() - 1
                first = self.last_idle(window, first, earliest) if self.busy_steps else first
                latest = self.forward.farthest(window, first, window.hi, min(last, earliest) - first)
                return self.backward.farthest(window, latest, first, latest - earliest)
        return -1

    def last_idle(self, window: Window, first: int, end: int) -> int:
        """LLVM looks for the start no further back than the last place where its states were those it began with.

        That loses the `b` of `(a*|b)c`, since the state after `b` can also be reached without reading anything.
        """
        idle = first
        for at, size, reached in self.forward.travel(window, first, end, end - first):
            chunk = _Chunk(window, at, size, forward=True)
            quiet = chunk.steps
            for tail, _, label in self.busy_steps:
                quiet &= ~(reached[tail] & chunk[label])
            idle = at + quiet.bit_length() if quiet else idle
        return idle

    def longest(self, window: Window, start: int) -> int:
        return self.forward.farthest(window, start, window.hi)

    def ends(self, window: Window, start: int) -> set[int]:
        """Every position at which a match from `start` can end."""
        chunks = self.forward.travel(window, start, window.hi)
        return {at + bit for at, size, reached in chunks for bit in range(size + 1) if reached[-1] >> bit & 1}

    def marks(self, window: Window, start: int, end: int, blank: tuple[int, ...]) -> tuple[int, ...]:
        """Divides a match as LLVM does: each outermost item in turn takes the most that leaves the rest a match."""
        code, starts = self.code, self.starts
        cuts = junctions(code)
        forward, backward = _Graph(self.edges, self.size, True), _Graph(self.edges, self.size, False)
        # For each cut, a digit for each position from `start` on: 1 if the match can be finished from there.
        viable = {pc: bytearray(end - start + 1) for pc in cuts}
        for at, size, reached in backward.travel(window, end, start):
            for pc, digits in viable.items():
                digits[at - size - start : at - start + 1] = f"{reached[-1 - starts[pc]]:0{size + 1}b}".encode()
        marks = list(blank)
        pos = start
        for pc, following in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007 (itertools is an import)
            if code[pc][0] == MARK:
                marks[code[pc][1]] = pos
            for at, size, reached in forward.travel(window, pos, end, 0, starts[pc], starts[following]):
                digits = viable[following][at - start : at - start + size + 1]
                if bits := reached[starts[following]] & int(digits[::-1], 2):
                    pos = at + bits.bit_length() - 1
        return tuple(marks)
