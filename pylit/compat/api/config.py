"""The two objects that every lit configuration file is given, and the running of such a file.

`config` is a `TestingConfig`. The file fills it in with the settings of its suite or directory. `lit_config` is a
`LitConfig`. It tells the file about the run, and takes its messages for the user.

A configuration may put any value in either. The functions at the end check and convert those values for pylit's use.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

from pylit.compat.lit_modules import import_module, is_replaced, refuse_fixed_parts
from pylit.compat.replacements import ReplacementRefused, is_stock_method, served
from pylit.compat.suite_errors import FatalSuiteError, as_pylit_error, error_at_caller
from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.model.project import Substitution
from pylit.model.protocols import Notes

SANITIZER_VARIABLES = (
    *(f"{tool}_OPTIONS" for tool in ("ASAN", "HWASAN", "MSAN", "RTSAN", "TSAN", "UBSAN")),
    *(f"{tool}_SYMBOLIZER_PATH" for tool in ("ASAN", "HWASAN", "MSAN", "TSAN", "UBSAN")),
)
# As in lit, a test inherits only PATH and these variables, unless its configuration asks for more.
_INHERITED_VARIABLES = (
    *("HOME", "TERM", "SSH_AUTH_SOCK", "SYSTEMROOT", "SOURCE_DATE_EPOCH", "TMP", "TMPDIR", "TEMP", "TEMPDIR"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "LIBRARY_PATH", "DFLTCC", "QEMU_CPU", "QEMU_LD_PREFIX"),
    *("CLANG", "CLANG_TOOLCHAIN_PROGRAM_TIMEOUT", "LLDB", "LLVM_PROFILE_FILE", "FILECHECK_OPTS", "GTEST_FILTER"),
    *SANITIZER_VARIABLES,
    *("LSAN_OPTIONS", "LSAN_SYMBOLIZER_PATH", "LLVM_SYMBOLIZER_PATH"),
    *("SANITIZER_IGNORE_CVE_2016_2143", "ADB", "ADB_SERVER_SOCKET", "ANDROID_SERIAL", "AVRLIT_BOARD", "AVRLIT_PORT"),
    *("VCINSTALLDIR", "VCToolsinstallDir", "VSINSTALLDIR", "WindowsSdkDir", "WindowsSDKLibVersion"),
)
_MESSAGE_LEVELS = ("fatal", "error", "warning", "note")  # most severe first
ANALYZER_COMMAND = "%clang_cc1 -analyze -setup-static-analyzer"  # what `%clang_analyze_cc1` stands for
_ANALYZE_PATTERN = r"%(\\b)?analyze(?![-\w])"  # finds `%analyze` in a pattern, also as `ToolSubst` spells it
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


@served("lit.TestingConfig.SubstituteCaptures", fixed="replace")
class SubstituteCaptures:
    r"""Wraps a substitution's replacement, so that `\1` in it stands for a group of the pattern and not for itself."""

    def __init__(self, substitution: str) -> None:
        self.substitution = substitution

    def __str__(self) -> str:
        return self.substitution

    def __len__(self) -> int:
        return len(self.substitution)

    def __getitem__(self, index: int | slice) -> str:
        return self.substitution[index]


