"""Runs suites that were written for lit, without lit.

A lit configuration is Python code that imports `lit`. This package runs that code, and answers its imports.

- `loader.py` is the way in. It has `walk.py` load the configurations and find the tests, and `settings.py` translate
  each `config` into pylit's `Settings`.
- `adapter.py` runs the tests that need the suite's Python code. Most suites use a plain `ShTest`, and never load it.
- `api/` and `discovery.py` have pylit's versions of lit's classes and functions, and `lit_modules.py` serves them under
  lit's names. `replacements.py` says which of them a suite may replace.
- `launcher.py` runs a script such as `llvm-lit`, which starts lit itself.
- `isolation.py` keeps the suite's code from changing the process for other lanes, and `suite_errors.py` reports its
  exceptions.
"""
