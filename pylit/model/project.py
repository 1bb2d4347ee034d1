"""What `pylit.toml` says, or what stands in for it, and the names of a project's other files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from datetime import date

LOCAL = "local"  # the one lane of a project that names none
STATE_DIR = ".pylit"
MOVE_JOURNAL = "move.json"  # in that directory, while a change to the tiers is unfinished
TIMEBOX = ".timebox"  # after a test's name, the file of its time box
LIT_SITE_CONFIGS = ("lit.site.cfg.py", "lit.site.cfg")
LIT_CONFIGS = ("lit.cfg.py", "lit.cfg")


class Substitution(NamedTuple):
    pattern: str
    replacement: str
    literal: bool = False  # the pattern is plain text, and not a Python regular expression as in lit
    captures: bool = False  # the replacement may hold back-references


class Tier(NamedTuple):
    name: str  # a directory under the project's `tier_root`
    blocking: bool = True
    timebox: bool = True  # whether its tests are expected back
    lanes: tuple[str, ...] | None = None  # the lanes that it must pass on; None is all


class Lane(NamedTuple):
    """One way to run the suite. The project's own `env`, `features` and `substitutions` are folded in."""

    name: str = LOCAL
    declared: bool = False  # False for the lane of a project that names none
    default: bool = False
    substitutions: tuple[Substitution, ...] = ()  # literal, longest first
    env: Mapping[str, str] = {}
    path: tuple[str, ...] = ()  # absolute, to go in front of PATH
    params: Mapping[str, str] = {}
    features: frozenset[str] = frozenset()
    probes: Mapping[str, str] = {}  # features, each present if its shell command succeeds
    version: str | None = None  # a shell command whose output identifies the toolchain
    resources: Mapping[str, float] = {}  # what a cluster's worker must have for each test


class Skip(NamedTuple):
    tests: tuple[str, ...]  # glob patterns over test ids
    reason: str
    until: date | None = None  # the last day on which it holds
    lanes: tuple[str, ...] | None = None
    line: int | None = None  # in the project's file


class TimeboxRules(NamedTuple):
    length: int = 84  # days
    grace: int = 14
    passes: int = 3
    evidence_age: int = 30


class MakeRules(NamedTuple):
    steps: tuple[str, ...] = ("clean", "", "check")
    status_file: str = "TEST_STATUS"
    variables: Mapping[str, str] = {}
    max_parallel: int | None = None  # how many Makefile tests may run at once, as when they share a GPU


class Project(NamedTuple):
    root: str
    name: str
    file: str | None = None
    suffixes: tuple[str, ...] | None = None
    excludes: tuple[str, ...] = ()
    timeout: float = 0.0
    bash: bool = False
    tiers: tuple[Tier, ...] = ()  # highest first
    lanes: tuple[Lane, ...] = (Lane(),)  # never empty
    skips: tuple[Skip, ...] = ()
    timebox: TimeboxRules = TimeboxRules()
    make: MakeRules = MakeRules()
    make_tests: Mapping[str, MakeRules] = {}  # by test id, with `make` folded in
    tier_root: str = ""  # the directory of the default tiers, where that is below the root

    @classmethod
    def bare(cls, root: str) -> Project:
        """Returns the project of a directory that has no configuration."""
        return cls(root, os.path.basename(root) or "tests")

    @property
    def state_dir(self) -> str:
        return os.path.join(self.root, STATE_DIR)

    def tier_dir(self, tier: Tier) -> str:
        return os.path.join(self.tier_root or self.root, tier.name)

    def locate(self, path: str) -> tuple[Tier, str] | None:
        """The tier that holds an absolute path, and the path inside it: "" for the tier's own directory."""
        for tier in self.tiers:
            folder = self.tier_dir(tier)
            if path == folder or path.startswith(folder + os.sep):
                return tier, path[len(folder) + 1 :]
        return None

    def lanes_of(self, tier: Tier) -> tuple[Lane, ...]:
        return tuple(lane for lane in self.lanes if tier.lanes is None or lane.name in tier.lanes)
