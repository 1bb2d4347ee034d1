"""The small helpers of `lit.util`."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator
from functools import cache
from typing import Any

from pylit.system.processes import usable_cores

__all__ = [
    *("abs_path_preserve_drive", "checkToolsPath", "get_windows_extended_path", "listdir_files", "mkdir", "mkdir_p"),
    *("norm_path", "which", "whichTools", "detectCPUs", "usable_core_count", "memoize", "pythonize_bool"),
    *("is_string", "make_word_regex", "to_bytes", "to_string", "to_unicode"),
    *("findPlatformSdkVersionOnMacOS", "isAIXTriple", "isMacOSTriple", "usePlatformSdkOnDarwin"),
]

_TRUTH = dict.fromkeys(("1", "true", "on", "yes"), True) | dict.fromkeys(("", "0", "false", "off", "no"), False)


def pythonize_bool(value: object) -> bool:
    if value is None or isinstance(value, int | float):
        return bool(value)
    if isinstance(value, str) and value.lower() in _TRUTH:
        return _TRUTH[value.lower()]
    raise ValueError(f"{value!r} is neither true (1, true, on, yes) nor false (0, false, off, no)")


def is_string(value: object) -> bool:
    return isinstance(value, str)


def to_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode()


def to_string(data: str | bytes) -> str:
    return data.decode(errors="replace") if isinstance(data, bytes) else data


def make_word_regex(word: str) -> str:
    return rf"\b{word}\b"


def which(command: str, paths: str | None = None) -> str | None:
    """The first file of that name on a search path. As in lit, it need not be executable."""
    search = os.environ.get("PATH") if paths is None else paths
    for folder in (search or os.defpath).split(os.pathsep):
        candidate = os.path.join(folder, command)
        if os.path.exists(candidate) and not os.path.isdir(candidate):
            return os.path.abspath(candidate)
    return None


def checkToolsPath(dir: str, tools: Iterable[str]) -> bool:
    return all(os.path.exists(os.path.join(dir, tool)) for tool in tools)


def whichTools(tools: Iterable[str], paths: str) -> str | None:
    return next((folder for folder in paths.split(os.pathsep) if checkToolsPath(folder, tools)), None)


def listdir_files(
    dirname: str,
    suffixes: Iterable[str] | None = None,
    exclude_filenames: Container[str] | None = None,
    prefixes: Iterable[str] | None = None,
) -> Iterator[str]:
    ends, starts = ("" if parts is None else tuple(parts) for parts in (suffixes, prefixes))
    for name in sorted(os.listdir(dirname)):
        named_right = name.endswith(ends) and name.startswith(starts) and name[0] != "."
        if named_right and name not in (exclude_filenames or ()) and not os.path.isdir(os.path.join(dirname, name)):
            yield name


def mkdir(path: str) -> None:
    if not os.path.lexists(path):
        os.mkdir(path)


def mkdir_p(path: str) -> None:
    if path and not os.path.exists(path):
        os.makedirs(path, exist_ok=True)


def abs_path_preserve_drive(path: Any) -> Any:
    return path.resolve() if hasattr(path, "resolve") else os.path.realpath(path)


def get_windows_extended_path(path: str) -> str:
    return path  # only Windows has another spelling


def isAIXTriple(target_triple: str) -> bool:
    return "aix" in target_triple


def isMacOSTriple(target_triple: str) -> bool:
    return "darwin" in target_triple or "macos" in target_triple


def usePlatformSdkOnDarwin(config: Any, lit_config: Any) -> None:
    if path := _ask_xcode(config, lit_config, "--show-sdk-path"):
        lit_config.note(f"SDKROOT is {path}")
        config.environment["SDKROOT"] = path


def findPlatformSdkVersionOnMacOS(config: Any, lit_config: Any) -> str | None:
    return _ask_xcode(config, lit_config, "--show-sdk-version")


def _ask_xcode(config: Any, lit_config: Any, question: str) -> str | None:
    if not isMacOSTriple(config.target_triple):
        return None
    answer = lit_config.run_command_cached(["xcrun", question, "--sdk", "macosx"], allow_failure=True)
    return to_string(answer or "").strip() or None


# Other names for the same things.
memoize = cache
usable_core_count = detectCPUs = usable_cores
norm_path = abs_path_preserve_drive
to_unicode = to_string
