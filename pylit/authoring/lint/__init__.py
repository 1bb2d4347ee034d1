"""Finds checks and directives that can never fire, without running any test."""

from pylit.authoring.lint.linter import Located, lint

__all__ = ["Located", "lint"]
