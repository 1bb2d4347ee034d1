"""Makes the lines that `--show-suites`, `--show-tests` and `--show-used-features` print, in lit's form.

`cli/run.py` prints them straight after discovery, and runs nothing.
"""

from collections.abc import Iterator, Sequence

from pylit.model.test import Test
from pylit.script.directives import features_used
from pylit.system.terminal import one_line


def lines(found: Sequence[Test], *, suites: bool, tests: bool, features: bool) -> Iterator[str]:
    """As in lit, the features are listed only if nothing else was asked for."""
    ordered = sorted(found, key=lambda test: (test.suite.name, test.path.split("/")))
    if suites:
        yield "-- Test Suites --"
        for suite_tests in _by_suite_and_lane(ordered):
            yield from map(one_line, _suite_lines(suite_tests))
    if tests:
        yield "-- Available Tests --"
        for test in ordered:
            yield f"  {one_line(test.name)}"
    if features and not suites and not tests:
        yield one_line(" ".join(sorted(_used_features(found))))


def _used_features(tests: Sequence[Test]) -> set[str]:
    # A test that is only a part of its file, such as a GoogleTest shard, has a path that goes on past the file's name.
    files = {test.file for test in tests if test.file.endswith(test.path) and test.format.has_directives(test)}
    return {feature for file in files for feature in features_used(file)}


def _by_suite_and_lane(tests: Sequence[Test]) -> list[list[Test]]:
    groups: dict[tuple[str, str, str], list[Test]] = {}
    for test in tests:
        groups.setdefault((test.suite.name, test.suite.exec_root, test.lane), []).append(test)
    return list(groups.values())


def _suite_lines(tests: Sequence[Test]) -> Iterator[str]:
    # Only tests have settings. Those of the shallowest test are the least changed by local configurations.
    test = min(tests, key=lambda each: each.path.count("/"))
    lane = f" @{test.lane}" if test.show_lane else ""
    yield f"  {test.suite.name}{lane} - {len(tests)} tests"
    yield f"    Source Root: {test.suite.source_root}"
    yield f"    Exec Root  : {test.suite.exec_root}"
    yield f"    Available Features: {' '.join(sorted(test.settings.features))}"

    heading = "    Available Substitutions: "
    substitutions = [f"{each.pattern} => {each.replacement}" for each in sorted(test.settings.substitutions)]
    first, *rest = substitutions or [""]
    yield heading + first
    for substitution in rest:
        yield " " * len(heading) + substitution
