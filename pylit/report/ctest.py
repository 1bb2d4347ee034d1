"""Tests as ctest sees them: the commands that register them, and a run as an exit code."""

from collections.abc import Iterator, Sequence

from pylit.model.events import RunEnded
from pylit.model.test import Test
from pylit.report.kinds import Kind, kind_of
from pylit.system.terminal import one_line

SKIP = 77
MARK = "# pylit's tests"  # the CMake module ignores all that is printed before this line


def key(test: Test) -> str:
    """Tells a test from the others at its path, under one lane."""
    return one_line(test.path + test.case)


def script(tests: Sequence[Test]) -> Iterator[str]:
    """Calls of the function that PylitDiscover.cmake defines."""
    yield f"\n{MARK}"
    turns: dict[str, int] = {}
    for test in tests:
        name = one_line(f"{test.suite.name}/{key(test)}") + (f"@{test.lane}" if test.own_lane else "")
        labels = ["pylit", *([test.tier] if test.tier else ()), *([f"lane={test.lane}"] if test.own_lane else ())]
        locks = []
        for group, limit in test.limits:  # a group of N is N locks, dealt out in turn
            turns[group] = (turns.get(group, -1) + 1) % max(limit, 1)
            locks.append(f"pylit {group} {turns[group]}")
        values = (name, test.rerun.path, key(test), test.lane, _list(labels), _list(locks))
        yield f"_pylit_add_test({' '.join(map(_quoted, values))} {SKIP})"


def exit_code(run: RunEnded) -> int:
    """A failure that does not block is a skip: ctest has no third verdict, and it is no pass."""
    gravest = min(map(kind_of, run.records), default=Kind.UNRUN)
    if not run.ok or gravest in (Kind.FAILED, Kind.UNRUN):
        return 1
    return SKIP if gravest in (Kind.EXCUSED, Kind.SKIPPED) else 0


def _list(items: Sequence[str]) -> str:
    """A CMake list, in which brackets would join items and a semicolon would split one."""
    return ";".join(item.translate(dict.fromkeys(map(ord, ";[]\\"), "_")) for item in items)


def _quoted(text: str) -> str:
    """A bracket argument, in which nothing is expanded."""
    level = "="
    while f"]{level}" in text:
        level += "="
    return f"[{level}[{text}]{level}]"
