"""Runs tests as if some files held other text, and records every call of FileCheck and diff.

That other text is a draft. The drafts are written to a scratch directory, which an environment variable names. pylit's
FileCheck, diff and split-file look there before they read a file (see `builtins/drafts.py`). Other tools, such as the
compiler, still read the original.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Self

from pylit.builtins import programs
from pylit.builtins.call import DRAFTS_VARIABLE
from pylit.builtins.drafts import draft_path
from pylit.model.events import Record
from pylit.model.options import Pace, RunOptions
from pylit.model.outcome import SKIPPED
from pylit.model.protocols import Harness
from pylit.model.test import Test
from pylit.system.files import make_scratch_dir, remove_tree, shown, write_atomically


class TrialKey(NamedTuple):
    """Identifies a test from one run to the next. A `Test` cannot, since it holds settings that a trial changes."""

    file: str
    case: str
    lane: str


def key_of(test: Test) -> TrialKey:
    return TrialKey(test.file, test.case, test.lane)


def name_of(test: Test) -> str:
    """Returns a name such as `gpu/a.c[opt=-O2] on mi300`."""
    on_lane = f" on {test.lane}" if test.own_lane else ""
    return f"{shown(test.file)}{test.case}{on_lane}"


def has_failed(record: Record) -> bool:
    """A test that the run never reached counts as failed, since it proves nothing about an edit."""
    return record.outcome.code.is_failure or record.outcome.code == SKIPPED


class Interrupted(Exception):
    """Raised when a signal, such as that of Ctrl-C, has ended a run."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal


class Trial:
    """Runs tests on drafts. It is a context manager, which owns the scratch directory.

    Its runs stay out of the history, since a pass on a draft is no evidence about the real test.
    """

    def __init__(self, harness: Harness, options: RunOptions, workers: int | None) -> None:
        self.harness = harness
        self._options = options._replace(builtin_tools="always", observe=True, keep_checks=True, no_execute=False)
        self._pace = Pace(workers=workers, record=False)
        self._file_by_draft_path: dict[str, str] = {}  # for every draft so far, even one that has been withdrawn
        self._scratch = ""

    def __enter__(self) -> Self:
        self._scratch = make_scratch_dir()
        # bash and make start `diff` from PATH, so they need a program there that knows of the drafts.
        programs.install(f"{self._scratch}/bin", {"diff": "observed-diff"})
        return self

    def __exit__(self, *_: object) -> None:
        remove_tree(self._scratch)

    def run(
        self, tests: Sequence[Test], drafts: Mapping[str, bytes], with_pipefail: Collection[TrialKey] = ()
    ) -> list[Record]:
        """Runs the tests, with the text in `drafts` for each of those files. Raises `Interrupted`.

        The tests in `with_pipefail` fail if any command of a pipeline does. Without that, `cc a.c | FileCheck a.c`
        under bash would pass on a draft that was fitted to the output of a failed `cc`.
        """
        self._replace_drafts(drafts)
        prepared = []
        for test in self._with_drafts_visible(tests):
            needs_pipefail = key_of(test) in with_pipefail
            prepared.append(test.format.with_pipefail(test, self._scratch) if needs_pipefail else test)
        run = self.harness.run(prepared, self._options, self._pace)
        if run.signal:
            raise Interrupted(run.signal)
        originals = {key_of(test): test for test in tests}
        return [record._replace(test=originals.get(key_of(record.test), record.test)) for record in run.records]

    def file_of(self, path: str) -> str:
        """Returns the real path of a file, or for the path of a draft, the file that it stands for."""
        return self._file_by_draft_path.get(path) or os.path.realpath(path)

    def _replace_drafts(self, drafts: Mapping[str, bytes]) -> None:
        for path in self._file_by_draft_path:
            if os.path.exists(path):
                os.unlink(path)
        for file, text in drafts.items():
            path = draft_path(self._scratch, file)
            self._file_by_draft_path[path] = file
            write_atomically(path, text)

    def _with_drafts_visible(self, tests: Sequence[Test]) -> list[Test]:
        """Returns the tests, each with an environment that leads its tools to the scratch directory."""
        new_envs: dict[int, Mapping[str, str]] = {}  # tests that shared one environment go on sharing one
        changed = []
        for test in tests:
            env = test.settings.env
            if id(env) not in new_envs:
                path = f"{self._scratch}/bin{os.pathsep}{env.get('PATH', os.defpath)}"
                new_envs[id(env)] = {**env, DRAFTS_VARIABLE: self._scratch, "PATH": path}
            settings = test.settings._replace(env=new_envs[id(env)])
            changed.append(test._replace(settings=settings))
        return changed
