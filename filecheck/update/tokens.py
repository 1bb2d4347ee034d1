"""Cuts text into the tokens that an edit keeps or replaces whole, and says what it costs to drop or replace one.

`add r1, 0x10` is a word, a space, a word, punctuation, a space and a number. Words and numbers are called terms: they
carry a line's meaning. Costs are on a scale where dropping a number costs 1.
"""

import re
from functools import lru_cache

WORD, NUMBER, PUNCTUATION, SPACE = "word", "number", "punctuation", "space"
TERMS = (WORD, NUMBER)
SIGILS = b"%@!$"

# A token is a number with a point in it, a run of letters and digits, a run of blanks or dashes, or any other byte.
TOKEN = re.compile(rb"[0-9]+(?:\.[0-9]+)+(?:[eE][-+]?[0-9]+)?(?!\w)|[\w\x80-\xff]+|[ \t]+|-{3,}|.", re.DOTALL)
# A number is such as `0x1f`, `42` or `1f`, `1.5e3`, or `10ms`.
_NUMBER = re.compile(rb"0[xX][0-9a-fA-F]+|(?=[a-fA-F]*[0-9])[0-9a-fA-F]+|[0-9]+\.[0-9].*|[0-9]+[A-Za-z]{1,3}")
_HEX_BYTES = re.compile(rb"(?:[0-9a-f]{2})+|(?:[0-9A-F]{2})+")

_DROP_COST = {NUMBER: 1.0, PUNCTUATION: 0.25, SPACE: 0.1}
_SWAP_PUNCTUATION = 0.26
_RENUMBER = 0.7  # `v0` becomes `v12`
_RELATED = 0.5  # the likeness from which one word is taken for a new spelling of another


@lru_cache(maxsize=1 << 16)
def kind_of(token: bytes) -> str:
    first = token[:1]
    if first in b" \t":
        return SPACE
    if first.isalnum() or first == b"_" or not first.isascii():
        return NUMBER if _NUMBER.fullmatch(token) else WORD
    return PUNCTUATION


def terms(text: bytes) -> list[bytes]:
    """Returns the words and numbers in a text."""
    return [token for token in TOKEN.findall(text) if kind_of(token) in TERMS]


def words(text: bytes) -> list[bytes]:
    return [token for token in TOKEN.findall(text) if kind_of(token) == WORD]


def may_be_number(token: bytes) -> bool:
    """Whether the token is a number, or is a word such as `eb` or `ff` that can be read as hexadecimal bytes."""
    return kind_of(token) == NUMBER or _HEX_BYTES.fullmatch(token) is not None


def stem(token: bytes) -> bytes:
    """Returns a word without its digits, which is what `v0` and `v12` share."""
    return token.translate(None, b"0123456789")


@lru_cache(maxsize=1 << 16)
def likeness(old: bytes, new: bytes) -> float:
    """Returns the share of the longer token that the two have in common at their ends, from 0 to 1."""
    old, new = old.lower(), new.lower()
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    return (head + tail) / max(len(old), len(new))


def common_start(one: bytes, other: bytes) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def are_related(old: bytes, new: bytes) -> bool:
    """Whether one token looks like a variant of the other, as `v12` does of `v0`, or `movq` of `movl`."""
    return stem(old) == stem(new) or likeness(old, new) >= _RELATED


def are_unrelated(old_text: bytes, new_text: bytes) -> bool:
    """Whether the words of one text have given way to terms that are nothing like any of them."""
    pairs = [(old, new) for old in words(old_text) for new in terms(new_text)]
    for old, new in pairs:
        if are_related(old, new) or (may_be_number(old) and may_be_number(new)):
            return False
    return bool(pairs)


def drop_cost(token: bytes) -> float:
    """Returns the cost of taking a token out of a pattern. A word costs from 1 to 3, by its length."""
    kind = kind_of(token)
    if kind == WORD:
        return 1 + min(len(token), 24) / 12
    return _DROP_COST[kind]


@lru_cache(maxsize=1 << 16)
def swap_cost(old: bytes, new: bytes) -> float | None:
    """Returns the cost of replacing one token with another, or None if their kinds are too different.

    Replacing a term is cheaper than dropping it, and cheaper still the more alike the two are.
    """
    old_kind, new_kind = kind_of(old), kind_of(new)
    if old_kind == new_kind == PUNCTUATION:
        return _SWAP_PUNCTUATION
    if old_kind not in TERMS or new_kind not in TERMS:
        return None
    if may_be_number(old) and may_be_number(new):
        cost = 0.6 - 0.3 * likeness(old, new)
        return cost - 0.1 if len(old) == len(new) else cost
    if stem(old) == stem(new):
        return _RENUMBER
    if old_kind != new_kind:
        return drop_cost(old) * 0.97
    return drop_cost(old) * (0.85 - 0.5 * likeness(old, new))
