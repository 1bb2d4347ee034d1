"""Decides where in the file each block goes.

A block wants the place of its old checks, or else the definition of its function. But FileCheck reads the checks in
the order of the output, and a compiler may print a static function after its caller. So as many blocks as can be get
the place that they want, and each of the others goes in front of the block that follows it in the output.
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from filecheck.generate.blocks import Block
from filecheck.generate.definitions import Place
from filecheck.generate.output import Output, UnitKey
from filecheck.generate.sequences import in_order
from filecheck.update import NoEdit


class Span(NamedTuple):
    """The positions that a block's lines may have."""

    first: int
    last: int


def in_output_order(blocks: Sequence[Block], prefixes: Sequence[str]) -> list[Block]:
    """Returns the blocks in an order that agrees with every output. Where there is a choice, it follows `prefixes`."""
    sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(blocks)), ()))
    indices: dict[Output, dict[UnitKey, int]] = defaultdict(dict)
    for index, block in enumerate(blocks):
        for output in block.outputs:
            indices[output][block.key] = index
    for output, by_key in indices.items():
        for above, below in pairwise(by_key[key] for key in output.units if key in by_key):
            sorter.add(below, above)
    try:
        sorter.prepare()
    except CycleError:
        raise NoEdit("the RUN lines print their functions in orders that no one file of checks can follow") from None
    ready: list[tuple[int, int]] = []
    ordered = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, (prefixes.index(blocks[index].prefix), index))
        _, index = heapq.heappop(ready)
        ordered.append(blocks[index])
        sorter.done(index)
    return ordered


def place(blocks: Sequence[Block], wishes: Mapping[Block, Place], end: int) -> dict[Block, Span]:
    """`blocks` are in the order of the output. `end` is the position for those that nothing follows."""
    granted = _granted(blocks, wishes)
    spans = {}
    below: dict[Output, Place] = {}  # of the next block of each output
    for block in reversed(blocks):
        limit = min((below[output] for output in block.outputs if output in below), default=Place(end, end))
        wish = granted.get(block)
        stays = not block.rows
        here = wish if wish and (stays or wish.position <= limit.position) else Place(limit.top, limit.top)
        spans[block] = Span(here.position, max(limit.top, here.position))
        below.update(dict.fromkeys(block.outputs, here))
    return spans


def _granted(blocks: Sequence[Block], wishes: Mapping[Block, Place]) -> dict[Block, Place]:
    """Returns the wishes that agree with the order of the output. Those of functions count first."""
    by_output: dict[Output, list[Block]] = defaultdict(list)
    for block in blocks:
        for output in block.outputs if block in wishes else ():
            by_output[output].append(block)
    refused = set()
    for wishers in by_output.values():
        functions = [block for block in wishers if block.key.kind == "function"]
        satisfied = {functions[index] for index in in_order([wishes[block].position for block in functions])}
        floor = 0
        for block in wishers:
            if block in satisfied:
                floor = wishes[block].position
            elif block.key.kind == "function" or wishes[block].position < floor:
                refused.add(block)
    return {block: wish for block, wish in wishes.items() if block not in refused or not block.rows}
