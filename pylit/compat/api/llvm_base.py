"""The part of `llvm_config` that knows no particular tool: the environment, features, and finding programs."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pylit.compat.api.llvm_features import standard_features
from pylit.compat.api.tool_subst import FindTool, ToolSubst
from pylit.compat.api.util import pythonize_bool, to_string, which

if TYPE_CHECKING:
    from subprocess import CompletedProcess

    from pylit.compat.api.lit_config import LitConfig

_ERRORS = ("ENOENT", "EISDIR", "EINVAL", "EACCES")  # in the order of `config.errc_messages`


class LLVMBase:
    def __init__(self, lit_config: LitConfig, config: Any) -> None:
        self.lit_config = lit_config
        self.config = config
        choice = os.environ.get("LIT_USE_INTERNAL_SHELL")
        self.use_lit_shell = pythonize_bool(choice) if choice else lit_config.update_tests
        config.available_features.update(standard_features(config, lit_config.params))
        if not self.use_lit_shell:
            config.available_features.add("shell")
        if pythonize_bool(lit_config.params.get("use_gmalloc")):
            library = lit_config.params.get("gmalloc_path", "/usr/lib/libgmalloc.dylib")
            self.with_environment("DYLD_INSERT_LIBRARIES", library)

    def with_environment(self, variable: str, value: Any, append_path: bool = False) -> None:
        """Sets a variable. Despite its name, `append_path` puts the paths in front."""
        if append_path:
            first = dict.fromkeys(map(os.path.normpath, [value] if isinstance(value, str | os.PathLike) else value))
            present = self.config.environment.get(variable)
            rest = map(os.path.normpath, present.split(os.pathsep)) if present else ()
            value = os.pathsep.join([*first, *(path for path in rest if path not in first)])
        self.config.environment[variable] = value

    def with_system_environment(self, variables: str | Iterable[str], append_path: bool = False) -> None:
        for name in [variables] if isinstance(variables, str) else variables:
            if value := os.environ.get(name):
                self.with_environment(name, value, append_path)

    def clear_environment(self, variables: Iterable[str]) -> None:
        for name in variables:
            self.config.environment.pop(name, None)

    def get_process_output(self, command: Sequence[str]) -> tuple[str, str]:
        done = self._run(command)
        return to_string(done.stdout), to_string(done.stderr)

    def check_process_success(self, command: Sequence[str]) -> bool:
        return self._run(command).returncode == 0

    def feature_config(self, features: Sequence[tuple[str, Mapping[str, str] | Callable[[str], Any]]]) -> None:
        """Asks llvm-config each question, and adds the features that its line of the answer gives."""
        program = os.path.join(self.config.llvm_tools_dir, "llvm-config")
        answers = self.get_process_output([program, *(option for option, _ in features)])[0].split("\n")
        for (_, reading), answer in zip(features, answers, strict=False):
            self.config.available_features.update(
                reading(answer)
                if callable(reading)
                else (feature for pattern, feature in reading.items() if re.search(pattern, answer))
            )

    def add_tool_substitutions(self, tools: Iterable[str | ToolSubst], search_dirs: Any = None) -> bool:
        """Adds them all; or none, if one with `unresolved="break"` is missing."""
        folders = search_dirs or [self.config.llvm_tools_dir]
        search = folders if isinstance(folders, str) else os.pathsep.join(map(os.fspath, folders))
        added = []
        for tool in tools:
            if resolved := (tool if isinstance(tool, ToolSubst) else ToolSubst(tool)).resolve(self, search):
                pattern, pipe, command = resolved
                if not command:
                    return False
                added.append((pattern, pipe + command))
        self.config.substitutions += added
        return True

    def add_err_msg_substitutions(self) -> None:
        given = getattr(self.config, "errc_messages", "")
        messages = given.split(";") if given else [os.strerror(getattr(errno, name)) for name in _ERRORS]
        for name, message in zip(_ERRORS, messages, strict=True):
            self.config.substitutions.append((f"%errc_{name}", f"'{message}'"))

    def use_default_substitutions(self) -> None:
        """`%python`, `%errc_*`, and LLVM's own FileCheck, count and not. One that is not there is left to pylit's."""
        self.config.substitutions.append(("%python", f'"{sys.executable}"'))
        # These two are common words, so they are replaced only after a pipe.
        piped = [ToolSubst(rf"\| \b{name}\b", FindTool(name), verbatim=True) for name in ("count", "not")]
        for tool in (ToolSubst("FileCheck"), *piped):
            tool.unresolved = "ignore"
            self.add_tool_substitutions([tool])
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
        """The tool that a variable names, or else the one in the build, or else, if allowed, the one on PATH."""
        environment = self.config.environment
        tool: str | None = environment.get(search_env)
        if not tool:
            search = os.pathsep.join([self.config.llvm_tools_dir] if search_paths is None else search_paths)
            tool = which(name, search) or (which(name, environment["PATH"]) if use_installed else None)
            if required and not tool:
                self.lit_config.fatal(f"there is no {name} in {search}" + f"; set {search_env}" * bool(search_env))
        if tool and not quiet:
            self.lit_config.note(f"using {name}: {tool}")
        return tool and os.path.normpath(tool)

    def _run(self, command: Sequence[str]) -> CompletedProcess[bytes]:
        import subprocess

        try:
            return subprocess.run(command, capture_output=True, env=self.config.environment)
        except OSError as error:
            self.lit_config.fatal(f"cannot run {command[0]}: {error.strerror}")
