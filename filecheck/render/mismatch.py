"""What `explain` found out about one failed directive, as a value. It is the `help:` lines without their wording.

pylit keeps it in a test's outcome, to tell which failures have the same cause.
"""

from typing import Literal, NamedTuple

How = Literal[
    "differs",  # a line of the input is nearly the pattern
    "absent",  # nothing in the input is like the pattern
    "elsewhere",  # it matches, but outside the range that was searched
    "too few",  # a -COUNT matches, but not often enough
    "interrupted",  # another line stands where a -NEXT or an -EMPTY had to match
    "forbidden",  # a -NOT matches
    "out of bounds",  # a number breaks the bound of an [[@EACH]]
    "other",  # the error's own message says all that is known
]


class Edit(NamedTuple):
    """One place where a line differs from a pattern.

    For `add r1, 4` and `add r1, 8;` it is `Edit("add r1, ", "4", "8", ";")`.
    """

    before: str  # in the line; only the end of it, if it is long
    wanted: str  # as the check file spells it
    found: str
    after: str


class Mismatch(NamedTuple):
    how: How
    check_line: int  # 0 for --implicit-check-not
    pattern: str
    input_line: int = 0  # the line that differs, interrupts or is forbidden; otherwise 0
    text: str = ""  # of that line
    edits: tuple[Edit, ...] = ()  # for "differs", from left to right
