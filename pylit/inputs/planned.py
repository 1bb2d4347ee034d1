"""Finds the inputs that a test's plan names, once the substitutions of its suite and its lane are made.

With `"%inputs" = "%S/data"`, the text `%inputs/x.txt` names no file, but the plan names `data/x.txt`.
"""

import os

from pylit.inputs.files import files_at, input_root, without_ancestors
from pylit.model.errors import PylitError
from pylit.model.test import Test
from pylit.shell.plan_queries import NamedFiles, named_files, placed_commands
from pylit.system.files import is_within


def planned_inputs(test: Test) -> set[str]:
    """Returns the files in the test's tier, or else in its suite, that any of its plans on its lane may read."""
    return _inputs_among(_named_by(test), test)


def fixed_inputs(test: Test) -> set[str]:
    """Returns the inputs that the test would go on reading from their present place if it moved.

    A lit configuration may set `%inputs` to `/suite/smoke/Inputs`, and moving a file from there would break the test.

    To tell such a path from `%S/Inputs`, which follows the test, the test is planned with a second slash in front:
    `//suite/smoke/a.c`. That is the same file, but each path that comes from `%S` or from the working directory now
    starts with `//`. It is then not under `/suite/smoke`, so `_inputs_among` drops it, and only the fixed paths remain.
    """
    suite = test.suite._replace(exec_root=os.sep + test.suite.exec_root)
    return _inputs_among(_named_by(test._replace(file=os.sep + test.file, suite=suite)), test)


def _named_by(test: Test) -> NamedFiles:
    try:
        plans = list(test.format.possible_plans(test))
    except PylitError:
        plans = []  # the test cannot run, so it reads nothing
    return named_files(placed for plan in plans for placed in placed_commands(plan.steps, plan.cwd))


def _inputs_among(named: NamedFiles, test: Test) -> set[str]:
    paths = [path for path in named.read if not is_within(path, test.file, test.output_root)]
    paths = without_ancestors(paths, os.path.dirname(test.file))
    return files_at(paths, input_root(test)) - {test.file, *named.written}
