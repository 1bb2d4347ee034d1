"""Chooses the prefix under which each unit is checked, and gives a `Block` for each choice.

    RUN: cc -O1 | FileCheck --check-prefixes=CHECK,O1
    RUN: cc -O2 | FileCheck --check-prefixes=CHECK,O2

A function that both lines print alike gets one block, under CHECK. Another gets two, under O1 and O2. Outputs that no
prefix tells apart, as those of two lanes, share a block in which the tokens that differ are expressions.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from filecheck.generate.merging import MergedPart, merge
from filecheck.generate.old_checks import OldChecks, OldLine
from filecheck.generate.output import Layout, Line, Output, UnitKey, Variable
from filecheck.generate.pairing import Pairing, pair_lines
from filecheck.generate.sequences import in_order
from filecheck.syntax.directives import NOT
from filecheck.update import NoEdit


class ShapesDiffer(NoEdit):
    """Two outputs have no prefix to tell them apart, and no one block of checks takes both."""


class Row(NamedTuple):
    """One line of a block."""

    lines: Sequence[Line]  # one for each of the block's outputs
    parts: Sequence[MergedPart] | None  # None if only the old directive takes all those lines
    old: OldLine | None


class Block:
    """The checks of one unit under one prefix."""

    def __init__(self, prefix: str, key: UnitKey, outputs: Sequence[Output], names: dict[Variable, str]) -> None:
        self.prefix = prefix
        self.key = key
        self.outputs = outputs
        self.names = names  # what the old checks call the variables of the first output
        self.rows: list[Row] = []  # none if the old checks stay as they are
        self.old: Sequence[OldLine] = ()
        self.readers_agree = True  # False if it has expressions that separate prefixes would make needless


class _Mismatch(NamedTuple):
    """Why some outputs cannot share a block."""

    how: str
    outputs: tuple[Output, Output]


class BlockChooser:
    def __init__(
        self, outputs: Sequence[Output], prefixes: Sequence[str], old: OldChecks, layout: Layout, keep_lines: bool
    ) -> None:
        """`prefixes` are those that may be written. With `keep_lines`, an old line that still matches will stay."""
        self._outputs = outputs
        self._prefixes = prefixes
        self._old = old
        self._layout = layout
        self._keep_lines = keep_lines
        self._users: dict[str, list[Output]] = defaultdict(list)
        for output in outputs:
            for prefix in output.prefixes:
                self._users[prefix].append(output)
        self._in_order = {prefix: _keys_in_common_order(self._users[prefix]) for prefix in prefixes}
        self._other_pairings: dict[str, tuple[Pairing, dict[UnitKey, int]]] = {}
        self.unchecked: list[Line] = []  # the first line of each unit of data on which the outputs do not agree

    def blocks(self, is_wanted: Callable[[UnitKey], bool]) -> Iterator[Block]:
        """Yields the blocks of the wanted units, and one with no rows for each old block that stays."""
        for key in dict.fromkeys(key for output in self._outputs for key in output.units):
            holders = [output for output in self._outputs if key in output.units]
            wanted = is_wanted(key)
            if key.kind == "function":
                for block in self._staying(key, holders, wanted):
                    holders = [output for output in holders if output not in block.outputs]
                    yield block
            if wanted and holders:
                yield from self._choose(key, holders)

    def _staying(self, key: UnitKey, holders: Sequence[Output], is_wanted: bool) -> Iterator[Block]:
        for prefix, users in self._users.items():
            old = self._old.functions.get((prefix, key))
            outputs = [output for output in users if output in holders]
            if old and outputs and not (is_wanted and prefix in self._prefixes):
                block = Block(prefix, key, outputs, pair_lines(old, outputs[0].units[key].lines).names)
                block.old = old
                yield block

    def _choose(self, key: UnitKey, holders: Sequence[Output]) -> list[Block]:
        used = [prefix for prefix in self._prefixes if any(prefix in output.prefixes for output in holders)]
        tried = [self._block(prefix, key) for prefix in used]
        candidates = sorted((block for block in tried if isinstance(block, Block)), key=self._preference)
        unit = holders[0].units[key]
        must_cover = [output for output in holders if unit.is_required and not self._may_lack(output, key)]
        chosen = _cover(holders, candidates, holders) or _cover(holders, candidates, must_cover)
        if chosen is None:
            raise ShapesDiffer(_refusal(key, [each for each in tried if isinstance(each, _Mismatch)]))
        if key.kind == "data" and sum(len(block.outputs) for block in chosen) < len(holders):
            self.unchecked.append(unit.lines[0])
        return chosen

    def _may_lack(self, output: Output, key: UnitKey) -> bool:
        """LLVM's scripts write nothing for a RUN line that has no prefix of its own for a function."""
        return self._layout.by_llvm and not any((prefix, key) in self._old.functions for prefix in output.prefixes)

    def _preference(self, block: Block) -> tuple[bool, bool, int, bool]:
        """Best is a prefix that the most outputs share exactly. Failing that, the fewest share expressions."""
        is_new = not block.old
        users = -len(block.outputs) if block.readers_agree else len(block.outputs)
        return not block.readers_agree, self._keep_lines and is_new, users, is_new

    def _block(self, prefix: str, key: UnitKey) -> Block | _Mismatch:
        users = self._users[prefix]
        first = next(output for output in users if key in output.units)
        for output in users:
            if key not in output.units:
                return _Mismatch(f"only {first.label} has it", (first, output))
            if len(output.units[key].lines) != len(first.units[key].lines):
                lengths = [sum(line.kind != NOT for line in each.units[key].lines) for each in (first, output)]
                return _Mismatch(f"it has {lengths[0]} lines on one and {lengths[1]} on the other", (first, output))
        if len(users) > 1 and key not in self._in_order[prefix]:
            return _Mismatch("they print it at different places", (users[0], users[-1]))

        pairing, offset = self._pairing(prefix, key)
        block = Block(prefix, key, users, pairing.names)
        is_code = key.kind != "text"
        rows = zip(*(output.units[key].lines for output in users), strict=True)
        block.rows = [
            Row(lines, merge(lines, is_code), pairing.old_lines.get(at)) for at, lines in enumerate(rows, offset)
        ]
        if key.kind == "function":
            block.old = self._old.functions.get((prefix, key), ())
        else:
            block.old = [row.old for row in block.rows if row.old]
        return self._compared(block) if len(users) > 1 else block

    def _pairing(self, prefix: str, key: UnitKey) -> tuple[Pairing, int]:
        """Returns a pairing with the old checks, and the index in it of the unit's first line."""
        output = self._users[prefix][0]
        if key.kind == "function":  # it may be moving here from another prefix
            old_blocks = (self._old.functions.get((each, key)) for each in (prefix, *output.prefixes))
            return pair_lines(next(filter(None, old_blocks), []), output.units[key].lines), 0
        if prefix not in self._other_pairings:
            lines: list[Line] = []
            offsets = {}
            for other_key, unit in output.units.items():
                if unit.kind != "function":
                    offsets[other_key] = len(lines)
                    lines += unit.lines
            pairing = pair_lines(self._old.others[prefix], lines, is_subset=not output.units[key].is_required)
            self._other_pairings[prefix] = pairing, offsets
        pairing, offsets = self._other_pairings[prefix]
        return pairing, offsets[key]

    def _compared(self, block: Block) -> Block | _Mismatch:
        """Returns the block if one pattern takes each of its rows, and notes whether its outputs agree."""
        differing = [row for row in block.rows if len({line.shape for line in row.lines}) > 1 or row.parts is None]
        differing = [row for row in differing if not self._old_line_takes(row)]
        unmergeable = next((row for row in differing if row.parts is None), None)
        if row := unmergeable or _moved_line(differing) or _other_operand(block.rows):
            other = next((at for at, line in enumerate(row.lines) if line.text != row.lines[0].text), -1)
            how = f"one has '{row.lines[0].text}' where the other has '{row.lines[other].text}'"
            return _Mismatch(how, (block.outputs[0], block.outputs[other]))
        variants = defaultdict(set)  # what the outputs with the same prefixes have
        for index, output in enumerate(block.outputs):
            variants[frozenset(output.prefixes)].add(tuple(row.lines[index].shape for row in differing))
        block.readers_agree = len(set(map(frozenset, variants.values()))) == 1
        return block

    def _old_line_takes(self, row: Row) -> bool:
        old = row.old if self._keep_lines else None
        return old is not None and all(old.captures(line) is not None for line in row.lines)


