"""Decides what happens when a suite assigns to a part of lit. It takes effect, or pylit names it.

    lit.TestRunner.executeShTest = mine      takes effect: pylit looks that name up wherever lit would call it
    lit.TestRunner._executeShCmd = mine      an error: pylit's shell has no such step
    lit.TestRunner.formatOutput = mine       a warning: it could change only what lit prints, and no verdict
    lit.util.my_helper = mine                harmless: lit has no such name

The tables here are for modules, and `lit_modules.py` asks them at each assignment. A class says which of its methods
are fixed where it is defined, with `@served`. Classes are checked after the suite's code has run.
"""

from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import TypeVar

C = TypeVar("C", bound=type)
_Body = tuple[CodeType, tuple[object, ...] | None]  # of a function: its code, and the defaults of its parameters

# The served names that a suite may assign to. Either `api/` reaches them through `import_module`, or lit itself never
# uses them, and only the suite's own code sees the new value. A few are refused where they would make a difference,
# by `refuse_if_replaced` and `refuse_other_answer` of `lit_modules.py`.
_FORMAT_CLASSES = "ExecutableTest FileBasedTest GoogleTest ShTest TestFormat"
_REPLACEABLE = {
    "lit.Test": "BooleanExpression Test toMetricValue",
    "lit.TestRunner": """
        BooleanExpression IntegratedTestKeywordParser _parseKeywords _runShTest applySubstitutions executeScript
        executeScriptInternal executeShTest getDefaultSubstitutions getTempPaths parseIntegratedTestScript
        parseIntegratedTestScriptCommands
    """,
    "lit.formats": _FORMAT_CLASSES,
    "lit.formats.base": _FORMAT_CLASSES,
    "lit.formats.googletest": _FORMAT_CLASSES,
    "lit.formats.shtest": _FORMAT_CLASSES,
    "lit.llvm": "initialize llvm_config",
    "lit.llvm.config": "LLVMConfig",
    "lit.llvm.subst": "FindTool ToolSubst",
    "lit.main": "main",
    "lit.util": """
        abs_path_preserve_drive capture checkToolsPath detectCPUs executeCommand findPlatformSdkVersionOnMacOS
        isAIXTriple isMacOSTriple is_string listdir_files make_word_regex memoize mkdir mkdir_p norm_path
        pythonize_bool runCommandCached to_bytes to_string to_unicode usePlatformSdkOnDarwin which whichTools
    """,
}

# These shape only lit's output, how it splits the work, how it ends a test that has timed out, or what it does on
# other systems. pylit does each in its own way. A suite that replaces one still gets lit's verdicts, and a warning.
_UNHEEDED = """
    lit.LitConfig.LitConfig._write_message lit.Test.Test.getSummaryName lit.llvm.config.lit_path_displayed
    lit.TestRunner._caching_re_compile lit.TestRunner.findColor lit.TestRunner.formatOutput
    lit.TestRunner.quote_windows_command lit.util.addAIXVersion lit.util.get_windows_extended_path
    lit.util.killProcessAndChildren lit.util.killProcessAndChildrenIsSupported lit.util.printHistogram
    lit.util.usable_core_count
"""
UNHEEDED = frozenset(_UNHEEDED.split())
# The same goes for the label of one of lit's result codes. `api/results.py` adds names such as `lit.Test.PASS.label`.
CHANGED_LABELS: set[str] = set()

# The names in lit 18 to 23 that pylit does not serve. Under lit, assigning to one would change the run.
_SHELL_INTERNALS = """
    InprocBuiltins expand_glob expand_glob_expressions processRedirects quote_windows_command updateEnv
    executeBuiltinCd executeBuiltinColon executeBuiltinEcho executeBuiltinExport executeBuiltinMkdir
    executeBuiltinPopd executeBuiltinPushd executeBuiltinRm
"""
_UNSERVED = {
    "lit.LitConfig": "DiagnosticLevel diff_test_updater",
    "lit.ShellEnvironment": f"{_SHELL_INTERNALS} GlobItem",
    "lit.Test": "JSONEncoder read_test_times",
    "lit.TestRunner": f"""{_SHELL_INTERNALS}
        TestUpdaterException TimeoutHelper _executeShCmd _expandLateSubstitutions _expandLateSubstitutionsExternal
    """,
    "lit.discovery": "TestingConfig",
    "lit.formats.googletest": "kIsWindows",
    "lit.llvm.config": "user_is_root",
    "lit.llvm.subst": "expr wordifier",
    "lit.main": """
        GoogleTest create_params determine_order execute_in_tmp_dir filter_by_shard mark_excluded mark_unsupported
        mark_xfail print_discovered print_group print_histogram print_results print_summary record_test_times run_tests
    """,
}
# lit's modules also hold the modules that they import, as in `lit.TestRunner.subprocess`.
_IMPORTED_BY_LIT = """
    abc copy enum errno getopt glob inspect io itertools json lit math numbers os pathlib platform re shlex shutil
    signal stat subprocess sys tempfile threading time traceback unittest
"""

