"""Presents tests to CTest: the CMake commands that register them, and the exit code that gives a verdict.

`cli/ctest.py` uses this when the CMake module in `pylit/cmake/` calls `pylit ctest --list` or `--only`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from pylit.model.events import RunEnded
from pylit.model.test import Test
from pylit.report.kinds import Kind, kind_of
from pylit.system.terminal import one_line

SKIP_EXIT_CODE = 77
_START_OF_SCRIPT = "# pylit's tests"  # the CMake module ignores all that is printed before this line
# In an item of a CMake list, a semicolon would split the item, and brackets or a backslash could join two.
_UNSAFE_IN_LIST = str.maketrans(dict.fromkeys(";[]\\", "_"))


def selector(test: Test) -> str:
    """Returns the value of `--only` that picks this test from all those that its path finds on one lane."""
    return one_line(test.path + test.case)


def script(tests: Sequence[Test]) -> Iterator[str]:
    """Yields a call of `_pylit_add_test` for each test. PylitDiscover.cmake defines that function."""
    yield f"\n{_START_OF_SCRIPT}"
    group_sizes: Counter[str] = Counter()
    for test in tests:
        name = one_line(f"{test.suite.name}/{selector(test)}")
        labels = ["pylit"]
        if test.tier:
            labels.append(test.tier)
        if test.own_lane:
            name += f"@{test.lane}"
            labels.append(f"lane={test.lane}")
        # A CTest lock has one holder. So a group that may run N tests at once gets N locks, handed out in turn.
        locks = []
        for group, limit in test.limits:
            locks.append(f"pylit {group} {group_sizes[group] % max(limit, 1)}")
            group_sizes[group] += 1
        arguments = (name, test.rerun.path, selector(test), test.lane, _cmake_list(labels), _cmake_list(locks))
        yield f"_pylit_add_test({' '.join(map(_bracket_argument, arguments))} {SKIP_EXIT_CODE})"


def exit_code(run: RunEnded) -> int:
    """CTest knows only pass, fail and skip. A failure that does not block is not a pass, so it is a skip."""
    worst = min(map(kind_of, run.records), default=Kind.UNRUN)
    if not run.ok or worst in (Kind.FAILED, Kind.UNRUN):
        return 1
    if worst in (Kind.EXCUSED, Kind.SKIPPED):
        return SKIP_EXIT_CODE
    return 0


def _cmake_list(items: Sequence[str]) -> str:
    return ";".join(item.translate(_UNSAFE_IN_LIST) for item in items)


def _bracket_argument(text: str) -> str:
    """Quotes text as `[=[text]=]`, in which CMake expands nothing. More `=` are used if the text could close it."""
    equals = "="
    while f"]{equals}" in text:
        equals += "="
    return f"[{equals}[{text}]{equals}]"
