"""What `--show-suites`, `--show-tests` and `--show-used-features` print, in lit's form."""

import os
from collections.abc import Iterator, Sequence

from pylit.model.test import Test
from pylit.script.directives import features_used
from pylit.system.terminal import one_line


def lines(found: Sequence[Test], suites: bool, tests: bool, features: bool) -> Iterator[str]:
    ordered = sorted(found, key=lambda test: (test.suite.name, test.path.split("/")))
    if suites:
        yield "-- Test Suites --"
        yield from map(one_line, _suites(ordered))
    if tests:
        yield "-- Available Tests --"
        yield from (f"  {one_line(test.name)}" for test in ordered)
    if features and not suites and not tests:
        files = filter(os.path.isfile, {test.file for test in found if test.file.endswith(test.path)})
        yield one_line(" ".join(sorted({feature for file in files for feature in features_used(file)})))


def _suites(tests: Sequence[Test]) -> Iterator[str]:
    by_suite: dict[tuple[str, str, str], list[Test]] = {}
    for test in tests:
        by_suite.setdefault((test.suite.name, test.suite.exec_root, test.lane), []).append(test)
    for members in by_suite.values():
        test = min(members, key=lambda member: member.path.count("/"))  # the least touched by local configurations
        yield f"  {test.suite.name}{f' @{test.lane}' if test.show_lane else ''} - {len(members)} tests"
        yield f"    Source Root: {test.suite.source_root}"
        yield f"    Exec Root  : {test.suite.exec_root}"
        yield f"    Available Features: {' '.join(sorted(test.settings.features))}"
        heading = "    Available Substitutions: "
        pairs = [f"{each.pattern} => {each.replacement}" for each in sorted(test.settings.substitutions)] or [""]
        yield from ((" " * len(heading) if n else heading) + pair for n, pair in enumerate(pairs))
