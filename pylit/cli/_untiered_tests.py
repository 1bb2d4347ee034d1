"""Lists the tests outside the tiers, for the commands that read or write `TIMEBOX:` lines."""

from pylit.model.errors import PylitError
from pylit.model.options import Request
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.session import Session
from pylit.system.files import is_within
from pylit.tiers.inventory import Inventory
from pylit.tiers.switched_off import ignored_folders

_NO_LIT_CONFIG = ".pylit-none"  # as a --config-prefix, it names no file


def untiered_tests(inventory: Inventory, scope: str, notes: Notes) -> list[Test]:
    """Returns those at or under `scope`. Markers need no tools, so this works in a checkout that has no build too."""
    if inventory.project.locate(scope):
        return []
    try:
        found = inventory.harness.find([scope])
    except PylitError as error:
        found = Session(Request(config_prefix=_NO_LIT_CONFIG), notes).find([scope])
        why = PylitError(error.cause.partition("\n")[0], error.file, error.line)
        notes.warning(f"each file with a RUN: line is taken for a test, as the suite cannot be loaded: {why}")
    ignored = ignored_folders(scope)
    return [test for test in found if not test.tier and not is_within(test.file, *ignored)]
