"""Runs a program as a nondeterministic automaton, in time linear in the text.

`search` turns to this when backtracking runs out of fuel. `edges` builds the graph.

A Python loop over each byte would be too slow, so the text is taken a chunk at a time. Each node of the graph has one
integer, whose bit N says that a match can be at this node N bytes into the chunk. One operation then moves all the
positions along an edge at once. With bit 0 drawn on the left:

    text                    a a b a
    at the node             1 0 1 1 0
    where an `a` is next    1 1 0 1 0
    after the edge `a`      0 1 0 0 1       AND the two rows above, and shift by one

The graph can also be run backward, from the end of a match to its start.
"""

from __future__ import annotations

from filecheck.match.edges import EMPTY_LINE, EdgeBuilder, free_nodes, limit_anchors
from filecheck.syntax.instructions import ANY_BYTE, EMPTY_BRANCHES, MARK, top_level_items
from filecheck.syntax.source import WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from filecheck.match.edges import Edge, EdgeLabel
    from filecheck.syntax.instructions import Instruction, Regex

# Chunks start small, since most matches are near, and then grow.
_FIRST_CHUNK = 256
_LARGEST_CHUNK = 1 << 14

# For each set of bytes, a table that translates its members to "1" and all other bytes to "0".
_MAX_DIGIT_TABLES = 1024
_digit_tables: dict[bytes, bytes] = {}


class Window:
    """The range text[lo:hi] that is searched. Anchors see a line break beyond each end."""

    __slots__ = ("hi", "lo", "text")

    def __init__(self, text: bytes, lo: int, hi: int) -> None:
        self.text = text
        self.lo = lo
        self.hi = hi


class _Chunk(dict["EdgeLabel", int]):
    """A chunk of the text, as a map from each label to the positions where an edge with that label can be taken.

    Bit 0 stands for `origin`, and higher bits go in the direction of the scan. An entry is computed on first use.
    """

    def __init__(self, window: Window, origin: int, size: int, forward: bool) -> None:
        start = origin if forward else origin - size
        end = start + size
        # Anchors need to see one more byte on each side.
        padded = window.text[max(start - 1, window.lo) : min(end + 1, window.hi)]
        if start == window.lo:
            padded = b"\n" + padded
        if end == window.hi:
            padded += b"\n"
        self.padded = padded[::-1] if forward else padded  # `int` makes the last digit bit 0
        self.forward = forward
        self.all_but_last = (1 << size) - 1  # the positions that have a byte of the chunk ahead of them

    def just_past(self, members: bytes) -> int:
        """Returns the positions where the byte that the scan has just passed is one of `members`."""
        table = _digit_tables.get(members)
        if table is None:
            if len(_digit_tables) > _MAX_DIGIT_TABLES:
                _digit_tables.clear()
            table = bytes.maketrans(ANY_BYTE + members, b"0" * len(ANY_BYTE) + b"1" * len(members))
            _digit_tables[members] = table
        return int(self.padded.translate(table), 2)

    def at_anchor(self, anchor: str) -> int:
        """Returns the positions where the anchor holds."""
        behind = self.just_past(WORD if anchor in "<>" else b"\n")
        ahead = behind >> 1
        left, right = (behind, ahead) if self.forward else (ahead, behind)
        by_anchor = {"^": left, "$": right, EMPTY_LINE: left & right, "<": right & ~left, ">": left & ~right}
        return by_anchor[anchor]

    def __missing__(self, label: bytes | str) -> int:
        if isinstance(label, bytes):
            ahead = self.just_past(label) >> 1
            bits = ahead & self.all_but_last
        else:
            bits = self.at_anchor(label)
        self[label] = bits
        return bits


class _Graph:
    """The automaton for one direction. The backward one is renumbered, so that both run from node 0 to the last."""

    def __init__(self, edges: list[Edge], size: int, forward: bool) -> None:
        self.forward = forward
        self.loops: list[EdgeLabel] = [None] * size  # for each node, the bytes that lead back to it
        self.exits: list[list[tuple[int, EdgeLabel]]] = [[] for _ in range(size)]
        for source, target, label in edges:
            if not forward:
                source, target = size - 1 - target, size - 1 - source
            if source != target:
                self.exits[source].append((target, label))
            elif isinstance(label, bytes):
                self.loops[source] = label

    def scan(
        self, window: Window, origin: int, limit: int, more_starts: int = 0, entry: int = 0, goal: int | None = None
    ) -> Iterator[tuple[int, int, list[int]]]:
        """Runs over the text from `origin` to `limit`, or until no match is under way.

        A match may begin at `origin`, and at `more_starts` positions after it. It runs from the node `entry` to the
        node `goal`, by default the last. Yields each chunk's origin, its size, and the positions reached at each node.
        """
        if goal is None:
            goal = len(self.exits) - 1
        carried = [0] * len(self.exits)
        size = _FIRST_CHUNK
        while True:
            size = min(size, abs(limit - origin))
            if more_starts >= 0:
                start_count = 1 + min(more_starts, size)
                carried[entry] |= (1 << start_count) - 1
            chunk = _Chunk(window, origin, size, self.forward)
            reached = self.propagate(chunk, carried, entry, goal)
            yield origin, size, reached
            origin += size if self.forward else -size
            more_starts -= size
            carried = [bits >> size for bits in reached]  # a chunk's last position is the first of the next
            if origin == limit or (more_starts < 0 and not any(carried)):
                return
            size = min(size * 4, _LARGEST_CHUNK)

    def propagate(self, chunk: _Chunk, pending: list[int], node: int, goal: int) -> list[int]:
        """Moves the pending positions along the edges, lowest node first. Returns all that each node reached."""
        reached = [0] * len(pending)
        while node < goal:
            bits = pending[node]
            next_node = node + 1
            if bits:
                pending[node] = 0
                if loop := self.loops[node]:
                    # The carry of an addition runs through a row of 1 bits, so this takes the loop any number of times.
                    members = chunk[loop]
                    bits |= ((bits & members) + members) ^ members
                known = reached[node]
                reached[node] = known | bits
                new = reached[node] ^ known
                for target, label in self.exits[node] if new else ():
                    if label is None:
                        moved = new
                    elif isinstance(label, bytes):
                        moved = (new & chunk[label]) << 1
                    else:  # an anchor consumes nothing
                        moved = new & chunk[label]
                    if moved:
                        pending[target] |= moved
                        next_node = min(next_node, target)
            node = next_node
        reached[goal] = pending[goal]
        return reached

    def farthest(self, window: Window, origin: int, limit: int, more_starts: int = 0) -> int:
        """Returns the position farthest from `origin` at which a scan reaches the last node, or -1."""
        found = -1
        for at, _, reached in self.scan(window, origin, limit, more_starts):
            if reached[-1]:
                distance = reached[-1].bit_length() - 1
                found = at + distance if self.forward else at - distance
        return found


