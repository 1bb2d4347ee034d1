"""`pylit --launcher SCRIPT` and `pylit.main()`: the two ways for a script to start pylit as it would start lit.

`compat/launcher.py` runs the script. When that calls `main`, the command starts again from the top, with a `Launch`.
"""

import argparse
import os
import sys
from collections.abc import Callable, Mapping, Sequence

from pylit.cli._parser import COMMANDS
from pylit.compat import launcher
from pylit.compat.lit_modules import LitModule, replaced_parts
from pylit.model.errors import PylitError
from pylit.model.options import Launch

FLAG = "--launcher"

# `cli.main`.
Main = Callable[[Sequence[str], Launch | None], int]


def run(words: Sequence[str], index: int, main: Main) -> int:
    """`words[index]` is the flag. The script gets all the other words, but for a subcommand in front."""
    before, after = list(words[:index]), list(words[index + 1 :])
    _, has_value, script = words[index].partition("=")
    if not has_value and after:
        script = after.pop(0)
    if not script:
        raise PylitError(f"{FLAG} needs a script", hint=f"Write it as `pylit {FLAG} build/bin/llvm-lit PATH...`.")
    subcommand = before.pop(0) if before and before[0] in COMMANDS else None
    return launcher.run_launcher(script, [*before, *after], _command(main, subcommand))


def run_for_script(builtin_parameters: Mapping[str, object] | None, main: Main) -> None:
    other_lit = sys.modules.get("lit")
    if other_lit and not isinstance(other_lit, LitModule):
        from pylit.report.notes import StderrNotes

        StderrNotes().warning(
            f"{sys.argv[0]} has imported another lit, and what it does to that has no effect on pylit. "
            f"To give it pylit's, run it with `pylit {FLAG}`."
        )
    launcher.call_command(_command(main, subcommand=None), builtin_parameters)


def _command(main: Main, subcommand: str | None) -> launcher.Command:
    def run_command(words: Sequence[str], launch: Launch) -> int:
        # To lit, `llvm-lit lint` names a directory of tests. So it does here, if there is one.
        names_subcommand = words and words[0] in COMMANDS and not os.path.exists(words[0])
        if names_subcommand and not subcommand:
            return main(words, launch)
        return main([subcommand or "run", *words], launch)

    return run_command


def refuse_if_ignored(launch: Launch, subcommand: str, args: argparse.Namespace) -> None:
    """Raises `PylitError` if the command would run without something that the launcher has set up."""
    if not hasattr(args, "param"):
        cause = f"`pylit {subcommand}` takes no parameters for a configuration, so it cannot use a launcher"
        raise PylitError(cause, launch.script, hint=f"Run `pylit {subcommand}` by itself.")
    if getattr(args, "cluster", None):
        hint = "Move that into a lit configuration, which every machine loads, or run without --cluster."
        for name in replaced_parts():
            raise PylitError(f"the launcher replaces '{name}', which a cluster would not see", launch.script, hint=hint)
        for name, value in launch.params.items():
            if not _is_plain_data(value):
                raise PylitError(f"the parameter '{name}' cannot be sent to a cluster", launch.script, hint=hint)


def _is_plain_data(value: object) -> bool:
    if isinstance(value, dict):
        return _is_plain_data(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(_is_plain_data, value))
    return value is None or isinstance(value, str | bytes | int | float | os.PathLike)
