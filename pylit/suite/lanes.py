"""Choosing lanes, and what each one means for a test's settings."""

import os
from collections.abc import Sequence

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import Lane, Project
from pylit.system.files import shown
from pylit.system.terminal import printable

_VERSION_SECONDS = 120


def choose(project: Project, names: Sequence[str], every: bool) -> tuple[Lane, ...]:
    known = {lane.name: lane for lane in project.lanes}
    for name in names:
        if name not in known:
            declared = [lane.name for lane in project.lanes if lane.declared]
            listing = f"The lanes are {', '.join(declared)}." if declared else f"Define [lane.{name}] in pylit.toml."
            hint = did_you_mean(name, declared) or listing
            raise PylitError(f"there is no lane '{name}'", shown(project.file or project.root), hint=hint)
    if every:
        return project.lanes
    if names:
        return tuple(known[name] for name in dict.fromkeys(names))
    return (next((lane for lane in project.lanes if lane.default), project.lanes[0]),)


def environment(lane: Lane, extra_path: Sequence[str] = ()) -> dict[str, str]:
    """The caller's environment, as the lane changes it."""
    env = {**os.environ, **lane.env}
    env["PATH"] = os.pathsep.join((*extra_path, *lane.path, env.get("PATH", os.defpath)))
    return env


def toolchain(project: Project, lane: Lane, extra_path: Sequence[str] = ()) -> str:
    """The output of the lane's `version`, which identifies its toolchain."""
    if lane.version is None:
        return ""
    import subprocess

    try:
        done = subprocess.run(
            lane.version,
            shell=True,
            cwd=project.root,
            env=environment(lane, extra_path),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_VERSION_SECONDS,
        )
    except subprocess.TimeoutExpired:
        problem = f"gave no answer in {_VERSION_SECONDS} s"
    except (OSError, ValueError) as error:
        problem = f"could not be started: {error}"
    else:
        output = printable(done.stdout).strip()
        if done.returncode == 0:
            return output
        problem = f"exited with {done.returncode}" + (f": {output[-500:]}" if output else "")
    raise PylitError(
        f"lane '{lane.name}' cannot run here: `{lane.version}` {problem}",
        shown(project.file or project.root),
        hint="Install its toolchain, correct the lane's `version`, or choose another lane with --lane.",
    )