@served("lit.TestingConfig.TestingConfig")
class TestingConfig:
    """The settings of a suite, or of one of its directories. A configuration may add any attribute of its own."""

    def __init__(
        self,
        parent: TestingConfig | None = None,
        name: str = "<unnamed>",
        suffixes: Iterable[str] = (),
        test_format: Any = None,
        environment: Mapping[str, str] = {},
        substitutions: Iterable[tuple[str, Any]] = (),
        unsupported: bool = False,
        test_exec_root: str | None = None,
        test_source_root: str | None = None,
        excludes: Iterable[str] = (),
        available_features: Iterable[str] = (),
        pipefail: bool = True,
        **others: Any,
    ) -> None:
        self.name = name
        self.parent = parent

        # Where the tests are.
        self.test_source_root = test_source_root
        self.standalone_tests = False
        self.excludes = set(excludes)
        self.suffixes = set(suffixes)

        # Which of them may run.
        self.available_features = set(available_features)
        self.limit_to_features: set[str] = set()
        self.unsupported = unsupported

        # How they run.
        self.test_format = test_format
        self.test_exec_root = test_exec_root
        self.substitutions = list(substitutions)
        self.recursiveExpansionLimit: int | None = None
        self.environment = dict(environment)
        self.pipefail = pipefail
        self.maxIndividualTestTime: float = 0
        self.parallelism_group: Any = None  # a group's name, or a function from a test to one

        self.__dict__.update(others)

    def __setattr__(self, name: str, value: Any) -> None:
        """Checks a value as it is assigned, so that the error names the line of the assignment."""
        if name == "recursiveExpansionLimit" and value is not None and not (isinstance(value, int) and value >= 0):
            raise ValueError(f"recursiveExpansionLimit must be None or a whole number from 0 up, not {value!r}")
        super().__setattr__(name, value)

    @property
    def root(self) -> TestingConfig:
        return self.parent.root if self.parent else self

    @staticmethod
    def fromdefaults(litConfig: LitConfig) -> TestingConfig:
        """Returns the `config` that a suite's first file starts from."""
        environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if os.environ.get(name)}
        environment["PATH"] = os.pathsep.join([*litConfig.path, os.environ.get("PATH", "")])
        environment["LLVM_DISABLE_CRASH_REPORT"] = "1"
        config = TestingConfig(environment=environment, maxIndividualTestTime=litConfig.forced_timeout or 0)
        if litConfig.useValgrind:
            config.available_features.add("valgrind")
            if litConfig.valgrindLeakCheck:
                config.available_features.add("vg_leak")
        return config

    def load_from_path(self, path: str, litConfig: LitConfig) -> None:
        """Runs a configuration file, with this object as its `config`."""
        path = os.fspath(path)
        litConfig.dbg(f"loading {path}")
        source = _read_config_file(path)
        namespace = {
            # As in lit. It must be a real module, because `dataclasses` looks up the module of a class.
            "__name__": import_module("lit.TestingConfig").__name__,
            "__file__": path,
            "config": self,
            "lit_config": litConfig,
            # Configurations use these without importing them, since lit runs them among its own globals.
            "SubstituteCaptures": SubstituteCaptures,
            "TestingConfig": TestingConfig,
            "os": os,
            "sys": sys,
        }
        try:
            exec(compile(source, path, "exec", dont_inherit=True), namespace)
        except (Exception, SystemExit) as error:
            is_bare_exit = isinstance(error, SystemExit) and not error.args  # `sys.exit()` only ends the file
            if not is_bare_exit:
                raise FatalSuiteError(as_pylit_error(error, path)) from None
        try:
            refuse_fixed_parts()
            self.finish(litConfig)
        except (Exception, SystemExit) as error:
            raise FatalSuiteError(as_pylit_error(error, path)) from None

    def finish(self, litConfig: LitConfig) -> None:
        """Is called after each configuration file."""
        self._normalize_types()
        self._apply_command_line(litConfig)

    def _normalize_types(self) -> None:
        """Gives each attribute its usual type. One file may assign a list to `suffixes`, and the next call `add`."""
        types: dict[str, type] = {
            "name": str,
            "suffixes": set,
            "excludes": set,
            "environment": dict,
            "substitutions": list,
        }
        for root in ("test_source_root", "test_exec_root"):
            if getattr(self, root) is not None:
                types[root] = str
        for attribute, usual_type in types.items():
            value = getattr(self, attribute)
            try:
                setattr(self, attribute, usual_type(value))
            except (TypeError, ValueError):
                raise PylitError(f"config.{attribute} must be a {usual_type.__name__}, not {value!r}") from None

    def _apply_command_line(self, lit_config: LitConfig) -> None:
        """The command line's number of retries is only a default, but its timeout overrides the suite's."""
        if lit_config.maxRetriesPerTest is not None and getattr(self, "test_retry_attempts", None) is None:
            self.test_retry_attempts = lit_config.maxRetriesPerTest
        if lit_config.forced_timeout is not None:
            self.maxIndividualTestTime = lit_config.forced_timeout


