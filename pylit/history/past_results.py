"""Reading past results back, from the history or from a run."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from pylit.history import database
from pylit.history.recorder import day_of, was_run
from pylit.system.terminal import printable

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.events import RunEnded
    from pylit.model.protocols import Notes


class PastResult(NamedTuple):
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


PastResults = dict[str, list[PastResult]]  # by test id, without its case, as `printable` spells it


def stored(state_dir: str, ids: Iterable[str], notes: Notes, most: int | None = None) -> PastResults:
    """The history of those tests, in whichever tier they were; at `most` the latest so many for each case and lane."""
    names = {printable(name) for name in ids}
    return (names and database.read(state_dir, notes, lambda db: _select(db, names, most))) or {}


def of_run(run: RunEnded) -> PastResults:
    """The results of a run's tiered tests."""
    found: PastResults = {}
    info, day = run.info, day_of(run.info)
    for test, outcome, repeat in filter(was_run, run.records if info.executed else ()):
        if test.tier:
            name, case, lane, tier, _ = database.key(test)
            when = (outcome.start or info.start, printable(info.id), repeat)
            what = (outcome.code.name, outcome.content, printable(info.toolchains.get(test.lane, "")))
            found.setdefault(name, []).append(PastResult(*when, case, lane, *what, day, outcome.elapsed, tier))
    return found


def rows(
    db: Connection, series: Mapping[int, tuple[str, str, str]], most: int | None = None
) -> Iterator[tuple[int, PastResult]]:
    """The results of some series, each given with its case, lane and tier, in the order in which they were kept."""
    if not series:
        return
    runs = {number: rest for number, *rest in db.execute("SELECT id, name, toolchain, day FROM runs")}
    query = f"SELECT series, run, repeat, code, content, start, seconds FROM results WHERE {among(series)}"
    found = _latest(db.execute(f"{query} ORDER BY id DESC"), series, most) if most else db.execute(query)
    for number, run, repeat, code, content, start, seconds in found:
        if run in runs:
            (case, lane, tier), (name, toolchain, day) = series[number], runs[run]
            yield number, PastResult(start, name, repeat, case, lane, code, content, toolchain, day, seconds, tier)


def _latest(newest_first: Iterable[Any], series: Collection[int], most: int) -> Iterable[Any]:
    """The last `most` rows of each series. It reads no further back than it must."""
    kept: dict[int, list[Any]] = {number: [] for number in series}
    room = most * len(kept)
    for row in newest_first:
        if len(kept[row[0]]) < most:
            kept[row[0]].append(row)
            if not (room := room - 1):
                break
    return (row for some in kept.values() for row in reversed(some))


def among(series: Iterable[int]) -> str:
    """The condition that a result is of one of those series. There may be more than SQLite takes as parameters."""
    return f"series IN ({','.join(str(int(number)) for number in series)})"


def _select(db: Connection, names: Collection[str], most: int | None) -> PastResults:
    found: PastResults = {name: [] for name in names}
    series, owners = {}, {}
    query = "SELECT id, variant, lane, tier FROM series WHERE test = ? AND tier != ''"
    for name in names:
        for number, case, lane, tier in db.execute(query, (name,)):
            series[number], owners[number] = (case, lane, tier), found[name]
    for number, past in rows(db, series, most):
        owners[number].append(past)
    return found
