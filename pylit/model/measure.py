"""A measure: a number that a bound such as `[[#<=512]]` was tested against, whether or not the test passed.

FileCheck reads the numbers (`filecheck/measures.py`), and the worker puts them in the test's outcome. They are stored
as JSON, in result files and in the history.
"""

import math
from typing import Any, NamedTuple

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


class Measure(NamedTuple):
    subject: str  # the text of the string variables that the directive defines, or else the text that it matched
    value: int
    limit: int
    line: int | None  # of the directive; None for --implicit-check-not
    comparison: str  # what must hold between the value and the limit
    name: str  # unique in its test, and the same whatever the value is, as in `kernel wide_tile scratch=#`
    file: str  # the check file's name, without its directory

    @property
    def bound(self) -> str:
        return f"{self.comparison} {self.limit}"

    @property
    def room(self) -> int:
        """How far the value can move and still keep its bound. If it breaks the bound, this is negative."""
        above = self.value - self.limit
        match self.comparison:
            case "<=":
                return -above
            case "<":
                return -above - 1
            case ">=":
                return above
            case ">":
                return above - 1
            case "==":
                return -abs(above)
            case _:
                return abs(above) - 1

    @property
    def share_left(self) -> float:
        """The room as a share of the limit, so that registers can be ranked beside bytes."""
        return self.room / max(abs(self.limit), 1)

    @property
    def slack(self) -> float:
        """What measures are ranked by, the least first: the share left.

        But 0 of 0, or a number that must equal its limit, has not used up any room. It never had any, and comes last.
        """
        never_had_room = self.room == 0 and (self.value == 0 or self.comparison == "==")
        return math.inf if never_had_room else self.share_left

    @classmethod
    def from_json(cls, values: object) -> "Measure":
        """The reverse of `_asdict`. Raises `ValueError` if the values are not those of a measure."""
        if not isinstance(values, dict):
            raise ValueError("a measure is not an object")
        known: dict[str, Any] = {"line": None, "comparison": "<=", "name": values.get("subject"), "file": ""}
        known |= values
        for key, kind in cls.__annotations__.items():
            if not isinstance(known.get(key), kind) or isinstance(known[key], bool):
                raise ValueError(f"a measure's '{key}' is missing, or has the wrong kind of value")
        measure = cls._make(known[key] for key in cls._fields)
        if measure.comparison not in _COMPARISONS:
            raise ValueError(f"a measure's 'comparison' is none of {' '.join(_COMPARISONS)}")
        if max(abs(measure.value), abs(measure.limit)).bit_length() > 128:
            raise ValueError("a measure's number is out of range")
        return measure
