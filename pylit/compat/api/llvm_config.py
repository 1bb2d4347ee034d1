"""`llvm_config`, with the set-up for suites that run clang or lld."""

import os
import re
from collections.abc import Sequence

from pylit.compat.api.llvm_base import LLVMBase
from pylit.compat.api.tool_subst import ToolSubst

__all__ = ["LLVMConfig"]

_LINKERS = ("ld.lld", "lld-link", "ld64.lld", "wasm-ld")
_DRIVER_MODES = {"%clang_cpp": "cpp", "%clang_cl": "cl", "%clang_dxc": "dxc", "%clangxx": "g++"}
_STEER_CLANG = (
    *("CPATH", "INCLUDE", *(f"{language}_INCLUDE_PATH" for language in ("C", "CPLUS", "OBJC", "OBJCPLUS"))),
    *("COMPILER_PATH", "LIBRARY_PATH", "CINDEXTEST_PREAMBLE_FILE", "RC_DEBUG_OPTIONS"),
    *(f"LIBCLANG_{name}" for name in ("BGPRIO_EDIT", "BGPRIO_INDEX", "CODE_COMPLETION_LOGGING", "LOGGING")),
    *(f"LIBCLANG_{name}" for name in ("NOTHREADS", "OBJTRACKING", "RESOURCE_USAGE", "TIMING")),
)
_STANDARDS = {"98": "98", "11": "11", "14": "14", "17": "17", "20": "20", "23": "2b"}  # and what -std calls each
_STANDARD_RANGES = ("98-14", "98-", "11-14", "11-", "14-", "17-20", "17-", "20-", "23-")
# Words that would run some other clang than the one under test, and what to write instead.
_FORBIDDEN = {
    "clang": "%clang",
    "clang++": "%clangxx",
    "clang-cc": "%clang_cc1",
    "clang-cl": "%clang_cl",
    "%clang-cc1": "%clang_cc1",
    "%clang-cpp": "%clang_cpp",
    "%clang-cl": "%clang_cl",
}


