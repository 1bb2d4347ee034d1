"""Choosing lanes, and asking this machine what each one has."""

import os
from collections.abc import Sequence

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import Lane, Project
from pylit.script.protect import quote_protected
from pylit.script.substitution import expand_setting
from pylit.system.files import shown
from pylit.system.terminal import printable

_PATIENCE = 120  # seconds, for a lane's `version` or a probe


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


def probed(project: Project, lane: Lane, extra_path: Sequence[str] = ()) -> Lane:
    """The lane, with a feature for each probe that succeeds."""
    found = [name for name, command in lane.probes.items() if _ask(command, project, lane, extra_path)[0] == 0]
    return lane._replace(features=lane.features.union(found))


def toolchain(project: Project, lane: Lane, extra_path: Sequence[str] = ()) -> str:
    """The output of the lane's `version`, which identifies its toolchain."""
    if lane.version is None:
        return ""
    status, output = _ask(lane.version, project, lane, extra_path)
    if status == 0:
        return output
    raise PylitError(
        f"lane '{lane.name}' cannot run here: `{lane.version}` exited with {status}{output and ': '}{output[-500:]}",
        shown(project.file or project.root),
        hint="Install its toolchain, correct the lane's `version`, or choose another lane with --lane.",
    )


def _ask(command: str, project: Project, lane: Lane, extra_path: Sequence[str]) -> tuple[int, str]:
    """Runs one of the configuration's shell commands, with the lane's substitutions and environment."""
    from subprocess import TimeoutExpired

    from pylit.system.ask import ask_shell

    try:
        command = quote_protected(expand_setting(command, lane.substitutions, lane.features, project.root))
    except PylitError as error:
        cause = f"lane '{lane.name}' has a bad command, `{command}`: {error.cause}"
        raise PylitError(cause, shown(project.file or project.root), hint=error.hint) from None
    try:
        status, output = ask_shell(command, project.root, environment(lane, extra_path), _PATIENCE)
    except (TimeoutExpired, OSError, ValueError) as error:
        cause = f"lane '{lane.name}' cannot run here: {error}"
        raise PylitError(cause, shown(project.file or project.root), hint="Try that command by hand.") from None
    return status, printable(output).strip()
