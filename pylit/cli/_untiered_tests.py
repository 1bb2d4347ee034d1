"""Lists the tests outside the tiers, for the commands that read or write `TIMEBOX:` lines."""

from pylit.model.errors import PylitError
from pylit.model.options import Request
from pylit.model.test import Test
from pylit.session import Session
from pylit.tiers.inventory import Inventory

_NO_LIT_CONFIG = ".pylit-none"  # as a --config-prefix, it names no file


def untiered_tests(session: Session, inventory: Inventory, scope: str) -> list[Test]:
    """Returns those at or under `scope`. Markers need no tools, so this works in a checkout that has no build too."""
    if inventory.project.locate(scope):
        return []
    try:
        found = inventory.harness.find([scope])
    except PylitError as error:
        found = Session(Request(config_prefix=_NO_LIT_CONFIG), session.notes, session.projects).find([scope])
        why = PylitError(error.cause.partition("\n")[0], error.file, error.line)
        session.notes.warning(f"each file with a RUN: line is taken for a test, as the suite cannot be loaded: {why}")
    return [test for test in found if not test.tier]
