"""Which suite and which configuration govern a directory. Each file is loaded once."""

import os
from collections.abc import Iterable, Mapping

from pylit.compat.api.config import TestingConfig
from pylit.compat.api.lit_config import LitConfig
from pylit.compat.api.tests import TestSuite
from pylit.model.errors import PylitError
from pylit.model.project import Lane

InSuite = tuple[str, ...]


class Suites:
    def __init__(self, lit_config: LitConfig, lane: Lane) -> None:
        self._lit_config = lit_config
        self._lane = lane
        self._suites: dict[str, TestSuite | None] = {}
        self._configs: dict[tuple[TestSuite, InSuite], TestingConfig] = {}
        self._files: dict[int, str] = {}
        self.folders: dict[TestSuite, str] = {}  # where each suite's configuration was found

    def enclosing(self, path: str) -> tuple[TestSuite, InSuite] | None:
        """The nearest suite at or above a path, and the path inside it. A path in a build tree need not exist."""
        inside: InSuite = ()
        while not (suite := self.rooted_at(path)):
            path, name = os.path.split(path)
            if not name:
                return None
            inside = (name, *inside)
        return suite, inside

    def rooted_at(self, folder: str) -> TestSuite | None:
        file = _first(folder, (*self._lit_config.site_config_names, *self._lit_config.config_names))
        if not file:
            return None
        key = os.path.realpath(folder)
        if key not in self._suites:
            suite = self._suites[key] = self._load_suite(folder, file)
            self.folders[suite] = folder
        return self._suites[key]

    def config_for(self, suite: TestSuite, folder: InSuite) -> TestingConfig:
        """The configuration above, or a copy of it that this directory's local file has changed."""
        if (suite, folder) not in self._configs:
            config = self.config_for(suite, folder[:-1]) if folder else suite.config
            if file := _first(suite.getSourcePath(folder), self._lit_config.local_config_names):
                config = self._load(_copy(config, file), file)
            self._configs[suite, folder] = config
        return self._configs[suite, folder]

    def file_of(self, config: TestingConfig) -> str | None:
        """The file that was last loaded into a configuration."""
        return self._files.get(id(config))

    def _load_suite(self, folder: str, file: str) -> TestSuite:
        stand_ins = self._lit_config.params.get("config_map")
        if isinstance(stand_ins, Mapping):
            file = stand_ins.get(os.path.realpath(file)) or os.path.realpath(file)
        config = TestingConfig.fromdefaults(self._lit_config)
        config.environment.update((name, value) for name, value in self._lane.env.items() if name != "PATH")
        config.available_features.update(self._lane.features)
        self._load(config, file)
        source_root = os.path.realpath(config.test_source_root or folder)
        return TestSuite(config.name, source_root, os.path.realpath(config.test_exec_root or folder), config)

    def _load(self, config: TestingConfig, file: str) -> TestingConfig:
        self._files[id(config)] = file
        return self._lit_config.load_config(config, file)


def _first(folder: str, names: Iterable[str]) -> str | None:
    for name in names:
        if os.access(path := os.path.join(folder, name), os.F_OK):
            return path
    return None


def _copy(config: TestingConfig, file: str) -> TestingConfig:
    from copy import deepcopy

    try:
        return deepcopy(config)
    except TypeError as error:
        hint = "Keep modules, open files and locks out of `config`."
        raise PylitError(f"the configuration above this one cannot be copied: {error}", file, hint=hint) from None
