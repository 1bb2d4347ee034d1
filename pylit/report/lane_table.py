"""Tests by lanes, where the lanes differ."""

from collections.abc import Iterator, Sequence

from pylit.model.events import Record
from pylit.model.outcome import EXCLUDED, PASS, Code
from pylit.system.terminal import Palette, one_line


def lane_table(records: Sequence[Record], palette: Palette) -> Iterator[str]:
    lanes = sorted({record.test.lane for record in records})
    rows: dict[str, dict[str, set[Code]]] = {}
    for test, outcome, _ in records:
        rows.setdefault(one_line(test.plain_name), {lane: set() for lane in lanes})[test.lane].add(outcome.code)
    differing = {name: row for name, row in sorted(rows.items()) if _differs(row)}
    if not differing:
        yield f"\nThe lanes agree on every test: {', '.join(lanes)}."
        return
    first = max(map(len, differing))
    widths = {lane: max(len(lane), *(len(_text(row[lane])) for row in differing.values())) for lane in lanes}
    yield f"\nWhere the lanes differ ({len(differing)} of {len(rows)}):"
    yield palette.bold("  ".join(["", " " * first, *(lane.ljust(widths[lane]) for lane in lanes)]).rstrip())
    for name, row in differing.items():
        cells = [_painted(row[lane], palette) + " " * (widths[lane] - len(_text(row[lane]))) for lane in lanes]
        yield "  ".join(["", name.ljust(first), *cells]).rstrip()


def _differs(row: dict[str, set[Code]]) -> bool:
    cells = list(row.values())
    return any(cell != cells[0] for cell in cells) and any(cell - {EXCLUDED} for cell in cells)


def _text(codes: set[Code]) -> str:
    return "/".join(sorted(code.name for code in codes)) or "-"


def _painted(codes: set[Code], palette: Palette) -> str:
    paint = palette.red if any(code.is_failure for code in codes) else palette.green if codes == {PASS} else palette.dim
    return paint(_text(codes))
