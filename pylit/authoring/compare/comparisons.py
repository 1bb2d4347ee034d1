"""Whether a test's verdict and its text are the same on both sides."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pylit.authoring.compare.sides import Pair
from pylit.authoring.compare.timing import StepTimes, step_times
from pylit.model.events import Record
from pylit.model.outcome import FIXED, FLAKYPASS, NOT_RUN, PASS, TIMEOUT, UNRESOLVED, UNSUPPORTED

Agreement = Literal["identical", "different", "not_compared"]
AGREEMENTS: tuple[Agreement, ...] = ("identical", "different", "not_compared")


class Comparison(NamedTuple):
    id: str
    agreement: Agreement
    reason: str
    verdicts: tuple[str, str]
    texts: tuple[str, str] | None = None  # where they differ, and were kept
    times: Sequence[StepTimes] = ()


def judge(pair: Pair, names: tuple[str, str]) -> Comparison:
    sides = [[record for record in records if record.outcome.code not in NOT_RUN] for records in pair[1:]]
    first, second = sides
    verdicts = _verdict(first), _verdict(second)
    if not (first and second):
        absent = " or ".join(name for name, records in zip(names, sides, strict=True) if not records)
        return Comparison(pair.id, "not_compared", f"it did not run on {absent}", verdicts)
    agreement, reason = _agreement(first, second, names)
    texts = _differing_texts(first, second) if agreement == "different" else None
    return Comparison(pair.id, agreement, reason, verdicts, texts, step_times(first, second))


def _verdict(records: Sequence[Record]) -> str:
    """The codes of all its repeats. A pass is a pass, whatever it took."""
    codes = (PASS if record.outcome.code in (FLAKYPASS, FIXED) else record.outcome.code for record in records)
    return " and ".join(sorted({code.name for code in codes}))


def _agreement(first: Sequence[Record], second: Sequence[Record], names: tuple[str, str]) -> tuple[Agreement, str]:
    verdicts = _verdict(first), _verdict(second)
    if verdicts[0] != verdicts[1]:
        return "different", f"{verdicts[0]} on {names[0]}, {verdicts[1]} on {names[1]}"
    if any(record.outcome.code in (UNSUPPORTED, UNRESOLVED, TIMEOUT) for record in first):
        return "not_compared", f"it is {verdicts[0]} on both"
    digests = [{record.outcome.digest for record in records} for records in (first, second)]
    varying = [name for name, seen in zip(names, digests, strict=True) if len(seen) > 1]
    if len(varying) == 2:
        return "not_compared", "its output changes from run to run on both"
    if digests[0] != digests[1]:
        return "different", f"its output changes from run to run on {varying[0]}" if varying else "the output differs"
    if digests[0] == {""}:
        return "not_compared", "no text of it was seen"
    return "identical", f"it is {verdicts[0]} on both" if first[0].outcome.code.is_failure else ""


def _differing_texts(first: Sequence[Record], second: Sequence[Record]) -> tuple[str, str] | None:
    for one in first:
        for other in second:
            results = one.outcome, other.outcome
            if results[0].digest != results[1].digest:
                kept = all(outcome.transcript or not outcome.digest for outcome in results)
                return (results[0].transcript or "", results[1].transcript or "") if kept else None
    return None
