"""A drop-in for LLVM's lit, with tiered suites whose demotions are time-boxed. Only `__all__` is public."""

__all__ = ["__version__"]
__version__ = "0.1.0"
