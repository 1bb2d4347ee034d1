"""Runs tests as if some files held other text, and sees every call of FileCheck and diff."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Self

from pylit.builtins import programs
from pylit.builtins.call import DRAFTS_VARIABLE
from pylit.builtins.drafts import draft_path
from pylit.model.events import Record
from pylit.model.options import Pace, RunOptions
from pylit.model.protocols import Harness
from pylit.model.test import Test
from pylit.system.files import make_scratch_dir, remove_tree, write_atomically

Key = tuple[str, str, str]


def key_of(test: Test) -> Key:
    return test.file, test.case, test.lane


class Interrupted(Exception):
    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal


class Trial:
    """A context manager. Its runs stay out of the history, since a draft's pass is no evidence."""

    def __init__(self, harness: Harness, options: RunOptions, workers: int | None) -> None:
        self.harness = harness
        self._options = options._replace(builtin_tools="always", observe=True, keep_checks=True, no_execute=False)
        self._pace = Pace(workers=workers, record=False)
        self._files: dict[str, str] = {}  # the file of each draft that there has been
        self._folder = ""

    def __enter__(self) -> Self:
        self._folder = make_scratch_dir()
        programs.install(f"{self._folder}/bin", {"diff": "observed-diff"})
        return self

    def __exit__(self, *_: object) -> None:
        remove_tree(self._folder)

    def run(self, tests: Sequence[Test], drafts: Mapping[str, bytes], strict: Collection[Key] = ()) -> list[Record]:
        """In the `strict` tests a tool that fails in a pipeline fails the test. Raises `Interrupted`."""
        for path in self._files:
            if os.path.exists(path):
                os.unlink(path)
        for file, text in drafts.items():
            self._files[path := draft_path(self._folder, file)] = file
            write_atomically(path, text)
        environments: dict[int, Mapping[str, str]] = {}
        tried = [self._prepared(test, environments, key_of(test) in strict) for test in tests]
        run = self.harness.run(tried, self._options, self._pace)
        if run.signal:
            raise Interrupted(run.signal)
        given = {key_of(test): test for test in tests}
        return [record._replace(test=given.get(key_of(record.test), record.test)) for record in run.records]

    def file_of(self, path: str) -> str:
        """The file that a path, which may be a draft's, stands for."""
        return self._files.get(path) or os.path.realpath(path)

    def _prepared(self, test: Test, environments: dict[int, Mapping[str, str]], strict: bool) -> Test:
        settings, env = test.settings, test.settings.env
        path = f"{self._folder}/bin{os.pathsep}{env.get('PATH', os.defpath)}"
        settings = settings._replace(
            env=environments.setdefault(id(env), {**env, DRAFTS_VARIABLE: self._folder, "PATH": path})
        )
        test = test._replace(settings=settings)
        return test.format.with_pipefail(test, self._folder) if strict else test
