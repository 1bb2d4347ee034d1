"""The part of the interpreter that a suite's Python code sees and may change, kept apart for each lane.

Inside a `with` block `import lit` is pylit's, and the lane has its own helper modules, `sys.path`, environment,
directory and changes to lit's classes. Afterwards all is as it was, which matters under pytest and for the next lane.
"""

import os
import sys
from collections.abc import Mapping
from importlib.machinery import EXTENSION_SUFFIXES
from types import ModuleType

from pylit.compat.served import STOCK_CLASSES, Finder, is_lit

_OURS = ("pylit", "filecheck")


class _Surroundings:
    """What Python code can change of the process, as it is now."""

    __slots__ = ("classes", "cwd", "environ", "path")

    def __init__(self) -> None:
        self.path = sys.path[:]
        self.environ = dict(os.environ)
        self.cwd = os.getcwd()
        self.classes = {kind: dict(vars(kind)) for kind in STOCK_CLASSES}

    def replace(self, present: "_Surroundings") -> None:
        """Puts these in force."""
        sys.path[:] = self.path
        for name in present.environ.keys() - self.environ.keys():
            del os.environ[name]
        os.environ.update(self.environ.items() - present.environ.items())
        if self.cwd != present.cwd:
            os.chdir(self.cwd)
        for kind, members in present.classes.items():
            _set_members(kind, members, self.classes.get(kind, STOCK_CLASSES[kind]))


class Realm:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._finder = Finder()
        self._outside = self._inside = _Surroundings()
        self._inside.environ = dict(environ)
        self._modules: dict[str, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}
        self._shared: set[str] = set()

    @property
    def runner_altered(self) -> bool:
        """Whether the suite has replaced a part of `lit.TestRunner`."""
        return bool(getattr(sys.modules.get("lit.TestRunner"), "altered", False))

    def __enter__(self) -> None:
        self._outside = _Surroundings()
        self._inside.replace(self._outside)
        in_the_way = [name for name in sys.modules if name in self._modules or is_lit(name)]
        self._hidden = {name: sys.modules.pop(name) for name in in_the_way}
        self._shared = set(sys.modules)
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self._finder)

    def __exit__(self, *exception: object) -> None:
        sys.meta_path.remove(self._finder)
        packages: dict[str, list[str]] = {}
        for name in sys.modules.keys() - self._shared:
            packages.setdefault(name.partition(".")[0], []).append(name)
        for root, names in packages.items():
            if root in self._modules or (root not in self._shared and _belongs_to_suite(root, names)):
                self._modules.update({name: sys.modules.pop(name) for name in names})
        sys.modules.update(self._hidden)
        self._inside = _Surroundings()
        self._outside.replace(self._inside)


def _set_members(kind: type, present: Mapping[str, object], wanted: Mapping[str, object]) -> None:
    for name in present.keys() - wanted.keys():
        delattr(kind, name)
    for name, member in wanted.items():
        if name not in present or present[name] is not member:
            setattr(kind, name, member)


def _belongs_to_suite(root: str, names: list[str]) -> bool:
    """Whether a package that a configuration imported must be imported afresh for another lane."""
    if root in _OURS or root in sys.stdlib_module_names:
        return False
    namespaces = [getattr(sys.modules[name], "__dict__", {}) for name in names]
    files = [str(namespace["__file__"]) for namespace in namespaces if namespace.get("__file__")]
    if any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files):
        return False  # compiled code cannot be loaded twice
    installed = any("site-packages" in file or "dist-packages" in file for file in files)
    return not installed or any(_comes_from_lit(value) for namespace in namespaces for value in namespace.values())


def _comes_from_lit(value: object) -> bool:
    kind = value if type(value) is type else type(value)
    return str(kind.__module__).startswith("pylit.compat")
