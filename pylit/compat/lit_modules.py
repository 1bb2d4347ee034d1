"""Answers `import lit` for a suite's Python code.

There is no `lit` package on disk. While the suite's code runs, `isolation.py` installs a `LitImporter`, which makes an
empty module for each of lit's. That module fetches each name from `api/` when the suite first uses it. So
`lit.formats.ShTest` loads `api/formats.py`, and a suite pays only for the parts of lit that it uses.
"""

import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from pylit.compat.replacements import (
    ORIGINAL_MEMBERS,
    UNHEEDED,
    ReplacementRefused,
    changed_classes,
    may_replace,
    refuse_changed_classes,
    refuse_edited_functions,
    watch_function,
)
from pylit.model.errors import did_you_mean

# Names that are in more than one of lit's modules.
_FORMATS = {"api.formats": "ExecutableTest FileBasedTest ShTest TestFormat"}
_GOOGLE_TEST = {"api.google_test": "GoogleTest"}
_BOOLEAN_EXPRESSION = {"api.conditions": "BooleanExpression"}
_SHELL_COMMANDS = {"api.shell_syntax": "Command GlobItem Pipeline Seq"}
_SHELL_STATE = {
    "api.shell": "InternalShellError ShellCommandResult ShellEnvironment",
    "api.util": "kAvoidDevNull kDevNull kIsWindows kUseCloseFDs",
}
_TOOL_SUBST = {"api.tool_subst": "FindTool ToolSubst"}

# All that a suite can import: for each of lit's modules, the modules of this package and the names that they supply.
SERVED_NAMES = {
    "lit": {"api": "__version__ __versioninfo__"},
    "lit.BooleanExpression": _BOOLEAN_EXPRESSION,
    "lit.LitConfig": {"api.config": "LitConfig"},
    "lit.ShCommands": _SHELL_COMMANDS,
    "lit.ShUtil": {"api.shell_syntax": "Command GlobItem Pipeline Seq ShLexer ShParser"},
    "lit.ShellEnvironment": _SHELL_STATE,
    "lit.Test": {
        "api.results": """
            EXCLUDED FAIL FIXED FLAKYPASS PASS SKIPPED TIMEOUT UNRESOLVED UNSUPPORTED XFAIL XPASS Result ResultCode
            toMetricValue MetricValue IntMetricValue RealMetricValue JSONMetricValue
        """,
        "api.tests": "Test TestSuite",
        **_BOOLEAN_EXPRESSION,
    },
    "lit.TestRunner": {
        "api.runner": """
            ScriptFatal _runShTest executeScript executeScriptInternal executeShTest
            applySubstitutions colonNormalizePath getDefaultSubstitutions getTempPaths
        """,
        "api.directives": """
            IntegratedTestKeywordParser ParserKind _parseKeywords parseIntegratedTestScript
            parseIntegratedTestScriptCommands CommandDirective ExpandableScriptDirective SubstDirective
            buildPdbgCommand kPdbgRegex
        """,
        **_SHELL_STATE,
        "api.shell": "InternalShellError ShellCommandResult ShellEnvironment executeShCmd",
        **_SHELL_COMMANDS,
        **_BOOLEAN_EXPRESSION,
    },
    "lit.TestingConfig": {"api.config": "SubstituteCaptures TestingConfig"},
    "lit.discovery": {
        "discovery": """
            chooseConfigFileFromDir dirContainsTestSuite find_tests_for_inputs getLocalConfig getTestSuite getTests
            getTestsInSuite
        """
    },
    "lit.formats": _FORMATS | _GOOGLE_TEST,
    "lit.formats.base": _FORMATS,
    "lit.formats.googletest": _GOOGLE_TEST | {"api.formats": "TestFormat"},
    "lit.formats.shtest": _FORMATS,
    "lit.llvm": {"api.llvm": "initialize llvm_config"},
    "lit.llvm.config": {"api.llvm": "LLVMConfig", **_TOOL_SUBST},
    "lit.llvm.subst": _TOOL_SUBST,
    "lit.main": {"launcher": "main"},
    "lit.util": {
        "api.util": """
            abs_path_preserve_drive checkToolsPath get_windows_extended_path listdir_files mkdir mkdir_p norm_path
            which whichTools detectCPUs usable_core_count memoize pythonize_bool
            is_string make_word_regex to_bytes to_string to_unicode
            findPlatformSdkVersionOnMacOS isAIXTriple isMacOSTriple usePlatformSdkOnDarwin
            ExecuteCommandTimeoutException capture executeCommand kUseCloseFDs runCommandCached
            killProcessAndChildren killProcessAndChildrenIsSupported
        """
    },
}

# Names under which one of lit's modules holds another.
_MODULES_INSIDE = {
    "lit.TestRunner": {"ShUtil": "lit.ShUtil", "Test": "lit.Test", "lit": "lit"},
    "lit.discovery": {"LitConfig": "lit.LitConfig", "Test": "lit.Test", "util": "lit.util"},
}
_PACKAGES = ("lit", "lit.formats", "lit.llvm")
_API_DIR = os.path.join(os.path.dirname(__file__), "api")

# The lanes share one object for each module, as they do for each class. `isolation.py` swaps what is in them.
_MODULES: dict[str, "LitModule"] = {}


