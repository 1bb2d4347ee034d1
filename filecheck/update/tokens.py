"""Cuts text into the tokens that an edit keeps or replaces whole, and says how alike two of them are."""

import re
from functools import lru_cache

WORD, NUMBER, MARK, SPACE = "word", "number", "mark", "space"
SOLID = (WORD, NUMBER)
SIGILS = b"%@!$"

TOKEN = re.compile(rb"[0-9]+(?:\.[0-9]+)+(?:[eE][-+]?[0-9]+)?(?!\w)|[\w\x80-\xff]+|[ \t]+|.", re.DOTALL)
_NUMBER = re.compile(rb"0[xX][0-9a-fA-F]+|(?=[a-fA-F]*[0-9])[0-9a-fA-F]+|[0-9]+\.[0-9].*|[0-9]+[A-Za-z]{1,3}")
_HEX_BYTES = re.compile(rb"(?:[0-9a-f]{2})+|(?:[0-9A-F]{2})+")


@lru_cache(maxsize=1 << 16)
def kind_of(token: bytes) -> str:
    first = token[:1]
    if first in b" \t":
        return SPACE
    if not (first.isalnum() or first == b"_" or token[0] > 127):
        return MARK
    return NUMBER if _NUMBER.fullmatch(token) else WORD


def solids(text: bytes) -> list[bytes]:
    """The words and numbers in a text."""
    return [token for token in TOKEN.findall(text) if kind_of(token) in SOLID]


def words(text: bytes) -> list[bytes]:
    return [token for token in TOKEN.findall(text) if kind_of(token) == WORD]


def may_be_number(token: bytes) -> bool:
    """`eb` and `ff` are numbers too, where one stood before."""
    return kind_of(token) == NUMBER or _HEX_BYTES.fullmatch(token) is not None


def stem(token: bytes) -> bytes:
    """A word without its digits: what `v0` and `v12` share."""
    return token.translate(None, b"0123456789")


@lru_cache(maxsize=1 << 16)
def likeness(old: bytes, new: bytes) -> float:
    """The share of the longer token that the two have in common at their ends, from 0 to 1."""
    old, new = old.lower(), new.lower()
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    return (head + tail) / max(len(old), len(new))


def _shared(one: bytes, other: bytes) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def weight(token: bytes) -> float:
    """How much of a check is lost with this token."""
    kind = kind_of(token)
    if kind == WORD:
        return 1 + min(len(token), 24) / 12
    return {NUMBER: 1.0, MARK: 0.25, SPACE: 0.1}[kind]


@lru_cache(maxsize=1 << 16)
def swap_cost(old: bytes, new: bytes) -> float | None:
    """The cost of replacing one token with another: for a word, less than that of dropping it. None if unlike."""
    kinds = kind_of(old), kind_of(new)
    if kinds[0] not in SOLID or kinds[1] not in SOLID:
        return 0.26 if kinds == (MARK, MARK) else None
    if may_be_number(old) and may_be_number(new):
        return 0.6 - 0.3 * likeness(old, new) - 0.1 * (len(old) == len(new))
    if stem(old) == stem(new):
        return 0.7
    return weight(old) * (0.85 - 0.5 * likeness(old, new)) if kinds[0] == kinds[1] else weight(old) * 0.97