def _moved_line(rows: Sequence[Row]) -> Row | None:
    """Returns a row in which one output has a line that another has in another row, as after scheduling."""
    first_shapes = Counter(row.lines[0].shape for row in rows)
    for index in range(1, len(rows[0].lines) if rows else 0):
        changed = [row for row in rows if row.lines[index].shape != row.lines[0].shape]
        if changed and Counter(row.lines[index].shape for row in rows) == first_shapes:
            return changed[0]
    return None


def _other_operand(rows: Sequence[Row]) -> Row | None:
    """Returns a row in which the outputs use different values, such as `sub %a, %b` and `sub %b, %a`."""
    partners: dict[tuple[int, Hashable], list[Variable]] = {}
    for row in rows:
        for values in (part for part in row.parts or () if isinstance(part, list) and part[0].scope != "annotation"):
            if any(partners.setdefault((index, each.key), values) != values for index, each in enumerate(values)):
                return row
    return None


def _cover(outputs: Sequence[Output], candidates: Sequence[Block], required: Sequence[Output]) -> list[Block] | None:
    """Returns blocks that give each output at most one, and each required output exactly one. Earlier ones go first."""
    dead_ends = set()

    def cover(rest: tuple[Output, ...]) -> list[Block] | None:
        if not rest:
            return []
        if rest in dead_ends:
            return None
        for block in candidates:
            if rest[0] in block.outputs and all(output in rest for output in block.outputs):
                others = cover(tuple(output for output in rest if output not in block.outputs))
                if others is not None:
                    return [block, *others]
        if rest[0] not in required and (others := cover(rest[1:])) is not None:
            return others
        dead_ends.add(rest)
        return None

    return cover(tuple(outputs))


