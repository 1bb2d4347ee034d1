"""Runs lines in the shell, in this process, with real children."""

import os
import signal

import pytest

from pylit.builtins import programs
from pylit.model import test as model
from pylit.model.context import Context
from pylit.model.errors import TimedOut
from pylit.model.options import RunOptions
from pylit.script.substitution import ScriptLine
from pylit.shell import make_plan, run_plan
from pylit.system.processes import Supervisor, open_descriptors
from tests.support import environment

both_shells = pytest.mark.parametrize("bash", [False, True], ids=["internal", "bash"])


class Runner:
    """Call it with the RUN lines. `leaked` then names the processes that they left."""

    def __init__(self, folder):
        self.folder = folder
        self.tools = str(folder / "tools")
        programs.install(self.tools)
        self.leaked = []

    def __call__(self, *lines, bash=False, seconds=60, path=(), **options):
        folder = str(self.folder)
        test = model.Test(model.Suite("s", folder, folder, temp_root=f"{folder}/tmp"), "t.test", f"{folder}/t.test")
        own_first = options.get("builtin_tools") != "never"
        places = [self.tools] * own_first + [*map(str, path), os.environ["PATH"]] + [self.tools] * (not own_first)
        supervisor = Supervisor()
        env = environment(PATH=os.pathsep.join(places))
        context = Context(RunOptions(**options), supervisor, env, folder, self.tools)
        descriptors = open_descriptors()
        handler = signal.signal(signal.SIGALRM, _time_is_up)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            plan = make_plan([ScriptLine(text, at) for at, text in enumerate(lines, 1)], test, bash)
            attempt = run_plan(plan, test, context)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)
            self.leaked = supervisor.finish_attempt()
        assert set(open_descriptors()) <= set(descriptors)
        return attempt


def _time_is_up(number, frame):
    raise TimedOut
