"""Finds the old directive for each line of the output, and from those the name that each value had.

    old checks                          output                      names
    [[A:%.*]] = load i32, ptr [[P]]     %1 = load i32, ptr %0       %1 is A, and %0 is P
                                        %2 = freeze i32 %1          %2 is new
    ret i32 [[A]]                       ret i32 %2

Here `ret` says that A is %2, but the `load` said otherwise first. A name goes where most lines put it.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from filecheck.generate.old_checks import OldLine
from filecheck.generate.output import Line, Variable
from filecheck.generate.sequences import equal_pairs
from filecheck.syntax.directives import EMPTY, LABEL, NOT, SAME

_FIRST_WORD = re.compile(r"[^\W\d][\w.]*")
_SPECIAL_KINDS = (LABEL, SAME, EMPTY)  # each of these is paired only with its like

_Keys = tuple[Sequence[Hashable], Sequence[Hashable]]  # what to compare, for each old line and each new one


class Pairing(NamedTuple):
    old_lines: dict[int, OldLine]  # by the index of the new line
    names: dict[Variable, str]


def pair_lines(old: Sequence[OldLine], new: Sequence[Line], is_subset: bool = False) -> Pairing:
    """`is_subset` says that some new lines may belong to other prefixes, so a line's place alone does not pair it."""
    old = [line for line in old if line.kind != NOT]  # a -NOT stands for no line
    indices = [index for index, line in enumerate(new) if line.kind != NOT] if old else []
    new = [new[index] for index in indices]
    kinds = [_special(line.kind) for line in old], [_special(line.kind) for line in new]
    old_texts = [line.plain_text for line in old]
    new_texts = ["".join([part for part in line.parts if isinstance(part, str)]) for line in new]
    texts = _with(kinds, (map(_without_blanks, old_texts), map(_without_blanks, new_texts)))
    if texts[0] == texts[1]:
        pairs = [(index, index) for index in range(len(old))]
    else:
        levels = [texts, _with(kinds, (map(_first_word, old_texts), map(_first_word, new_texts)))]
        if not is_subset:
            levels.append(kinds)
        # Many lines differ only in their operands. The first pairing tells those apart for the second.
        names = _names(old, new, _pair(levels, range(len(old)), range(len(new))))
        old_operands = (tuple(slot.name for slot in line.slots if not slot.defines) for line in old)
        operands = _with(texts, (old_operands, _operands(new, names)))
        pairs = list(_pair([operands, *levels], range(len(old)), range(len(new))))
    return Pairing({indices[at_new]: old[at_old] for at_old, at_new in pairs}, _names(old, new, pairs))


def _special(kind: str) -> str:
    return kind if kind in _SPECIAL_KINDS else ""


def _without_blanks(text: str) -> str:
    return "".join(text.split())


def _first_word(text: str) -> str:
    found = _FIRST_WORD.search(text)
    return found[0] if found else ""


def _with(keys: _Keys, more: tuple[Iterable[Hashable], Iterable[Hashable]]) -> _Keys:
    return list(zip(keys[0], more[0], strict=True)), list(zip(keys[1], more[1], strict=True))


def _operands(lines: Sequence[Line], names: dict[Variable, str]) -> Iterator[tuple[str | None, ...]]:
    seen: set[Variable] = set()
    for line in lines:
        variables = line.variables
        yield tuple(names.get(variable) for variable in variables if variable in seen)
        seen.update(variables)


def _pair(levels: Sequence[_Keys], olds: range, news: range) -> Iterator[tuple[int, int]]:
    """Pairs the lines whose first keys are equal, and the lines that are left between those by the next keys."""
    if not (levels and olds and news):
        return
    old_keys, new_keys = levels[0]
    old_start = new_start = 0
    for at_old, at_new in equal_pairs(old_keys[olds.start : olds.stop], new_keys[news.start : news.stop]):
        if at_old > old_start and at_new > new_start:
            yield from _pair(levels[1:], olds[old_start:at_old], news[new_start:at_new])
        yield olds[at_old], news[at_new]
        old_start, new_start = at_old + 1, at_new + 1
    yield from _pair(levels[1:], olds[old_start:], news[new_start:])


def _names(old: Sequence[OldLine], new: Sequence[Line], pairs: Iterable[tuple[int, int]]) -> dict[Variable, str]:
    votes: Counter[tuple[Variable, str]] = Counter()
    for at_old, at_new in pairs:
        votes.update(_variables_and_names(old[at_old], new[at_new]))
    names: dict[Variable, str] = {}
    taken = set()
    for (variable, name), _ in votes.most_common():
        if variable not in names and name not in taken:
            names[variable] = name
            taken.add(name)
    return names


def _variables_and_names(old: OldLine, new: Line) -> Iterable[tuple[Variable, str]]:
    variables = new.variables
    names = [slot.name for slot in old.slots]
    if len(names) == len(variables) or not (names and variables):
        return zip(variables, names, strict=False)
    if (captures := old.captures(new)) is not None:
        by_text = {variable.text: variable for variable in variables}
        return [(by_text[text], name) for text, name in zip(captures, names, strict=True) if text in by_text]
    # The line has gained or lost an operand. The others still follow the same words.
    above = zip(["", *new.parts], new.parts, strict=False)
    new_words = [
        _last_word(text if isinstance(text, str) else "") for text, part in above if isinstance(part, Variable)
    ]
    old_words = list(map(_last_word, old.texts_before_slots))
    return [(variables[at_new], names[at_old]) for at_old, at_new in equal_pairs(old_words, new_words)]


def _last_word(text: str) -> str:
    return text.rstrip().rpartition(" ")[2]
