"""Writes the start of a script: it makes pylit's tools, sets the test's variables and enters its directory.

People pass such scripts on. So a variable that the test only inherits is not written out, since it may be a secret.
"""

import os
import sys

import pylit
from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.model.test import Test
from pylit.run.worker import Workspace
from pylit.system.files import shown
from pylit.system.wording import shell_word

# Stands for the script's temporary directory in a text that has yet to be quoted. No variable can hold it.
_OWN_DIRECTORY = "\0"
# These are written out even if they are inherited, since they say which tools run and how.
_DECIDING = frozenset(("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "FILECHECK_OPTS"))


def tool_lines(test: Test) -> list[str]:
    """Returns the lines that set `$pylit` to a directory with pylit's tools."""
    package_root = os.path.dirname(os.path.dirname(os.path.abspath(pylit.__file__)))
    python = f"PYTHONPATH={shell_word(package_root)} {shell_word(sys.executable)} -P"
    return [
        "# pylit's own FileCheck and its other tools, as programs.",
        'pylit=$(command -p mktemp -d "${TMPDIR:-/tmp}/pylit-XXXXXX") || exit 2',
        """trap 'command -p rm -rf "$pylit"' EXIT""",
        f'{python} -m pylit.authoring.debug.tools "$pylit" {shell_word(test.suite.state_dir)} || exit 2',
    ]


def variable_lines(test: Test, options: RunOptions) -> list[str]:
    """Returns the lines that turn the caller's environment into the test's."""
    workspace = Workspace(_OWN_DIRECTORY, tools_dir=f"{_OWN_DIRECTORY}/bin", temp_dir=f"{_OWN_DIRECTORY}/tmp")
    env = {**workspace.environment(test.settings.env, options), "LIT_CURRENT_TESTCASE": test.plain_name}
    always_written = _DECIDING.union(_lane_variables(test))
    inherited = [name for name in env if env[name] == os.environ.get(name) and name not in always_written]
    lines = []
    if test.suite.has_lit_config:  # it lets only a few variables through
        lines.append(" ".join(["keep_only PWD", *(name for name in sorted(inherited) if is_bash_name(name))]))
    elif dropped := [name for name in os.environ if name not in env]:
        lines.append(f"unset {' '.join(dropped)}")
    for name in sorted(env.keys() - inherited):
        if not is_bash_name(name):
            raise PylitError(f"bash cannot set the variable '{name}'", shown(test.file), hint="Rename it.")
        value = '"$pylit"'.join(shell_word(part) if part else "" for part in env[name].split(_OWN_DIRECTORY))
        lines.append(f"export {name}={value}")
    return lines


def is_bash_name(name: str) -> bool:
    return name.isascii() and name.isidentifier()


def _lane_variables(test: Test) -> list[str]:
    lane = test.suite.project.lane(test.lane) if test.suite.project else None
    return list(lane.env) if lane else []
