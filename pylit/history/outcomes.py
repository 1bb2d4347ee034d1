"""Reading past results back, from the history or from a run."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from pylit.history import database
from pylit.history.recorder import day_of, was_run

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.events import RunEnded
    from pylit.model.protocols import Notes


class Outcome(NamedTuple):
    """One past result. Outcomes sort by time."""

    start: float
    run: str
    repeat: int
    case: str
    lane: str
    code: str
    content: str
    toolchain: str
    day: str  # ISO 8601
    seconds: float = 0.0
    tier: str = ""


Outcomes = dict[str, list[Outcome]]  # by test id, without its case, as `database.text` spells it


def stored(state_dir: str, ids: Iterable[str], notes: Notes, tiered: bool = True) -> Outcomes:
    """The history of those tests, in whichever tier they were; or else of the tests outside the tiers."""
    names = {database.text(name) for name in ids}
    return (names and database.read(state_dir, notes, lambda db: _select(db, names, tiered))) or {}


def of_run(run: RunEnded) -> Outcomes:
    """The results of a run's tiered tests."""
    found: Outcomes = {}
    info, day = run.info, day_of(run.info)
    for test, result, repeat in filter(was_run, run.records if info.executed else ()):
        if test.tier:
            name, case, lane, tier, _ = database.key(test)
            when = (result.start or info.start, database.text(info.id), repeat)
            what = (result.code.name, result.content, database.text(info.toolchains.get(test.lane, "")))
            found.setdefault(name, []).append(Outcome(*when, case, lane, *what, day, result.elapsed, tier))
    return found


def _select(db: Connection, names: Collection[str], tiered: bool) -> Outcomes:
    series = {}
    for name in names:
        rows = db.execute("SELECT id, variant, lane, tier FROM series WHERE test = ?", (name,))
        series.update({number: (name, case, lane, tier) for number, case, lane, tier in rows if bool(tier) == tiered})
    if not series:
        return {}
    runs = {number: rest for number, *rest in db.execute("SELECT id, name, toolchain, day FROM runs")}
    found: Outcomes = {}
    wanted = ",".join(str(int(number)) for number in series)
    query = f"SELECT series, run, repeat, code, content, start, seconds FROM results WHERE series IN ({wanted})"
    for number, run, repeat, code, content, start, seconds in db.execute(query):
        if run in runs:
            (name, case, lane, tier), (run_name, toolchain, day) = series[number], runs[run]
            outcome = Outcome(start, run_name, repeat, case, lane, code, content, toolchain, day, seconds, tier)
            found.setdefault(name, []).append(outcome)
    return found
