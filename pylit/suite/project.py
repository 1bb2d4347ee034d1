"""Finds the project that a directory belongs to, by looking in it and then in each directory above it.

The nearest pylit.toml, or pyproject.toml with `[tool.pylit]`, gives the project's settings. If that declares no tiers,
or if there is no such file, a directory that holds `smoke/` and one of the other default tiers gives it those.
"""

import os
from typing import TYPE_CHECKING

from pylit.model.errors import PylitError
from pylit.model.project import LOCAL_FILE, Project, Tier
from pylit.system.files import read_bytes, shown

if TYPE_CHECKING:
    from pylit.system.toml_table import TomlTable

CONFIG_FILE = "pylit.toml"
DEFAULT_TIERS = (Tier("smoke"), Tier("smoke-limbo"), Tier("smoke-dev", blocking=False))


class Projects:
    """Looks projects up. A command has one of these, so that it reads each configuration once."""

    def __init__(self) -> None:
        # Both are by directory. The first has only what the files say, and the second has the default tiers too.
        self._configured: dict[str, Project | None] = {}
        self._projects: dict[str, Project | None] = {}
        self._warnings: list[str] = []

    def take_warnings(self) -> list[str]:
        """Returns the warnings about the files that were read since the last call."""
        warnings, self._warnings = self._warnings, []
        return warnings

    def governing(self, path: str) -> Project:
        """Returns the project of any path. If it belongs to none, its own directory is taken as a project."""
        folder = os.path.abspath(path)
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        return self.at(folder) or Project.bare(folder)

    def at(self, folder: str) -> Project | None:
        """Returns the project of an absolute directory, or None if it has neither a configuration nor tiers."""
        if folder not in self._projects:
            self._projects[folder] = self._find(folder)
        return self._projects[folder]

    def _find(self, folder: str) -> Project | None:
        configured = self._nearest_configured(folder)
        if configured and configured.tiers:
            return configured
        if _holds_default_tiers(folder):
            project = configured or Project.bare(folder)
            return project._replace(tiers=DEFAULT_TIERS, tier_root=folder)
        # The search for default tiers goes no higher than the configuration.
        parent = os.path.dirname(folder)
        if parent == folder or (configured and configured.root == folder):
            return configured
        return self.at(parent)

    def _nearest_configured(self, folder: str) -> Project | None:
        if folder not in self._configured:
            project = _read_configuration_in(folder)
            if project:
                self._warnings += project.warnings
            elif os.path.lexists(stray := os.path.join(folder, LOCAL_FILE)):
                self._warnings.append(f"{shown(stray)} is not read, since there is no {CONFIG_FILE} beside it")
            parent = os.path.dirname(folder)
            if project is None and parent != folder:
                project = self._nearest_configured(parent)
            self._configured[folder] = project
        return self._configured[folder]


def _holds_default_tiers(folder: str) -> bool:
    highest, *lower = (os.path.join(folder, tier.name) for tier in DEFAULT_TIERS)
    return os.path.isdir(highest) and any(map(os.path.isdir, lower))


def _read_configuration_in(folder: str) -> Project | None:
    pylit_toml = os.path.join(folder, CONFIG_FILE)
    pyproject = os.path.join(folder, "pyproject.toml")
    has_pylit_toml = os.path.lexists(pylit_toml)
    pyproject_mentions_pylit = _mentions_pylit(pyproject)
    if not has_pylit_toml and not pyproject_mentions_pylit:
        return None
    from pylit.system.toml_table import load

    if pyproject_mentions_pylit:
        tools = load(pyproject).table("tool")
        if "pylit" in tools.values:
            if has_pylit_toml:
                cause = f"both this and [tool.pylit] in {shown(pyproject)} configure the suite"
                raise PylitError(cause, shown(pylit_toml), hint="Keep one of them.")
            return _read(tools.table("pylit"), pyproject)
    return _read(load(pylit_toml), pylit_toml) if has_pylit_toml else None


def _read(table: "TomlTable", path: str) -> Project:
    from pylit.suite.settings import read_project

    project = read_project(table, path)
    local_path = os.path.join(project.root, LOCAL_FILE)
    has_local_file = os.path.lexists(local_path)
    env_and_path = "".join(text for lane in project.lanes for text in (*lane.env.values(), *lane.written_path))
    may_need_warning = "$" in env_and_path or "~" in env_and_path
    if not (has_local_file or "%{env:" in table.source or may_need_warning):
        return project
    from pylit.suite.machine import on_this_machine

    return on_this_machine(project, table, local_path if has_local_file else None)


def _mentions_pylit(path: str) -> bool:
    """Most pyproject.toml files are about other things, and this saves parsing them."""
    try:
        return b"pylit" in read_bytes(path)
    except OSError:
        return False
