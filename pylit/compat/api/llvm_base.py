"""The general half of `llvm_config`: it sets a suite's features and environment, and finds LLVM's tools.

The configurations of LLVM's projects call these methods to fill in their `config`. `llvm.py` has the other half, which
sets up clang and lld.
"""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pylit.compat.api.config import SANITIZER_VARIABLES, LitConfig
from pylit.compat.api.tool_subst import FindTool, ToolSubst
from pylit.compat.api.util import to_string
from pylit.compat.lit_modules import import_module

if TYPE_CHECKING:
    from pylit.system.ask import Answer

_ERRC_NAMES = ("ENOENT", "EISDIR", "EINVAL", "EACCES")  # in the order of `config.errc_messages`

# The features that come from the name of the host's system.
_SYSTEM_FEATURES = {
    "Linux": ["system-linux"],
    "Darwin": ["system-darwin", "system-linker-mach-o"],
    "FreeBSD": ["system-freebsd"],
    "NetBSD": ["system-netbsd"],
    "SunOS": ["system-solaris"],
}
# The feature for each word of `config.llvm_use_sanitizer`.
_SANITIZER_FEATURES = {
    "address": "asan",
    "hwaddress": "hwasan",
    "memory": "msan",
    "memorywithorigins": "msan",
    "thread": "tsan",
    "undefined": "ubsan",
}
# The feature that is present if each attribute of `config` is true.
_BUILD_FEATURES = {"have_zlib": "zlib", "have_zstd": "zstd", "reverse_iteration": "reverse_iteration"}
# The feature that is present if the target's triple starts with each pattern.
_TARGET_FEATURES = {
    "x86_64.*-apple": "x86_64-apple",
    "x86_64.*-linux": "x86_64-linux",
    "i.86": "target-x86",
    "x86_64": "target-x86_64",
    "aarch64|arm64": "target-aarch64",
    "arm(?!64)": "target-arm",
    "ppc64le.*-linux": "target=powerpc64le-linux",
    "riscv32-.*-elf.": "target-riscv32",
    "riscv64-.*-elf": "target-riscv64",
    "loongarch64": "target-loongarch64",
}


