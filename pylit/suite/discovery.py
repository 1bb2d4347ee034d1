"""From the paths that the user gave to tests, each with its id, tier, lane and case."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.options import Request
from pylit.model.project import Lane, Project
from pylit.model.protocols import LitLoader, Notes
from pylit.model.test import Suite, Test, TreeFormat, split_case
from pylit.suite import lanes
from pylit.suite.project import Projects
from pylit.suite.tree import FoundTest, Tree

OpenLoader = Callable[[Request, Lane, Project | None], LitLoader]


class Discovery:
    """One search. It reads each configuration once for each lane."""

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
        self._tree_formats = tree_formats
        self._open_loader = open_loader
        self._notes = notes
        self._projects = projects
        self._loaders: dict[tuple[str | None, str], LitLoader] = {}
        self._trees: dict[tuple[str, str], Tree] = {}
        self._chosen: dict[str, list[Lane]] = {}
        self._lit_names = [f"{request.config_prefix}{end}" for end in (".site.cfg.py", ".site.cfg", ".cfg.py", ".cfg")]

    def find(self) -> list[Test]:
        tests: list[Test] = []
        seen: set[tuple[str, ...]] = set()
        for typed in self._request.paths:  # paths may overlap, but within one a format may give a name twice
            found = [test for test in self._at_typed_path(typed) if not seen or _identity(test) not in seen]
            seen.update(map(_identity, found) if len(self._request.paths) > 1 else ())
            tests += found
        if len({test.lane for test in tests}) > 1:
            return [test._replace(show_lane=True) for test in tests]
        return tests

    def _at_typed_path(self, typed: str) -> list[Test]:
        path, case = os.path.abspath(typed), ""
        if not os.path.lexists(path):
            path, case = split_case(path)
        tests = list(self._at_path(path))
        if not tests and not os.path.exists(path):
            raise PylitError("no such file or directory", typed, hint=_nearby(typed))
        if case and tests and not any(test.case == case for test in tests):
            hint = did_you_mean(case, (test.case for test in tests)) or "See its cases with --show-tests."
            raise PylitError(f"the test has no case {case}", typed, hint=hint)
        if not tests and len(self._request.paths) > 1 and self._request.warn_of_empty_paths:
            self._notes.warning(f"'{typed}' holds no tests")
        return [test for test in tests if test.case == case] if case else tests

    def _at_path(self, path: str) -> Iterator[Test]:
        path = self._through_link(path)
        if lit_root := self._lit_root(path):
            return self._lit_tests(path, lit_root)
        project = self._projects.governing(path)
        if not project.file and not project.tiers and self._tree(project).is_test(project.root, is_directory=True):
            project = Project.bare(os.path.dirname(project.root))
        if name := self._tree(project).left_out(path):
            if len(self._request.paths) == 1 and os.path.exists(path):
                self._notes.note(f"'{name}' is left out: it is hidden, in `excludes`, or a name that is never a test")
            return iter(())
        if source := self._tree(project).named(path):
            return self._tree_tests([source], project)
        return self._walk(path, project, ()) if os.path.isdir(path) else iter(())

    def _through_link(self, path: str) -> str:
        """A link from outside any suite to a directory in one leads to that suite, and not to tests without theirs."""
        folder, name = (path, "") if os.path.isdir(path) else os.path.split(path)
        if self._lit_root(path) or self._projects.at(folder):
            return path
        real = os.path.realpath(folder)
        governed = real != folder and (self._lit_root(real) or self._projects.at(real))
        return os.path.normpath(os.path.join(real, name)) if governed else path

    def _walk(self, folder: str, project: Project, above: tuple[str, ...]) -> Iterator[Test]:
        real = os.path.join(os.path.realpath(folder), "")
        if any(place.startswith(real) for place in above):
            return  # a link back up the tree
        if self._holds_lit_config(folder):
            yield from self._lit_tests(folder, folder)
        elif not os.path.exists(os.path.join(folder, "pyvenv.cfg")):
            project = self._projects.at(folder) or project
            sources, folders = self._tree(project).listing(folder)
            yield from self._tree_tests(sources, project)
            for inner in folders:
                yield from self._walk(inner, project, (*above, real))

    def _tree_tests(self, sources: list[FoundTest], project: Project) -> Iterator[Test]:
        tree = self._tree(project)
        for lane in self._lanes(project) if sources else ():
            yield from self._complete([tree.test(source, lane) for source in sources], lane)

    def _tree(self, project: Project) -> Tree:
        key = project.root, project.tier_root
        if key not in self._trees:
            self._trees[key] = Tree(project, self._tree_formats(), self._request.extra_path)
        return self._trees[key]

    def _lanes(self, project: Project) -> list[Lane]:
        if project.root not in self._chosen:
            chosen = lanes.choose(project, self._request.lanes, self._request.all_lanes)
            self._chosen[project.root] = [lanes.probed(project, lane, self._request.extra_path) for lane in chosen]
        return self._chosen[project.root]

    def _holds_lit_config(self, folder: str) -> bool:
        return any(os.path.exists(os.path.join(folder, name)) for name in self._lit_names)

    def _lit_root(self, path: str) -> str | None:
        while not self._holds_lit_config(path):
            if path == os.path.dirname(path):
                return None
            path = os.path.dirname(path)
        return path

    def _lit_tests(self, path: str, lit_root: str) -> Iterator[Test]:
        project = self._projects.at(path if os.path.isdir(path) else os.path.dirname(path))
        if not (project and project.file):
            # A build directory has only the site configuration. The TOML file is with the sources that it leads to.
            sample = self._loader(Lane(), project).find(path)
            at_source = self._projects.at(sample[0].suite.source_root) if sample else None
            if not (at_source and at_source.file):
                (lane,) = self._lanes(project or Project.bare(lit_root))
                yield from self._complete(self._placed(sample, lit_root), lane)
                return
            project = at_source
        for lane in self._lanes(project):
            yield from self._complete(self._placed(self._loader(lane, project).find(path), lit_root), lane)

    def _loader(self, lane: Lane, project: Project | None) -> LitLoader:
        key = project.root if project else None, lane.name
        if key not in self._loaders:
            self._loaders[key] = self._open_loader(self._request, lane, project)
        return self._loaders[key]

    def _placed(self, tests: list[Test], lit_root: str) -> Iterator[Test]:
        """Gives each test of a lit suite the project that governs its directory."""
        suites: dict[tuple[int, str], Suite] = {}
        for test in tests:
            suite, folder = test.suite, test.file.rpartition(os.sep)[0] or os.sep
            if (id(suite), folder) not in suites:
                project = self._projects.at(folder)
                entry = next(
                    filter(self._holds_lit_config, (suite.exec_root, suite.source_root)), suite.entry or lit_root
                )
                state_dir = project.state_dir if project else suite.state_dir
                suites[id(suite), folder] = suite._replace(project=project, entry=entry, state_dir=state_dir)
            yield test._replace(suite=suites[id(suite), folder])

    def _complete(self, tests: Iterable[Test], lane: Lane) -> Iterator[Test]:
        """Gives each test its id, tier and lane, and expands its cases."""
        for test in tests:
            project = test.suite.project
            if place := project and project.tiers and project.locate(test.file):
                tier, inside = place
                # A format may find several tests in one file, each with a path below the file's.
                whole = os.path.join(test.suite.source_root, test.path)
                below = whole.removeprefix(test.file) if whole.startswith(test.file) else ""
                blocking = tier.blocking and (tier.lanes is None or lane.name in tier.lanes)
                test = test._replace(base_id=inside + below, tier=tier.name, blocking=blocking)
            test = test._replace(base_id=test.base_id or test.path, lane=lane.name, own_lane=lane.declared)
            cases = test.format.cases(test)
            yield from [test._replace(variant=variant) for variant in cases] or [test]


def _identity(test: Test) -> tuple[str, ...]:
    return test.suite.name, test.suite.exec_root, test.file, test.path, test.case, test.lane


def _nearby(typed: str) -> str:
    """A hint that names the existing path most like a mistyped one."""
    folder, name = os.path.split(os.path.normpath(typed))
    while folder and not os.path.isdir(folder):
        folder, name = os.path.split(folder)
    try:
        known = [os.path.join(folder, entry) for entry in os.listdir(folder or ".")]
    except OSError:
        known = []
    return did_you_mean(os.path.join(folder, name), known) or "Give the path of a test, or of a directory of tests."
