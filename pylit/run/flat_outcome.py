"""Turns an outcome into plain tuples, and back, for its way from a worker to the parent.

`pickle` names the class of every named tuple and calls into Python for it, which adds up in a suite of small
tests. So the values that every outcome has travel as plain tuples. Those that only a failure has stay as they are.

The rebuilt outcomes share their codes and the parts of their setups, which keeps a large run small.
"""

from functools import lru_cache
from typing import Any

from pylit.model.cause import Novelty
from pylit.model.outcome import Attempt, Code, Outcome, Step

FlatOutcome = list[Any]  # the fields of an `Outcome`, in its order

_CODE, _ATTEMPTS, _SETUP, _NOVELTY = map(Outcome._fields.index, ("code", "attempts", "setup", "novelty"))
_MOST_SHARED = 1000  # values of each kind

_shared_code = lru_cache(_MOST_SHARED)(Code)
_shared_novelty = lru_cache(_MOST_SHARED)(Novelty)


def flatten(outcome: Outcome) -> FlatOutcome:
    flat: FlatOutcome = list(outcome)
    flat[_CODE] = tuple(outcome.code)
    flat[_ATTEMPTS] = [(tuple(code), list(map(tuple, steps)), rest) for code, steps, *rest in outcome.attempts]
    flat[_NOVELTY] = tuple(outcome.novelty)
    return flat


def rebuild(flat: FlatOutcome) -> Outcome:
    attempts = [
        Attempt(_shared_code(*code), tuple(map(Step._make, steps)), *rest) for code, steps, rest in flat[_ATTEMPTS]
    ]
    fields = flat.copy()
    fields[_CODE] = _shared_code(*flat[_CODE])
    fields[_ATTEMPTS] = tuple(attempts)
    fields[_SETUP] = tuple(map(_shared_part, flat[_SETUP]))
    fields[_NOVELTY] = _shared_novelty(*flat[_NOVELTY])
    return Outcome._make(fields)


@lru_cache(_MOST_SHARED)
def _shared_part(part: tuple[str, str]) -> tuple[str, str]:
    """Returns the first equal part of a setup that was seen."""
    return part