def _keys_in_common_order(outputs: Sequence[Output]) -> set[UnitKey]:
    """Returns units that all the outputs have in the same order. Data gives way to functions, and not the reverse."""
    first, *others = outputs
    keys = list(first.units)
    for other in others:
        places = {key: place for place, key in enumerate(other.units)}
        keys = [key for key in keys if key in places]
        required = [key for key in keys if first.units[key].is_required]
        fixed = {required[index] for index in in_order([places[key] for key in required])}
        above, above_in_other = _unit_above(first, fixed), _unit_above(other, fixed)
        between_same = {key for key in keys if not first.units[key].is_required and above[key] == above_in_other[key]}
        keys = [key for key in keys if key in fixed or key in between_same]
        keys = [keys[index] for index in in_order([places[key] for key in keys])]
    return set(keys)


def _unit_above(output: Output, landmarks: set[UnitKey]) -> dict[UnitKey, UnitKey | None]:
    above: dict[UnitKey, UnitKey | None] = {}
    last = None
    for key in output.units:
        above[key] = last
        last = key if key in landmarks else last
    return above


def _refusal(key: UnitKey, mismatches: Sequence[_Mismatch]) -> str:
    what = f"the function '{key.name}'" if key.kind == "function" else "the output"
    if not mismatches:  # as with the prefixes A,B and B,C and C,A
        return f"no choice of prefixes checks {what} exactly once for each RUN line"
    how, (first, second) = mismatches[-1]
    return f"{what} differs in shape between {first.label} and {second.label}: {how}"
