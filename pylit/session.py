"""Configuration, discovery, the run and its reports, wired once for the commands and for pytest."""

import os
import signal
import time
from collections.abc import Callable, Sequence

from pylit.formats.run_lines import RunLines
from pylit.model.errors import PylitError
from pylit.model.events import Consumer, Event, Record, RunEnded, RunInfo, RunStarted
from pylit.model.options import Pace, Request, RunOptions, Selection
from pylit.model.project import MOVE_JOURNAL, Lane, MakeRules, Project
from pylit.model.protocols import Format, LitLoader, Notes
from pylit.model.test import Test
from pylit.report.notes import StderrNotes
from pylit.run.backend import Machines
from pylit.run.interrupts import Interrupts
from pylit.run.pool import Pool
from pylit.run.scheduler import Scheduler
from pylit.suite import lanes, selection
from pylit.suite.discovery import Discovery
from pylit.suite.project import Projects, find_project
from pylit.suite.tree import Formats
from pylit.system import clock
from pylit.system.processes import usable_cores


class Session:
    """The `Harness`."""

    def __init__(self, request: Request | None = None, notes: Notes | None = None) -> None:
        self.request = request or Request()
        self.notes = notes or StderrNotes()
        self._toolchains: dict[tuple[str, str], str] = {}

    def project(self, path: str) -> Project:
        return find_project(path)

    def finish_interrupted_moves(self) -> None:
        """A move between tiers that was killed halfway must not hide tests from a run."""
        projects = Projects()
        for path in self.request.paths:
            project = projects.governing(os.path.abspath(path))
            if project.tiers and os.path.exists(os.path.join(project.state_dir, MOVE_JOURNAL)):
                from pylit.tiers.journal import recover

                recover(project, self.notes)

    def discover(self) -> list[Test]:
        """The tests that the request names."""
        return self._discover(self.request)

    def find(self, paths: Sequence[str], lanes: Sequence[str] = ()) -> list[Test]:
        request = self.request._replace(paths=tuple(paths))
        return self._discover(request._replace(lanes=tuple(lanes), all_lanes=False) if lanes else request)

    def toolchain(self, project: Project, lane: Lane) -> str:
        key = project.root, lane.name
        if key not in self._toolchains:
            self._toolchains[key] = lanes.toolchain(project, lane, self.request.extra_path)
        return self._toolchains[key]

    def choose(self, found: Sequence[Test], wanted: Selection) -> selection.Chosen:
        return selection.choose(found, wanted, self.request.order, self._last_runs)

    def run(
        self,
        tests: Sequence[Test],
        options: RunOptions | None = None,
        pace: Pace | None = None,
        consumers: Sequence[Consumer] = (),
    ) -> RunEnded:
        kept, skipped = selection.without_skipped(tests)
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
        everything = [*tests, *(record.test for record in excluded)]
        if pace.cluster is None or not tests:
            info = self.run_info(everything, options, shard, self.toolchain)
            cores = usable_cores()
            here = Machines(lambda jobs, workers: Pool(jobs, min(workers, len(jobs)), options), cores, cores)
            return self._run_on(here, info, tests, excluded, pace, consumers)
        from pylit.run.cluster import connect

        with connect(self.request._replace(options=options), tests, pace, self.notes) as cluster:
            from pylit.run.cluster.dispatcher import machines

            info = self.run_info(everything, options, shard, cluster.toolchain)
            return self._run_on(machines(cluster), info, tests, excluded, pace, consumers)

    def _run_on(
        self,
        machines: Machines,
        info: RunInfo,
        tests: Sequence[Test],
        excluded: Sequence[Record],
        pace: Pace,
        consumers: Sequence[Consumer],
    ) -> RunEnded:
        if info.shard:
            info = info._replace(shard_pool=selection.shard_pool(tests, excluded))
        selected = len(tests) * pace.repeat
        workers = min(pace.workers or machines.workers, selected)
        history = self._recorders() if pace.record and info.executed else []
        with Interrupts() as interrupts:

            def tell(listeners: Sequence[Consumer], event: Event) -> None:
                for listener in listeners:
                    try:
                        listener(event)
                    except BrokenPipeError:
                        interrupts.note(signal.SIGPIPE)

            everyone, began = [*history, *consumers], time.monotonic()
            tell(everyone, RunStarted(info, selected, selected + len(excluded), workers))
            scheduler = Scheduler(tests, pace, lambda event: tell(everyone, event), interrupts)
            records = (*scheduler.run(machines.open, pace.workers or machines.most), *excluded)
            if scheduler.fault:
                self.notes.error(str(scheduler.fault))
            run = RunEnded(info, records, time.monotonic() - began, scheduler.cut_short, interrupts.received)
            tell(history, run)
            if consumers and any(record.test.tier for record in records):
                from pylit.tiers.notices import notices

                run = run._replace(notices=tuple(notices(run, self.notes)))
            tell(consumers, run)
            return run._replace(signal=interrupts.received)

    def _discover(self, request: Request) -> list[Test]:
        formats = Formats(RunLines, _makefile_format, _is_makefile_test)
        return Discovery(request, formats, self._lit_loader, self.notes).find()

    def _lit_loader(self, request: Request, lane: Lane, project: Project | None) -> LitLoader:
        from pylit.compat.loader import Loader

        return Loader(request, lane, project, self.notes)

    def _last_runs(self, tests: Sequence[Test]) -> Sequence[tuple[float, bool] | None]:
        from pylit.history.timings import last_runs

        return last_runs(tests, self.notes)

    def _recorders(self) -> list[Consumer]:
        from pylit.history.recorder import Recorder

        return [Recorder(self.notes)]

    def run_info(
        self,
        tests: Sequence[Test],
        options: RunOptions,
        shard: tuple[int, int] | None,
        ask: Callable[[Project, Lane], str],
    ) -> RunInfo:
        toolchains: dict[str, str] = {}
        project_lanes: dict[str, None] = {}
        for test in {(id(test.suite.project), test.lane): test for test in tests}.values():
            project = test.suite.project
            project_lanes.update((lane.name, None) for lane in (project.lanes if project else (Lane(),)))
            lane = next((lane for lane in project.lanes if lane.name == test.lane), None) if project else None
            toolchain = ask(project, lane) if project and lane else ""
            if toolchains.setdefault(test.lane, toolchain) != toolchain:
                cause = f"two suites each have a lane '{test.lane}', with different toolchains"
                raise PylitError(cause, hint="Run them one at a time, or rename one of the lanes.")
        return RunInfo(
            id=os.urandom(16).hex(),
            start=time.time(),
            day=clock.today().isoformat() if os.environ.get("PYLIT_TODAY") else "",
            toolchains=toolchains,
            project_lanes=tuple(project_lanes),
            shard=shard,
            executed=not options.no_execute,
            flags=_rerun_flags(self.request, options),
        )


def _makefile_format(rules: MakeRules) -> Format:
    from pylit.formats.makefile import Makefile

    return Makefile(rules)


def _is_makefile_test(folder: str) -> bool:
    from pylit.formats.makefile import is_test

    return is_test(folder)


def _rerun_flags(request: Request, options: RunOptions) -> tuple[str, ...]:
    flags = [f"--param={name}={value}" for name, value in request.params.items()]
    flags += [f"--path={folder}" for folder in request.extra_path]
    if request.config_prefix != "lit":
        flags.append(f"--config-prefix={request.config_prefix}")
    if options.builtin_tools != "auto":
        flags.append(f"--builtin-tools={options.builtin_tools}")
    if options.timeout is not None:
        flags.append(f"--timeout={options.timeout:g}")
    if options.valgrind:
        flags += ["--vg-leak" if request.valgrind_leaks else "--vg", *(f"--vg-arg={a}" for a in request.valgrind_args)]
    return tuple(flags)
