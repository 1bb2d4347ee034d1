"""A drop-in for LLVM's lit, with tiered suites whose demotions are time-boxed."""

__version__ = "0.1.0"
