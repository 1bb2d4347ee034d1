"""Tells the setup that a test would have on a lane if it were run now, with no flag, as `pylit promote` runs it."""

from pylit.inputs.setup import setup_of
from pylit.model.options import RunOptions
from pylit.model.project import Lane
from pylit.model.setup import Setup
from pylit.system.terminal import printable
from pylit.tiers.inventory import Inventory, TieredTest


def present_setups(inventory: Inventory, test: TieredTest, lane: Lane, lane_runs_here: bool) -> dict[str, Setup]:
    """Returns the setup of each case, by the name that the history gives the case."""
    on_lane = inventory.on_lane(test, lane)
    cases = {case.name_in_file: on_lane._replace(variant=case.variant, lane=lane.name) for case in test.cases}
    return {printable(name): setup_of(case, RunOptions(), lane_runs_here) for name, case in cases.items()}
