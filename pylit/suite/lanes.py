"""Chooses the lanes of a run, and asks this machine about each one.

A lane can have two kinds of shell command in pylit.toml. Its probes run during discovery, and each one that succeeds
adds a feature. Its `version` runs before the tests do, and its output identifies the toolchain.
"""

import os
import shlex
from collections.abc import Sequence

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import LOCAL_FILE, Lane, Project
from pylit.model.protocols import Notes
from pylit.script.protect import quote_protected, restore
from pylit.script.substitution import expand_setting
from pylit.system.files import shown
from pylit.system.terminal import printable

_COMMAND_TIMEOUT = 120  # seconds
_OUTPUT_SHOWN = 500  # characters from the end of what a failed `version` printed
# An outer make passes these on: its job server is closed here, and its -i or -n would turn a failure into a pass.
_OUTER_MAKE = ("MAKEFLAGS", "GNUMAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MAKE_TERMOUT", "MAKE_TERMERR")


def choose(project: Project, names: Sequence[str], every: bool) -> tuple[Lane, ...]:
    """Returns every lane, or the named ones, or else the default one. An unknown name is an error in any case."""
    by_name = {lane.name: lane for lane in project.lanes}
    for name in names:
        if name not in by_name:
            declared = [lane.name for lane in project.lanes if lane.declared]  # without the implicit `local`
            listing = f"The lanes are {', '.join(declared)}." if declared else f"Define [lane.{name}] in pylit.toml."
            raise _error(project, f"there is no lane '{name}'", did_you_mean(name, declared) or listing)
    if every:
        return project.lanes
    if names:
        return tuple(by_name[name] for name in dict.fromkeys(names))
    default = next((lane for lane in project.lanes if lane.default), project.lanes[0])
    return (default,)


def variables(lane: Lane) -> dict[str, str]:
    """Returns pylit's own environment, less what an outer make has put there, and with the lane's `env`."""
    inherited = {name: value for name, value in os.environ.items() if name not in _OUTER_MAKE}
    return {**inherited, **lane.env}


def environment(lane: Lane, extra_path: Sequence[str] = ()) -> dict[str, str]:
    """Returns the lane's `variables`, in which PATH starts with `extra_path`, and then the lane's."""
    env = variables(lane)
    env["PATH"] = os.pathsep.join((*extra_path, *lane.path, env.get("PATH", os.defpath)))
    return env


def probed(project: Project, lane: Lane, extra_path: Sequence[str] = ()) -> Lane:
    """Runs the lane's probes, and returns it with a feature for each one that succeeds."""
    if lane.unset_variable:
        return lane
    features = set(lane.features)
    for feature, command in lane.probes.items():
        status, _ = _run_command(command, project, lane, extra_path)
        if status == 0:
            features.add(feature)
    return lane._replace(features=frozenset(features))


def require_variables(lane: Lane) -> None:
    """Raises `PylitError` if the lane cannot run here for want of a variable."""
    if lane.unset_variable:
        raise lane.unset_variable


def require_as_committed(project: Project, lane: Lane) -> None:
    """Raises `PylitError` if the lane's results on this machine would say nothing about the committed lane."""
    if lane.local_changes:
        keys = ", ".join(key for key, _ in lane.local_changes)
        cause = f"lane '{lane.name}' is not the committed one here: {LOCAL_FILE} changes more than a path, in {keys}"
        raise _error(project, cause, "Take that out of the file.")


def warn_of_replaced_defaults(lane: Lane, notes: Notes) -> None:
    """A variable that was left in the user's shell must not decide a promotion unseen."""
    for reference, value in lane.given_values:
        if ":-" in reference:
            notes.warning(f"lane '{lane.name}' is judged with '{value}' for {reference}, and not with the default")


def toolchain(project: Project, lane: Lane, extra_path: Sequence[str] = ()) -> str:
    """Returns the output of the lane's `version`, or "" if it has none. Raises `PylitError` if the command fails."""
    require_variables(lane)
    if lane.version is None:
        return ""
    version = lane.version
    if any("%if " in text for text in (version, *(each.replacement for each in lane.substitutions))):
        lane = probed(project, lane, extra_path)  # a probe's feature may choose the compiler
    status, output = _run_command(version, project, lane, extra_path)
    if status == 0:
        return output
    cause = f"lane '{lane.name}' cannot run here: `{restore(version)}` exited with {status}"
    if output:
        cause += f": {output[-_OUTPUT_SHOWN:]}"
    hint = "Install its toolchain, correct the lane's `version`, or choose another lane with --lane."
    raise _error(project, cause, hint)


def _run_command(command: str, project: Project, lane: Lane, extra_path: Sequence[str]) -> tuple[int, str]:
    """Runs a shell command with the lane's substitutions and environment. Returns its exit code and its output."""
    from pylit.system.ask import ask_shell

    try:
        expanded = expand_setting(command, lane.substitutions, lane.features, project.root)
        command = _dyld_exports(environment(lane)) + quote_protected(expanded)
    except PylitError as error:
        cause = f"lane '{lane.name}' has a bad command, `{restore(command)}`: {error.cause}"
        raise _error(project, cause, error.hint) from None
    try:
        status, output = ask_shell(command, project.root, environment(lane, extra_path), _COMMAND_TIMEOUT)
    except (OSError, ValueError) as error:
        raise _error(project, f"lane '{lane.name}' cannot run here: {error}", "Try that command by hand.") from None
    return status, printable(output).strip()


def _dyld_exports(env: dict[str, str]) -> str:
    """macOS drops every DYLD_* variable when it starts /bin/sh. So the command sets them again, inside the shell."""
    names = [name for name in env if name.startswith("DYLD_") and name.isidentifier()]
    return "".join(f"export {name}={shlex.quote(env[name])}; " for name in names)


def _error(project: Project, cause: str, hint: str | None) -> PylitError:
    return PylitError(cause, shown(project.file or project.root), hint=hint)
