"""A test, the settings in force where it sits, and the format that knows how to run it."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from pylit.model.context import Context
from pylit.model.outcome import Attempt
from pylit.model.plan import Plan
from pylit.model.project import LOCAL, Project, Substitution

# One case of a `RUN-EACH:` test: its names and values, in the order of the file, as in (("gpu", "gfx90a"),).
# `Test.case` is the same thing as text.
Variant = tuple[tuple[str, str], ...]
# The groups that a test is in, each with how many of its tests may run at once.
Limits = tuple[tuple[str, int], ...]
# Gives the files under a directory that count as sources. Usually these are the files that git tracks.
ListSources = Callable[[str], Collection[str]]


class Suite(NamedTuple):
    """A tree of tests under one configuration and one lane."""

    name: str
    source_root: str = ""
    exec_root: str = ""
    state_dir: str = ""  # for the history and the locks
    temp_root: str | None = None  # where `%t` goes; None is lit's `Output/` beside each test
    project: Project | None = None
    entry: str = ""  # the directory through which to run a test again: `pylit ENTRY/PATH`

    @property
    def has_lit_config(self) -> bool:
        return self.temp_root is None


class Rerun(NamedTuple):
    """The arguments with which pylit finds one test again."""

    path: str  # absolute
    flags: tuple[str, ...] = ()  # needed where the path alone would find other tests too


class Part(NamedTuple):
    """A test that runs inside another and is reported in its place, as a GoogleTest case is for its shard."""

    path: str
    leaf: str = ""  # see `Test.leaf`
    xfail: bool | None = None  # --xfail and --xfail-not, if they name this part
    blocking: bool = True  # False if it is not to block, though its test does


class Format(Protocol):
    """All that is particular to one kind of test. Other code asks these questions, and never which kind a test is.

    `formats/base.py` has the usual answers, so a new format overrides only a few.
    """

    # What to tell a user whose test has another content hash after each run.
    changing_content_advice: str

    def cases(self, test: "Test") -> Sequence[Variant]:
        """Returns the cases that a test expands into, if any. It never raises: `run` reports a bad test."""

    def parts(self, test: "Test") -> Sequence[Part]:
        """Returns the tests that would run inside this one, if any. `run` must then keep to `Test.parts`."""

    def limits(self, path: str) -> Limits:
        """Returns the groups that the test at that path is in because of its format."""

    def plan(self, test: "Test") -> Plan:
        """Returns what the test will run. Raises `PylitError` if the test cannot be understood."""

    def possible_plans(self, test: "Test", moved: "Test | None" = None, every_case: bool = True) -> Iterable[Plan]:
        """Returns the plans that the test's file has on its lane: for every case, and for both sides of each `%if`.

        `moved` is the same test at a path where it is not. If that is given, these are the plans it would have there.
        Without `every_case`, they are those of the test's own case.
        """

    def prepare(self) -> None:
        """Loads what `run` needs. It is called before the workers fork, so that they do not each do that work."""

    def run(self, test: "Test", context: Context) -> Attempt:
        """Runs the test once, on the worker's main thread.

        A `PylitError` makes it UNRESOLVED. `TimedOut` may be raised at any point: a format that catches it returns
        TIMEOUT with the steps so far.
        """

    def build_directory(self, test: "Test") -> str | None:
        """Returns the directory that the test builds in, if it does not keep to `%t`.

        That directory is locked while the test runs, for every lane at once. Any other test locks only its `%t`.
        """

    def rerun(self, test: "Test") -> Rerun: ...

    def with_pipefail(self, test: "Test", scratch: str) -> "Test":
        """Returns the test, changed so that it fails if any command of a pipeline does. It may write in `scratch`."""

    def main_file(self, test: "Test") -> str:
        """Returns the file that stands for the test in git's log, in pytest and in a CI annotation."""

    def has_directives(self, test: "Test") -> bool:
        """Whether the test's file is text in which `RUN:`, `XFAIL:` and the other directives mean something."""

    def check_files(self, test: "Test") -> list[str]:
        """Returns the test's own files that may hold FileCheck's directives."""

    def companions(self, test: "Test", list_sources: ListSources) -> set[str]:
        """Returns the files outside the test that its text names, or that are named after it. They move with it.

        These are the same on every lane. `inputs/planned.py` finds the further files that a lane's plan names.
        """

    def shared_rules(self, test: "Test") -> list[str]:
        """Returns the names of the files beside the test that configure its neighbours too, such as `Makefile.defs`."""

    def rule_files(self, test: "Test") -> list[str]:
        """Returns the files outside the test that say how it runs, such as all that its Makefile includes."""

    def referred_files(self, test: "Test") -> list[str]:
        """Returns the paths, in any directory, that the test's own files include or name. They need not exist."""

    def own_settings(self, test: "Test") -> str:
        """Returns as text the settings in pylit.toml that only this format has, and that decide the test's verdict."""

    def configured_by(self, test: "Test", project: Project) -> "Format":
        """Returns the format as it would be if those `own_settings` came from that project."""

    def content(self, test: "Test", list_sources: ListSources | None = None) -> str:
        """Returns the hash of the test's sources and inputs, or "" if it cannot be told without running something."""

    def content_when_clean(self, test: "Test") -> str:
        """As `content`, but it may first remove what the test has built, to tell the sources from the rest."""


