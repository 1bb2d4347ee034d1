"""pylit's versions of the classes and functions that a suite imports from `lit`.

The table in `../lit_modules.py` lists the names that are served, and the module of lit's that each appears in. Those
names, their attributes and their parameters are spelled as in lit, and must not change: suites pass arguments by name,
derive from the classes and replace the functions. That is also why some parameters are never used.
"""

__versioninfo__ = (23, 1, 0)
__version__ = "23.1.0"
