"""Which project governs a directory: the nearest TOML configuration, or the default tiers."""

import os

from pylit.model.errors import PylitError
from pylit.model.project import Project, Tier
from pylit.system.files import read_bytes, shown

CONFIG_FILE = "pylit.toml"
DEFAULT_TIERS = (Tier("smoke"), Tier("smoke-limbo"), Tier("smoke-dev", blocking=False))


class Projects:
    """Looks projects up. A command has one of these, so that it reads each configuration once."""

    def __init__(self) -> None:
        self._configured: dict[str, Project | None] = {}
        self._known: dict[str, Project | None] = {}

    def governing(self, path: str) -> Project:
        """Returns the project of a path. With no configuration and no tiers, the path's own directory is one."""
        folder = os.path.abspath(path)
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        return self.at(folder) or Project.bare(folder)

    def at(self, folder: str) -> Project | None:
        if folder not in self._known:
            self._known[folder] = self._with_default_tiers(folder, self._nearest_configured(folder))
        return self._known[folder]

    def _nearest_configured(self, folder: str) -> Project | None:
        if folder not in self._configured:
            parent = os.path.dirname(folder)
            own = _configured_in(folder)
            self._configured[folder] = own or (self._nearest_configured(parent) if parent != folder else None)
        return self._configured[folder]

    def _with_default_tiers(self, folder: str, project: Project | None) -> Project | None:
        if project and project.tiers:
            return project
        if _holds_default_tiers(folder):
            return (project or Project.bare(folder))._replace(tiers=DEFAULT_TIERS, tier_root=folder)
        parent = os.path.dirname(folder)
        return project if parent == folder or (project and project.root == folder) else self.at(parent)


def _holds_default_tiers(folder: str) -> bool:
    highest, *others = (os.path.join(folder, tier.name) for tier in DEFAULT_TIERS)
    return os.path.isdir(highest) and any(map(os.path.isdir, others))


def _configured_in(folder: str) -> Project | None:
    own, shared = os.path.join(folder, CONFIG_FILE), os.path.join(folder, "pyproject.toml")
    has_own, has_shared = os.path.lexists(own), _mentions_pylit(shared)
    if not has_own and not has_shared:
        return None
    from pylit.suite.settings import read_project
    from pylit.system.toml_table import load

    tool = load(shared).table("tool") if has_shared else None
    if tool is None or "pylit" not in tool.values:
        return read_project(load(own), own) if has_own else None
    if has_own:
        raise PylitError(
            f"both this and [tool.pylit] in {shown(shared)} configure the suite", shown(own), hint="Keep one of them."
        )
    return read_project(tool.table("pylit"), shared)


def _mentions_pylit(path: str) -> bool:
    """Most pyproject.toml files are about other things, and are not worth parsing."""
    try:
        return b"pylit" in read_bytes(path)
    except OSError:
        return False
