"""`lit.llvm` and its `llvm_config`, with the set-up for suites that run clang or lld.

A site configuration calls `lit.llvm.initialize(lit_config, config)`. The suite's other files then import `llvm_config`,
and call methods such as `use_clang()`. The methods that are about no particular tool are in `llvm_base.py`.
"""

import os
import re
from collections.abc import Sequence
from typing import Any

from pylit.compat.api.config import ANALYZER_COMMAND
from pylit.compat.api.llvm_base import LLVMBase
from pylit.compat.api.tool_subst import ToolSubst
from pylit.compat.lit_modules import import_module
from pylit.compat.replacements import served

_LINKERS = ("ld.lld", "lld-link", "ld64.lld", "wasm-ld")
_DRIVER_MODES = {"%clang_cpp": "cpp", "%clang_cl": "cl", "%clang_dxc": "dxc", "%clangxx": "g++"}
# These variables change what clang does, so its tests must not get them.
_CLANG_VARIABLES = (
    *("CPATH", "INCLUDE", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH", "OBJCPLUS_INCLUDE_PATH"),
    *("COMPILER_PATH", "LIBRARY_PATH", "CINDEXTEST_PREAMBLE_FILE", "RC_DEBUG_OPTIONS"),
    *("LIBCLANG_BGPRIO_EDIT", "LIBCLANG_BGPRIO_INDEX", "LIBCLANG_CODE_COMPLETION_LOGGING", "LIBCLANG_LOGGING"),
    *("LIBCLANG_NOTHREADS", "LIBCLANG_OBJTRACKING", "LIBCLANG_RESOURCE_USAGE", "LIBCLANG_TIMING"),
)
# Each C++ standard, oldest first, with its name after `-std=c++`.
_CXX_STANDARDS = {"98": "98", "11": "11", "14": "14", "17": "17", "20": "20", "23": "2b"}
# Each of these has a substitution, such as `%std_cxx11-14`. A range with no end goes up to the newest standard.
_CXX_RANGES = ("98-14", "98-", "11-14", "11-", "14-", "17-20", "17-", "20-", "23-")
# Words that would run some other clang than the one under test, and what to write instead.
_FORBIDDEN_WORDS = {
    "clang": "%clang",
    "clang++": "%clangxx",
    "clang-cc": "%clang_cc1",
    "clang-cl": "%clang_cl",
    "%clang-cc1": "%clang_cc1",
    "%clang-cpp": "%clang_cpp",
    "%clang-cl": "%clang_cl",
}

llvm_config = None  # what a suite gets before `initialize`, which sets it in the lane's own `lit.llvm` and not here


def initialize(lit_config: Any, test_config: Any) -> None:
    config_class = import_module("lit.llvm.config").LLVMConfig
    import_module("lit.llvm").llvm_config = config_class(lit_config, test_config)


@served("lit.llvm.config.LLVMConfig", fixed="_get_clang_paths")
class LLVMConfig(LLVMBase):
    def use_lld(
        self, additional_tool_dirs: Sequence[str] = (), required: bool = True, use_installed: bool = False
    ) -> str | None:
        """Adds a substitution and a feature for each of lld's names. Returns a true value only if all are found."""
        tool_dirs = self._tool_dirs("lld", additional_tool_dirs)
        self._extend_search_paths(tool_dirs, lib_attributes=["lld_libs_dir"])
        paths = [
            self.use_llvm_tool(name, required=required, search_paths=tool_dirs, use_installed=use_installed)
            for name in _LINKERS
        ]
        for name, path in zip(_LINKERS, paths, strict=True):
            if path:
                # The name is not replaced in `bin/ld.lld`, `ld.lld.exe`, `--ld=ld.lld` or `-flavor ld.lld`.
                pattern = rf"(?<![-.^/\\<=])(?<!-flavor\s)\b{re.escape(name)}\b(?![-.])"
                self.config.substitutions.append((pattern, path))
                self.config.available_features.add(name)
        return paths[-1] if all(paths) else None

    def use_clang(
        self,
        additional_tool_dirs: Sequence[str] = (),
        additional_flags: Sequence[str] = (),
        required: bool = True,
        use_installed: bool = False,
    ) -> None:
        """Finds clang, and adds `%clang`, `%clang_cc1` and the rest. The variable CLANG may give its path."""
        self.clang_setup(additional_tool_dirs)
        tool_dirs = self._tool_dirs("clang", additional_tool_dirs)
        clang = self.use_llvm_tool(
            "clang", search_env="CLANG", required=required, search_paths=tool_dirs, use_installed=use_installed
        )
        self.config.clang = clang
        if clang:
            self._add_clang_substitutions(clang, additional_flags)
            self.config.available_features.add("clang")
        for word, instead in _FORBIDDEN_WORDS.items():
            # The replacement is no program, so the test fails and shows it.
            pattern = f" {word} ".replace("+", r"\+")
            self.config.substitutions.append((pattern, f"\"*** write '{instead}', not '{word}' ***\""))

    def _add_clang_substitutions(self, clang: str, additional_flags: Sequence[str]) -> None:
        include_dir = self.get_clang_builtin_include_dir(clang)
        commands = {
            "%clang": [clang],
            "%clang_analyze_cc1": [ANALYZER_COMMAND],
            "%clang_cc1": [clang, "-cc1", "-internal-isystem", include_dir, "-nostdsysteminc"],
        }
        for name, mode in _DRIVER_MODES.items():
            commands[name] = [clang, f"--driver-mode={mode}"]
        tools = [ToolSubst(name, " ".join([*words, *additional_flags])) for name, words in commands.items()]
        self.add_tool_substitutions(tools, search_dirs=os.path.dirname(clang) or os.curdir)
        self.config.substitutions.append(("%resource_dir", include_dir))

    def clang_setup(self, additional_tool_dirs: Sequence[str] = ()) -> None:
        """Sets up the environment and the substitutions that clang's tools need, without looking for clang itself."""
        self.clear_environment(_CLANG_VARIABLES)
        self._extend_search_paths(self._tool_dirs("clang", additional_tool_dirs))
        substitutions = {}
        if shlib_dir := getattr(self.config, "llvm_shlib_dir", None):
            substitutions["%llvmshlibdir"] = shlib_dir
        if plugin_extension := getattr(self.config, "llvm_plugin_ext", None):
            substitutions["%pluginext"] = plugin_extension
        substitutions |= self._triple_substitutions()
        for cxx_range in _CXX_RANGES:
            substitutions[f"%std_cxx{cxx_range}"] = f"-std=c++{_choose_standard(cxx_range)}"
        self.config.substitutions += list(substitutions.items())

    def _triple_substitutions(self) -> dict[str, str]:
        target = self.config.target_triple
        host = self.config.host_triple
        has_host = host and host != "@LLVM_HOST_TRIPLE@"  # CMake may have left its placeholder unfilled
        return {
            "%itanium_abi_triple": self.normalize_triple(self.make_itanium_abi_triple(target)) if target else "",
            "%ms_abi_triple": self.make_msabi_triple(target) if target else "",
            "%target_itanium_abi_host_triple": f"--target={self.make_itanium_abi_triple(host)}" if has_host else "",
        }

    # Questions about a clang.

    def get_clang_builtin_include_dir(self, clang: str) -> str:
        stdout, _ = self.get_process_output([clang, "-print-file-name=include"])
        if not stdout.strip():
            self.lit_config.fatal(f"`{clang} -print-file-name=include` printed nothing")
        return stdout.strip()

    def clang_has_bounds_safety(self, additional_flags: Sequence[str] | None = None) -> bool:
        clang = self.config.clang
        if not clang or not os.path.exists(clang):
            return False
        return self.check_process_success([clang, *(additional_flags or ()), "-fbounds-safety", "-###"])

    def get_clang_has_lsan(self, clang: str | None, triple: str) -> bool:
        """Whether a clang has LeakSanitizer: on Linux it does, and on an Intel Mac unless it is Apple's own."""
        if not clang:
            return False
        program = clang.split()[0]
        version, _ = self.get_process_output([program, "--version"])
        if "clang" not in version:
            return False
        is_intel_mac = re.match("x86_64.*-apple", triple) is not None
        return "-linux" in triple or (is_intel_mac and "Apple " not in version)

    # Triples.

    def normalize_triple(self, triple: str) -> str:
        """Returns the triple with a fourth field: `x86_64-pc-linux` becomes `x86_64-pc-linux-unknown`."""
        return triple if triple.count("-") >= 3 else f"{triple}-unknown"

    def make_itanium_abi_triple(self, triple: str) -> str:
        """Returns the nearest triple that has the Itanium C++ ABI. That is another one only on Windows."""
        machine, vendor, system = self._split_triple(triple)
        return f"{machine}-{vendor}-{system}-gnu" if system.lower() == "windows" else triple

    def make_msabi_triple(self, triple: str) -> str:
        """Returns the nearest triple that has Microsoft's C++ ABI. For a machine that is not x86, it gives i686."""
        machine, vendor, system = (field.lower() for field in self._split_triple(triple))
        if system == "windows" and triple.endswith("-msvc"):
            return triple
        is_x86 = re.match(r"x86|amd64$|i\d86", machine)
        return f"{machine}-{vendor}-windows-msvc" if is_x86 else "i686-pc-windows-msvc"

    def _split_triple(self, triple: str) -> Sequence[str]:
        fields = re.match(r"(\w+)-(\w+)-(\w+)", triple)
        if not fields:
            self.lit_config.fatal(f"'{triple}' is not a machine-vendor-system triple")
        return fields.groups()

    # The directories of the build, which the site configuration gives as attributes such as `config.lld_tools_dir`.

    def _tool_dirs(self, project: str, additional: Sequence[str]) -> list[str]:
        attributes = [f"{self.config.name.lower()}_tools_dir", f"{project}_tools_dir", "llvm_tools_dir"]
        return [*additional, *self._configured_dirs(attributes)]

    def _extend_search_paths(self, tool_dirs: list[str], lib_attributes: Sequence[str] = ()) -> None:
        attributes = [f"{self.config.name.lower()}_libs_dir", *lib_attributes, "llvm_shlib_dir", "llvm_libs_dir"]
        self.with_environment("PATH", tool_dirs, append_path=True)
        self.with_environment("LD_LIBRARY_PATH", self._configured_dirs(attributes), append_path=True)

    def _configured_dirs(self, attributes: Sequence[str]) -> list[str]:
        folders = [getattr(self.config, attribute, None) for attribute in attributes]
        return [folder for folder in folders if folder]


def _choose_standard(cxx_range: str) -> str:
    """Returns the standard that a range stands for: its newest, unless LIT_CLANG_STD_GROUP counts back from that.

    For `17-`, group 0 is C++23, group 1 is C++20, group 2 is C++17, and group 3 is C++23 again.
    """
    years = list(_CXX_STANDARDS)
    first, last = cxx_range.split("-")
    start = years.index(first)
    end = years.index(last) + 1 if last else len(years)
    newest_first = list(reversed(years[start:end]))
    group = int(os.environ.get("LIT_CLANG_STD_GROUP", "0"))
    return _CXX_STANDARDS[newest_first[group % len(newest_first)]]
