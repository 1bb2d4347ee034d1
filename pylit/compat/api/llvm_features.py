"""The features that LLVM's suites get from their host, their target and how LLVM was built."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pylit.compat.api.util import pythonize_bool

_SYSTEMS = {"Linux": "linux", "Darwin": "darwin", "FreeBSD": "freebsd", "NetBSD": "netbsd", "SunOS": "solaris"}
_SANITIZERS = {
    "address": "asan",
    "hwaddress": "hwasan",
    "memory": "msan",
    "memorywithorigins": "msan",
    "thread": "tsan",
    "undefined": "ubsan",
}
_BUILD_SWITCHES = {"have_zlib": "zlib", "have_zstd": "zstd", "reverse_iteration": "reverse_iteration"}
_TARGETS = {
    "x86_64-apple": "x86_64.*-apple",
    "x86_64-linux": "x86_64.*-linux",
    "target-x86": "i.86",
    "target-x86_64": "x86_64",
    "target-aarch64": "aarch64|arm64",
    "target-arm": "arm(?!64)",
    "target=powerpc64le-linux": "ppc64le.*-linux",
    "target-riscv32": "riscv32-.*-elf.",
    "target-riscv64": "riscv64-.*-elf",
    "target-loongarch64": "loongarch64",
}


def standard_features(config: Any, params: Mapping[str, Any]) -> Iterator[str]:
    host, target = getattr(config, "host_triple", None), getattr(config, "target_triple", None)
    system = os.uname().sysname
    facts = {
        f"host={host}": True,
        f"target={target}": True,
        f"system-{_SYSTEMS.get(system)}": system in _SYSTEMS,
        "system-linker-mach-o": system == "Darwin",
        "native": host and host == target,
        "symlinks": True,
        "non-root-user": os.getuid() != 0,
        "long_tests": pythonize_bool(params.get("run_long_tests")),
    }
    yield from (feature for feature, holds in facts.items() if holds)
    yield from (feature for switch, feature in _BUILD_SWITCHES.items() if getattr(config, switch, None))
    yield from (feature for feature, pattern in _TARGETS.items() if target and re.match(pattern, target))
    sanitizers = getattr(config, "llvm_use_sanitizer", "").lower().split(";")
    yield from (_SANITIZERS[name] for name in sanitizers if name in _SANITIZERS)
