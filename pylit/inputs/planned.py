"""Finds the inputs that a test's plan names, once the substitutions of its suite and its lane are made.

With `"%inputs" = "%S/data"`, the text `%inputs/x.txt` names no file, but the plan names `data/x.txt`.
"""

import os

from pylit.inputs.files import files_at, input_root, read_if_file, without_ancestors
from pylit.model.errors import PylitError
from pylit.model.test import Test
from pylit.script.directives import has_run_line
from pylit.shell.plan_queries import named_files, placed_commands
from pylit.system.files import is_within


def planned_inputs(test: Test) -> set[str]:
    """Returns the files in the test's tier, or else in its suite, that any of its plans on its lane may read."""
    return _inputs(test, moved=None)


def fixed_inputs(test: Test) -> set[str]:
    """Returns the inputs that the test would go on reading from their present place if it moved to another tier.

    `%S/Inputs/x` follows the test, but `/suite/smoke/Inputs/x` and `%S/../smoke/Inputs/x` do not. To tell them apart,
    the test is planned as if it were in a tier beside its own. What it then still names in its own tier is fixed.
    """
    root = input_root(test)

    def elsewhere(path: str) -> str:
        return f"{root}.moved{path.removeprefix(root)}" if is_within(path, root) else path

    suite = test.suite._replace(exec_root=elsewhere(test.exec_dir))
    return _inputs(test, test._replace(file=elsewhere(test.file), suite=suite, path=os.path.basename(test.path)))


def _inputs(test: Test, moved: Test | None) -> set[str]:
    try:
        plans = list(test.format.possible_plans(test, moved))
    except (PylitError, OSError):
        return set()  # the test cannot run, so it reads nothing
    named = named_files(placed for plan in plans for placed in placed_commands(plan.steps, plan.cwd))
    paths = [*named.read, *filter(is_data_file, named.bare_words)]
    paths = [path for path in paths if not is_within(path, test.file, test.output_root)]
    paths = without_ancestors(paths, os.path.dirname(test.file))
    return files_at(paths, input_root(test)) - {test.file, *named.written}


def is_data_file(path: str) -> bool:
    """A word such as `check` may be the name of a directory or of another test by chance, and those do not count."""
    return os.path.isfile(path) and not has_run_line(read_if_file(path))
