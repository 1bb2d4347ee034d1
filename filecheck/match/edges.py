"""Turns a program into the edges of an automaton. Nodes are numbered in the order of the instructions."""

from __future__ import annotations

from filecheck.syntax.regex import ANCHOR, ANY_BYTE, FORK, JUMP, LOOP, MARK, NUMBER, RUN, SAME_AS, TEXT, UNBOUNDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.regex import Instruction, Regex

    Label = bytes | str | None  # one of these bytes, an anchor, or a free move
    Edge = tuple[int, int, Label]

EMPTY_LINE = "^$"  # an anchor for where both of those hold
_SMALL_ENGINE = 64  # states


class EdgeBuilder:
    """A back-reference becomes a copy of its group, and a bound any number. No edge leads back to node 0."""

    def __init__(self, program: list[Instruction]) -> None:
        self.program = program
        self.edges: list[Edge] = []
        self.node = 0
        self.step(None)

    def step(self, label: Label) -> None:
        self.edges.append((self.node, self.node + 1, label))
        self.node += 1

    def add(self, code: list[Instruction]) -> list[int]:
        """Returns the node at which each instruction starts, and then the node after the last."""
        starts = []
        for op, arg in code:
            starts.append(self.node)
            if op == TEXT:
                for index in range(len(arg)):
                    self.step(arg[index : index + 1])
            elif op == RUN:
                self.add_run(*arg)
            elif op == NUMBER:
                self.add_run(arg.own_digits + b"x-", 1, UNBOUNDED)
            elif op == SAME_AS:
                self.add(self.group(arg))
            elif op == JUMP:
                self.node += 1
            else:
                self.step(arg if op == ANCHOR else None)
        starts.append(self.node)
        for pc, (op, arg) in enumerate(code):
            if op in (FORK, LOOP, JUMP):
                self.edges.append((starts[pc], starts[pc + arg], None))
        return starts

    def add_run(self, members: bytes, least: int, most: int) -> None:
        if most == UNBOUNDED:
            for _ in range(least):
                self.step(members)
            self.step(None)
            self.edges.append((self.node, self.node, members))
            self.step(None)
            return
        for _ in range(least - 1):
            self.step(members)
        for _ in range(most - least):
            self.edges.append((self.node, self.node + 2, None))
            self.step(members)
            self.step(None)
        if least:
            self.step(members)

    def group(self, slot: int) -> list[Instruction]:
        if (MARK, slot) in self.program:
            code = self.program[self.program.index((MARK, slot)) : self.program.index((MARK, slot + 1)) + 1]
            if all(op != SAME_AS for op, _ in code):
                return code
        return [(RUN, (ANY_BYTE, 0, UNBOUNDED))]


def ration_anchors(edges: list[Edge], size: int, regex: Regex) -> tuple[list[Edge], int]:
    """Allows only the anchors that LLVM can pass at one position. Returns the new edges, and how many nodes they have.

    It passes line anchors before word boundaries, so `[[:>:]]$` never matches. With few states it also passes just one
    word boundary, and no more line anchors than are written, so `(^){2}` does not either. Each node gets a copy for
    each count of line anchors passed, and a last one for having passed a word boundary.
    """
    if not any(isinstance(label, str) for _, _, label in edges):
        return edges, size
    small = regex.size <= _SMALL_ENGINE
    written = dict(zip("^$", regex.line_anchors, strict=True))
    worded = sum(regex.line_anchors) * small + 1
    copies = worded + 1
    rationed: list[Edge] = [(size * copies - 1 - level, size * copies - 1, None) for level in range(1, copies)]
    for tail, head, label in edges:
        for level in range(copies):
            source, target = tail * copies + level, head * copies
            if not isinstance(label, str):
                rationed.append((source, target + (level if label is None else 0), label))
            elif label in "<>":
                if level < worded or not small:
                    rationed.append((source, target + worded, label))
            elif level + small < worded:
                rationed.append((source, target + level + small, EMPTY_LINE if level >= written[label] else label))
    return rationed, size * copies


def free_nodes(edges: list[Edge]) -> set[int]:
    """The nodes that free moves alone lead to from the start."""
    free = {0}
    for tail, head in sorted((tail, head) for tail, head, label in edges if label is None):
        if tail in free:
            free.add(head)
    return free
