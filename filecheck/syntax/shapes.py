"""Compiles expressions that differ only in their words by parsing their shape once.

    (v17|w17) = [0-9]{1,6};         has the shape `(__|__) = [0-9]{1,6};` and the words `v17` and `w17`

The code of an expression is that of its shape, with the words put back into the TEXT instructions. `regex` comes here
only once it has met many expressions, since `re` is slow to import.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from filecheck.syntax.instructions import BACK_REFERENCES, TEXT, Regex, RegexError

Parse = Callable[[bytes, bool], Regex]

_BLANK = b"\0\0"  # stands for a word; one byte would not do, since `a|b` is compiled to a set
_LONGEST = 500  # bytes; with no counted group, so short an expression is far from `regex.MAX_SIZE`
_MAX_SHAPES = 1000
# A word has no backslash or brace before it, and no repeat after it. The last test passes over most text in a set or a
# count. `_read_shape` refuses a shape in which a blank is still in one.
_WORD = re.compile(rb"(?<![\\{\w])(\w\w+)(?![*+?{]|[^\[{]*[\]}])")


def from_shape(source: bytes, fold: bool, parse: Parse) -> Regex | None:
    """Returns what `parse` would, or None if the expression must be parsed by itself."""
    if len(source) > _LONGEST or 0 in source:
        return None
    parts = _WORD.split(source)
    words = tuple(map(bytes.lower, parts[1::2]) if fold else parts[1::2])
    blanked = _BLANK.join(parts[::2])
    known = _read_shape(blanked, fold, parse)
    if known is None:
        return None
    shape, texts = known
    code = shape.code.copy()
    for pc, text, its_words in texts:
        code[pc] = (TEXT, text % words[its_words])
    regex = Regex(code, shape.traits)
    regex.groups = shape.groups
    regex.size = shape.size + len(source) - len(blanked)
    regex.line_anchors = shape.line_anchors
    return regex


@lru_cache(_MAX_SHAPES)
def _read_shape(blanked: bytes, fold: bool, parse: Parse) -> tuple[Regex, list[tuple[int, bytes, slice]]] | None:
    """Compiles a shape. For each TEXT with blanks, also returns its index, its text as a format, and its words."""
    try:
        shape = parse(blanked, fold)
    except RegexError:
        return None
    if b"){" in blanked or shape.traits & BACK_REFERENCES:  # these copy a group, and so its words
        return None
    texts = []
    placed = 0
    for pc, (op, arg) in enumerate(shape.code):
        if op == TEXT and (count := arg.count(_BLANK)):
            texts.append((pc, arg.replace(b"%", b"%%").replace(_BLANK, b"%s"), slice(placed, placed + count)))
            placed += count
    return (shape, texts) if placed == blanked.count(_BLANK) else None
