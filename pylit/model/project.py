"""A project: a directory of tests with its settings, tiers and lanes.

`suite/settings.py` makes these values from pylit.toml. A directory with no such file gets the defaults that are here.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from pylit.model.errors import PylitError

if TYPE_CHECKING:
    from pylit.model.skip import Skip

LOCAL = "local"  # the one lane of a project that names none
LOCAL_FILE = "pylit.local.toml"  # overrides the keys of pylit.toml on one machine
STATE_DIR = ".pylit"
MOVE_JOURNAL = "move.json"  # exists in STATE_DIR while a move between tiers is unfinished
UPDATE_BACKUP = "update-backup"  # exists in STATE_DIR while `update --write` has edits that are not yet proved
TIMEBOX = ".timebox"  # the time box of `a.c` is the file `a.c.timebox`
LIT_SITE_CONFIGS = ("lit.site.cfg.py", "lit.site.cfg")
LIT_CONFIGS = ("lit.cfg.py", "lit.cfg")


class Substitution(NamedTuple):
    """One replacement that is made in RUN lines, such as `%cc` by `clang`."""

    pattern: str
    replacement: str
    literal: bool = False  # the pattern is plain text, and not a Python regular expression as in lit
    captures: bool = False  # the replacement may hold back-references


class Tier(NamedTuple):
    """A directory of tests that are held to the same standard."""

    name: str  # a directory under the project's `tier_root`
    blocking: bool = True  # whether a failure in it makes the run fail
    timebox: bool = True  # whether a test that is demoted to it gets a time box
    lanes: tuple[str, ...] | None = None  # the lanes that it must pass on; None is all


class Lane(NamedTuple):
    """One way to run the suite. It includes the project's top-level `env`, `features`, `probes` and `substitutions`."""

    name: str = LOCAL
    declared: bool = False  # False for the lane of a project that names none
    default: bool = False
    substitutions: tuple[Substitution, ...] = ()  # literal, longest first
    env: Mapping[str, str] = {}
    path: tuple[str, ...] = ()  # absolute, to go in front of PATH
    params: Mapping[str, str] = {}
    features: frozenset[str] = frozenset()
    probes: Mapping[str, str] = {}  # for each feature, a shell command that succeeds if the lane has it
    version: str | None = None  # a shell command whose output identifies the toolchain
    resources: Mapping[str, float] = {}  # what a cluster's worker must have for each test
    written_path: tuple[str, ...] = ()  # `path` as pylit.toml has it, which is the same in every checkout
    # The rest is about this machine. `suite/machine.py` fills it in.
    needs_variables: bool = False  # as committed, it has a `%{env:NAME}` with no default
    unset_variable: PylitError | None = None  # why the lane cannot run here, if a `%{env:NAME}` has no value
    given_values: tuple[tuple[str, str], ...] = ()  # each `%{env:...}` whose value is neither a path nor its default
    local_changes: tuple[tuple[str, str], ...] = ()  # each key and value in which LOCAL_FILE changes more than a path


class TimeboxRules(NamedTuple):
    """The `[timebox]` table."""

    length: int = 84  # days until a new box is due
    grace: int = 14  # further days until it is overdue
    passes: int = 3  # how many passes in a row a promotion needs on each lane
    evidence_age: int = 30  # days for which a pass counts


class MakeRules(NamedTuple):
    """The `[make]` table, which says how a Makefile test is run."""

    steps: tuple[str, ...] = ("clean", "", "check")  # the target of each call of make; "" is the default target
    status_file: str = "TEST_STATUS"  # where the test writes its verdict; if "", make's exit code is the verdict
    variables: Mapping[str, str] = {}  # given on make's command line
    max_parallel: int | None = None  # how many Makefile tests may run at once, as when they share a GPU
    # Files that many tests append their names to, by their paths from a test's directory.
    passed_list: str = ""
    failed_lists: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()  # the features without which the test is unsupported


class CompareRules(NamedTuple):
    """The `[compare]` table. Each holds regular expressions."""

    ignore: tuple[str, ...] = ()  # for the lines to drop
    mask: tuple[str, ...] = ()  # for the text to even out


class Project(NamedTuple):
    root: str
    name: str
    file: str | None = None  # its pylit.toml or pyproject.toml, if it has one
    suffixes: tuple[str, ...] | None = None
    excludes: tuple[str, ...] = ()
    timeout: float = 0.0  # seconds for each test; 0 is no limit
    bash: bool = False  # bash runs the RUN lines, and not the internal shell
    tiers: tuple[Tier, ...] = ()  # highest first
    lanes: tuple[Lane, ...] = (Lane(),)  # never empty
    skips: tuple["Skip", ...] = ()
    timebox: TimeboxRules = TimeboxRules()
    make: MakeRules = MakeRules()
    make_tests: Mapping[str, MakeRules] = {}  # by id, the complete rules of each test that has its own
    tier_root: str = ""  # the directory in which the default tiers were found; "" means `root`
    compare: CompareRules = CompareRules()
    committed: "Project | None" = None  # what its file alone says, if this machine may have other settings
    warnings: tuple[str, ...] = ()  # about its settings

    @classmethod
    def bare(cls, root: str) -> "Project":
        """Returns the project of a directory that has no configuration."""
        return cls(root, os.path.basename(root) or "tests")

    @property
    def state_dir(self) -> str:
        return os.path.join(self.root, STATE_DIR)

    def tier_dir(self, tier: Tier) -> str:
        return os.path.join(self.tier_root or self.root, tier.name)

    def locate(self, path: str) -> tuple[Tier, str] | None:
        """Returns the tier that holds an absolute path, and the path inside it: "" for the tier's own directory."""
        for tier in self.tiers:
            folder = self.tier_dir(tier)
            if path == folder or path.startswith(folder + os.sep):
                return tier, path[len(folder) + 1 :]
        return None

    def lanes_of(self, tier: Tier) -> tuple[Lane, ...]:
        """Returns the lanes on which the tier's tests must pass. One that only this machine has is not among them."""
        shared = [lane for lane in self.lanes if (self.committed or self).lane(lane.name)]
        return tuple(lane for lane in shared if tier.lanes is None or lane.name in tier.lanes)

    def lane(self, name: str) -> Lane | None:
        return next((lane for lane in self.lanes if lane.name == name), None)

    def as_committed(self) -> "Project":
        """Returns the project without the keys of LOCAL_FILE, and with each `%{env:NAME}` as it is written."""
        return self.committed._replace(tiers=self.tiers, tier_root=self.tier_root) if self.committed else self