class TreeFormat(Protocol):
    """The class of a format whose tests are found without a lit configuration. `formats/registry.py` lists them."""

    def is_test(self, path: str, is_directory: bool, project: Project) -> bool: ...

    def for_test(self, path: str, project: Project) -> Format: ...


class Settings(NamedTuple):
    """Shared by the tests of a directory, under one lane."""

    format: Format | None = None  # None only in a test read back from a result file
    env: Mapping[str, str] = {}
    features: frozenset[str] = frozenset()
    substitutions: tuple[Substitution, ...] = ()
    recursion_limit: int | None = None  # how often substitutions may expand into others; None is a single pass
    pipefail: bool = True
    unsupported: bool = False
    limit_to_features: frozenset[str] = frozenset()  # as in lit: run only the tests that require one of these
    retries: int | None = None  # `ALLOW_RETRIES:` overrides this, and this overrides `RunOptions.retries`
    timeout: float = 0.0  # seconds; 0 is none


class Test(NamedTuple):
    """One test under one lane. A file with `RUN-EACH:` gives one for each of its cases."""

    suite: Suite
    path: str  # inside the suite
    file: str  # absolute: the test's source file, or its directory
    settings: Settings = Settings()
    base_id: str = ""  # its `id` without the case: the path inside its tier, or else inside the suite
    tier: str | None = None
    blocking: bool = True
    lane: str = LOCAL
    own_lane: bool = False  # its lane is declared in pylit.toml, and is not the implicit `local`
    show_lane: bool = False  # the run has several lanes, so the name says which
    variant: Variant = ()
    limits: Limits = ()
    xfail: bool | None = None  # --xfail and --xfail-not; None leaves it to the test
    unsupported: bool | None = None  # --unsupported and --unsupported-not
    lit_test: object = None  # the `lit.Test` that a suite's own format made, if one did
    # The test's own name, if that has a slash in it: `Fit/0` for the GoogleTest case `unit/Sizes/Fit/0`. Otherwise it
    # is "", and the name is the last part of `path`.
    leaf: str = ""
    switched_off: bool = False  # a `[[skip]]` or a time-boxed `UNSUPPORTED:` covers it, and it runs all the same
    line: int | None = None  # under `pylit FILE:LINE`: where the only RUN line that is to run starts
    parts: tuple[Part, ...] = ()  # the parts to run, if selection has chosen among them; otherwise all run
    whole: "Test | None" = None  # the test that this is a part of

    def as_part(self, part: Part) -> "Test":
        """Returns one of this test's parts as a test of its own, to select or to report."""
        # Inside a tier, an id has no `./`: the shard `smoke/sub/./MathTests/0/4` is `sub/MathTests/0/4`.
        own_path, part_path = (os.path.normpath(path) if self.tier else path for path in (self.path, part.path))
        tier_prefix = own_path.removesuffix(self.base_id) if own_path.endswith(self.base_id) else ""
        return self._replace(
            path=part.path,
            base_id=part_path.removeprefix(tier_prefix),
            leaf=part.leaf,
            xfail=part.xfail,
            blocking=self.blocking and part.blocking,
            parts=(),
            whole=self,
        )

    @property
    def format(self) -> Format:
        assert self.settings.format, "a test that was read from a result file has no format"
        return self.settings.format

    @property
    def rerun(self) -> Rerun:
        """What to give pylit so that it finds this test again."""
        return self.settings.format.rerun(self) if self.settings.format else Rerun(self.file)

    @property
    def case(self) -> str:
        """`[gpu=gfx90a]`, or nothing for a test that has no cases."""
        return case_name(self.variant) if self.variant else ""

    @property
    def id(self) -> str:
        """What stays the same when the test moves between tiers."""
        return self.base_id + self.case

    @property
    def inside_file(self) -> str:
        """What follows its file's name, where a format finds several tests in one file: `/0/4` for a shard."""
        full_path = os.path.normpath(os.path.join(self.suite.source_root, self.path))
        return full_path.removeprefix(self.file) if full_path.startswith(self.file) else ""

    @property
    def file_id(self) -> str:
        """The id of its file. In a tier, an older history may have all the shards of a program under this."""
        return self.base_id.removesuffix(self.inside_file)

    @property
    def name_in_file(self) -> str:
        """What tells it from the other tests of its file: `[gpu=gfx90a]`, `/0/4`, or nothing."""
        return self.inside_file + self.case

    @property
    def plain_name(self) -> str:
        """The name without the lane, as in `suite :: hip/a.c[gpu=gfx90a]`."""
        return f"{self.suite.name} :: {self.path}{self.case}"

    @property
    def name(self) -> str:
        name = f"{self.plain_name}:{self.line}" if self.line else self.plain_name
        return f"{name} @{self.lane}" if self.show_lane else name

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
    def output_root(self) -> str:
        """The directory that holds the test's `temp_dir` on every lane and in every case."""
        return self.suite.temp_root or f"{self.exec_dir}/Output"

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
        return os.sep.join(filter(None, parts))

    @property
    def temp_base(self) -> str:
        """`%t` without its `.tmp`."""
        return f"{self.temp_dir}/{self.path.rpartition('/')[2]}"


def case_name(variant: Variant) -> str:
    """Returns a case as it is written after a test's name, such as `[gpu=gfx90a,opt=-O2]`."""
    pairs = ",".join(f"{name}={value}" for name, value in variant)
    return f"[{pairs}]"


def split_case(name: str) -> tuple[str, str]:
    """Splits `a.c[gpu=x]` into `a.c` and `[gpu=x]`. A name with no case comes back whole, with "".

    Both a path and a value may hold brackets: the case of `a[x=1].c[v=b[i=0]]` is `[v=b[i=0]]`.
    """
    if not name.endswith("]"):
        return name, ""
    starts = [found.start() for found in re.finditer(r"\[\w[\w-]*=", name)]
    if not starts:
        return name, ""
    balanced = [start for start in starts if name.count("[", start) == name.count("]", start)]
    start = (balanced or starts)[-1]
    return name[:start], name[start:]


def _file_safe(text: str) -> str:
    """Spells text for a file name so that it needs no quotes. No two texts get the same spelling."""
    return "".join(c if c.isalnum() or c == "-" else f"_{ord(c):x}_" for c in text)
