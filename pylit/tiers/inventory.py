"""Lists the tests in a project's tiers, and looks them up by the paths and ids that users type.

Every tier command starts here. It calls `find_project` with its arguments, and makes an `Inventory` of that project.
The rest of `tiers/` works on the inventory's `TieredTest`s.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import TIMEBOX, Lane, Project, Tier
from pylit.model.protocols import Harness
from pylit.model.test import Format, Test, split_case
from pylit.system import git
from pylit.system.files import is_within, shown
from pylit.system.terminal import printable
from pylit.system.wording import shell_word
from pylit.tiers.build_tree import BuildTree, find_build_tree


class TieredTest(NamedTuple):
    """A test file or test directory in a tier. It is what moves, with all of its `RUN-EACH:` cases."""

    tier: Tier
    id: str  # its path inside the tier
    file: str  # absolute
    cases: list[Test]  # under the default lane; a file with no `RUN-EACH:` has one

    @property
    def first_case(self) -> Test:
        return self.cases[0]

    @property
    def format(self) -> Format:
        return self.first_case.format

    @property
    def shown(self) -> str:
        """Its path, for a message."""
        return shown(self.file)

    @property
    def argument(self) -> str:
        """Its path, for a command that the user is to type."""
        return argument_for(self.first_case)

    @property
    def case_names(self) -> list[str]:
        """The names of its cases or its shards, as the history spells them."""
        return sorted({printable(case.name_in_file) for case in self.cases})


class Inventory:
    """The tests in a project's tiers, as they were when the command began."""

    def __init__(self, harness: Harness, project: Project, build_tree: BuildTree | None = None) -> None:
        self.harness: Harness = build_tree or harness
        self.project = project
        self.by_file: dict[str, TieredTest] = {}
        self.git_error: PylitError | None = None  # for `status`, which carries on without git
        self._build_tree = build_tree
        self._found_on_lane: dict[tuple[str, Tier], dict[str, Test]] = {}

        for case in self.discover(project.tiers):
            place = project.locate(case.file)
            if place is None:
                continue
            tier, test_id = place
            # A lit configuration may make up tests that have no file of their own. Those cannot move.
            if test_id and os.path.lexists(case.file):
                test = self.by_file.setdefault(case.file, TieredTest(tier, test_id, case.file, []))
                test.cases.append(case)

    def discover(self, tiers: Iterable[Tier]) -> list[Test]:
        """Returns the tests that are in those tiers now, which after a move are not those in `by_file`."""
        found = []
        for tier in tiers:
            folder = self.project.tier_dir(tier)
            if os.path.isdir(folder):
                found += self.harness.find([folder])  # one at a time, since it is no fault for a tier to be empty
        return found

    def under(self, path: str) -> list[TieredTest]:
        return [test for test in self.by_file.values() if is_within(test.file, path)]

    def _with_id(self, test_id: str) -> list[TieredTest]:
        files = [os.path.join(self.project.tier_dir(tier), test_id) for tier in self.project.tiers]
        return [self.by_file[file] for file in files if file in self.by_file and self.by_file[file].id == test_id]

    # Looking up what the user typed.

    def select(self, names: Iterable[str]) -> list[TieredTest]:
        """Returns the tests that are named by path, by id or by folder, each once."""
        selected = {test.file: test for name in names for test in self._look_up(name)}
        return list(selected.values())

    def scope(self, name: str | None) -> str:
        """Returns the absolute path that a command is limited to, given the name of a folder or a test, or none."""
        if name is None:
            return self.project.root
        path = self._absolute_path(name)
        if os.path.isdir(path) or path in map(self.project.tier_dir, self.project.tiers):  # a tier may have no folder
            return path
        if os.path.isfile(path) and not self.project.locate(path):
            return path
        return self._look_up(name)[0].file

    def _look_up(self, name: str) -> list[TieredTest]:
        """Returns the tests that one name stands for. Raises `PylitError` if there are none, or if an id is unclear."""
        path = self._absolute_path(name).removesuffix(TIMEBOX)
        if path in self.by_file:
            return [self.by_file[path]]
        if self.project.locate(path) and (in_folder := self.under(path)):
            return in_folder

        with_id = self._with_id(os.path.normpath(name))
        if len(with_id) > 1:
            tiers = " and ".join(test.tier.name for test in with_id)
            hint = f"Give its path, as in {with_id[0].shown}."
            raise PylitError(f"'{name}' is the id of a test in {tiers}", hint=hint)
        if not with_id:
            raise PylitError(f"'{name}' is not a test in any tier", hint=self._hint_for_unknown(name, path))
        return with_id

    def _absolute_path(self, name: str) -> str:
        """Returns a typed path as `by_file` would spell it, though it went through the build directory or a link."""
        root = self.project.root
        path = os.path.abspath(name)
        if self._build_tree:
            path = self._build_tree.source_path(path)
        if is_within(path, root):
            return path

        # Only the folder is resolved, since the test itself may be a link.
        real_path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        real_root = os.path.realpath(root)
        if not is_within(real_path, real_root):
            return path
        return os.path.normpath(os.path.join(root, os.path.relpath(real_path, real_root)))

    def _hint_for_unknown(self, name: str, path: str) -> str:
        name_without_case = split_case(name)[0]
        path_without_case = split_case(path)[0]
        for test in self.by_file.values():
            # The user named one case of a test, or one file in a test's directory.
            if is_within(path_without_case, test.file) or name_without_case == test.id:
                return f"A test moves as a whole: name {test.shown}."
        known = [spelling for test in self.by_file.values() for spelling in (test.id, test.shown)]
        return did_you_mean(name, known) or "`pylit TIER --show-tests` lists a tier's tests."

    # Git.

    def tracked(self, path: str) -> dict[str, git.IndexEntry]:
        """Returns the entries of git's index at or under a path."""
        return self._entries_under.get(path, {})

    def is_tracked(self, path: str) -> bool:
        return path in self._entries_under

    def entry(self, path: str) -> git.IndexEntry | None:
        """Returns the entry of git's index for exactly that path."""
        return self.index.get(path)

    def content_hash(self, test: TieredTest) -> str:
        """Returns the test's present content hash, or "" if it is a directory that git does not track."""
        return test.format.content(test.first_case, self.tracked)

    @cached_property
    def index(self) -> dict[str, git.IndexEntry]:
        """The entries of git's index under the project's root."""
        try:
            return git.index(self.project.root)
        except PylitError as error:
            self.git_error = error
            raise

    @cached_property
    def _entries_under(self) -> dict[str, dict[str, git.IndexEntry]]:
        """Git's index, with each entry listed under its own path and under each folder above it."""
        entries: dict[str, dict[str, git.IndexEntry]] = {}
        for path, entry in self.index.items():
            ancestor = path
            while len(ancestor) > len(self.project.root):
                entries.setdefault(ancestor, {})[path] = entry
                ancestor = ancestor.rpartition(os.sep)[0]
        return entries

    # Other lanes.

    def on_every_lane(self, test: TieredTest) -> list[Test]:
        """Returns the test once for each lane of the project, also for the lanes that cannot run here."""
        default = test.first_case
        return [default, *(self.on_lane(test, lane) for lane in self.project.lanes if lane.name != default.lane)]

    def on_lane(self, test: TieredTest, lane: Lane) -> Test:
        """Returns one of the test's cases on that lane, even if the lane cannot run here."""
        default = test.first_case
        if lane.name == default.lane:
            return default
        return self._tests_on(lane, test.tier).get(test.file) or _with_substitutions_of(lane, default)

    def _tests_on(self, lane: Lane, tier: Tier) -> dict[str, Test]:
        """Returns a tier's tests by file. There are none if the suite's lit configuration refuses that lane here."""
        if (lane.name, tier) not in self._found_on_lane:
            try:
                tests = self.harness.find([self.project.tier_dir(tier)], [lane.name])
            except PylitError:
                tests = []
            self._found_on_lane[lane.name, tier] = {test.file: test for test in tests}
        return self._found_on_lane[lane.name, tier]


def _with_substitutions_of(lane: Lane, test: Test) -> Test:
    """Returns the nearest thing to a test on another lane, without loading the lit configuration for that lane."""
    settings = test.settings._replace(substitutions=lane.substitutions + test.settings.substitutions)
    return test._replace(settings=settings)


def argument_for(test: Test) -> str:
    """Returns a test's path for a command that the user is to type: quoted, and in the build directory if need be."""
    path = shown(test.rerun.path)
    if path.startswith(("-", "@")):  # it would be taken for a flag, or for a file of arguments
        path = f"./{path}"
    return shell_word(path)


def find_project(harness: Harness, names: Sequence[str]) -> tuple[Project, BuildTree | None]:
    """Returns the project that holds the first of a command's paths or ids, and its build tree if it has one."""
    path = os.path.abspath(names[0] if names else ".")
    build_tree = find_build_tree(harness, path)
    return (build_tree or harness).project(path), build_tree


def require_tiers(project: Project) -> None:
    if not project.tiers:
        hint = "Run this where the tiers are. To start some, make smoke/ and smoke-dev/, or add [[tier]] to pylit.toml."
        raise PylitError("there are no tiers here", shown(project.root), hint=hint)
