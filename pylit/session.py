"""Wires the layers together, for the commands and for pytest: configuration, discovery, selection and the run.

A command makes one `Session`. It is the `Harness` that the tier commands and `update` are given, so those can find and
run tests without knowing how.
"""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial

from pylit.model.errors import PylitError
from pylit.model.events import Consumer, Judge, Record, RunEnded, RunInfo
from pylit.model.options import RUN_SKIPPED, Pace, Request, RunOptions, Selection
from pylit.model.outcome import XPASS
from pylit.model.project import MOVE_JOURNAL, UPDATE_BACKUP, Lane, Project
from pylit.model.protocols import LitLoader, Notes
from pylit.model.test import Test, TreeFormat
from pylit.report.notes import StderrNotes
from pylit.run.backend import Machines
from pylit.run.interrupts import Interrupts
from pylit.run.pool import Pool
from pylit.run.scheduler import Scheduler
from pylit.suite import lanes, selection
from pylit.suite.discovery import Discovery
from pylit.suite.project import Projects
from pylit.system import clock
from pylit.system.git_head import head_commit
from pylit.system.processes import usable_cores


class Session:
    def __init__(
        self, request: Request | None = None, notes: Notes | None = None, projects: Projects | None = None
    ) -> None:
        """A second session in one command is given the first one's `projects`, so that no file is read twice."""
        self.request = request or Request()
        self.notes = notes or StderrNotes()
        self.projects = projects or Projects()
        self.judge: Judge | None = None  # of each failure; --baseline sets it
        self._toolchains: dict[tuple[str, str], str] = {}  # by project root and lane

    # Finding tests.

    def project(self, path: str) -> Project:
        return self.projects.governing(path)

    def finish_interrupted_moves(self) -> None:
        """A move between tiers that was killed halfway must not hide tests from a run."""
        for project in map(self.project, self.request.paths):
            if project.tiers and os.path.exists(os.path.join(project.state_dir, MOVE_JOURNAL)):
                from pylit.tiers.journal import recover

                recover(project, self.notes)

    def discover(self) -> list[Test]:
        """Returns the tests that the request names, without any unproved edit that a killed `update` left in them."""
        tests = self._discover(self.request)
        for state_dir in {test.suite.state_dir for test in tests}:
            if os.path.exists(os.path.join(state_dir, UPDATE_BACKUP)):
                from pylit.authoring.update.backups import restore_after_kill

                restore_after_kill(state_dir, self.notes)
        return tests

    def find(self, paths: Sequence[str], lanes: Sequence[str] = ()) -> list[Test]:
        request = self.request._replace(paths=tuple(paths))
        if lanes:
            request = request._replace(lanes=tuple(lanes), all_lanes=False)
        return self._discover(request)

    def choose(self, found: Sequence[Test], wanted: Selection) -> selection.Chosen:
        return selection.choose(found, wanted, self.request.order, self._last_runs, self.request.run_skipped)

    def _discover(self, request: Request) -> list[Test]:
        return Discovery(request, self.projects, _tree_formats, self._lit_loader, self.notes).find()

    def _lit_loader(self, request: Request, lane: Lane, project: Project | None) -> LitLoader:
        from pylit.compat.loader import Loader

        return Loader(request, lane, project, self.notes)

    def _last_runs(self, tests: Sequence[Test]) -> Sequence[tuple[float, bool] | None]:
        from pylit.history.timings import last_runs

        return last_runs(tests, self.notes)

    # Running them.

    def toolchain(self, project: Project, lane: Lane) -> str:
        key = project.root, lane.name
        if key not in self._toolchains:
            self._toolchains[key] = lanes.toolchain(project, lane, self.request.extra_path)
        return self._toolchains[key]

    def run(
        self,
        tests: Sequence[Test],
        options: RunOptions | None = None,
        pace: Pace | None = None,
        consumers: Sequence[Consumer] = (),
    ) -> RunEnded:
        kept, skipped = selection.without_skipped(tests, self.request.run_skipped)
        return self.run_chosen(kept, skipped, options or self.request.options, pace or Pace(), consumers)

    def run_chosen(
        self,
        tests: Sequence[Test],
        excluded: Sequence[Record],
        options: RunOptions,
        pace: Pace,
        consumers: Sequence[Consumer],
        shard: tuple[int, int] | None = None,
    ) -> RunEnded:
        """Runs the tests, here or on a cluster. `excluded` are those that selection left out."""
        options = self._with_flags(options)

        def run_on(machines: Machines, toolchain_of: Callable[[Project, Lane], str]) -> RunEnded:
            info = self._run_info([*tests, *(record.test for record in excluded)], options, toolchain_of)
            if shard:
                info = info._replace(shard=shard, shard_pool=selection.shard_pool(tests, excluded))
            with Interrupts() as interrupts:
                all_consumers = [*self._history(info, pace), *consumers]
                scheduler = Scheduler(tests, machines, info, pace, all_consumers, interrupts, self.judge)
                scheduler.start(excluded)
                scheduler.run_all()
                if scheduler.error:
                    self.notes.error(str(scheduler.error))
                return scheduler.finish(self._for_reports if consumers else None)

        if pace.cluster is None or not tests:
            return run_on(_this_machine(options), self.toolchain)
        from pylit.run.cluster import connect

        with connect(self.request._replace(options=options), tests, pace, self.notes) as cluster:
            from pylit.run.cluster.dispatcher import machines

            return run_on(machines(cluster), cluster.toolchain)

    def start_run(self, tests: Sequence[Test]) -> Scheduler:
        """Starts a run whose caller asks for each test in turn, and handles the signals itself, as pytest does.

        Raises `PylitError` if a lane of the tests cannot run here.
        """
        options, pace = self._with_flags(self.request.options), Pace(workers=1)
        info = self._run_info(tests, options, self.toolchain)
        scheduler = Scheduler(tests, _this_machine(options), info, pace, self._history(info, pace), Interrupts())
        scheduler.start()
        return scheduler

    def _for_reports(self, run: RunEnded) -> RunEnded:
        """Adds what only a report would show: the notices, and which failures are new."""
        if any(record.outcome.code.is_failure for record in run.records):
            from pylit.history.novelty import with_novelty

            run = with_novelty(run, self.notes)
        return run._replace(notices=tuple(self.timebox_notices(run)))

    def timebox_notices(self, run: RunEnded) -> list[str]:
        """Returns the lines about time boxes for the end of a run's summary."""
        may_have_box = any(test.tier or test.switched_off or outcome.code == XPASS for test, outcome, _ in run.records)
        if not may_have_box and not self.request.run_skipped:
            return []
        from pylit.tiers.notices import notices

        return notices(run, self.notes, self.request.run_skipped)

    def _with_flags(self, options: RunOptions) -> RunOptions:
        return options._replace(flags=rerun_flags(self.request._replace(options=options)))

    def _history(self, info: RunInfo, pace: Pace) -> list[Consumer]:
        """Returns the consumer that records the run, or none if the run is to stay out of the history."""
        if not (pace.record and info.executed):
            return []
        from pylit.history.recorder import Recorder

        return [Recorder(self.notes)]

    def _run_info(
        self, tests: Sequence[Test], options: RunOptions, toolchain_of: Callable[[Project, Lane], str]
    ) -> RunInfo:
        toolchains: dict[str, str] = {}
        project_lanes: list[str] = []
        one_of_each_lane = {(id(test.suite.project), test.lane): test for test in tests}
        for test in one_of_each_lane.values():
            project = test.suite.project or Project.bare(test.suite.source_root)
            project_lanes += [lane.name for lane in project.lanes]
            lane = next((lane for lane in project.lanes if lane.name == test.lane), None)
            toolchain = toolchain_of(project, lane) if lane and test.suite.project else ""
            if toolchains.setdefault(test.lane, toolchain) != toolchain:
                cause = f"two suites each have a lane '{test.lane}', with different toolchains"
                raise PylitError(cause, hint="Run them one at a time, or rename one of the lanes.")
        return RunInfo(
            id=os.urandom(16).hex(),
            start=time.time(),
            day=clock.today().isoformat() if os.environ.get("PYLIT_TODAY") else "",
            toolchains=toolchains,
            project_lanes=tuple(dict.fromkeys(project_lanes)),
            executed=not options.no_execute,
            flags=options.flags,
            commit=head_commit(tests[0].suite.source_root) if tests else "",
        )


def _tree_formats() -> Sequence[TreeFormat]:
    from pylit.formats.registry import TREE_FORMATS

    return TREE_FORMATS


def _this_machine(options: RunOptions) -> Machines:
    cores = usable_cores()
    return Machines(open=partial(Pool, options=options), workers=cores, most=cores)


def rerun_flags(request: Request) -> tuple[str, ...]:
    """Returns the flags that a command needs, besides a path and a lane, to run a test as this request does."""
    options = request.options
    flags = [f"--param={name}={value}" for name, value in request.params.items()]
    if request.launch.script:
        flags.append(f"--launcher={request.launch.script}")
    flags += [f"--path={folder}" for folder in request.extra_path]
    if request.config_prefix != "lit":
        flags.append(f"--config-prefix={request.config_prefix}")
    if options.builtin_tools != "auto":
        flags.append(f"--builtin-tools={options.builtin_tools}")
    if options.timeout is not None:
        flags.append(f"--timeout={options.timeout:g}")
    if options.valgrind:
        flags.append("--vg-leak" if request.valgrind_leaks else "--vg")
        flags += [f"--vg-arg={argument}" for argument in request.valgrind_args]
    if request.run_skipped:
        flags.append(RUN_SKIPPED)
    return tuple(flags)
