"""Translates between pytest's paths and pylit's tests, in both directions.

pytest walks the files under its arguments, and the id of each item must start with a file that exists. pylit's tests do
not always fit that: a test may be a directory or one case of a file, or be named by a path in a build tree. So
`collection.py` asks here where pylit should search, which file holds each test, and what pytest must walk.
"""

import os
from collections.abc import Collection, Iterable, Sequence

import pytest

from pylit.model.project import LIT_CONFIGS, LIT_SITE_CONFIGS
from pylit.model.test import Test, case_name
from pylit.system.files import is_within

_CONFIG_NAMES = (*LIT_SITE_CONFIGS, *LIT_CONFIGS)


def search_paths(config: pytest.Config) -> list[str]:
    """Returns the paths at which pylit looks for tests, from pytest's arguments and the setting `pylit_paths`."""
    start_dir = str(config.invocation_params.dir)
    configured = [os.path.normpath(path) for path in config.getini("pylit_paths")]
    user_gave_paths = config.args_source == pytest.Config.ArgsSource.ARGS
    if configured and not user_gave_paths:
        if start_dir == str(config.rootpath):
            return configured
        return _overlap([start_dir], configured)
    given = []
    for argument in config.args:
        path = _path_of(argument, config)
        is_lit_config = os.path.basename(path) in _CONFIG_NAMES  # it stands for its suite; see `file_and_name`
        given.append(os.path.dirname(path) if is_lit_config else path)
    return given if config.getoption("pylit") else _overlap(given, configured)


def file_and_name(test: Test, searched: Sequence[str]) -> tuple[str, str]:
    """Returns the two halves of a test's id in pytest: the file that holds it, and its name in that file.

    The user must be able to give the id back to pytest, and so reach the same test:

        a case, on a lane           smoke/a.c::a.c[gpu=x,lane=new]
        a Makefile test             smoke/dir/Makefile::dir
        through a build directory   build/test/lit.site.cfg.py::CodeGen/a.ll
    """
    values = (*test.variant, ("lane", test.lane)) if test.own_lane else test.variant
    case = case_name(values) if values else ""
    main_file = test.format.main_file(test)
    if _is_reached_by_its_source(test, searched) and os.path.isfile(main_file):
        name = os.path.relpath(os.path.join(test.suite.source_root, test.path), os.path.dirname(test.file))
        if name.startswith(os.pardir):  # the suite's format has given the test a file in another directory
            name = test.path
        return main_file, name + case
    return _config_file_in(test.suite.entry) or test.file, test.path + case


def arguments_to_walk(
    config: pytest.Config, searched: Sequence[str], files: Collection[str], tests: Iterable[Test]
) -> list[str]:
    """Returns pytest's arguments, changed so that its walk reaches all the files that hold pylit's tests.

    An argument that only pylit can follow would be an error to pytest, so it gives way to the files that it led to.
    """
    sources = [test.file for test in tests]
    kept = []
    for argument in config.args:
        path = _path_of(argument, config)
        if path not in searched or _pytest_can_follow(path, files, sources):
            kept.append(argument)
    kept_paths = [_path_of(argument, config) for argument in kept]
    missed_files = [file for file in files if not is_within(file, *kept_paths)]
    arguments = kept + missed_files
    return arguments or config.args


def _pytest_can_follow(path: str, files: Collection[str], sources: Sequence[str]) -> bool:
    """It cannot follow `a.test[gpu=x]`, a path that exists only in the sources, or a file inside a Makefile test."""
    if path in files or os.path.isdir(path):
        return True
    return os.path.exists(path) and not is_within(path, *sources)


def _is_reached_by_its_source(test: Test, searched: Sequence[str]) -> bool:
    """Whether the search led to the test's own file, and not to it by way of a site configuration."""
    suite = test.suite
    if not suite.has_lit_config:
        return True
    searched_build_dir = suite.entry != suite.source_root and is_within(suite.entry, *searched)
    return is_within(test.file, *searched) and not searched_build_dir


def _path_of(argument: str, config: pytest.Config) -> str:
    """Returns the absolute path in one of pytest's arguments, which may be an id such as `a.c::a.c`."""
    path, _, _ = argument.partition("::")
    return os.path.normpath(os.path.join(config.invocation_params.dir, path))


def _overlap(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """Returns the paths that cover what lies under both lists. For `[a]` and `[a/b, c]` that is `[a/b]`."""
    from_first = [path for path in first if is_within(path, *second)]
    from_second = [path for path in second if is_within(path, *first)]
    return from_first + from_second


def _config_file_in(folder: str) -> str | None:
    # The names are compared exactly: a file system may ignore case, but pytest does not.
    names = os.listdir(folder) if os.path.isdir(folder) else []
    for name in _CONFIG_NAMES:
        if name in names:
            return os.path.join(folder, name)
    return None