class Automaton:
    """Finds where a match starts, where it ends and what it captures, each in a pass of its own.

    `whole` is the pattern as one regular expression, if it was compiled that way. LLVM's quirks are then copied too.
    """

    def __init__(self, code: list[Instruction], whole: Regex | None) -> None:
        builder = EdgeBuilder(code)
        self.code = code
        self.node_of = builder.add(code)  # the node at which each instruction starts
        self.edges = edges = builder.edges
        self.size = size = builder.node + 1
        # The edges after which LLVM can tell that a match is under way. See `last_idle`.
        self.progress_edges: list[Edge] = []
        if whole:
            edges, size = limit_anchors(edges, size, whole)
            if whole.traits & EMPTY_BRANCHES:
                free = free_nodes(edges)
                self.progress_edges = [
                    (source, target, label)
                    for source, target, label in edges
                    if isinstance(label, bytes) and (target not in free or target <= source)
                ]
        self.forward = _Graph(edges, size, forward=True)
        self.backward = _Graph(edges, size, forward=False)

    def leftmost(self, window: Window, first: int, last: int) -> int:
        """Returns the first position from `first` to `last` at which a match starts, or -1.

        The match that ends first need not start first: in `abcd`, `bc|abcd` ends first with `bc`. So this finds the
        earliest end, then the latest end of any match begun by then, and runs backward from all the ends between.
        """
        for at, _, reached in self.forward.scan(window, first, window.hi, last - first):
            if ends := reached[-1]:
                lowest_bit = ends & -ends
                earliest_end = at + lowest_bit.bit_length() - 1
                if self.progress_edges:
                    first = self.last_idle(window, first, earliest_end)
                last_start = min(last, earliest_end)
                latest_end = self.forward.farthest(window, first, window.hi, last_start - first)
                return self.backward.farthest(window, latest_end, first, latest_end - earliest_end)
        return -1

    def last_idle(self, window: Window, first: int, end: int) -> int:
        """Returns the last position up to `end` at which LLVM believes that no match is under way.

        LLVM believes so whenever its set of states is the one that it began with, and it never starts a match earlier.
        So in `bc`, `(a*|b)c` matches only the `c`: the state after `b` can also be reached by reading nothing.
        """
        idle = first
        for at, size, reached in self.forward.scan(window, first, end, end - first):
            chunk = _Chunk(window, at, size, forward=True)
            no_progress = chunk.all_but_last
            for source, _, label in self.progress_edges:
                no_progress &= ~(reached[source] & chunk[label])
            if no_progress:
                idle = at + no_progress.bit_length()
        return idle

    def longest(self, window: Window, start: int) -> int:
        """Returns the end of the longest match from `start`."""
        return self.forward.farthest(window, start, window.hi)

    def ends(self, window: Window, start: int) -> set[int]:
        """Returns every position at which a match from `start` can end."""
        ends: set[int] = set()
        for at, size, reached in self.forward.scan(window, start, window.hi):
            ends.update(at + bit for bit in range(size + 1) if (reached[-1] >> bit) & 1)
        return ends

    def marks(self, window: Window, start: int, end: int, blank: tuple[int, ...]) -> tuple[int, ...]:
        """Returns the marks for the match text[start:end], which say what each variable captures.

        As in LLVM, each top-level item in turn takes the most that still lets the rest match:

            CHECK: [[X:a|ab]][[Y:b*c]]      abbc        X is `ab` and Y is `bc`
        """
        code, node_of = self.code, self.node_of
        items = top_level_items(code)
        forward = _Graph(self.edges, self.size, forward=True)
        backward = _Graph(self.edges, self.size, forward=False)

        # For each item, one digit for each position from `start` on: "1" if the match can be finished from there.
        can_finish = {pc: bytearray(end - start + 1) for pc in items}
        for at, size, reached in backward.scan(window, end, start):
            offset = at - start
            for pc, digits in can_finish.items():
                bits = reached[self.size - 1 - node_of[pc]]
                digits[offset - size : offset + 1] = f"{bits:0{size + 1}b}".encode()

        marks = list(blank)
        pos = start
        for pc, next_pc in zip(items, items[1:], strict=False):  # noqa: RUF007 (itertools is an import)
            op, slot = code[pc]
            if op == MARK:
                marks[slot] = pos
            for at, size, reached in forward.scan(window, pos, end, entry=node_of[pc], goal=node_of[next_pc]):
                offset = at - start
                digits = can_finish[next_pc][offset : offset + size + 1]
                item_ends = reached[node_of[next_pc]] & int(digits[::-1], 2)
                if item_ends:
                    pos = at + item_ends.bit_length() - 1
        return tuple(marks)
