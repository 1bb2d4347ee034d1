"""Lists the formats whose tests are found without a lit configuration. A new format needs one line here."""

import os

from pylit.formats.makefile import Makefile
from pylit.formats.run_lines import RunLines
from pylit.model.project import Project
from pylit.model.test import Test, TreeFormat

# A file or a directory belongs to the first format that takes it for a test.
TREE_FORMATS: list[TreeFormat] = [
    Makefile,
    RunLines,
]


def main_file(test: Test) -> str:
    """Returns `Format.main_file`, also for a test from a result file, whose format has to be recognised again."""
    if test.settings.format:
        return test.settings.format.main_file(test)
    project = Project.bare(os.path.dirname(test.file))
    for kind in TREE_FORMATS:
        if kind.is_test(test.file, os.path.isdir(test.file), project):
            return kind.for_test(test.file, project).main_file(test)
    return test.file