class LitModule(ModuleType):
    """One of lit's modules."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return _names_in(self.__name__)
        if name not in _known_names(self.__name__):
            raise AttributeError(not_provided(f"{self.__name__}.{name}"), name=name, obj=self)
        value = self.__dict__[name] = _stock_value(self.__name__, name)
        watch_function(f"{self.__name__}.{name}", value)
        return value

    def __setattr__(self, name: str, value: object) -> None:
        _check_assignment(self.__name__, name, value)
        self.__dict__[name] = value

    def __dir__(self) -> list[str]:
        return [*{*self.__dict__, *_known_names(self.__name__)}]


class _MainModule(LitModule):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Older launchers call `lit.main()`, which was a function before it became a module."""
        return self.main(*arguments, **keywords)


class LitImporter:
    """The finder and loader of `lit` modules. It goes first on `sys.meta_path`, so an installed lit is never used."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not is_lit_module(name):
            return None
        if name not in SERVED_NAMES:
            # Python goes on to search the package's `__path__`, to which a suite may have added a directory.
            if os.path.exists(os.path.join(_API_DIR, name.rpartition(".")[2] + ".py")):
                raise ModuleNotFoundError(not_provided(name), name=name)
            return None
        spec = ModuleSpec(name, self, origin=_source_file(name))  # type: ignore[arg-type]
        spec.has_location = True
        spec.submodule_search_locations = [_API_DIR] if name in _PACKAGES else None
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        if spec.name not in _MODULES:
            module_class = _MainModule if spec.name == "lit.main" else LitModule
            module = _MODULES[spec.name] = module_class(spec.name, f"pylit's version of `{spec.name}`.")
            ORIGINAL_MEMBERS[module] = dict(vars(module))
        return _MODULES[spec.name]

    def exec_module(self, module: ModuleType) -> None:
        """Does nothing, since a `LitModule` fetches its names when they are used."""


def replaced_parts() -> list[str]:
    """Returns the full name of each function, class and method of lit's that the suite has replaced."""
    in_modules = [
        f"{module_name}.{name}"
        for module_name, module in list(_MODULES.items())
        for name in list(vars(module))
        if is_replaced(module_name, name)
    ]
    return [*in_modules, *changed_classes()]


def is_replaced(module: str, name: str) -> bool:
    members = vars(_MODULES[module]) if module in _MODULES else {}
    if name not in members:
        return False
    if name in _names_in(module):
        return bool(members[name] != _stock_value(module, name))
    return f"{module}.{name}" in UNHEEDED


def refuse_if_replaced(module: str, name: str) -> None:
    """Is called where lit would call that function, and pylit cannot."""
    if is_replaced(module, name):
        raise ReplacementRefused(f"{module}.{name}", vars(_MODULES[module])[name])


def refuse_other_answer(module: str, name: str, *arguments: object) -> None:
    """Is called where pylit works out for itself what lit would ask that function. A replacement must agree."""
    if is_replaced(module, name):
        replacement = vars(_MODULES[module])[name]
        if replacement(*arguments) != _stock_value(module, name)(*arguments):
            raise ReplacementRefused(f"{module}.{name}", replacement)


def refuse_fixed_parts() -> None:
    """Raises `ReplacementRefused` for a change that no `__setattr__` saw: to a class, a function or `vars(module)`."""
    refuse_changed_classes()
    refuse_edited_functions()
    for module_name, module in list(_MODULES.items()):
        for name, value in list(vars(module).items()):
            if not isinstance(value, LitModule):
                _check_assignment(module_name, name, value)


def _check_assignment(module: str, name: str, value: object) -> None:
    is_served = name in _known_names(module)
    is_allowed = name.startswith("__") or may_replace(module, name, is_served)
    if is_allowed:
        return
    stock = _stock_value(module, name) if is_served else sys.modules.get(name, ...)  # as in `lit.util.os = os`
    if value != stock:
        raise ReplacementRefused(f"{module}.{name}")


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
    return did_you_mean(name, _known_names(module))


def _names_in(module: str) -> list[str]:
    sources = SERVED_NAMES.get(module, {})
    return [name for names in sources.values() for name in names.split()]


def _modules_in(module: str) -> dict[str, str]:
    """A package holds its modules, since suites use `lit.util` after a bare `import lit`."""
    submodules = {name.rpartition(".")[2]: name for name in SERVED_NAMES if name.rpartition(".")[0] == module}
    return submodules | _MODULES_INSIDE.get(module, {})


@cache
def _known_names(module: str) -> frozenset[str]:
    return frozenset([*_names_in(module), *_modules_in(module)])


def _stock_value(module: str, name: str) -> Any:
    for source, names in SERVED_NAMES[module].items():
        if name in names.split():
            return getattr(import_module(f"pylit.compat.{source}"), name)
    return import_module(_modules_in(module)[name])


def _source_file(module: str) -> str:
    """Returns the module's `__file__`: the first of the files that supply its names."""
    first_source = next(iter(SERVED_NAMES[module]))
    path = "api/__init__" if first_source == "api" else first_source.replace(".", "/")
    return os.path.join(os.path.dirname(__file__), f"{path}.py")
