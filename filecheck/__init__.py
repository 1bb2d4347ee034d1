"""LLVM's FileCheck in Python. `check` and `Result` are the public API, and `cli` is the command.

A run has three stages, each with its package: `syntax` parses the check file, `match` runs it over the input, and
`render` explains a failure. `lint` finds mistakes in a check file, and `update` rewrites one to fit new output.

The command runs once or more for every test, so it must start quickly. A passing run imports no `typing`, `re` or
`dataclasses`. That is why modules define their own `TYPE_CHECKING`, why classes are written out by hand, and why some
imports are inside functions. For the same reason, the API is loaded on first use.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.api import Result, check

__all__ = ["Result", "check"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'filecheck' has no attribute {name!r}")
    from filecheck import api

    return getattr(api, name)