def _read_config_file(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            source = stream.read()
    except OSError as error:
        raise FatalSuiteError(error_at_caller(f"cannot read the configuration {path}: {error.strerror}")) from None
    if source.startswith(_UTF16_MARKS):
        raise FatalSuiteError(PylitError("this file is in UTF-16", path, 1, "Save it as UTF-8."))
    return source


@served("lit.LitConfig.LitConfig")
class LitConfig:
    """The settings of the whole run. The loader makes one for each lane.

    A suite may make another with lit's arguments, as libc++ does to probe its compiler. So any keyword is taken, and
    becomes an attribute.
    """

    maxIndividualTestTimeIsSupported = (True, "")  # and the reason why not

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
        self.isWindows = False
        self.bashPath: str | None = None
        self._cached_outputs: dict[str, Any] = {}

        # The names of configuration files.
        self.config_prefix = config_prefix or "lit"
        self.suffixes = ["cfg.py", "cfg"]
        self.config_names, self.site_config_names, self.local_config_names = (
            [f"{self.config_prefix}{kind}.{suffix}" for suffix in self.suffixes] for kind in ("", ".site", ".local")
        )

        # How tests are run.
        self.noExecute = False
        self.order = "smart"
        self.forced_timeout = maxIndividualTestTime  # from the command line, which no suite overrides
        self.maxIndividualTestTime = maxIndividualTestTime or 0
        self.maxRetriesPerTest: int | None = None
        self.parallelism_groups: dict[str, int | None] = {}
        self.per_test_coverage = False
        self.update_tests = False
        self.test_updaters: list[object] = []
        self.gtest_sharding = True
        self.portable_ids = False  # a test's name must not depend on the machine, as a GoogleTest shard's would
        self.useValgrind = False
        self.valgrindLeakCheck = False
        self.valgrindUserArgs = list(valgrindArgs)
        self.valgrindArgs: list[str] = []

        # Messages.
        self.debug = False
        self.quiet = False
        self.diagnostic_level = "note"
        self.numErrors = 0
        self.numWarnings = 0
        self._notes = notes

        self.__dict__.update(others)

    def __setattr__(self, name: str, value: Any) -> None:
        """Checks a value as it is assigned, so that the error names the line of the assignment."""
        if name == "maxIndividualTestTime" and value is not None:
            is_seconds = isinstance(value, int | float) and value >= 0
            if not is_seconds:
                self.fatal(f"maxIndividualTestTime must be a number of seconds from 0 up, not {value!r}")
        if name == "per_test_coverage" and not isinstance(value, bool):
            self.fatal(f"per_test_coverage must be True or False, not {value!r}")
        if name == "isWindows" and value:
            raise ReplacementRefused("lit_config.isWindows")
        super().__setattr__(name, value)

    def __deepcopy__(self, memo: object) -> LitConfig:
        """A `config` may hold this object, and is copied for each local file. All the copies share the one."""
        return self

    def load_config(self, config: TestingConfig, path: str) -> TestingConfig:
        config.load_from_path(path, self)
        return config

    def substitute(self, string: str) -> str:
        """Replaces each `%(NAME)s` by the value of `--param NAME=VALUE`."""
        try:
            return string % self.params
        except KeyError as missing:
            name = missing.args[0]
            self.fatal(f"the parameter '{name}' is not set: give --param {name}=VALUE")

    def getBashPath(self) -> str:
        if self.bashPath is None:
            self.bashPath = _find_bash(self.path, import_module("lit.util").which)
        return self.bashPath

    def getToolsPath(self, dir: str | None, paths: str, tools: Sequence[str]) -> str | None:
        """Returns a directory that has all the tools. It looks in `dir` if that exists, and otherwise in `paths`."""
        util = import_module("lit.util")
        if dir and os.path.isabs(dir) and os.path.isdir(dir):
            return dir if util.checkToolsPath(dir, tools) else None
        found: str | None = util.whichTools(tools, paths)
        return found

    def run_command_cached(self, cmd: str | Sequence[str], allow_failure: bool = False, **kwargs: Any) -> Any:
        """Returns a command's standard output. A failure is fatal, or gives None under `allow_failure`."""
        command = tuple(cmd) if isinstance(cmd, list) else cmd  # a replacement may use it as a key
        return import_module("lit.util").runCommandCached(self, command, allow_failure, **kwargs)

    def _run_once(self, cmd: str | Sequence[str], allow_failure: bool, kwargs: Mapping[str, Any]) -> Any:
        import subprocess

        key = repr((cmd, allow_failure, kwargs))
        if key not in self._cached_outputs:
            try:
                output = subprocess.run(cmd, capture_output=True, check=True, **kwargs).stdout
            except (OSError, subprocess.CalledProcessError) as error:
                if not allow_failure:
                    stderr = os.fsdecode(getattr(error, "stderr", ""))
                    self.fatal(f"cannot run {cmd}: {error} {stderr}".strip())
                output = None
            self._cached_outputs[key] = output
        return self._cached_outputs[key]

    def diagnostic_level_enabled(self, kind: str) -> bool:
        if kind == "debug":
            return self.debug
        return _MESSAGE_LEVELS.index(kind) <= _MESSAGE_LEVELS.index(self.diagnostic_level)

    def dbg(self, message: object) -> None:
        self._report("debug", message)

    def note(self, message: object) -> None:
        self._report("note", message)

    def warning(self, message: object) -> None:
        self.numWarnings += 1
        self._report("warning", message)

    def error(self, message: object) -> None:
        self.numErrors += 1
        self._report("error", message)

    def fatal(self, message: object) -> NoReturn:
        raise FatalSuiteError(error_at_caller(str(message)))

    def _report(self, level: str, message: object) -> None:
        """Shows a message, after the file and line of the suite's code that sent it."""
        if not self.diagnostic_level_enabled(level):
            return
        text = str(error_at_caller(str(message)))
        if self._notes:
            getattr(self._notes, level)(text)
        else:  # the suite made this object itself
            print(f"{self.progname}: {level}: {text}", file=sys.stderr)


def _find_bash(folders: Sequence[str], which: Callable[..., str | None]) -> str:
    return which("bash", os.pathsep.join(folders)) or which("bash") or ""


# What pylit reads back from the two objects.


def with_suite_options(options: RunOptions, lit_config: Any) -> RunOptions:
    """Returns the run's options, with those that a suite can change taken from its `lit_config`.

    A format may pass an object of its own as `lit_config`, so any attribute may be missing.
    """
    uses_valgrind = getattr(lit_config, "useValgrind", False)
    return options._replace(
        no_execute=getattr(lit_config, "noExecute", False),
        per_test_coverage=getattr(lit_config, "per_test_coverage", False),
        valgrind=tuple(lit_config.valgrindArgs) if uses_valgrind else (),
        bash=_chosen_bash(lit_config) if isinstance(lit_config, LitConfig) else None,
    )


def _chosen_bash(lit_config: LitConfig) -> str | None:
    """Returns the bash that the suite has chosen, by `bashPath`, its own `getBashPath` or its own `which`, or None."""
    has_own_search = is_replaced("lit.util", "which") or not is_stock_method(lit_config, LitConfig, "getBashPath")
    if lit_config.bashPath is None and not has_own_search:
        return None
    from pylit.compat.api.util import which

    chosen = lit_config.getBashPath() or ""
    return None if chosen == _find_bash(lit_config.path, which) else os.fspath(chosen)


def environment_of(config: TestingConfig) -> dict[str, str]:
    """Returns `config.environment` with strings as its values. Raises `ValueError` for one that is not text."""
    for name, value in config.environment.items():
        if not is_text(value):
            raise ValueError(f"config.environment[{name!r}] must be a string, not {value!r}")
    return {name: os.fsdecode(value) for name, value in config.environment.items()}


def is_text(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def substitutions_of(pairs: Iterable[Any]) -> tuple[Substitution, ...]:
    """Converts a list such as `config.substitutions`. Raises `ValueError` for an entry that is no substitution."""
    substitutions = []
    for pair in pairs:
        substitution = as_substitution(pair)
        if substitution is None:
            raise ValueError(f"the configuration's substitution {pair!r} is not a pair of strings")
        substitutions.append(substitution)
    return with_analyzer_flags(substitutions)


def with_analyzer_flags(substitutions: Sequence[Substitution]) -> tuple[Substitution, ...]:
    """Puts `%analyze` into `%clang_analyze_cc1`, if the suite goes on to define it.

    Under lit 18 it is always there, and clang's tests use it to run once with each solver. Under lit 23 it never is.
    """
    with_flags = ANALYZER_COMMAND.replace("-analyze ", "-analyze %analyze ")
    is_defined_later = False
    changed = []
    for each in reversed(substitutions):
        if is_defined_later and ANALYZER_COMMAND in each.replacement:
            each = each._replace(replacement=each.replacement.replace(ANALYZER_COMMAND, with_flags))
        if "analyze" in each.pattern and re.search(_ANALYZE_PATTERN, each.pattern):
            is_defined_later = True
        changed.append(each)
    return tuple(reversed(changed))


def as_substitution(pair: Any) -> Substitution | None:
    """Converts a pair of a pattern and its replacement. Returns None for anything else."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        return None
    pattern, replacement = pair
    pattern = getattr(pattern, "pattern", pattern)  # it may be a compiled expression
    if not isinstance(pattern, str) or not isinstance(replacement, str | SubstituteCaptures | os.PathLike):
        return None
    return Substitution(pattern, str(replacement), captures=isinstance(replacement, SubstituteCaptures))
