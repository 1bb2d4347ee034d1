"""What a suite gets when it imports `lit`. The names are lit's, since suites spell them; the work is pylit's.

Each module's `__all__` is what it serves, and `pylit.compat.served` says under which of lit's module names.
"""

__all__ = ["__version__", "__versioninfo__"]

__versioninfo__ = (23, 1, 0)
__version__ = "23.1.0"
