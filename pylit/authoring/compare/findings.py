"""Whether a test's verdict and its text are the same on both sides."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pylit.authoring.compare.sides import Pair
from pylit.authoring.compare.timing import StepTimes, step_times
from pylit.model.events import Record
from pylit.model.result import FIXED, FLAKYPASS, NOT_RUN, PASS, TIMEOUT, UNRESOLVED, UNSUPPORTED

Outcome = Literal["identical", "different", "not_compared"]
OUTCOMES: tuple[Outcome, ...] = ("identical", "different", "not_compared")


class Finding(NamedTuple):
    id: str
    outcome: Outcome
    reason: str
    verdicts: tuple[str, str]
    texts: tuple[str, str] | None = None  # where they differ, and were kept
    times: Sequence[StepTimes] = ()


def judge(pair: Pair, names: tuple[str, str]) -> Finding:
    sides = [[record for record in records if record.result.code not in NOT_RUN] for records in pair[1:]]
    first, second = sides
    verdicts = _verdict(first), _verdict(second)
    if not (first and second):
        absent = " or ".join(name for name, records in zip(names, sides, strict=True) if not records)
        return Finding(pair.id, "not_compared", f"it did not run on {absent}", verdicts)
    outcome, reason = _outcome(first, second, names)
    texts = _differing_texts(first, second) if outcome == "different" else None
    return Finding(pair.id, outcome, reason, verdicts, texts, step_times(first, second))


def _verdict(records: Sequence[Record]) -> str:
    """The codes of all its repeats. A pass is a pass, whatever it took."""
    codes = (PASS if record.result.code in (FLAKYPASS, FIXED) else record.result.code for record in records)
    return " and ".join(sorted({code.name for code in codes}))


def _outcome(first: Sequence[Record], second: Sequence[Record], names: tuple[str, str]) -> tuple[Outcome, str]:
    verdicts = _verdict(first), _verdict(second)
    if verdicts[0] != verdicts[1]:
        return "different", f"{verdicts[0]} on {names[0]}, {verdicts[1]} on {names[1]}"
    if any(record.result.code in (UNSUPPORTED, UNRESOLVED, TIMEOUT) for record in first):
        return "not_compared", f"it is {verdicts[0]} on both"
    digests = [{record.result.digest for record in records} for records in (first, second)]
    varying = [name for name, seen in zip(names, digests, strict=True) if len(seen) > 1]
    if len(varying) == 2:
        return "not_compared", "its output changes from run to run on both"
    if digests[0] != digests[1]:
        return "different", f"its output changes from run to run on {varying[0]}" if varying else "the output differs"
    if digests[0] == {""}:
        return "not_compared", "no text of it was seen"
    return "identical", f"it is {verdicts[0]} on both" if first[0].result.code.is_failure else ""


def _differing_texts(first: Sequence[Record], second: Sequence[Record]) -> tuple[str, str] | None:
    for one in first:
        for other in second:
            results = one.result, other.result
            if results[0].digest != results[1].digest:
                kept = all(result.transcript or not result.digest for result in results)
                return (results[0].transcript or "", results[1].transcript or "") if kept else None
    return None
