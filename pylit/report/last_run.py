"""Keeps the failures of the last run in `.pylit/last-run.json`, for `pylit triage`, `--cause` and `--failed`.

The file is a result file that has only the failures, and an explanation for only one of each cause. Its key `here` adds
what is needed to find those tests again on this machine. A run with no failure leaves the file empty, if there is one.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from glob import escape, glob
from hashlib import blake2b
from operator import call
from typing import Any, NamedTuple

from pylit.model.cause import LAST_RUN
from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import NOT_RUN
from pylit.model.project import LIT_CONFIGS, LIT_SITE_CONFIGS, STATE_DIR, Project
from pylit.model.test import Test
from pylit.report import result_file
from pylit.report.causes import group_by_cause
from pylit.report.explain import Style, explain, rerun_hint
from pylit.system.files import ensure_state_dir, read_bytes, shown, write_atomically

_DEEPEST_SUITE = 4  # how many directories down to look for the last run of a suite that has no pylit.toml


class Place(NamedTuple):
    """Where a failed test is on this machine. A result file's own paths are relative, and spelled for display."""

    file: str  # `Test.file`
    case: str
    lane: str
    path: str  # with which pylit finds the test; in a build directory, this is not its file
    main_file: str
    digest: str  # of the main file, if the result has no content hash to tell whether the test was edited

    @property
    def key(self) -> tuple[str, str, str]:
        return self.file, self.case, self.lane


class Failure(NamedTuple):
    record: Record
    place: Place


class LastRun(NamedTuple):
    run: RunEnded  # its records are the failures
    places: Sequence[Place]  # one for each record
    lanes: Sequence[str]  # those of pylit.toml that ran
    flags: Mapping[str, Any]  # the values of --param and of the other flags that set the suite up

    @property
    def failures(self) -> list[Failure]:
        return list(map(Failure, self.run.records, self.places))


def key_of(test: Test) -> tuple[str, str, str]:
    """Returns `Place.key`. The cases of a GoogleTest program share one, and so are run again together."""
    return test.file, test.case, test.lane


def digest_of(path: str) -> str:
    try:
        return blake2b(read_bytes(path), digest_size=8).hexdigest() if os.path.isfile(path) else ""
    except OSError:
        return ""


# Writing.


def of_run(run: RunEnded, flags: Mapping[str, Any]) -> LastRun:
    examples = {id(group.example) for group in group_by_cause(run.records)}
    style = Style(flags=run.info.flags)
    records, places = [], []
    for record in run.records:
        test, outcome, _ = record
        if outcome.code.is_failure:
            text = explain(record, style) if id(record) in examples else ""
            rerun = rerun_hint(record, style.flags) if text else ""
            records.append(record._replace(outcome=outcome._replace(explanation=text, rerun_command=rerun)))
            main_file = test.format.main_file(test)
            places.append(
                Place(*key_of(test), test.rerun.path, main_file, "" if outcome.content else digest_of(main_file))
            )
    lanes = dict.fromkeys(record.test.lane for record in run.records if record.test.own_lane)
    return LastRun(run._replace(records=tuple(records)), places, list(lanes), flags)


def amended(earlier: LastRun, run: RunEnded) -> LastRun:
    """Returns the last run after some of its failures were run again. The others stay, with their causes."""
    ran = {key_of(record.test) for record in run.records if record.outcome.code not in NOT_RUN}
    failures = [failure for failure in earlier.failures if failure.place.key not in ran]
    again = of_run(run, earlier.flags)
    failures += again.failures
    info = run.info._replace(toolchains={**earlier.run.info.toolchains, **run.info.toolchains})
    joined = run._replace(info=info, records=tuple(failure.record for failure in failures))
    lanes = dict.fromkeys([*earlier.lanes, *again.lanes])
    return LastRun(joined, [failure.place for failure in failures], list(lanes), earlier.flags)


def write(last: LastRun, state_dirs: Sequence[str]) -> None:
    """The file is only a convenience. Where it cannot be written, the history has warned of that already."""
    document = result_file.document(last.run)
    document["here"] = {"places": last.places, "lanes": last.lanes, "flags": last.flags}
    data = json.dumps(document, default=call).encode()
    for state_dir in state_dirs:
        try:
            ensure_state_dir(state_dir)
            write_atomically(os.path.join(state_dir, LAST_RUN), data)
        except OSError:
            continue


# Reading.


def read(project: Project) -> LastRun | None:
    """Returns the last run in the project of a directory, or None if it had no failure or there has been none."""
    path = max(filter(os.path.isfile, _possible_files(project)), key=os.path.getmtime, default=None)
    if path is None or not os.path.getsize(path):
        return None
    hint = "Run the tests again."
    try:
        run = result_file.read(shown(path))
        here = json.loads(read_bytes(path))["here"]
        places = [Place(*map(str, place)) for place, _ in zip(here["places"], run.records, strict=True)]
        return LastRun(run, places, list(map(str, here["lanes"])), dict(here["flags"]))
    except PylitError as error:
        raise PylitError(error.cause, error.file, error.line, hint) from None
    except (LookupError, TypeError, ValueError):
        raise PylitError("is damaged", shown(path), hint=hint) from None


def _possible_files(project: Project) -> Iterator[str]:
    """Tests with no project keep their state beside them or at the top of their lit suite, below or above."""
    yield os.path.join(project.state_dir, LAST_RUN)
    if project.file or project.tiers:
        return
    for depth in range(1, _DEEPEST_SUITE + 1):
        yield from glob(os.path.join(escape(project.root), *"*" * depth, STATE_DIR, LAST_RUN))
    folder = project.root
    while folder != (folder := os.path.dirname(folder)):
        if any(os.path.exists(os.path.join(folder, name)) for name in (*LIT_SITE_CONFIGS, *LIT_CONFIGS)):
            yield os.path.join(folder, STATE_DIR, LAST_RUN)
