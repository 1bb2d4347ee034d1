"""Who refers to what in the tiers: the files that tests share, their folders' rules, and mentions of a path."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator

from pylit.inputs.files import DIRECTORY_RULES, files_under
from pylit.inputs.planned import fixed_inputs, planned_inputs
from pylit.inputs.spelled import namesakes
from pylit.model.project import TIMEBOX, Project, Tier
from pylit.system import git
from pylit.system.files import is_within, read_bytes, shown
from pylit.tiers.roster import Member, Roster

_LARGEST_TEXT = 4 << 20


class References:
    """Reads a tier only when asked about it, and then once."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._project = roster.project
        self._companions: dict[str, set[str]] = {}
        self._fixed_inputs: dict[str, set[str]] = {}
        self._users: dict[Tier, dict[str, list[Member]]] = {}
        self._texts: dict[Tier, dict[str, bytes]] = {}

    def companions(self, member: Member) -> set[str]:
        """Returns the files of its tier that a test needs on any lane, or that are named after it."""
        if member.file not in self._companions:
            found = member.format.companions(member.test, self._roster.tracked)
            found -= {path for path in namesakes(member.file) if path in self._roster.members}
            for test in self._roster.on_every_lane(member):
                found |= planned_inputs(test)
            self._companions[member.file] = found
        return self._companions[member.file]

    def fixed_inputs(self, member: Member) -> set[str]:
        """Returns the files that a test will still read from its old tier after a move."""
        if member.file not in self._fixed_inputs:
            self._fixed_inputs[member.file] = set().union(*map(fixed_inputs, self._roster.on_every_lane(member)))
        return self._fixed_inputs[member.file]

    def users(self, path: str, tier: Tier) -> list[Member]:
        """The tests of a tier that need a file, or anything in a test's directory."""
        if tier not in self._users:
            users = self._users[tier] = {}
            for member in (member for member in self._roster.members.values() if member.tier == tier):
                for file in self.companions(member):
                    holder = self.test_holding(file)
                    users.setdefault(holder.file if holder else file, []).append(member)
        return self._users[tier].get(path, [])

    def test_holding(self, path: str) -> Member | None:
        while path not in self._roster.members and len(path) > len(self._project.root):
            path = os.path.dirname(path)
        return self._roster.members.get(path)

    def is_own(self, path: str, member: Member) -> bool:
        """Whether a file is named after a test: `a.c.in`, `a.h`, `Inputs/a-1.txt` or `Inputs/a/x` for `a.c`."""
        folder, name = os.path.split(member.file)
        stem = re.escape(os.path.splitext(name)[0])
        return re.match(rf"(Inputs/)?{stem}([-_./]|$)", os.path.relpath(path, folder)) is not None

    def needed_by_others(self, path: str, leaving: Collection[str]) -> bool:
        """Whether anything that stays needs a file, or so much as has its name in it."""
        place = self._project.locate(path)
        if place is None or any(user.file not in leaving for user in self.users(path, place[0])):
            return True
        name = os.fsencode(os.path.basename(path))
        for file, text in self._tier_texts(place[0]).items():
            if name in text and file != path and re.search(_whole(name), text):
                holder = self.test_holding(file)
                users = [holder] if holder else self.users(file, place[0])
                if not users or any(user.file not in leaving for user in users):
                    return True
        return False

    def _tier_texts(self, tier: Tier) -> dict[str, bytes]:
        if tier not in self._texts:
            files = files_under(self._project.tier_dir(tier))
            written = (f"{os.sep}Output{os.sep}", TIMEBOX)
            self._texts[tier] = {file: _text(file) for file in files if not any(mark in file for mark in written)}
        return self._texts[tier]


def differing_rules(project: Project, member: Member, to: Tier) -> list[tuple[str, str]]:
    """The pairs of files, such as `lit.local.cfg`, that would make a test run otherwise in another tier."""
    parts = member.id.split(os.sep)[:-1]
    names = [os.path.join(*parts[:depth], name) for depth in range(len(parts) + 1) for name in DIRECTORY_RULES]
    names += [os.path.join(*parts, name) for name in member.format.shared_rules(member.test)]
    tiers = project.tier_dir(member.tier), project.tier_dir(to)
    pairs = [(os.path.join(tiers[0], name), os.path.join(tiers[1], name)) for name in dict.fromkeys(names)]
    return [(old, new) for old, new in pairs if _whole_file(old) != _whole_file(new)]


def mentions(project: Project, members: Iterable[Member], but_in: Iterable[str] = ()) -> list[str]:
    """Each line, as `file:line`, that has the path of one of those tests."""
    names = [f"{member.tier.name}/{member.id}" for member in members]
    pattern = re.compile(b"|".join(_whole(os.fsencode(name)) for name in names))
    files = git.mentions(project.root, names) if git.index(project.root) else _visible_files(project.root)
    places = []
    for file in sorted(set(files) - set(map(os.path.abspath, but_in))):
        if not file.endswith(TIMEBOX) and not is_within(file, project.state_dir):
            text = _text(file)
            lines = {text.count(b"\n", 0, found.start()) + 1 for found in pattern.finditer(text)}
            places += [f"{shown(file)}:{line}" for line in sorted(lines)]
    return places


def _whole(name: bytes) -> bytes:
    return rb"(?<![\w.-])" + re.escape(name) + rb"(?![\w-]|\.\w)"


def _visible_files(root: str) -> Iterator[str]:
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name in (".github", ".ci") or not name.startswith((".", "Output"))]
        yield from (os.path.join(parent, name) for name in names)


def _whole_file(path: str) -> bytes | None:
    return _text(path) if os.path.isfile(path) else None


def _text(path: str) -> bytes:
    """A file's bytes; none for one that is too large to be anybody's source, or that cannot be read."""
    try:
        return read_bytes(path) if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_TEXT else b""
    except OSError:
        return b""
