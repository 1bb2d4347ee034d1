"""What past results say of one test on one lane. Pure: no files, no clock."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from pylit.history.past_results import PastResult
from pylit.model.outcome import PASS, UNSUPPORTED


class Standing(StrEnum):
    PASSED = "passed"  # it has all its passes
    SHORT = "short"  # too few results so far
    FAILED = "failed"  # the latest result is not a pass
    UNSUPPORTED = "unsupported"


class Discount(StrEnum):
    """Why a result is no evidence."""

    CONTENT = "the test or one of its inputs has changed since"
    AGE = "it is older than [timebox] evidence_age"
    UNKNOWN_TOOLCHAIN = "no --evidence file says which toolchain the lane has now"
    TOOLCHAIN = "the lane's `version` printed something else then"


class Demand(NamedTuple):
    """Which results count."""

    content: str  # "" if it is not known, and then none do
    cases: Sequence[str]  # ("",) for a test that has none
    passes: int
    oldest: str  # the first day that counts, in ISO 8601


class Evidence(NamedTuple):
    lane: str
    standing: Standing
    streak: int = 0  # passes in a row, in the case that has fewest
    setback: PastResult | None = None  # the latest of the last `passes` results, of any age, that was no pass

    def in_brief(self, passes: int) -> str:
        if self.standing == Standing.UNSUPPORTED:
            return "unsupported"
        text = "failed" if self.standing == Standing.FAILED else f"{self.streak} of {passes} passes"
        if self.streak or not self.setback:
            return text
        code, case, day = self.setback.code, self.setback.case, self.setback.day
        return f"{text} ({' '.join(filter(None, [code, case, day and f'on {day}']))})"


def weigh(past_results: Iterable[PastResult], demand: Demand, lane: str, toolchain: str | None) -> Evidence:
    """The evidence on a lane. With no toolchain nothing speaks for the test, and any toolchain's failure against it."""
    mine = [
        o for o in past_results if o.lane == lane and o.content == demand.content and toolchain in (None, o.toolchain)
    ]
    results = _once(mine) if demand.content else []
    cases = [_weigh_case([o for o in results if o.case == case], demand, lane) for case in demand.cases]
    setback = max((case.setback for case in cases if case.setback), default=None)
    needed = [case for case in cases if case.standing != Standing.UNSUPPORTED]
    standings = {case.standing for case in needed}
    if Standing.FAILED in standings:
        return Evidence(lane, Standing.FAILED, 0, setback)
    if toolchain is None or not cases:
        return Evidence(lane, Standing.SHORT, 0, setback)
    if not needed:
        return Evidence(lane, Standing.UNSUPPORTED)
    standing = Standing.SHORT if Standing.SHORT in standings else Standing.PASSED
    return Evidence(lane, standing, min(case.streak for case in needed), setback)


def discount(past_results: Iterable[PastResult], demand: Demand, lane: str, toolchain: str | None) -> Discount | None:
    """Why the latest result on a lane does not count; None if it does, or if there is none."""
    latest = max((past for past in past_results if past.lane == lane), default=None)
    if latest is None:
        return None
    if latest.content != demand.content:
        return Discount.CONTENT
    if latest.day < demand.oldest:
        return Discount.AGE
    if toolchain is None:
        return Discount.UNKNOWN_TOOLCHAIN
    return Discount.TOOLCHAIN if latest.toolchain != toolchain else None


def is_setback(code: str) -> bool:
    return code not in (PASS.name, UNSUPPORTED.name)


def _weigh_case(results: list[PastResult], demand: Demand, lane: str) -> Evidence:
    last = results[::-1][: demand.passes]
    setback = next((o for o in last if is_setback(o.code)), None)
    streak = next((n for n, o in enumerate(last) if o.code != PASS.name or o.day < demand.oldest), len(last))
    if not last or last[0].day < demand.oldest:
        standing = Standing.SHORT
    elif is_setback(last[0].code):
        standing = Standing.FAILED
    elif last[0].code == UNSUPPORTED.name and not setback:
        standing = Standing.UNSUPPORTED
    else:
        standing = Standing.PASSED if streak == demand.passes else Standing.SHORT
    return Evidence(lane, standing, streak, setback)


def _once(past_results: Iterable[PastResult]) -> list[PastResult]:
    """The results in order of time, each once, though it came from the history, its own file and a merged one.

    Two are the same if they share a run and a repeat, or else their start. A setback is never dropped.
    """
    seen: set[tuple[object, ...]] = set()
    kept = []
    for past in sorted(set(past_results), key=lambda o: (not is_setback(o.code), o)):
        names = {(past.case, past.run, past.repeat), (past.case, past.repeat, round(past.start, 3))}
        if is_setback(past.code) or not names & seen:
            kept.append(past)
        seen |= names
    return sorted(kept)
