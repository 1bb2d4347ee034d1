"""Turns the instructions of a program into the graph that `automaton` runs.

Nodes are numbered in the order of the instructions. A match starts at node 0, to which no edge leads back, and ends at
the last node. Leaving out the free moves, `ab+` is:

    (0) --a--> (1) --b--> (2), with an edge `b` from (2) to itself
"""

from __future__ import annotations

from filecheck.syntax.instructions import (
    ANCHOR,
    ANY_BYTE,
    FORK,
    JUMP,
    LOOP,
    MARK,
    NUMBER,
    RUN,
    SAME_AS,
    TEXT,
    UNBOUNDED,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.instructions import Instruction, Regex

    # Bytes consume any one of those bytes. A string is an anchor that must hold. None is a free move.
    EdgeLabel = bytes | str | None
    Edge = tuple[int, int, EdgeLabel]  # its source node, its target node and its label

EMPTY_LINE = "^$"  # an anchor that holds where both `^` and `$` do
_SMALL_ENGINE_STATES = 64  # LLVM has a separate engine for expressions with no more states than this


class EdgeBuilder:
    """Collects the edges for a program. `node` is the last node so far.

    An automaton cannot test a back-reference or a bound. So a back-reference becomes a copy of its group, and a bound
    becomes any number. The graph then matches too much, and `search` confirms each match by backtracking.
    """

    def __init__(self, program: list[Instruction]) -> None:
        self.program = program
        self.edges: list[Edge] = []
        self.node = 0
        self.add_node(None)

    def add_node(self, label: EdgeLabel) -> None:
        """Adds a node, and an edge with this label that leads to it from the last one."""
        self.edges.append((self.node, self.node + 1, label))
        self.node += 1

    def add(self, code: list[Instruction]) -> list[int]:
        """Adds the instructions. Returns the node at which each one starts, and then the node after the last."""
        starts = []
        for op, arg in code:
            starts.append(self.node)
            if op == TEXT:
                for index in range(len(arg)):
                    self.add_node(arg[index : index + 1])
            elif op == RUN:
                self.add_run(*arg)
            elif op == NUMBER:
                self.add_run(arg.digits + b"x-", 1, UNBOUNDED)
            elif op == SAME_AS:
                self.add(self.group_code(arg))
            elif op == JUMP:
                self.node += 1  # nothing falls through a jump, so there is no edge
            else:
                self.add_node(arg if op == ANCHOR else None)
        starts.append(self.node)
        for pc, (op, arg) in enumerate(code):
            if op in (FORK, LOOP, JUMP):
                self.edges.append((starts[pc], starts[pc + arg], None))
        return starts

    def add_run(self, members: bytes, least: int, most: int) -> None:
        """Adds from `least` to `most` bytes of a set."""
        if most == UNBOUNDED:
            for _ in range(least):
                self.add_node(members)
            self.add_node(None)
            self.edges.append((self.node, self.node, members))
            self.add_node(None)
            return
        for _ in range(least - 1):
            self.add_node(members)
        for _ in range(most - least):
            self.edges.append((self.node, self.node + 2, None))  # skips this optional byte
            self.add_node(members)
            self.add_node(None)
        if least:
            self.add_node(members)

    def group_code(self, slot: int) -> list[Instruction]:
        """Returns code that matches at least everything that the group with this slot can capture."""
        if (MARK, slot) in self.program:
            first = self.program.index((MARK, slot))
            last = self.program.index((MARK, slot + 1))
            code = self.program[first : last + 1]
            if all(op != SAME_AS for op, _ in code):
                return code
        return [(RUN, (ANY_BYTE, 0, UNBOUNDED))]


def limit_anchors(edges: list[Edge], size: int, regex: Regex) -> tuple[list[Edge], int]:
    """Rebuilds the graph so that it passes only the anchors that LLVM can pass at one position.

    POSIX allows any number of anchors in a row, in any order. In LLVM these never match:

        [[:>:]]$            it tests line anchors before word boundaries
        [[:<:]][[:<:]]      its small engine passes only one word boundary
        (^){2}a             its small engine passes no more line anchors than are written

    To keep count, each node becomes several, one for each level. The level is the number of line anchors passed at
    this position, and the top level means that a word boundary was passed. Consuming a byte goes back to level 0.
    Returns the new edges and the new number of nodes.
    """
    if not any(isinstance(label, str) for _, _, label in edges):
        return edges, size
    is_small = regex.size <= _SMALL_ENGINE_STATES
    written = dict(zip("^$", regex.line_anchors, strict=True))
    word_level = sum(regex.line_anchors) + 1 if is_small else 1  # the large engine does not count line anchors
    levels = word_level + 1
    last_node = size * levels - 1
    limited: list[Edge] = [(last_node - below, last_node, None) for below in range(1, levels)]  # any level may end
    for source, target, label in edges:
        for level in range(levels):
            new_label = label
            if label is None:
                new_level = level
            elif isinstance(label, bytes):
                new_level = 0
            elif label in "<>":
                if is_small and level == word_level:
                    continue
                new_level = word_level
            else:
                new_level = level + 1 if is_small else level
                if new_level >= word_level:
                    continue
                if level >= written[label]:  # only on an empty line does LLVM add the counts of `^` and `$` together
                    new_label = EMPTY_LINE
            limited.append((source * levels + level, target * levels + new_level, new_label))
    return limited, size * levels


def free_nodes(edges: list[Edge]) -> set[int]:
    """Returns the nodes that can be reached from the start by free moves alone."""
    free = {0}
    for source, target in sorted((source, target) for source, target, label in edges if label is None):
        if source in free:
            free.add(target)
    return free
