"""The `lit` package as a suite sees it: modules that fetch each name from `pylit.compat.api` when it is first used."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from pylit.model.errors import did_you_mean

# Each of lit's modules, and the modules of `api` that supply its names, cheapest first.
_SOURCES = {
    "lit": ("",),
    "lit.BooleanExpression": (".conditions",),
    "lit.LitConfig": (".lit_config",),
    "lit.Test": (".results", ".tests"),
    "lit.TestRunner": (".runner", ".keywords", ".directives", ".substitutions", ".conditions"),
    "lit.TestingConfig": (".config",),
    "lit.formats": (".formats", ".google_test"),
    "lit.formats.base": (".formats",),
    "lit.formats.googletest": (".google_test",),
    "lit.formats.shtest": (".formats",),
    "lit.llvm": (".llvm",),
    "lit.llvm.config": (".llvm_config", ".tool_subst"),
    "lit.llvm.subst": (".tool_subst",),
    "lit.util": (".util", ".commands"),
}
# Each class that has been served, with its members from before any suite could change them.
STOCK_CLASSES: dict[type, dict[str, object]] = {}


class ServedModule(ModuleType):
    """One of lit's modules. Each lane has its own, so what a suite assigns to it stays in that lane."""

    altered = False  # the suite has replaced one of its names

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for source in self._sources() for each in source.__all__]
        probe = name.startswith("__") and self.__name__ != "lit"  # by the import system, which must load nothing
        for source in () if probe else self._sources():
            if name in source.__all__:
                value = self.__dict__[name] = getattr(source, name)
                if type(value) is type:
                    STOCK_CLASSES.setdefault(value, dict(vars(value)))
                return value
        if f"{self.__name__}.{name}" in _SOURCES:
            return module(f"{self.__name__}.{name}")
        raise AttributeError(f"pylit does not provide '{self.__name__}.{name}'")

    def __setattr__(self, name: str, value: object) -> None:
        self.__dict__[name] = value
        if not name.startswith("__") and not isinstance(value, ServedModule):
            self.__dict__["altered"] = True

    def _sources(self) -> Iterator[ModuleType]:
        return (module(f"pylit.compat.api{source}") for source in _SOURCES[self.__name__])


class Finder:
    """Goes first on `sys.meta_path`, so that an installed lit is never reached."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not is_lit(name):
            return None
        if name not in _SOURCES:
            raise ModuleNotFoundError(f"pylit does not provide '{name}'", name=name)
        return ModuleSpec(name, self, origin="pylit", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ServedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is nothing to run: names are fetched on use."""


def is_lit(name: str) -> bool:
    return name == "lit" or name.startswith("lit.")


def module(name: str) -> Any:
    """Imports a module. A `lit` one is the present lane's, with whatever the suite has replaced in it."""
    __import__(name)
    return sys.modules[name]


def similar_name(dotted: str) -> str | None:
    """A hint that names the served module or member closest to one that is missing."""
    parent = dotted.rpartition(".")[0]
    members = ServedModule(parent).__all__ if parent in _SOURCES else ()
    known = [*members, *(name.rpartition(".")[2] for name in _SOURCES if name.rpartition(".")[0] == parent)]
    return did_you_mean(dotted.rpartition(".")[2], known)