# Python adds these to a class when it is first copied or inspected.
_ADDED_BY_PYTHON = ("__slotnames__", "__annotations__", "__annotations_cache__")

# Each class and module that has been served, with its members from before any suite could change it. The lanes share
# them, so `isolation.py` needs these to undo one lane's changes.
ORIGINAL_MEMBERS: dict[object, dict[str, object]] = {}
_LIT_NAMES: dict[type, str] = {}
_FIXED_MEMBERS: dict[type, list[str]] = {}
# Each function that has been served, with its name and with what `_body` gave before any suite could change it.
_FUNCTIONS: dict[FunctionType, tuple[str, _Body]] = {}
ALL = "*"


class ReplacementRefused(SystemExit):
    """As with lit's `fatal`, an `except Exception` in the suite does not stop it."""

    advice = "Derive a format from lit.formats.ShTest instead. docs/from-lit.md lists what can be replaced."

    def __init__(self, full_name: str, replacement: object = None) -> None:
        super().__init__(f"pylit cannot honour a replacement for '{full_name}'")
        self.replacement = replacement


def may_replace(module: str, name: str, is_served: bool) -> bool:
    if f"{module}.{name}" in UNHEEDED:
        return True
    if is_served:
        return name in _REPLACEABLE.get(module, "").split()
    return name not in _UNSERVED.get(module, "").split() and name not in _IMPORTED_BY_LIT.split()


def served(lit_name: str, fixed: str = "") -> Callable[[C], C]:
    """Marks a class as one of lit's. `fixed` has the members that lit would call and pylit does not.

    In it, `ALL` stands for every member that the class has, and for Python's special methods. It does not cover a name
    that the suite makes up.
    """

    def register(lit_class: C) -> C:
        ORIGINAL_MEMBERS[lit_class] = dict(vars(lit_class))
        _LIT_NAMES[lit_class] = lit_name
        _FIXED_MEMBERS[lit_class] = fixed.split()
        if ALL in _FIXED_MEMBERS[lit_class]:
            _FIXED_MEMBERS[lit_class] += [*dir(lit_class), *getattr(lit_class, "__annotations__", ())]
        for name, member in vars(lit_class).items():
            watch_function(f"{lit_name}.{name}", getattr(member, "__func__", member))
        return lit_class

    return register


def watch_function(full_name: str, value: object) -> None:
    """Notes a function that a suite is given, for `refuse_edited_functions`. Any other value is passed over."""
    if isinstance(value, FunctionType):
        _FUNCTIONS.setdefault(value, (full_name, _body(value)))


def refuse_edited_functions() -> None:
    """Raises `ReplacementRefused` after an edit such as `executeShTest.__defaults__ = ...`, and undoes it."""
    for function, (full_name, body) in _FUNCTIONS.items():
        if _body(function) != body:
            function.__code__, function.__defaults__ = body  # every lane has this one object
            raise ReplacementRefused(full_name)


def _body(function: FunctionType) -> _Body:
    return function.__code__, function.__defaults__


def changed_classes() -> Iterator[str]:
    """Gives the full name of each member that the suite has changed in a class, such as `lit.Test.Test.isFailure`."""
    for lit_class, lit_name in _LIT_NAMES.items():
        for name in _changed_members(lit_class):
            yield f"{lit_name}.{name}"


def refuse_changed_classes() -> None:
    """Raises `ReplacementRefused` if the suite has changed a member that is fixed."""
    for lit_class, fixed in _FIXED_MEMBERS.items():
        for name in _changed_members(lit_class) if fixed else ():
            if name in fixed or (ALL in fixed and name.startswith("__")):
                raise ReplacementRefused(f"{_LIT_NAMES[lit_class]}.{name}", getattr(lit_class, name, None))


def is_stock_method(instance: object, lit_class: type, name: str) -> bool:
    """Whether an object has that method of lit's: it is not overridden, and not replaced in the class or the object."""
    method = getattr(instance, name, None)
    return getattr(method, "__func__", None) is ORIGINAL_MEMBERS[lit_class][name]


def _changed_members(lit_class: type) -> list[str]:
    now = vars(lit_class)
    original = ORIGINAL_MEMBERS[lit_class]
    removed = [name for name in original if name not in now]
    assigned = [name for name in now if name not in original or now[name] is not original[name]]
    return [name for name in assigned + removed if name not in _ADDED_BY_PYTHON]
