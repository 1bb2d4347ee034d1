"""`lit.llvm`, which holds the `llvm_config` that a site configuration sets up."""

from typing import Any

from pylit.compat import served

__all__ = ["initialize", "llvm_config"]

llvm_config = None


def initialize(lit_config: Any, test_config: Any) -> None:
    served.module("lit.llvm").llvm_config = served.module("lit.llvm.config").LLVMConfig(lit_config, test_config)
