"""`config`: the object that a configuration file fills in."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from pylit.compat import faults, served
from pylit.model.errors import PylitError

if TYPE_CHECKING:
    from pylit.compat.api.lit_config import LitConfig

__all__ = ["SubstituteCaptures", "TestingConfig"]

# The only variables of the caller's, besides PATH, that a test gets unless its configuration asks for more.
_PASSED_ON = (
    *("HOME", "TERM", "SSH_AUTH_SOCK", "SYSTEMROOT", "SOURCE_DATE_EPOCH", "TMP", "TMPDIR", "TEMP", "TEMPDIR"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "LIBRARY_PATH", "DFLTCC", "QEMU_CPU", "QEMU_LD_PREFIX"),
    *("CLANG", "CLANG_TOOLCHAIN_PROGRAM_TIMEOUT", "LLDB", "LLVM_PROFILE_FILE", "FILECHECK_OPTS", "GTEST_FILTER"),
    *(f"{tool}_OPTIONS" for tool in ("ASAN", "HWASAN", "LSAN", "MSAN", "RTSAN", "TSAN", "UBSAN")),
    *(f"{tool}_SYMBOLIZER_PATH" for tool in ("ASAN", "HWASAN", "LLVM", "LSAN", "MSAN", "TSAN", "UBSAN")),
    *("SANITIZER_IGNORE_CVE_2016_2143", "ADB", "ADB_SERVER_SOCKET", "ANDROID_SERIAL", "AVRLIT_BOARD", "AVRLIT_PORT"),
    *("VCINSTALLDIR", "VCToolsinstallDir", "VSINSTALLDIR", "WindowsSdkDir", "WindowsSDKLibVersion"),
)


class SubstituteCaptures:
    """Marks a replacement whose back-references are meant."""

    def __init__(self, substitution: str) -> None:
        self.substitution = substitution

    def __str__(self) -> str:
        return self.substitution

    def __len__(self) -> int:
        return len(self.substitution)

    def __getitem__(self, index: int | slice) -> str:
        return self.substitution[index]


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
        self.parent = parent
        self.name = name
        self.suffixes = set(suffixes)
        self.test_format = test_format
        self.environment = dict(environment)
        self.substitutions = list(substitutions)
        self.unsupported = unsupported
        self.test_exec_root = test_exec_root
        self.test_source_root = test_source_root
        self.excludes = set(excludes)
        self.available_features = set(available_features)
        self.pipefail = pipefail
        self.limit_to_features: set[str] = set()
        self.parallelism_group: Any = None
        self.standalone_tests = False
        self.maxIndividualTestTime: float = 0
        self.recursiveExpansionLimit: int | None = None
        self.__dict__.update(others)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "recursiveExpansionLimit" and value is not None and not (isinstance(value, int) and value >= 0):
            raise ValueError(f"recursiveExpansionLimit must be None or a whole number from 0 up, not {value!r}")
        super().__setattr__(name, value)

    @property
    def root(self) -> TestingConfig:
        return self.parent.root if self.parent else self

    @staticmethod
    def fromdefaults(litConfig: LitConfig) -> TestingConfig:
        environment = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
        environment["PATH"] = os.pathsep.join([*litConfig.path, os.environ.get("PATH", "")])
        environment["LLVM_DISABLE_CRASH_REPORT"] = "1"
        config = TestingConfig(environment=environment, maxIndividualTestTime=litConfig.forced_timeout or 0)
        if litConfig.useValgrind:
            config.available_features |= {"valgrind", "vg_leak"} if litConfig.valgrindLeakCheck else {"valgrind"}
        return config

    def load_from_path(self, path: str, litConfig: LitConfig) -> None:
        path = os.fspath(path)
        litConfig.dbg(f"loading {path}")
        source = _read(path)
        # Configurations use these without importing them, and classes that they define look their module up.
        names = {name: globals()[name] for name in __all__} | {"os": os, "sys": sys}
        names["__name__"] = served.module("lit.TestingConfig").__name__
        names.update(__file__=path, config=self, lit_config=litConfig)
        try:
            exec(compile(source, path, "exec", dont_inherit=True), names)
        except SystemExit as stop:
            if stop.args:  # a bare `sys.exit()` only ends the file
                raise faults.Fatal(faults.locate(stop, path)) from None
            return
        except Exception as error:
            raise faults.Fatal(faults.locate(error, path)) from None
        self._finish(path, litConfig)

    def _finish(self, path: str, litConfig: LitConfig) -> None:
        """Gives each attribute its usual type, which the next file counts on."""
        kinds: dict[str, type] = {"name": str, "suffixes": set, "excludes": set, "environment": dict}
        kinds |= {"substitutions": list}
        kinds |= {name: str for name in ("test_source_root", "test_exec_root") if getattr(self, name) is not None}
        for name, kind in kinds.items():
            try:
                setattr(self, name, kind(getattr(self, name)))
            except (TypeError, ValueError):
                cause = f"config.{name} must be a {kind.__name__}, not {getattr(self, name)!r}"
                raise faults.Fatal(PylitError(cause, path)) from None
        if litConfig.maxRetriesPerTest is not None and getattr(self, "test_retry_attempts", None) is None:
            self.test_retry_attempts = litConfig.maxRetriesPerTest
        if litConfig.forced_timeout is not None:
            self.maxIndividualTestTime = litConfig.forced_timeout


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            source = stream.read()
    except OSError as error:
        cause = f"cannot read the configuration {path}: {error.strerror}"
        raise faults.Fatal(PylitError(cause, *faults.caller())) from None
    if source.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise faults.Fatal(PylitError("this file is in UTF-16", path, 1, "Save it as UTF-8."))
    return source
