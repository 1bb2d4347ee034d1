"""The tests in a project's tiers, and finding them by the names that users type."""

from __future__ import annotations

import os
import shlex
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
from pylit.tiers.build_tree import BuildTree, build_tree


class Member(NamedTuple):
    """A file or a directory in a tier. All its cases move together."""

    tier: Tier
    id: str
    file: str
    tests: list[Test]  # one for each case, under the default lane

    @property
    def test(self) -> Test:
        return self.tests[0]

    @property
    def format(self) -> Format:
        return self.test.format

    @property
    def shown(self) -> str:
        return shown(self.file)

    @property
    def argument(self) -> str:
        return argument_for(self.tests[0])

    @property
    def cases(self) -> list[str]:
        return sorted({printable(test.case) for test in self.tests})


class Roster:
    """The tiers as they are now."""

    def __init__(self, harness: Harness, project: Project, build: BuildTree | None = None) -> None:
        self.harness: Harness = build or harness
        self.project = project
        self._build = build
        self._lane_tests: dict[tuple[str, Tier], dict[str, Test]] = {}
        self.members: dict[str, Member] = {}  # by file
        for test in self.find_in(project.tiers):
            if (place := project.locate(test.file)) and place[1] and os.path.lexists(test.file):
                self.members.setdefault(test.file, Member(*place, test.file, [])).tests.append(test)

    def find_in(self, tiers: Iterable[Tier]) -> list[Test]:
        """Looks at the tree afresh. Each tier is searched alone, since it is no fault for one to be empty."""
        folders = [self.project.tier_dir(tier) for tier in tiers]
        return [test for folder in folders if os.path.isdir(folder) for test in self.harness.find([folder])]

    def select(self, names: Iterable[str]) -> list[Member]:
        """The tests that were named by path, by id or by folder, each once."""
        return list({member.file: member for name in names for member in self._named(name)}.values())

    def scope(self, name: str | None) -> str:
        """The path to which a command is confined, given a folder, a test or nothing."""
        if name is None:
            return self.project.root
        if os.path.isdir(path := self._path(name)):
            return path
        return self._named(name)[0].file

    def under(self, path: str) -> list[Member]:
        return [member for member in self.members.values() if is_within(member.file, path)]

    def tracked(self, path: str) -> dict[str, git.Entry]:
        """What git's index has at or under a path."""
        return self._index.get(path, {})

    def content(self, member: Member) -> str:
        """The present content hash, or "" for a directory that git does not track."""
        return member.format.content(member.test, self.tracked)

    def on_every_lane(self, member: Member) -> list[Test]:
        """Returns the test once for each lane of the project, also for the lanes that cannot run here."""
        tests = [member.test]
        for lane in self.project.lanes:
            if lane.name != member.test.lane:
                found = self._tests_on(lane, member.tier).get(member.file)
                tests.append(found or _with_substitutions_of(lane, member.test))
        return tests

    def _tests_on(self, lane: Lane, tier: Tier) -> dict[str, Test]:
        """Returns a tier's tests by file. There are none if the suite's lit configuration refuses that lane here."""
        if (lane.name, tier) not in self._lane_tests:
            try:
                tests = self.harness.find([self.project.tier_dir(tier)], [lane.name])
            except PylitError:
                tests = []
            self._lane_tests[lane.name, tier] = {test.file: test for test in tests}
        return self._lane_tests[lane.name, tier]

    @cached_property
    def _index(self) -> dict[str, dict[str, git.Entry]]:
        within: dict[str, dict[str, git.Entry]] = {}
        for path, entry in git.index(self.project.root).items():
            holder = path
            while len(holder) > len(self.project.root):
                within.setdefault(holder, {})[path] = entry
                holder = holder.rpartition(os.sep)[0]
        return within

    def _path(self, name: str) -> str:
        """The absolute path that a name spells, among the sources and by the project's own way to them."""
        path = os.path.abspath(name)
        path = self._build.in_source(path) if self._build else path
        if is_within(path, root := self.project.root):
            return path
        real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        inside = is_within(real, os.path.realpath(root))
        return os.path.normpath(os.path.join(root, os.path.relpath(real, os.path.realpath(root)))) if inside else path

    def _named(self, name: str) -> list[Member]:
        path = self._path(name).removesuffix(TIMEBOX)
        if path in self.members:
            return [self.members[path]]
        if self.project.locate(path) and (inside := self.under(path)):
            return inside
        found = [member for member in self.members.values() if member.id == os.path.normpath(name)]
        if len(found) > 1:
            tiers = " and ".join(member.tier.name for member in found)
            raise PylitError(f"'{name}' is the id of a test in {tiers}", hint=f"Give its path, as in {found[0].shown}.")
        if not found:
            raise PylitError(f"'{name}' is not a test in any tier", hint=self._hint(name, path))
        return found

    def _hint(self, name: str, path: str) -> str:
        for member in self.members.values():
            if is_within(split_case(path)[0], member.file) or split_case(name)[0] == member.id:
                return f"A test moves as a whole: name {member.shown}."
        for member in self.members.values():
            if (place := self.project.locate(path)) and place[1] == member.id:
                return f"It is in {member.tier.name} now: {member.shown}."
        known = [text for member in self.members.values() for text in (member.id, member.shown)]
        return did_you_mean(name, known) or "`pylit TIER --show-tests` lists a tier's tests."


def _with_substitutions_of(lane: Lane, test: Test) -> Test:
    """Returns the nearest thing to a test on another lane, without loading the lit configuration for that lane."""
    settings = test.settings._replace(substitutions=lane.substitutions + test.settings.substitutions)
    return test._replace(settings=settings)


def argument_for(test: Test) -> str:
    """How a command that is to be typed names a test: quoted, and through its build directory if it has one."""
    path = shown(test.rerun.path)
    return shlex.quote(f"./{path}" if path.startswith(("-", "@")) else path)


def project_for(harness: Harness, names: Sequence[str]) -> tuple[Project, BuildTree | None]:
    """The project that holds the first name, be it a path or an id, and any build directory that leads to it."""
    path = os.path.abspath(names[0] if names else ".")
    build = build_tree(harness, path)
    return (build or harness).project(path), build


def require_tiers(project: Project) -> None:
    if not project.tiers:
        hint = "Run this where the tiers are. To start some, make smoke/ and smoke-dev/, or add [[tier]] to pylit.toml."
        raise PylitError("there are no tiers here", shown(project.root), hint=hint)
