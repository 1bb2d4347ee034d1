"""Keeps what a suite's Python code does to the process away from pylit, from pytest and from other lanes.

Configurations extend `sys.path`, set variables, import helper modules and patch lit's classes. That is harmless under
lit, which loads a suite once. pylit loads it once for each lane in one process, so each lane has an `Isolation`, and
the loader and the adapter run the suite's code only inside it:

    with isolation:
        ...  # `import lit` is pylit's, and all that this lane changed earlier is in force again
    # the process is as it was before the block
"""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from types import ModuleType

from pylit.compat.lit_modules import LitImporter, is_lit_module
from pylit.compat.replacements import ORIGINAL_MEMBERS

_OWN_PACKAGES = ("pylit", "filecheck")


class Isolation:
    """One lane's modules, `sys.path`, environment, directory and changes to lit. It starts from a launcher's."""

    def __init__(self, environ: Mapping[str, str], python_path: Sequence[str] = ()) -> None:
        """`python_path` is what a launcher has added to `sys.path`, perhaps on another machine."""
        self._importer = LitImporter()
        self._lane_state = _ProcessState()
        self._lane_state.environ = dict(environ)
        self._lane_state.path[:0] = [folder for folder in python_path if folder not in sys.path]
        self._lane_modules: dict[str, ModuleType] = {}
        # Each entry sets these three, for the exit that follows it.
        self._outer_state = self._lane_state
        self._hidden_modules: dict[str, ModuleType] = {}  # such as an installed lit that pytest has imported
        self._shared_modules: set[str] = set()

    def __enter__(self) -> None:
        self._outer_state = _ProcessState()
        self._lane_state.restore(self._outer_state)
        clashing = [name for name in sys.modules if name in self._lane_modules or is_lit_module(name)]
        self._hidden_modules = {name: sys.modules.pop(name) for name in clashing}
        self._shared_modules = set(sys.modules)
        sys.modules.update(self._lane_modules)
        sys.meta_path.insert(0, self._importer)

    def __exit__(self, *exception: object) -> None:
        sys.meta_path.remove(self._importer)
        self._take_out_lane_modules()
        sys.modules.update(self._hidden_modules)
        self._lane_state = _ProcessState()
        self._outer_state.restore(self._lane_state)

    def _take_out_lane_modules(self) -> None:
        """Moves `lit` and the suite's helpers out of `sys.modules`, a whole package at a time."""
        new_modules: dict[str, list[str]] = {}  # by top-level package
        for name in sys.modules.keys() - self._shared_modules:
            package = name.partition(".")[0]
            new_modules.setdefault(package, []).append(name)
        for package, names in new_modules.items():
            if package in self._shared_modules:
                continue
            if package in self._lane_modules or _needs_copy_for_each_lane(package, names):
                for name in names:
                    self._lane_modules[name] = sys.modules.pop(name)


class _ProcessState:
    """A snapshot of what a suite's code may change, apart from the modules."""

    __slots__ = ("cwd", "environ", "members", "path")

    def __init__(self) -> None:
        self.path = sys.path[:]
        self.environ = dict(os.environ)
        self.cwd = os.getcwd()
        self.members = {owner: dict(vars(owner)) for owner in ORIGINAL_MEMBERS}  # of lit's classes and modules

    def restore(self, current: "_ProcessState") -> None:
        """Puts this snapshot in force. It changes only what differs from `current`, a snapshot taken just now."""
        sys.path[:] = self.path
        for name in current.environ.keys() - self.environ.keys():
            del os.environ[name]
        os.environ.update(self.environ.items() - current.environ.items())
        if self.cwd != current.cwd:
            os.chdir(self.cwd)
        for owner, members in current.members.items():
            # One that was first served after this snapshot was taken goes back to its original.
            wanted = self.members.get(owner, ORIGINAL_MEMBERS[owner])
            _set_members(owner, members, wanted)


def _set_members(owner: object, current: Mapping[str, object], wanted: Mapping[str, object]) -> None:
    if isinstance(owner, ModuleType):  # `setattr` would take this for an assignment of the suite's
        vars(owner).clear()
        vars(owner).update(wanted)
        return
    for name in current.keys() - wanted.keys():
        delattr(owner, name)
    for name, member in wanted.items():
        if name not in current or current[name] is not member:
            setattr(owner, name, member)


def _needs_copy_for_each_lane(package: str, module_names: list[str]) -> bool:
    """Whether the next lane must import a package afresh.

    The suite's own helpers may hold state, so it must. An installed package is shared, unless it holds something of
    `lit`: after `from lit.llvm import llvm_config`, it would go on changing the first lane's configuration.
    """
    if package in _OWN_PACKAGES or package in sys.stdlib_module_names:
        return False
    namespaces = [getattr(sys.modules[name], "__dict__", {}) for name in module_names]
    files = [str(namespace["__file__"]) for namespace in namespaces if namespace.get("__file__")]
    if any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files):
        return False  # compiled code cannot be loaded twice
    is_installed = any("site-packages" in file or "dist-packages" in file for file in files)
    if not is_installed:
        return True
    return any(_comes_from_lit(value) for namespace in namespaces for value in namespace.values())


def _comes_from_lit(value: object) -> bool:
    """Whether a value is one of the `lit` modules, one of their classes, or an instance of such a class."""
    its_class = value if type(value) is type else type(value)
    return str(its_class.__module__).startswith("pylit.compat")