class LLVMBase:
    def __init__(self, lit_config: LitConfig, config: Any) -> None:
        self.lit_config = lit_config
        self.config = config
        pythonize_bool = import_module("lit.util").pythonize_bool
        shell_choice = os.environ.get("LIT_USE_INTERNAL_SHELL")
        self.use_lit_shell = pythonize_bool(shell_choice) if shell_choice else lit_config.update_tests
        config.available_features.update(_machine_features(config) | _build_features(config))
        self.with_system_environment(SANITIZER_VARIABLES)
        if not self.use_lit_shell:
            config.available_features.add("shell")
        if pythonize_bool(lit_config.params.get("run_long_tests")):
            config.available_features.add("long_tests")
        if pythonize_bool(lit_config.params.get("use_gmalloc")):
            library = lit_config.params.get("gmalloc_path", "/usr/lib/libgmalloc.dylib")
            self.with_environment("DYLD_INSERT_LIBRARIES", library)

    # The environment.

    def with_environment(self, variable: str, value: Any, append_path: bool = False) -> None:
        """Sets a variable. Under `append_path`, the value is one or more paths, which go in front of the others."""
        if append_path:
            given = [value] if isinstance(value, str | os.PathLike) else value
            new_paths = dict.fromkeys(os.path.normpath(path) for path in given)  # each once, in order
            old_value = self.config.environment.get(variable)
            old_paths = [os.path.normpath(path) for path in old_value.split(os.pathsep)] if old_value else []
            other_paths = [path for path in old_paths if path not in new_paths]
            value = os.pathsep.join([*new_paths, *other_paths])
        self.config.environment[variable] = value

    def with_system_environment(self, variables: str | Iterable[str], append_path: bool = False) -> None:
        """Passes variables on to the tests from the environment that pylit was started in."""
        names = [variables] if isinstance(variables, str) else variables
        for name in names:
            if value := os.environ.get(name):
                self.with_environment(name, value, append_path)

    def clear_environment(self, variables: Iterable[str]) -> None:
        for name in variables:
            self.config.environment.pop(name, None)

    # Asking programs.

    def get_process_output(self, command: Sequence[str]) -> tuple[str, str]:
        done = self._run(command)
        return to_string(done.stdout), to_string(done.stderr)

    def check_process_success(self, command: Sequence[str]) -> bool:
        return self._run(command).status == 0

    def feature_config(self, features: Sequence[tuple[str, Mapping[str, str] | Callable[[str], Any]]]) -> None:
        """Adds features according to what `llvm-config` prints, which is one line for each option.

        Each option comes with a function from its line to features, or with a table of patterns. For example,
        `("--assertion-mode", {"ON": "asserts"})` adds `asserts` if the line has `ON` in it.
        """
        program = os.path.join(self.config.llvm_tools_dir, "llvm-config")
        options = [option for option, _ in features]
        stdout, _ = self.get_process_output([program, *options])
        for (_, rule), line in zip(features, stdout.split("\n"), strict=False):
            if callable(rule):
                found = rule(line)
            else:
                found = [feature for pattern, feature in rule.items() if re.search(pattern, line)]
            self.config.available_features.update(found)

    def _run(self, command: Sequence[str]) -> Answer:
        from pylit.system.ask import ask

        try:
            argv = [os.fspath(command)] if isinstance(command, str | os.PathLike) else list(map(os.fspath, command))
            return ask(argv, os.getcwd(), self.config.environment, seconds=None)
        except OSError as error:
            self.lit_config.fatal(f"cannot run {command[0]}: {error.strerror}")

    # Tools and their substitutions.

    def add_tool_substitutions(self, tools: Iterable[str | ToolSubst], search_dirs: Any = None) -> bool:
        """Adds each tool's substitution. If one with `unresolved="break"` is missing, adds none and returns False."""
        folders = search_dirs or [self.config.llvm_tools_dir]
        search_path = folders if isinstance(folders, str) else os.pathsep.join(map(os.fspath, folders))
        substitutions = []
        for tool in tools:
            tool_subst = tool if isinstance(tool, ToolSubst) else ToolSubst(tool)
            resolved = tool_subst.resolve(self, search_path)
            if not resolved:
                continue
            pattern, pipe, command = resolved
            if not command:
                return False
            substitutions.append((pattern, pipe + command))
        self.config.substitutions += substitutions
        return True

    def add_err_msg_substitutions(self) -> None:
        """Adds `%errc_ENOENT` and the like, which stand for the system's message for that error."""
        from_build = getattr(self.config, "errc_messages", "")
        messages = from_build.split(";") if from_build else [os.strerror(getattr(errno, name)) for name in _ERRC_NAMES]
        for name, message in zip(_ERRC_NAMES, messages, strict=True):
            self.config.substitutions.append((f"%errc_{name}", f"'{message}'"))

    def use_default_substitutions(self) -> None:
        """Adds `%python`, `%errc_*`, and LLVM's FileCheck, `count` and `not`. For a missing tool, pylit's is used."""
        self.config.substitutions.append(("%python", f'"{sys.executable}"'))
        self.add_tool_substitutions([ToolSubst("FileCheck", unresolved="ignore")])
        for name in ("count", "not"):
            # These two are common words, so they are replaced only after a pipe.
            after_pipe = ToolSubst(rf"\| \b{name}\b", FindTool(name), verbatim=True, unresolved="ignore")
            self.add_tool_substitutions([after_pipe])
        self.add_err_msg_substitutions()

    def use_llvm_tool(
        self,
        name: str,
        search_env: str | None = None,
        required: bool = False,
        quiet: bool = False,
        search_paths: Sequence[str] | None = None,
        use_installed: bool = False,
    ) -> str | None:
        """Returns a tool's path: from the variable `search_env`, from the build, or under `use_installed` from PATH."""
        environment = self.config.environment
        which = import_module("lit.util").which
        places = []  # those that were searched, for the message

        def candidates() -> Iterator[str | None]:
            yield environment.get(search_env)
            places.append(os.pathsep.join([self.config.llvm_tools_dir] if search_paths is None else search_paths))
            yield which(name, places[-1])
            if use_installed:
                places.append("PATH")
                yield which(name, environment["PATH"])

        tool = next(filter(None, candidates()), None)
        if tool is None:
            if required:
                advice = f"; set {search_env}" if search_env else ""
                self.lit_config.fatal(f"there is no {name} in {' or '.join(places)}{advice}")
            return None
        if not quiet:
            self.lit_config.note(f"using {name}: {tool}")
        return os.path.normpath(tool)


def _machine_features(config: Any) -> set[str]:
    """Returns the features that describe the host and the target."""
    host = getattr(config, "host_triple", None)
    target = getattr(config, "target_triple", None)
    features = {f"host={host}", f"target={target}", "symlinks"}
    features.update(_SYSTEM_FEATURES.get(os.uname().sysname, ()))
    if os.getuid() != 0:
        features.add("non-root-user")
    if host and host == target:
        features.add("native")
    if target:
        features.update(feature for pattern, feature in _TARGET_FEATURES.items() if re.match(pattern, target))
    return features


def _build_features(config: Any) -> set[str]:
    """Returns the features that describe how LLVM was built."""
    features = {feature for attribute, feature in _BUILD_FEATURES.items() if getattr(config, attribute, None)}
    sanitizers = getattr(config, "llvm_use_sanitizer", "").lower().split(";")
    features.update(_SANITIZER_FEATURES[name] for name in sanitizers if name in _SANITIZER_FEATURES)
    return features
