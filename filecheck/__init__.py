"""LLVM's FileCheck in Python. `check` and `Result` are the public API; they load on first use, for a quick start."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.api import Result, check

__all__ = ["Result", "check"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'filecheck' has no attribute {name!r}")
    from filecheck import api

    return getattr(api, name)
