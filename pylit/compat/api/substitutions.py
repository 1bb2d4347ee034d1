"""A test's temporary paths and substitutions, for a format that makes its own commands."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from pylit.compat.api.directives import CommandDirective, Guarded, SubstDirective, buildPdbgCommand, split_label
from pylit.compat.running import view_of
from pylit.compat.settings import substitutions_of
from pylit.model.errors import PylitError
from pylit.script.defaults import TOOLS, default_substitutions
from pylit.script.substitution import Expander

if TYPE_CHECKING:
    from pylit.compat.api.tests import Test

__all__ = ["applySubstitutions", "colonNormalizePath", "getDefaultSubstitutions", "getTempPaths"]


def getTempPaths(test: Test) -> tuple[str, str]:
    folder, name = os.path.split(test.getExecPath())
    view = view_of(test)
    temp_dir = os.path.join(folder, view.temp_dir[len(view.exec_dir) + 1 :])
    return temp_dir, os.path.join(temp_dir, name)


def colonNormalizePath(path: str) -> str:
    return path.removeprefix("/")


def getDefaultSubstitutions(
    test: Test, tmpDir: str, tmpBase: str, normalize_slashes: bool = False
) -> list[tuple[str, Any]]:
    """The suite's substitutions, and then those that every test has."""
    defined = " ".join(str(pattern) for pattern, _ in test.config.substitutions)
    tools = [(rf"{name}(?![-\w])", Guarded(value)) for name, value in TOOLS.items() if name not in defined]
    paths = default_substitutions(test.getSourcePath(), tmpBase)
    return [*test.config.substitutions, *tools, *((path.pattern, Guarded(path.replacement)) for path in paths)]


def applySubstitutions(
    script: Iterable[str | CommandDirective | SubstDirective],
    substitutions: Iterable[tuple[str, Any]],
    conditions: Collection[str] = (),
    recursion_limit: int | None = None,
) -> list[str]:
    """The script's commands. Its definitions stay in the list of substitutions, for the format's next call."""
    rules = substitutions_of((pattern, getattr(value, "protected", value)) for pattern, value in substitutions)
    commands: list[str] = []
    step = None
    try:
        expander = Expander(rules, frozenset(conditions), recursion_limit)
        for step in script:
            if isinstance(step, SubstDirective):
                (expander.define if step.new_subst else expander.redefine)(step.name, step.value)
                if isinstance(substitutions, list):
                    step.adjust_substitutions(substitutions)
                continue
            label, text = split_label(step if isinstance(step, str) else step.command)
            expanded = expander.expand(text) if label is None else buildPdbgCommand(label, expander.command(text))
            commands.append(Guarded(expanded))
    except PylitError as error:
        raise BadScript(error.cause, None, getattr(step, "start_line_number", None), error.hint) from None
    return commands


class BadScript(PylitError, ValueError):
    """A fault in the test itself, which formats catch as a ValueError."""
