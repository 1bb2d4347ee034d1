"""A test, and the settings in force where it sits."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from pylit.model.project import LOCAL, Project

if TYPE_CHECKING:
    from pylit.model.protocols import Format

# One case of a `RUN-EACH:` test: its names and values, in the order of the file.
Variant = tuple[tuple[str, str], ...]


class Substitution(NamedTuple):
    pattern: str
    replacement: str
    literal: bool = False  # the pattern is plain text, and not a Python regular expression as in lit
    captures: bool = False  # the replacement may hold back-references


class Suite(NamedTuple):
    """A tree of tests under one configuration and one lane."""

    name: str
    source_root: str = ""
    exec_root: str = ""
    state_dir: str = ""  # for the history and the locks
    temp_root: str | None = None  # where `%t` goes; None is lit's `Output/` beside each test
    project: Project | None = None
    entry: str = ""  # joined with a test's path, this is what to type to run it


class Settings(NamedTuple):
    """Shared by the tests of a directory, under one lane."""

    format: Format | None = None  # None only in a test read back from a result file
    env: Mapping[str, str] = {}
    features: frozenset[str] = frozenset()
    substitutions: tuple[Substitution, ...] = ()
    recursion_limit: int | None = None  # None is a single pass
    pipefail: bool = True
    unsupported: bool = False
    limit_to_features: frozenset[str] = frozenset()
    retries: int | None = None  # `ALLOW_RETRIES:` overrides this, and this `RunOptions.retries`
    timeout: float = 0.0  # seconds; 0 is none


class Test(NamedTuple):
    suite: Suite
    path: str  # inside the suite
    file: str  # absolute: the test's source file, or its directory
    settings: Settings = Settings()
    base_id: str = ""  # the path inside its tier, or else inside the suite
    tier: str | None = None
    blocking: bool = True
    lane: str = LOCAL
    own_lane: bool = False  # the project declares the lane, so it has a `%t` of its own
    show_lane: bool = False  # the run has several lanes, so the name says which
    variant: Variant = ()
    limits: tuple[tuple[str, int], ...] = ()  # groups, each with how many of its tests may run at once
    xfail: bool | None = None  # --xfail and --xfail-not; None leaves it to the test
    unsupported: bool | None = None  # --unsupported and --unsupported-not
    native: object = None  # the format's own data
    leaf: str = ""  # the last name of `path`, given only where it holds a slash, as GoogleTest's `Fit/0` does

    @property
    def case(self) -> str:
        """`[gpu=gfx90a]`, or nothing for a test that has no cases."""
        return f"[{','.join(f'{name}={value}' for name, value in self.variant)}]" if self.variant else ""

    @property
    def id(self) -> str:
        """What stays the same when the test moves between tiers."""
        return self.base_id + self.case

    @property
    def plain_name(self) -> str:
        return f"{self.suite.name} :: {self.path}{self.case}"

    @property
    def name(self) -> str:
        return f"{self.plain_name} @{self.lane}" if self.show_lane else self.plain_name

    @property
    def features(self) -> frozenset[str]:
        if not self.variant:
            return self.settings.features
        return self.settings.features.union(f"{name}={value}" for name, value in self.variant)

    @property
    def exec_dir(self) -> str:
        """Where the first RUN line starts."""
        folder = self.path.rpartition("/")[0]
        return f"{self.suite.exec_root}/{folder}" if folder else self.suite.exec_root

    @property
    def temp_dir(self) -> str:
        """The directory of `%t`. No two lanes and no two cases share one."""
        folder, _, base = self.path.rpartition("/")
        if self.suite.temp_root is None:
            parts = [self.exec_dir, "Output", self.lane if self.own_lane else ""]
        else:
            parts = [self.suite.temp_root, self.lane, folder]
        if self.variant:
            parts.append(base + "".join(f".{_file_safe(value)}" for _, value in self.variant) + ".case")
        return os.sep.join(part for part in parts if part)

    @property
    def temp_base(self) -> str:
        """`%t` without its `.tmp`."""
        return f"{self.temp_dir}/{self.path.rpartition('/')[2]}"


def _file_safe(text: str) -> str:
    """A spelling for a file name that needs no quotes, and that no other text has."""
    return "".join(c if c.isalnum() or c == "-" else f"_{ord(c):x}_" for c in text)
