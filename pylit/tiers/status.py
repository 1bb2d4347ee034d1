"""Collects the state of a project's tiers: each time box with its evidence, and the problems that need putting right.

`pylit status` prints a `TierStatus`, and the HTML and GitHub reports show part of one. Making it changes no file and
runs no test. It only runs the lanes' `version` commands and probes.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from pylit.history import past_results
from pylit.history.past_results import PastResult
from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import TIMEBOX, Lane, Tier
from pylit.model.protocols import Notes
from pylit.model.skip import Skip
from pylit.model.test import Test
from pylit.suite import lanes, skips
from pylit.suite.parts import parts_of
from pylit.suite.project import CONFIG_FILE
from pylit.system.files import is_within, shown
from pylit.system.terminal import printable
from pylit.tiers import policy, switched_off, timebox
from pylit.tiers.evidence import Criteria, LaneEvidence, LaneStatus, evidence_on_lane, latest_on_lane
from pylit.tiers.inventory import Inventory, TieredTest
from pylit.tiers.policy import BoxState
from pylit.tiers.present_setups import present_setups
from pylit.tiers.timebox import Timebox

# More results are read than a lane needs, since some may be of another content hash, toolchain or setup.
_EXTRA_RESULTS_READ = 10


class BoxedTest(NamedTuple):
    """A test that has a time box."""

    test: TieredTest
    box: Timebox
    state: BoxState
    destination: Tier | None  # where a promotion would take it; None if its box is left over or names no tier
    evidence: list[LaneEvidence]  # for each lane of the destination
    failing_lanes: list[str]  # those of them on which its latest result is a failure, however old


class ProblemKind(StrEnum):
    """The values are those of `kind` in `pylit status --json`."""

    UNREADABLE_BOX = "unreadable"
    TEST_WITHOUT_BOX = "no-box"
    BOX_WITHOUT_TEST = "no-test"
    LEFTOVER_BOX = "home"  # the test is back in its original tier, but its .timebox file remains
    UNKNOWN_ORIGIN = "no-home"  # the box's `from` is not a tier
    ID_IN_TWO_TIERS = "two-tiers"
    EXPIRED_SKIP = "expired-skip"
    SKIP_MATCHES_NOTHING = "stale-skip"
    BAD_MARKER = "bad-marker"  # a `TIMEBOX:` that cannot be read, or has nothing to time
    MAKE_RULES_MATCH_NOTHING = "stale-make-test"  # a `[make.test.ID]` whose ID is that of no Makefile test


class TierProblem(NamedTuple):
    kind: ProblemKind
    error: PylitError

    @property
    def is_warning(self) -> bool:
        """Whether `status --check` succeeds in spite of it."""
        return self.kind in (ProblemKind.ID_IN_TWO_TIERS, ProblemKind.TEST_WITHOUT_BOX, ProblemKind.LEFTOVER_BOX)


class TierStatus:
    """The state of the tests at or under the path `scope`. Problems with settings are those of the whole project."""

    def __init__(
        self, inventory: Inventory, scope: str, today: date, notes: Notes, untiered_tests: Sequence[Test] = ()
    ) -> None:
        """Markers are looked for in the tiers, and in `untiered_tests`."""
        self._inventory = inventory
        self._scope = scope
        self._notes = notes
        self._toolchains: dict[str, str] = {}  # by lane, for those that can run here

        self.project = inventory.project
        self.today = today
        self.tests = inventory.under(scope)
        self.problems: list[TierProblem] = []
        self.unrunnable_lanes: set[str] = set()

        box_files = self._find_box_files()
        boxes = self._read_boxes(box_files)
        self._check_boxes_have_tests(box_files)
        self.boxed_tests = self._with_evidence(boxes)  # the earliest due first
        all_tests = [*(test.first_case for test in self.tests), *untiered_tests]
        self.marked_tests, bad_markers = switched_off.marked_tests(all_tests, today)
        self.problems += [TierProblem(ProblemKind.BAD_MARKER, error) for error in bad_markers]
        self._check_ids_are_unique()
        for skip in self.project.skips:
            self._check_skip(skip)
        for test_id in self.project.make_tests:
            self._check_make_rules(test_id)

    def _add_problem(
        self, kind: ProblemKind, path: str | None, cause: str, hint: str | None, line: int | None = None
    ) -> None:
        file = shown(path) if path else None
        self.problems.append(TierProblem(kind, PylitError(cause, file, line, hint)))

    # Time boxes.

    def _find_box_files(self) -> set[str]:
        found: set[str] = set()
        for tier in self.project.tiers:
            for parent, folders, names in os.walk(self.project.tier_dir(tier)):
                folders[:] = [name for name in folders if self._may_hold_tests(parent, name)]
                found.update(f"{parent}/{name}" for name in names if name.endswith(TIMEBOX) and name[0] != ".")
        return found

    def _may_hold_tests(self, parent: str, folder_name: str) -> bool:
        if folder_name.startswith(".") or folder_name in ("Inputs", "Output"):
            return False
        is_a_test = f"{parent}/{folder_name}" in self._inventory.by_file
        return not is_a_test

    def _read_boxes(self, box_files: set[str]) -> list[tuple[TieredTest, Timebox]]:
        boxes = []
        for test in self.tests:
            if timebox.path_of(test.file) not in box_files:
                if policy.needs_boxes(self.project.tiers, test.tier):
                    hint = "`pylit adopt` gives it one."
                    self._add_problem(ProblemKind.TEST_WITHOUT_BOX, test.file, "has no time box", hint)
                continue
            try:
                box = timebox.read(test.file)
            except PylitError as error:
                self.problems.append(TierProblem(ProblemKind.UNREADABLE_BOX, error))
                continue
            if box:
                boxes.append((test, box))
        return boxes

    def _check_boxes_have_tests(self, box_files: set[str]) -> None:
        for path in sorted(box_files):
            if is_within(path, self._scope) and path.removesuffix(TIMEBOX) not in self._inventory.by_file:
                hint = "Put it beside its test, or delete it."
                self._add_problem(ProblemKind.BOX_WITHOUT_TEST, path, "is the time box of no test", hint)

    def _with_evidence(self, boxes: list[tuple[TieredTest, Timebox]]) -> list[BoxedTest]:
        rules = self.project.timebox
        test_ids = (test.id for test, _ in boxes)
        most = rules.passes + _EXTRA_RESULTS_READ
        history = past_results.stored(self.project.state_dir, test_ids, self._notes, most)

        def by_due_date(test_and_box: tuple[TieredTest, Timebox]) -> tuple[date, str]:
            test, box = test_and_box
            return box.due_date, test.file

        boxed_tests = []
        for test, box in sorted(boxes, key=by_due_date):
            destination = self._destination(test, box)
            results = history.get(printable(test.id), [])
            evidence, failing_lanes = self._evidence(test, destination, results) if destination else ([], [])
            state = policy.box_state(box, self.today, rules)
            boxed_tests.append(BoxedTest(test, box, state, destination, evidence, failing_lanes))
        return boxed_tests

    def _destination(self, test: TieredTest, box: Timebox) -> Tier | None:
        """Returns where a promotion would take a test. If its box leads nowhere, it records that as a problem."""
        if not policy.is_below_origin(self.project.tiers, test.tier, box):
            cause = f"is left over: its test is back in {test.tier.name}"
            self._add_problem(ProblemKind.LEFTOVER_BOX, timebox.path_of(test.file), cause, "Delete it.")
            return None
        try:
            return policy.promotion_tier(self.project.tiers, test.tier, box, requested=None)
        except PylitError as error:
            self._add_problem(ProblemKind.UNKNOWN_ORIGIN, test.file, error.cause, error.hint)
            return None

    def _evidence(
        self, test: TieredTest, destination: Tier, results: list[PastResult]
    ) -> tuple[list[LaneEvidence], list[str]]:
        """Returns the evidence on each lane of the destination, and the names of the lanes where the test fails."""
        content_hash = ""
        if results:
            # Hashing a directory that git does not track takes a `make clean`, so its latest result's hash is used.
            content_hash = self._inventory.content_hash(test) or max(results).content
        rules = self.project.timebox
        criteria = Criteria(content_hash, test.case_names, rules.passes, policy.oldest_evidence_day(self.today, rules))
        evidence = []
        failing_lanes = []
        for lane in self.project.lanes_of(destination):
            toolchain = self._toolchain(lane, results)
            setups = {}
            if any(result.setup for result in results if result.lane == lane.name):
                setups = present_setups(self._inventory, test, lane, lane.name not in self.unrunnable_lanes)
            evidence.append(evidence_on_lane(results, criteria._replace(setups=setups), lane.name, toolchain))
            at_any_age = criteria._replace(setups=setups, oldest_day="")
            if evidence_on_lane(results, at_any_age, lane.name, toolchain).status == LaneStatus.FAILED:
                failing_lanes.append(lane.name)
        return evidence, failing_lanes

    def _toolchain(self, lane: Lane, results: list[PastResult]) -> str | None:
        """Returns the lane's present toolchain. If the lane cannot run here, it returns that of its latest result."""
        if lane.name not in self._toolchains and lane.name not in self.unrunnable_lanes:
            try:
                lanes.require_as_committed(self.project, lane)
                self._toolchains[lane.name] = printable(self._inventory.harness.toolchain(self.project, lane))
            except PylitError:
                self.unrunnable_lanes.add(lane.name)
        if lane.name in self._toolchains:
            return self._toolchains[lane.name]
        latest = latest_on_lane(results, lane.name)
        return latest.toolchain if latest else None

    # Ids, skips and `[make.test.ID]`.

    def _check_ids_are_unique(self) -> None:
        by_id: dict[str, list[TieredTest]] = {}
        for test in self._inventory.by_file.values():
            by_id.setdefault(test.id, []).append(test)
        for test_id, tests in by_id.items():
            if len(tests) > 1 and any(is_within(test.file, self._scope) for test in tests):
                tiers = " and in ".join(test.tier.name for test in tests)
                hint = "Rename one, or neither can move to the other's tier."
                self._add_problem(ProblemKind.ID_IN_TWO_TIERS, None, f"{test_id} is in {tiers}", hint)

    def _check_skip(self, skip: Skip) -> None:
        if not skip.holds_on(self.today):
            cause = f"the skip of {', '.join(skip.tests)} ended on {skip.until}"
            hint = "Its tests run again, without blocking. Delete the skip, or give it a later day with `pylit extend`."
            self._add_problem(ProblemKind.EXPIRED_SKIP, skip.file, cause, hint, skip.line)
        unmatched = dict.fromkeys(skip.tests)
        for test in self._all_tests():
            for pattern in skips.patterns_naming(skip, test):
                unmatched.pop(pattern, None)
            if not unmatched:
                return
        for pattern in unmatched:
            cause = f"the skip of {pattern} matches no test"
            hint = "A pattern is matched against test ids, which leave out the tier. Correct it, or delete it."
            self._add_problem(ProblemKind.SKIP_MATCHES_NOTHING, skip.file, cause, hint, skip.line)

    def _check_make_rules(self, test_id: str) -> None:
        """With a slip in its id, a test runs the usual steps in place of its own, and may pass unchecked."""
        if test_id in self._directory_test_ids():
            return
        cause = f"[make.test.{test_id}] matches no Makefile test"
        usual_hint = "It takes the id of a test's directory, which leaves out the tier. Correct it, or delete it."
        hint = did_you_mean(test_id, list(self._directory_test_ids())) or usual_hint
        line = _line_of_make_rules(self.project.file, test_id) if self.project.file else None
        self._add_problem(ProblemKind.MAKE_RULES_MATCH_NOTHING, self.project.file, cause, hint, line)

    def _directory_test_ids(self) -> Iterator[str]:
        """Yields the ids in the tiers first, as `_all_tests` does."""
        yield from (test.id for test in self._inventory.by_file.values() if os.path.isdir(test.file))
        for test in self._tests_outside_tiers:
            if os.path.isdir(test.file):
                yield os.path.relpath(test.file, self.project.root)

    def _all_tests(self) -> Iterator[Test]:
        """Yields the tests in the tiers first. The rest of the project is searched only if the caller reads on."""
        in_tiers = [case for test in self._inventory.by_file.values() for case in test.cases]
        yield from in_tiers
        yield from self._tests_outside_tiers
        for test in in_tiers + self._tests_outside_tiers:
            yield from parts_of(test)

    @cached_property
    def _tests_outside_tiers(self) -> list[Test]:
        return [test for test in self._inventory.harness.find([self.project.root]) if not test.tier]


def _line_of_make_rules(file: str, test_id: str) -> int | None:
    from pylit.system.toml_table import load

    settings = load(file)
    if os.path.basename(file) != CONFIG_FILE:
        settings = settings.table("tool").table("pylit")
    return settings.table("make").table("test").error(test_id, "").line
