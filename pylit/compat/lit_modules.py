"""Answers `import lit` for a suite's Python code.

There is no `lit` package on disk. While the suite's code runs, `isolation.py` installs a `LitImporter`, which makes an
empty module for each of lit's. That module fetches each name from `api/` when the suite first uses it. So
`lit.formats.ShTest` loads `api/formats.py`, and a suite pays only for the parts of lit that it uses.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from pylit.model.errors import did_you_mean

# Names that are in more than one of lit's modules.
_FORMATS = {"api.formats": "ExecutableTest FileBasedTest ShTest TestFormat"}
_GOOGLE_TEST = {"api.google_test": "GoogleTest"}
_BOOLEAN_EXPRESSION = {"api.tests": "BooleanExpression"}
_TOOL_SUBST = {"api.tool_subst": "FindTool ToolSubst"}

# All that a suite can import: for each of lit's modules, the modules of this package and the names that they supply.
SERVED_NAMES = {
    "lit": {"api": "__version__ __versioninfo__"},
    "lit.BooleanExpression": _BOOLEAN_EXPRESSION,
    "lit.LitConfig": {"api.config": "LitConfig"},
    "lit.Test": {
        "api.results": """
            EXCLUDED FAIL FIXED FLAKYPASS PASS SKIPPED TIMEOUT UNRESOLVED UNSUPPORTED XFAIL XPASS Result ResultCode
            toMetricValue MetricValue IntMetricValue RealMetricValue JSONMetricValue
        """,
        "api.tests": "Test TestSuite",
    },
    "lit.TestRunner": {
        "api.runner": """
            ScriptFatal _runShTest executeScript executeScriptInternal executeShTest kIsWindows
            applySubstitutions colonNormalizePath getDefaultSubstitutions getTempPaths
        """,
        "api.directives": """
            IntegratedTestKeywordParser ParserKind _parseKeywords parseIntegratedTestScript
            parseIntegratedTestScriptCommands CommandDirective ExpandableScriptDirective SubstDirective
            buildPdbgCommand kPdbgRegex
        """,
        **_BOOLEAN_EXPRESSION,
    },
    "lit.TestingConfig": {"api.config": "SubstituteCaptures TestingConfig"},
    "lit.formats": _FORMATS | _GOOGLE_TEST,
    "lit.formats.base": _FORMATS,
    "lit.formats.googletest": _GOOGLE_TEST,
    "lit.formats.shtest": _FORMATS,
    "lit.llvm": {"api.llvm": "initialize llvm_config"},
    "lit.llvm.config": {"api.llvm": "LLVMConfig", **_TOOL_SUBST},
    "lit.llvm.subst": _TOOL_SUBST,
    "lit.util": {
        "api.util": """
            abs_path_preserve_drive checkToolsPath get_windows_extended_path listdir_files mkdir mkdir_p norm_path
            which whichTools detectCPUs usable_core_count memoize pythonize_bool
            is_string make_word_regex to_bytes to_string to_unicode
            findPlatformSdkVersionOnMacOS isAIXTriple isMacOSTriple usePlatformSdkOnDarwin
            ExecuteCommandTimeoutException executeCommand kUseCloseFDs runCommandCached
            killProcessAndChildren killProcessAndChildrenIsSupported
        """
    },
}

# Each class that has been served, with its members from before any suite could patch it. The lanes share the classes,
# so `isolation.py` needs these to undo one lane's patches.
ORIGINAL_MEMBERS: dict[type, dict[str, object]] = {}


class LitModule(ModuleType):
    """One of lit's modules. Each lane has its own, so what a suite assigns to it stays in that lane."""

    is_patched = False  # the suite has assigned to one of its names

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return _names_in(self.__name__)
        for source, names in SERVED_NAMES[self.__name__].items():
            if name in names.split():
                value = getattr(import_module(f"pylit.compat.{source}"), name)
                self.__dict__[name] = value  # not through __setattr__, which would take this for a patch
                if type(value) is type:
                    ORIGINAL_MEMBERS.setdefault(value, dict(vars(value)))
                return value
        full_name = f"{self.__name__}.{name}"
        if full_name in SERVED_NAMES:  # suites use `lit.util` after a bare `import lit`
            return import_module(full_name)
        raise AttributeError(not_provided(full_name), name=name, obj=self)

    def __setattr__(self, name: str, value: object) -> None:
        self.__dict__[name] = value
        is_set_by_import = name.startswith("__") or isinstance(value, LitModule)
        if not is_set_by_import:
            self.__dict__["is_patched"] = True


class LitImporter:
    """The finder and loader of `lit` modules. It goes first on `sys.meta_path`, so an installed lit is never used."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not is_lit_module(name):
            return None
        if name not in SERVED_NAMES:
            raise ModuleNotFoundError(not_provided(name), name=name)
        return ModuleSpec(name, self, origin="pylit", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return LitModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Does nothing, since a `LitModule` fetches its names when they are used."""


def is_lit_module(name: str) -> bool:
    return name == "lit" or name.startswith("lit.")


def import_module(name: str) -> Any:
    """Imports and returns a module.

    Code in `api/` calls `import_module("lit.TestRunner").executeShTest`, and not the function directly, wherever a
    suite may have put a function of its own in that place.
    """
    __import__(name)
    return sys.modules[name]


def not_provided(full_name: str) -> str:
    return f"pylit does not provide '{full_name}'"


def suggest_name(full_name: str) -> str | None:
    """Returns a hint with the closest name that is served, such as "Did you mean 'which'?" for `lit.util.wich`."""
    module, _, name = full_name.rpartition(".")
    known = _names_in(module)
    for served in SERVED_NAMES:
        parent, _, submodule = served.rpartition(".")
        if parent == module:
            known.append(submodule)
    return did_you_mean(name, known)


def _names_in(module: str) -> list[str]:
    sources = SERVED_NAMES.get(module, {})
    return [name for names in sources.values() for name in names.split()]
