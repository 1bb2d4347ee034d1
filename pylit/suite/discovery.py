"""Finds the tests at the paths that the user typed. `selection.py` then decides which of them run.

A path with a lit configuration at or above it belongs to a lit suite, and that configuration says what its tests are.
Any other directory is walked here, and `tree.py` says which of its entries are tests. Either way, a test is found once
for each lane and each `RUN-EACH:` case, and is given its id and its tier.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.options import Request
from pylit.model.project import Lane, Project, Tier
from pylit.model.protocols import LitLoader, Notes
from pylit.model.test import Suite, Test, TreeFormat, split_case
from pylit.suite import lanes
from pylit.suite.project import Projects
from pylit.suite.tree import FoundTest, Tree

OpenLoader = Callable[[Request, Lane, Project | None], LitLoader]

_LIT_CONFIG_SUFFIXES = (".site.cfg.py", ".site.cfg", ".cfg.py", ".cfg")


class Discovery:
    """One search for tests. It loads each lit configuration once for each lane."""

    def __init__(
        self,
        request: Request,
        projects: Projects,
        tree_formats: Callable[[], Sequence[TreeFormat]],
        open_loader: OpenLoader,
        notes: Notes,
    ) -> None:
        """`tree_formats` and `open_loader` are called only if they are needed, since each imports a good deal."""
        self._request = request
        self._projects = projects
        self._tree_formats = tree_formats
        self._open_loader = open_loader
        self._notes = notes
        self._lit_config_names = [request.config_prefix + suffix for suffix in _LIT_CONFIG_SUFFIXES]
        self._loaders: dict[tuple[str | None, str], LitLoader] = {}  # by project root and lane
        self._trees: dict[tuple[str, str], Tree] = {}  # by project root and tier root
        self._chosen_lanes: dict[str, list[Lane]] = {}  # by project root

    def find(self) -> list[Test]:
        tests: list[Test] = []
        seen: set[tuple[str, ...]] = set()
        for typed in self._request.paths:
            found = self._at_typed_path(typed)
            # Paths may overlap, as in `smoke smoke/a.c`. But if one path gives the same name twice, both tests stay.
            if seen:
                found = [test for test in found if _identity(test) not in seen]
            if len(self._request.paths) > 1:
                seen.update(map(_identity, found))
            tests += found
        for warning in self._projects.take_warnings():
            self._notes.warning(warning)
        if len({test.lane for test in tests}) > 1:
            return [test._replace(show_lane=True) for test in tests]
        return tests

    def _at_typed_path(self, typed: str) -> list[Test]:
        """Returns the tests at a path that may end in a case, as `wave.c[gpu=gfx90a]` does."""
        path = os.path.abspath(typed)
        case = ""
        if not os.path.lexists(path):
            path, case = split_case(path)
        tests = list(self._at_path(path))
        if not tests:  # checked only now, since a lit format may have tests at a path that is no file
            if self._is_absent_tier(path):
                return []
            if not os.path.exists(path):
                raise PylitError("no such file or directory", typed, hint=_hint_for_missing_path(typed))
            if len(self._request.paths) > 1 and self._request.warn_of_empty_paths:
                self._notes.warning(f"'{typed}' holds no tests")
            return []
        if not case:
            return tests
        matching = [test for test in tests if test.case == case]
        if not matching:
            hint = did_you_mean(case, (test.case for test in tests)) or "See its cases with --show-tests."
            raise PylitError(f"the test has no case {case}", typed, hint=hint)
        return matching

    def _is_absent_tier(self, path: str) -> bool:
        """Git keeps no empty directory, so a tier whose last test has left is missing from the next checkout."""
        if os.path.lexists(path):
            return False
        if _is_tier(self._projects.governing(path), path):
            return True
        # In a build directory, only loading the lit configuration tells which source directory the path stands for.
        lit_root = self._lit_root(path)
        if lit_root is None or not any(".site." in name for name in self._lit_configs_in(lit_root)):
            return False
        tests = self._lit_tests(lit_root, lit_root)
        for suite in {test.suite.exec_root: test.suite for test in tests}.values():
            source_path = os.path.normpath(os.path.join(suite.source_root, os.path.relpath(path, suite.exec_root)))
            if _is_tier(self._projects.governing(source_path), source_path):
                return True
        return False

    def _at_path(self, path: str) -> Iterable[Test]:
        path = self._follow_link_into_suite(path)
        if lit_root := self._lit_root(path):
            return self._lit_tests(path, lit_root)
        project = self._projects.governing(path)
        is_unconfigured = not project.file and not project.tiers
        if is_unconfigured and self._tree(project).is_test(project.root, is_directory=True):
            # The directory is itself one test, so the project that holds it is its parent.
            project = Project.bare(os.path.dirname(project.root))
        tree = self._tree(project)
        if name := tree.left_out(path):
            if len(self._request.paths) == 1 and os.path.exists(path):
                self._notes.note(f"'{name}' is left out: it is hidden, in `excludes`, or a name that is never a test")
            return ()
        if found := tree.named(path):
            return self._tree_tests([found], project)
        return self._walk(path, project, ancestors=()) if os.path.isdir(path) else ()

    def _follow_link_into_suite(self, path: str) -> str:
        """Resolves a path that is in a suite only through a symbolic link. Any other path is returned as it is.

        With `~/hip -> /src/tests/hip`, the tests in `~/hip` must get the configuration in `/src/tests`.
        """
        folder, name = (path, "") if os.path.isdir(path) else os.path.split(path)
        if self._lit_root(path) or self._projects.at(folder):
            return path
        real_folder = os.path.realpath(folder)
        if real_folder != folder and (self._lit_root(real_folder) or self._projects.at(real_folder)):
            return os.path.normpath(os.path.join(real_folder, name))
        return path

    # Directories with no lit configuration.

    def _walk(self, folder: str, project: Project, ancestors: tuple[str, ...]) -> Iterator[Test]:
        """Yields the tests in and under a directory. `ancestors` are the real paths of those that led to it."""
        real_folder = os.path.join(os.path.realpath(folder), "")
        if any(ancestor.startswith(real_folder) for ancestor in ancestors):
            return  # a link back up the tree
        if self._holds_lit_config(folder):
            yield from self._lit_tests(folder, lit_root=folder)
            return
        if os.path.exists(os.path.join(folder, "pyvenv.cfg")):
            return  # a Python virtual environment
        project = self._projects.at(folder) or project
        found, subfolders = self._tree(project).listing(folder)
        yield from self._tree_tests(found, project)
        for subfolder in subfolders:
            yield from self._walk(subfolder, project, (*ancestors, real_folder))

    def _tree_tests(self, found: list[FoundTest], project: Project) -> Iterator[Test]:
        if not found:
            return  # a project with no tests here need not have the lanes that were asked for
        tree = self._tree(project)
        for lane in self._lanes(project):
            yield from _completed([tree.test(each, lane) for each in found], lane)

    def _tree(self, project: Project) -> Tree:
        key = project.root, project.tier_root
        if key not in self._trees:
            self._trees[key] = Tree(project, self._tree_formats(), self._request.extra_path)
        return self._trees[key]

    # lit suites.

    def _holds_lit_config(self, folder: str) -> bool:
        return any(os.path.exists(os.path.join(folder, name)) for name in self._lit_config_names)

    def _lit_configs_in(self, folder: str) -> list[str]:
        return [name for name in self._lit_config_names if os.path.exists(os.path.join(folder, name))]

    def _lit_root(self, path: str) -> str | None:
        """Returns the nearest directory, at or above the path, that holds a lit configuration."""
        while not self._holds_lit_config(path):
            parent = os.path.dirname(path)
            if parent == path:
                return None
            path = parent
        return path

    def _lit_tests(self, path: str, lit_root: str) -> Iterator[Test]:
        """Yields a lit suite's tests at a path, on each lane of the pylit.toml that the suite may also have."""
        project = self._projects.at(path if os.path.isdir(path) else os.path.dirname(path))
        if not (project and project.file):
            # The path may be in a build directory, while pylit.toml is with the sources. Only loading the
            # configuration tells where those are.
            tests = self._loader(Lane(), project).find(path)
            source_project = self._projects.at(tests[0].suite.source_root) if tests else None
            if not (source_project and source_project.file):
                (only_lane,) = self._lanes(project or Project.bare(lit_root))
                yield from _completed(self._with_projects(tests, lit_root), only_lane)
                return
            project = source_project
        for lane in self._lanes(project):
            try:
                tests = self._loader(lane, project).find(path)
            except PylitError:
                lanes.require_variables(lane)  # the likelier reason why the configuration finds no tools
                raise
            yield from _completed(self._with_projects(tests, lit_root), lane)

    def _loader(self, lane: Lane, project: Project | None) -> LitLoader:
        root = project.root if project else None
        key = root, lane.name
        if key not in self._loaders:
            self._loaders[key] = self._open_loader(self._request, lane, project)
        return self._loaders[key]

    def _with_projects(self, tests: list[Test], lit_root: str) -> Iterator[Test]:
        """Gives each test of a lit suite the project that its source directory belongs to."""
        suites: dict[tuple[int, str], Suite] = {}  # one is shared by the tests of a directory
        for test in tests:
            folder = test.file.rpartition(os.sep)[0] or os.sep
            key = id(test.suite), folder
            if key not in suites:
                suites[key] = self._suite_in(folder, test.suite, lit_root)
            yield test._replace(suite=suites[key])

    def _suite_in(self, folder: str, suite: Suite, lit_root: str) -> Suite:
        project = self._projects.at(folder)
        state_dir = project.state_dir if project else suite.state_dir
        # To run a test again, the user must go through a directory that has a configuration.
        if self._holds_lit_config(suite.exec_root):
            entry = suite.exec_root
        elif self._holds_lit_config(suite.source_root):
            entry = suite.source_root
        else:
            entry = suite.entry or lit_root
        return suite._replace(project=project, entry=entry, state_dir=state_dir)

    def _lanes(self, project: Project) -> list[Lane]:
        """Returns the project's lanes that this run uses, each with the features that its probes find."""
        if project.root not in self._chosen_lanes:
            request = self._request
            chosen = lanes.choose(project, request.lanes, request.all_lanes)
            self._chosen_lanes[project.root] = [lanes.probed(project, lane, request.extra_path) for lane in chosen]
        return self._chosen_lanes[project.root]


