"""From the paths that the user gave to tests, each with its id, tier, lane and case."""

import os
import re
from collections.abc import Callable, Iterator, Sequence

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.options import Request
from pylit.model.project import Lane, Project
from pylit.model.protocols import LitLoader, Notes
from pylit.model.test import Suite, Test
from pylit.suite import lanes
from pylit.suite.project import Projects, bare_project
from pylit.suite.tree import Formats, Tree

OpenLoader = Callable[[Request, Lane, Project | None], LitLoader]


class Discovery:
    """One search. It reads each configuration once for each lane."""

    def __init__(self, request: Request, formats: Formats, open_loader: OpenLoader, notes: Notes) -> None:
        self._request = request
        self._formats = formats
        self._open_loader = open_loader
        self._notes = notes
        self._projects = Projects()
        self._loaders: dict[tuple[str | None, str], LitLoader] = {}
        self._trees: dict[tuple[str, str, str], Tree] = {}
        self._lit_names = [f"{request.config_prefix}{end}" for end in (".site.cfg.py", ".site.cfg", ".cfg.py", ".cfg")]

    def find(self) -> list[Test]:
        unique: dict[tuple[str, str, str, str], Test] = {}
        for typed in self._request.paths:
            for test in self._at_typed_path(typed):
                unique.setdefault((test.suite.exec_root, test.path, test.case, test.lane), test)
        tests = list(unique.values())
        if len({test.lane for test in tests}) > 1:
            return [test._replace(show_lane=True) for test in tests]
        return tests

    def _at_typed_path(self, typed: str) -> list[Test]:
        path, case = os.path.abspath(typed), ""
        if not os.path.lexists(path) and path.endswith("]") and (parts := re.fullmatch(r"(.*)(\[\w[\w-]*=.*\])", path)):
            path, case = parts[1], parts[2]
        tests = list(self._at_path(path))
        if not tests and not os.path.exists(path):
            raise PylitError("no such file or directory", typed, hint=_nearby(typed))
        if case and tests and not any(test.case == case for test in tests):
            hint = did_you_mean(case, (test.case for test in tests)) or "See its cases with --show-tests."
            raise PylitError(f"the test has no case {case}", typed, hint=hint)
        if not tests and len(self._request.paths) > 1:
            self._notes.warning(f"'{typed}' holds no tests")
        return [test for test in tests if test.case == case] if case else tests

    def _at_path(self, path: str) -> Iterator[Test]:
        project = self._projects.governing(path)
        if lit_root := self._lit_root(path):
            yield from self._lit_tests(path, lit_root)
            return
        if not project.file and not project.tiers and self._formats.is_makefile_test(project.root):
            project = bare_project(os.path.dirname(project.root))
        named = [(lane, self._tree(project, lane).test_at(path)) for lane in self._lanes(project, path)]
        for lane, test in named:
            if test:
                yield from self._complete([test], lane, project)
        if os.path.isdir(path) and not any(test for _, test in named):
            yield from self._walk(path, project, ())

    def _lanes(self, project: Project, path: str = "") -> Sequence[Lane]:
        if path and os.path.isdir(path) and not project.file and not self._formats.is_makefile_test(path):
            return ()  # the lanes that were asked for may be those of a project further down
        return lanes.choose(project, self._request.lanes, self._request.all_lanes)

    def _tree(self, project: Project, lane: Lane) -> Tree:
        key = project.root, project.tier_root, lane.name
        if key not in self._trees:
            self._trees[key] = Tree(project, lane, self._formats, self._request.extra_path)
        return self._trees[key]

    def _walk(self, folder: str, project: Project, above: tuple[str, ...]) -> Iterator[Test]:
        real = os.path.realpath(folder)
        if real in above or any(place.startswith(os.path.join(real, "")) for place in above):
            return  # a link back up the tree
        if self._holds_lit_config(folder):
            yield from self._lit_tests(folder, folder)
            return
        if os.path.exists(os.path.join(folder, "pyvenv.cfg")):
            return
        project = self._projects.at(folder) or project
        entries = list(self._tree(project, project.lanes[0]).entries(folder))
        for lane in self._lanes(project) if any(isinstance(entry, Test) for entry in entries) else ():
            found = entries if lane is project.lanes[0] else self._tree(project, lane).entries(folder)
            yield from self._complete([entry for entry in found if isinstance(entry, Test)], lane, project)
        for entry in entries:
            if isinstance(entry, str):
                yield from self._walk(entry, project, (*above, real))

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
                (lane,) = self._lanes(project or bare_project(lit_root))
                yield from self._complete(sample, lane, None, lit_root)
                return
            project = at_source
        for lane in self._lanes(project):
            yield from self._complete(self._loader(lane, project).find(path), lane, None, lit_root)

    def _loader(self, lane: Lane, project: Project | None) -> LitLoader:
        key = project.root if project else None, lane.name
        if key not in self._loaders:
            self._loaders[key] = self._open_loader(self._request, lane, project)
        return self._loaders[key]

    def _complete(self, tests: list[Test], lane: Lane, project: Project | None, lit_root: str = "") -> Iterator[Test]:
        """Places each test in its tier and lane, and expands its cases. A lit suite's project is found here."""
        suites: dict[tuple[int, str], Suite] = {}
        for test in tests:
            suite = test.suite
            if project is None:
                key = id(suite), test.file.rpartition(os.sep)[0] or os.sep
                if key not in suites:
                    suites[key] = self._placed(suite, key[1], lit_root)
                suite = suites[key]
            place = suite.project.locate(test.file) if suite.project else None
            if place:
                tier, inside = place
                # A format may find several tests in one file, each with a path below the file's.
                below = os.path.join(suite.source_root, test.path).removeprefix(test.file)
                base_id = inside + (below if below.startswith(os.sep) and test.file != below else "")
                blocking = tier.blocking and (tier.lanes is None or lane.name in tier.lanes)
                test = test._replace(base_id=base_id, tier=tier.name, blocking=blocking)
            test = test._replace(suite=suite, base_id=test.base_id or test.path, lane=lane.name, own_lane=lane.declared)
            cases = test.settings.format.cases(test) if test.settings.format else ()
            yield from [test._replace(variant=variant) for variant in cases] or [test]

    def _placed(self, suite: Suite, folder: str, lit_root: str) -> Suite:
        project = self._projects.at(folder)
        entry = next((root for root in (suite.exec_root, suite.source_root) if self._holds_lit_config(root)), lit_root)
        return suite._replace(project=project, entry=entry, state_dir=project.state_dir if project else suite.state_dir)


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
