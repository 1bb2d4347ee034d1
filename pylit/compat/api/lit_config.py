"""`lit_config`: what a configuration is told about the run, and how it talks to the user."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from pylit.compat import faults
from pylit.model.errors import PylitError

if TYPE_CHECKING:
    from pylit.compat.api.config import TestingConfig
    from pylit.model.options import RunOptions
    from pylit.model.protocols import Notes

__all__ = ["LitConfig"]

_LEVELS = ("fatal", "error", "warning", "note")


class LitConfig:
    """One for each lane. A suite may make another, as libc++ does to probe its compiler, so every argument is lit's."""

    maxIndividualTestTimeIsSupported = (True, "")

    def __init__(
        self,
        progname: str = "pylit",
        path: Iterable[str] = (),
        params: Mapping[str, Any] = {},
        config_prefix: str | None = None,
        valgrindArgs: Iterable[str] = (),
        maxIndividualTestTime: float | None = None,
        notes: Notes | None = None,
        **others: Any,
    ) -> None:
        self.progname = progname
        self.path = [str(folder) for folder in path]
        self.params = dict(params)
        self.config_prefix = config_prefix or "lit"
        self.suffixes = ["cfg.py", "cfg"]
        self.config_names = [f"{self.config_prefix}.{suffix}" for suffix in self.suffixes]
        self.site_config_names = [f"{self.config_prefix}.site.{suffix}" for suffix in self.suffixes]
        self.local_config_names = [f"{self.config_prefix}.local.{suffix}" for suffix in self.suffixes]
        self.valgrindUserArgs = list(valgrindArgs)
        self.valgrindArgs: list[str] = []
        self.forced_timeout = maxIndividualTestTime  # from the command line, which no suite overrides
        self.maxIndividualTestTime = maxIndividualTestTime or 0
        self.maxRetriesPerTest: int | None = None
        self.parallelism_groups: dict[str, int | None] = {}
        self.test_updaters: list[object] = []
        self.useValgrind = self.valgrindLeakCheck = self.noExecute = self.debug = self.quiet = self.isWindows = False
        self.per_test_coverage = self.update_tests = self.portable_ids = False
        self.gtest_sharding = True
        self.order = "smart"
        self.diagnostic_level = "note"
        self.bashPath: str | None = None
        self.numErrors = self.numWarnings = 0
        self._notes = notes
        self._outputs: dict[str, Any] = {}
        self.__dict__.update(others)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "maxIndividualTestTime" and not (value is None or (isinstance(value, int | float) and value >= 0)):
            self.fatal(f"maxIndividualTestTime must be a number of seconds from 0 up, not {value!r}")
        if name == "per_test_coverage" and not isinstance(value, bool):
            self.fatal(f"per_test_coverage must be True or False, not {value!r}")
        super().__setattr__(name, value)

    def __deepcopy__(self, memo: object) -> LitConfig:
        return self  # a `config` that holds it is copied for each local configuration

    def load_config(self, config: TestingConfig, path: str) -> TestingConfig:
        config.load_from_path(path, self)
        return config

    def substitute(self, string: str) -> str:
        try:
            return string % self.params
        except KeyError as missing:
            name = missing.args[0]
            self.fatal(f"the parameter '{name}' is not set: give --param {name}=VALUE")

    def getBashPath(self) -> str:
        from pylit.compat.api.util import which

        if self.bashPath is None:
            self.bashPath = which("bash", os.pathsep.join(self.path)) or which("bash") or ""
        return self.bashPath

    def getToolsPath(self, dir: str | None, paths: str, tools: Sequence[str]) -> str | None:
        from pylit.compat.api.util import whichTools

        return whichTools(tools, dir if dir and os.path.isabs(dir) and os.path.isdir(dir) else paths)

    def run_command_cached(self, cmd: str | Sequence[str], allow_failure: bool = False, **kwargs: Any) -> Any:
        """A command's standard output, or None if it fails and may."""
        import subprocess

        key = repr((cmd, allow_failure, kwargs))
        if key not in self._outputs:
            try:
                self._outputs[key] = subprocess.run(cmd, capture_output=True, check=True, **kwargs).stdout
            except (OSError, subprocess.CalledProcessError) as error:
                if not allow_failure:
                    self.fatal(f"cannot run {cmd}: {error} {os.fsdecode(getattr(error, 'stderr', ''))}".strip())
                self._outputs[key] = None
        return self._outputs[key]

    def diagnostic_level_enabled(self, kind: str) -> bool:
        return self.debug if kind == "debug" else _LEVELS.index(kind) <= _LEVELS.index(self.diagnostic_level)

    def dbg(self, message: object) -> None:
        if self.debug:
            self._say("debug", message)

    def note(self, message: object) -> None:
        self._say("note", message)

    def warning(self, message: object) -> None:
        self.numWarnings += 1
        self._say("warning", message)

    def error(self, message: object) -> None:
        self.numErrors += 1
        self._say("error", message)

    def fatal(self, message: object) -> NoReturn:
        raise faults.Fatal(PylitError(str(message), *faults.caller()))

    def _say(self, level: str, message: object) -> None:
        text = str(PylitError(str(message), *faults.caller()))
        if self._notes:
            getattr(self._notes, level)(text)
        else:
            print(f"{self.progname}: {level}: {text}", file=sys.stderr)


def amend(options: RunOptions, lit_config: Any) -> RunOptions:
    """The run's options, with what the suite has changed of them. A suite may hand in an object of its own."""
    return options._replace(
        no_execute=getattr(lit_config, "noExecute", False),
        per_test_coverage=getattr(lit_config, "per_test_coverage", False),
        valgrind=tuple(lit_config.valgrindArgs) if getattr(lit_config, "useValgrind", False) else (),
    )