def _completed(tests: Iterable[Test], lane: Lane) -> Iterator[Test]:
    """Gives each test its id, tier and lane, and yields it once for each of its cases."""
    for test in tests:
        project = test.suite.project
        if project and project.tiers and (place := project.locate(test.file)):
            tier, path_in_tier = place
            test = _in_tier(test, tier, path_in_tier, lane)
        test = test._replace(base_id=test.base_id or test.path, lane=lane.name, own_lane=lane.declared)
        cases = test.format.cases(test)
        if not cases:
            yield test
        for variant in cases:
            yield test._replace(variant=variant)


def _in_tier(test: Test, tier: Tier, path_in_tier: str, lane: Lane) -> Test:
    must_pass_on_lane = tier.lanes is None or lane.name in tier.lanes
    blocking = tier.blocking and must_pass_on_lane
    return test._replace(base_id=path_in_tier + test.inside_file, tier=tier.name, blocking=blocking)


def _is_tier(project: Project, path: str) -> bool:
    return path in map(project.tier_dir, project.tiers)


def _identity(test: Test) -> tuple[str, ...]:
    return test.suite.name, test.suite.exec_root, test.file, test.path, test.case, test.lane


def _hint_for_missing_path(typed: str) -> str:
    """Finds the first name in the path that does not exist, and suggests a similar one that does."""
    folder, name = os.path.split(os.path.normpath(typed))
    while folder and not os.path.isdir(folder):
        folder, name = os.path.split(folder)
    try:
        known = [os.path.join(folder, entry) for entry in os.listdir(folder or ".")]
    except OSError:
        known = []
    return did_you_mean(os.path.join(folder, name), known) or "Give the path of a test, or of a directory of tests."