class LLVMConfig(LLVMBase):
    def use_lld(
        self, additional_tool_dirs: Sequence[str] = (), required: bool = True, use_installed: bool = False
    ) -> str | None:
        folders = self._tool_dirs("lld", additional_tool_dirs)
        self._put_on_paths(folders, "lld_libs_dir")
        paths = [self.use_llvm_tool(name, None, required, False, folders, use_installed) for name in _LINKERS]
        for name, path in zip(_LINKERS, paths, strict=True):
            if path:  # not in a file's name, nor as the value of an option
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
        self.clang_setup(additional_tool_dirs)
        folders = self._tool_dirs("clang", additional_tool_dirs)
        clang = self.config.clang = self.use_llvm_tool("clang", "CLANG", required, False, folders, use_installed)
        if clang:
            headers = self.get_clang_builtin_include_dir(clang)
            commands = {
                "%clang": [clang],
                "%clang_analyze_cc1": ["%clang_cc1", "-analyze", "-setup-static-analyzer"],
                "%clang_cc1": [clang, "-cc1", "-internal-isystem", headers, "-nostdsysteminc"],
                **{name: [clang, f"--driver-mode={mode}"] for name, mode in _DRIVER_MODES.items()},
            }
            for name, words in commands.items():
                self.config.substitutions.append((ToolSubst(name).regex, " ".join([*words, *additional_flags])))
            self.config.substitutions.append(("%resource_dir", headers))
            self.config.available_features.add("clang")
        for word, instead in _FORBIDDEN.items():
            pattern = f" {word} ".replace("+", r"\+")
            self.config.substitutions.append((pattern, f"\"*** write '{instead}', not '{word}' ***\""))

    def clang_setup(self, additional_tool_dirs: Sequence[str] = ()) -> None:
        """All that clang's tools need but the substitutions for clang itself."""
        self.clear_environment(_STEER_CLANG)
        self._put_on_paths(self._tool_dirs("clang", additional_tool_dirs))
        target, host = self.config.target_triple, self.config.host_triple
        has_host = host and host != "@LLVM_HOST_TRIPLE@"
        optional = {"%llvmshlibdir": "llvm_shlib_dir", "%pluginext": "llvm_plugin_ext"}
        self.config.substitutions += [
            *((name, value) for name, attribute in optional.items() for value in self._those_set(attribute)),
            ("%itanium_abi_triple", self.normalize_triple(self.make_itanium_abi_triple(target)) if target else ""),
            ("%ms_abi_triple", self.make_msabi_triple(target) if target else ""),
            ("%target_itanium_abi_host_triple", f"--target={self.make_itanium_abi_triple(host)}" if has_host else ""),
            *((f"%std_cxx{span}", f"-std=c++{_choose_standard(span)}") for span in _STANDARD_RANGES),
        ]

    def get_clang_builtin_include_dir(self, clang: str) -> str:
        folder = self.get_process_output([clang, "-print-file-name=include"])[0].strip()
        return folder or self.lit_config.fatal(f"`{clang} -print-file-name=include` printed nothing")

    def clang_has_bounds_safety(self, additional_flags: Sequence[str] | None = None) -> bool:
        clang = self.config.clang
        question = [clang, *(additional_flags or ()), "-fbounds-safety", "-###"]
        return bool(clang) and os.path.exists(clang) and self.check_process_success(question)

    def get_clang_has_lsan(self, clang: str | None, triple: str) -> bool:
        version = self.get_process_output([clang.split()[0], "--version"])[0] if clang else ""
        on_mac = re.match("x86_64.*-apple", triple) and "Apple " not in version
        return "clang" in version and ("-linux" in triple or bool(on_mac))

    def normalize_triple(self, triple: str) -> str:
        return triple if triple.count("-") >= 3 else f"{triple}-unknown"

    def make_itanium_abi_triple(self, triple: str) -> str:
        fields = self._fields(triple)
        return "-".join([*fields, "gnu"]) if fields[2].lower() == "windows" else triple

    def make_msabi_triple(self, triple: str) -> str:
        machine, vendor, system = map(str.lower, self._fields(triple))
        if system == "windows" and triple.endswith("-msvc"):
            return triple
        return f"{machine}-{vendor}-windows-msvc" if re.match(r"x86|amd64$|i\d86", machine) else "i686-pc-windows-msvc"

    def _fields(self, triple: str) -> Sequence[str]:
        fields = re.match(r"(\w+)-(\w+)-(\w+)", triple)
        return fields.groups() if fields else self.lit_config.fatal(f"'{triple}' is not a machine-vendor-system triple")

    def _tool_dirs(self, project: str, first: Sequence[str]) -> list[str]:
        owners = (self.config.name.lower(), project, "llvm")
        return [*first, *self._those_set(*(f"{owner}_tools_dir" for owner in owners))]

    def _put_on_paths(self, tool_dirs: list[str], *libs: str) -> None:
        lib_dirs = self._those_set(f"{self.config.name.lower()}_libs_dir", *libs, "llvm_shlib_dir", "llvm_libs_dir")
        self.with_environment("PATH", tool_dirs, append_path=True)
        self.with_environment("LD_LIBRARY_PATH", lib_dirs, append_path=True)

    def _those_set(self, *attributes: str) -> list[str]:
        return [value for name in attributes if (value := getattr(self.config, name, None))]


def _choose_standard(span: str) -> str:
    """The newest C++ of a range such as `11-`, or the one that LIT_CLANG_STD_GROUP counts back to."""
    years = list(_STANDARDS)
    first, last = span.split("-")
    newest_first = years[years.index(first) : years.index(last or years[-1]) + 1][::-1]
    return _STANDARDS[newest_first[int(os.environ.get("LIT_CLANG_STD_GROUP", "0")) % len(newest_first)]]
